import csv
import json

import pytest

from tests.pages import extract_text, find_href, get_form_values, parse_html

AIRLINE = [c for c, items in enumerate([14, 12, 10, 4, 10]) for _ in range(items)]
EPISODE = {
    "messages": [
        {"role": "assistant", "usage": {"prompt_tokens": 900, "completion_tokens": 10}},
        {"role": "assistant", "usage": {"prompt_tokens": 1101, "completion_tokens": 30}},
    ],
    "agent_cost": 0.25,
}
TAU2 = json.dumps(
    {
        "simulations": [
            {"task_id": "a", "reward_info": {"reward": 1}, **EPISODE},
            {"task_id": "a", "reward_info": {"reward": 0}, **EPISODE},
            {"task_id": "b", "reward_info": {"reward": 1}, **EPISODE},
            {"task_id": "b", "reward_info": None, **EPISODE},
        ]
    }
).encode()


@pytest.mark.parametrize(
    ("passes", "n", "k", "low", "high"),
    [
        ([0] * 30, 1, 1, 0, 0.115703),
        ([0, 1] * 82, 1, 1, 0.421043, 0.578957),
        ([1] * 30, 2, 1, 0.453299, 0.546701),
        (AIRLINE, 4, 1, 0.314179, 0.533312),
        (AIRLINE, 4, 2, 0.445515, 0.681198),
    ],
)
def test_the_interval_has_its_known_values(site, passes, n, k, low, high):
    [score] = site.get_json(f"/runs/{site.create_run(passes, n)}/", k=k)["series"][0]["scores"]
    assert (score["low"], score["high"]) == pytest.approx((low, high), abs=1e-6)


def test_the_page_gives_the_score_and_a_line_for_a_report(site):
    html = site.get_html(f"/runs/{site.create_run(AIRLINE, 4, name='Airline')}/")
    assert extract_text(html, "#report") == (
        "pass@1 42.0% for Airline (95% interval 31.4% to 53.3%; 50 items, 200 samples)"
    )
    assert "±5.5 points" in extract_text(html)
    assert extract_text(html, ".shares") == "Always pass 10 Sometimes pass 26 Never pass 14"


def test_the_metric_chooses_what_the_interval_describes(site):
    address = f"/runs/{site.create_run(AIRLINE, 4)}/?k=2&metric=pass_all_k"
    [score] = site.get_json(address)["series"][0]["scores"]
    assert score["low"] < score["pass_all_k"] < score["high"] < score["pass_at_k"]
    assert site.get_text(address, "#score-figure") == "27.3%"


def test_a_k_above_n_is_undefined_with_its_reason(site):
    address = f"/runs/{site.create_run(AIRLINE, 4)}/?k=5"
    assert set(site.get_json(address)["series"][0]["scores"][0].values()) == {5, None}
    assert "n/a k can be at most the smallest n, which is 4" in site.get_text(address)
    assert "write 1,000 as 1000" in site.get_errors(address.replace("k=5", "k=1,000"))["k"]


def test_errors_are_fails_unless_they_are_excluded(site):
    link = site.upload(TAU2)["link"]
    for errors, samples, score in [("", 4, 0.5), ("exclude", 3, 0.75)]:
        [series] = site.get_json(link, errors=errors)["series"]
        assert (series["samples"], series["errored"]) == (samples, 1)
        assert series["scores"][0]["pass_at_k"] == score


def test_a_run_of_only_errors_has_no_score_once_they_are_excluded(site):
    link = site.upload(b'[{"task_id": 1, "trial": 0, "reward": 0, "info": {"error": "down"}}]')[
        "link"
    ]
    assert "every sample errored" in site.get_text(link, errors="exclude")


def test_token_counts_open_the_calculator_filled_in(site):
    html = site.get_html(site.upload(TAU2)["link"])
    assert "Cost in the file$1.00" in extract_text(html)
    values = get_form_values(site.get_html(find_href(html, "Price a run like this")), "#inputs")
    expected = {"items": "2", "n": "2", "calls": "2", "prompt_tokens": "1000.5", "c": ""}
    assert values.items() >= (expected | {"output_tokens": "20"}).items()


def test_a_stated_score_is_shown_only_where_it_differs(site):
    scored = {"raw_scored_generations": {"a": [True, False]}, "pass_at_1": 50, "pass_at_5": 100}
    text = site.get_text(site.upload(json.dumps(scored).encode())["link"])
    assert "The file states pass@5 = 100%, and we get n/a" in text
    assert "states pass@1" not in text


def test_series_are_all_listed_and_can_be_chosen_or_compared(site):
    run = site.upload(("old.csv", b"id,passed\na,0\nb,0\n"), ("new.csv", b"id,passed\na,1\nb,0\n"))
    old, new = (series["name"] for series in run["series"])
    assert [series["name"] for series in site.get_json(run["link"], series=new)["series"]] == [new]
    assert site.get_text(run["link"], "#score-figure", series=new) == "50.0%"
    assert (
        site.get_json(find_href(site.get_html(run["link"]), "Compare two of its series"))["gap"]
        == 0.5
    )
    assert old in site.get_errors(run["link"], series="other")["series"]


def test_items_are_paged(site):
    second = site.get_html(
        find_href(site.get_html(f"/runs/{site.create_run([1] * 60)}/"), "Next").split("#")[0]
    )
    assert [row.td.text for row in parse_html(second).select("#paged tbody tr")] == [
        f"q{item}" for item in range(50, 60)
    ]


def test_ids_and_names_stay_text(site):
    table = b"model,id,passed\n<b>,<script>x</script>,1\n<b>,=1+1,0\n<i>,=1+1,1\n"
    run = site.upload(table, name='"><script>\r\nSet-Cookie: x')
    comparison = find_href(site.get_html(run["link"]), "Compare two of its series")
    for address in (run["link"], run["manage_link"], f"{comparison}&choose=1", "/runs/", "/plan/"):
        html = site.get_html(address)
        assert "&lt;script&gt;" in html
        assert "<script>" not in html
    download = site.get(run["link"], format="csv")
    assert download["Content-Disposition"] == 'attachment; filename="script-set-cookie-x-b.csv"'
    assert list(csv.reader(download.content.decode("utf-8-sig").splitlines()))[1:] == [
        ["<script>x</script>", "1", "1", "0", "1", "1"],
        ["'=1+1", "1", "0", "0", "0", "0"],
    ]


def test_an_unknown_run_is_not_found(site):
    assert site.get("/runs/unknown/").status_code == 404
    assert "errors" in site.get("/runs/unknown/", format="json").json()
