import json

import pytest

from tests.pages import extract_text, parse_html

CHECKS = {"judge_tp": 54, "judge_fp": 6, "judge_tn": 32, "judge_fn": 8}


def upload_votes(site, answers, finish_reason="stop"):
    """Each of 20 items has these answers, of which “a” is correct."""
    rows = [
        {"id": f"q{item}", "pred": answer, "correct": answer == "a", "finish_reason": reason}
        for item in range(20)
        for answer, reason in zip(answers, [finish_reason] + ["stop"] * 7, strict=True)
    ]
    return site.upload("\n".join(map(json.dumps, rows)).encode())["id"]


def create_judged_run(site, pass_count=400, item_count=500):
    return f"/runs/{site.create_run([1] * pass_count + [0] * (item_count - pass_count))}/"


def test_a_majority_vote_is_scored_and_drawn_beside_pass_at_k(site):
    address = f"/runs/{upload_votes(site, 'aaabbccd')}/?metric=majority&k=3,5,9"
    scores = site.get_json(address)["series"][0]["scores"]
    assert [s["majority_at_k"] for s in scores] == pytest.approx([3 / 7, 31 / 56, None])
    assert scores[0]["rerun_margin"] is None
    table = parse_html(site.get_html(address)).select_one("#curve_chart-table")
    assert [cell.text for cell in table.select("th")] == ["k", "maj@k", "pass@k"]
    assert [row.td.text for row in table.select("tbody tr")] == ["1", "2", "3", "4", "8"]
    assert "also called avg@n" in site.get_text(address.replace("3,5,9", "1"))


def test_a_majority_vote_is_offered_only_where_there_are_answers(site):
    address = f"/runs/{site.create_run([1, 2], n=4)}/"
    assert "maj@k" not in site.get_text(address)
    assert "needs each sample’s answer" in site.get_errors(address, metric="majority")["metric"]


def test_majority_votes_are_compared_and_ranked(site):
    a, b = upload_votes(site, "aaabbbbc", "length"), upload_votes(site, "aaabbccd")
    options = {"metric": "majority", "k": 8}
    body = site.get_json("/compare/", a=a, b=b, **options)
    assert (body["gap"], body["verdict"], body["a"]["truncated"]) == (1, "b", 20)
    assert "truncated 12.5% of A’s samples and 0% of B’s" in " ".join(body["notes"])
    assert site.get_text(body["link"], "#verdict").startswith("B is ahead")
    assert "no rerun margin" in site.get_errors(body["link"], scope="fixed")["scope"]
    assert site.get_json("/rank/", runs=f"{a},{b}", **options)["rows"][0]["run"] == b


@pytest.mark.parametrize(
    ("source", "expected"),
    [("run", (0.76, 0.675482, 0.8294)), ("calibration", (0.900476, 0.793242, 1))],
)
def test_the_corrected_score_has_its_known_values(site, source, expected):
    body = site.get_json(create_judged_run(site), **CHECKS, label_source=source)
    assert tuple(body["series"][0]["corrected"].values()) == pytest.approx(expected, abs=1e-6)
    assert site.get_json(body["link"]) == body


def test_the_corrected_score_leads_on_the_page_and_in_the_report(site):
    html = site.get_html(create_judged_run(site), **CHECKS, label_source="run")
    assert extract_text(html, ".figure") == "76.0% 95% interval 67.5% to 82.9%"
    assert "More checked samples would narrow" in extract_text(html, "#correction")
    assert extract_text(html, "#report").startswith(
        "Corrected pass@1 76.0% for results (95% interval 67.5% to 82.9%; uncorrected 80.0%; "
        "judged passes that were wrong: 6 of 60"
    )


@pytest.mark.parametrize(
    ("changes", "field", "message"),
    [
        ({"judge_fn": ""}, "judge_fn", "Enter a count"),
        ({"judge_fp": -1}, "judge_fp", "0 or more"),
        ({"label_source": ""}, "label_source", "how they were chosen"),
        ({"judge_tp": 400}, "judge_tp", "this run has only 400"),
        ({"judge_tn": 0, "judge_fn": 0}, "judge_tn", "at least one"),
    ],
)
def test_wrong_checks_get_a_message_at_the_field_and_keep_the_score(site, changes, field, message):
    address, params = create_judged_run(site), CHECKS | {"label_source": "run"} | changes
    assert message in site.get_errors(address, **params)[field]
    html = site.get_html(address, **params)
    assert message in extract_text(html, f"#{field}-error")
    assert extract_text(html, "#score-figure") == "80.0%"


@pytest.mark.parametrize(
    ("run", "counts", "reason"),
    [((90, 100), (10, 8, 3, 4), "from chance"), ((10, 500), (40, 10, 40, 10), "does not fit")],
)
def test_a_calibration_set_that_cannot_correct_says_why(site, run, counts, reason):
    params = dict(zip(CHECKS, counts, strict=True), label_source="calibration")
    body = site.get_json(create_judged_run(site, *run), **params)
    assert body["series"][0]["corrected"] is None
    assert reason in body["notes"][-1]
    assert reason in site.get_text(body["link"], "#correction")


@pytest.mark.parametrize("threshold", ["", 3])
def test_a_mean_that_cannot_be_corrected_is_reported_without_a_threshold(site, threshold):
    rows = "".join(f"q{item},{item % 5 + 1}\n" for item in range(40))
    run = site.upload(f"id,score\n{rows}".encode(), scale="1-5")
    checks = dict.fromkeys(CHECKS, 5) | {"label_source": "calibration"}
    html = site.get_html(run["link"], **checks, threshold=threshold)
    assert extract_text(html, "#corrected-figure") == "n/a"
    assert extract_text(html, "#report").endswith("40 items, 40 samples)")
