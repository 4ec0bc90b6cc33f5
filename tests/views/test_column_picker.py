"""The column picker, and the fields that give scripts the same choices."""

import pytest

from calculator.models import Run
from tests.pages import extract_text, get_form_values, parse_html

HTMX = {"HX-Request": "true"}
UNCLEAR_TABLE = "case,<b>grade</b>,team\nq1,good,red\nq2,bad,red\nq1,good,blue\nq2,good,blue\n"
CLEAR_TABLE = b"model,id,passed,checked\nx,q1,1,0\nx,q2,1,1\ny,q1,1,0\ny,q2,0,0\n"


def summarize_series(run):
    return [(series["items"], series["samples"], series["passes"]) for series in run["series"]]


def get_picker_values(html):
    results = parse_html(html).select("[name=result_column][checked]")
    return get_form_values(html, ".column-picker") | {
        "result_column": [r["value"] for r in results]
    }


def test_a_script_is_told_the_columns_and_can_name_their_roles(site):
    response = site.post_run(UNCLEAR_TABLE.encode())
    assert response.status_code == 400
    assert response.json()["columns"] == ["case", "<b>grade</b>", "team"]
    assert not Run.objects.exists()
    fields = {"id_column": "case", "result_column": "<b>grade</b>", "pass_value": "good"}
    apart = site.upload(UNCLEAR_TABLE.encode(), **fields, series_column="team")
    assert summarize_series(apart) == [(2, 2, 1), (2, 2, 2)]


def test_an_empty_role_means_no_column_and_an_absent_one_is_detected(site):
    assert len(site.upload(CLEAR_TABLE)["series"]) == 2
    assert len(site.upload(CLEAR_TABLE, series_column="(detect)")["series"]) == 2
    assert summarize_series(site.upload(CLEAR_TABLE, series_column="")) == [(2, 4, 3)]


def test_result_column_is_repeatable(site):
    run = site.upload(CLEAR_TABLE, result_column=["passed", "checked"])
    assert sorted(series["passes"] for series in run["series"]) == [0, 1, 1, 2]


@pytest.mark.parametrize("headers", [HTMX, None])
def test_the_picker_shows_the_first_rows_as_text(site, headers):
    html = site.post_run(address="/runs/", text=UNCLEAR_TABLE, headers=headers).text
    picker = parse_html(html).select_one(".column-picker")
    assert [cell.contents[0].strip() for cell in picker.select("th")][1] == "<b>grade</b>"
    assert [cell.text for cell in picker.tbody.tr] == ["q1", "good", "red"]
    assert "no column is named as a result" in extract_text(html, ".column-picker .notice")
    assert not Run.objects.exists()


def test_the_picker_opens_on_request_and_its_suggestions_change_nothing(site):
    html = site.post_run(CLEAR_TABLE, address="/runs/", review_columns=1, headers=HTMX).text
    assert extract_text(html, "th") == "model detected: model"
    values = get_picker_values(html)
    assert (values["id_column"], values["result_column"]) == ("id", ["passed"])
    assert summarize_series(site.upload(CLEAR_TABLE, **values)) == [(2, 2, 2), (2, 2, 1)]


def test_the_picker_suggests_comparing_predictions_with_their_reference(site):
    table = b"id,expected,result\nq1,no,no\nq2,no,no\nq3,yes,yes\nq4,yes,no\n"
    values = get_picker_values(site.post_run(table, address="/runs/", headers=HTMX).text)
    assert summarize_series(site.upload(table, **values)) == [(4, 4, 3)]
    assert summarize_series(site.upload(table, **values | {"reference_column": ""})) == [(4, 4, 1)]


def test_a_second_question_keeps_the_first_answers(site):
    fields = {"id_column": "case", "result_column": ["<b>grade</b>"], "series_column": ""}
    html = site.post_run(UNCLEAR_TABLE.encode(), address="/runs/", headers=HTMX, **fields).text
    assert get_picker_values(html).items() >= fields.items()


def test_without_javascript_the_picker_leads_back_to_the_comparison(site):
    a = site.create_run([0, 0])
    action = parse_html(site.get_html("/compare/", a=a)).select(".upload")[1]["action"]
    content = b"id,outcome_of_test\nq0,1\nq1,1\n"
    page = parse_html(site.post_run(content, address=action, review_columns=1).text)
    assert "choose the file again" in page.select_one(".column-picker noscript").text
    action = page.select_one(".upload")["action"]
    redirect = site.post_run(content, address=action, result_column="outcome_of_test")
    assert site.get_json(site.get(redirect.url).url)["gap"] == 1


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("scale", {"text": "id,score\na,1\nb,5\nc,3\n"}),
        ("n", {"text": "id,num_correct\na,1\nb,5\nc,3\n"}),
        ("pass_value", {"text": UNCLEAR_TABLE, "result_column": "team", "pass_value": "green"}),
    ],
)
def test_a_question_about_an_option_is_also_at_its_field(site, name, fields):
    for headers, selector in ((None, f"#{name}-error"), (HTMX, f"[data-field={name}]")):
        html = site.post_run(address="/runs/", headers=headers, **fields).text
        assert extract_text(html, selector) == extract_text(html, ".column-picker .notice")
