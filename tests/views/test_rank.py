import csv
import json
import os
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from calculator.series import Usage
from tests.analysis.saved_series import build_series, save_parsed
from tests.pages import extract_text, find_href, get_form_values, parse_html

REAL_RESULTS = os.environ.get("EVALCALC_REAL_RESULTS")
ITEMS = np.arange(100)


def save_models(pass_counts, name="models", **options):
    series = [
        build_series(count > ITEMS, name=model, model=model, **options)
        for model, count in pass_counts.items()
    ]
    return save_parsed(*series, name=name).id


def list_ranges(body):
    return {row["series"]: (row["rank_low"], row["rank_high"]) for row in body["rows"]}


def build_priced_series(name, c, sample_cost):
    usage = Usage(800, None, 0, 0, cost=800 * Decimal(sample_cost)) if sample_cost else None
    return build_series([c] * 100, 8, name=name, model=name, usage=usage)


def test_entries_get_ranges_of_ranks_and_one_sentence(site):
    address = f"/rank/?runs={save_models({'weak': 20, 'best': 80, 'close': 78, 'middle': 50})}"
    body = site.get_json(address)
    assert list(list_ranges(body).items()) == [
        ("best", (1, 2)),
        ("close", (1, 2)),
        ("middle", (3, 3)),
        ("weak", (4, 4)),
    ]
    assert site.get_json(body["link"]) == body
    assert site.get_text(address, "#verdict") == "best or close may be the best"
    text = site.get_text(address)
    assert "flattered by selection" in text
    assert "Cost per" not in text
    assert {row["cost_per_item"] or row["pareto_optimal"] for row in body["rows"]} == {None}


def test_many_comparisons_need_more_evidence_than_one(site):
    pair = {"a": 50, "b": 57}
    assert list_ranges(site.get_json("/rank/", runs=save_models(pair)))["b"] == (1, 1)
    with_copies = pair | {f"copy {index}": 57 for index in range(5)}
    assert list_ranges(site.get_json("/rank/", runs=save_models(with_copies)))["b"] == (1, 7)


@pytest.mark.skipif(not REAL_RESULTS, reason="EVALCALC_REAL_RESULTS names no directory")
def test_a_real_leaderboard_has_its_known_ranges(site):
    run = site.upload(Path(REAL_RESULTS, "eval-arena/humaneval+.jsonl.gz").read_bytes())
    ranges = list_ranges(site.get_json(find_href(site.get_html(run["link"]), "Rank its series")))
    assert (len(ranges), [low for low, _ in ranges.values()].count(1)) == (49, 16)
    assert ranges["claude-3-opus-20240229"] == (1, 16)
    assert ranges["deepseek-coder-33b-instruct"] == (1, 18)
    assert ranges["Qwen--Qwen1.5-72B-Chat"] == (9, 34)
    assert ranges["python-code-13b"] == (37, 49)


def test_any_two_rows_open_their_comparison(site):
    html = site.get_html("/rank/", runs=save_models({"x": 20, "y": 80, "z": 50}), errors="exclude")
    options = {each.text: each["value"] for each in parse_html(html).select("[name=a] option")}
    values = get_form_values(html, ".row-picker") | {"a": options["x"], "b": options["z"]}
    body = site.get_json(site.get("/compare/", **values, go=1).url)
    assert (body["gap"], "errors=exclude" in body["link"]) == (0.3, True)
    assert (
        site.get_json(parse_html(html).select("#ranks [data-no-copy] a")[1]["href"])["gap"] == 0.6
    )


def test_only_shared_items_count_and_too_few_decide_nothing(site):
    ids = [f"q{index}" for index in range(90, 120)]
    runs = [save_models({"x": 0}), save_parsed(build_series([1] * 30, ids=ids, name="y")).id]
    body = site.get_json("/rank/", runs=",".join(runs))
    assert (body["items"], body["left_out"]) == (10, 110)
    assert set(list_ranges(body).values()) == {(1, 2)}
    assert "110 items that not every entry has. “run” has the fewest, 30" in site.get_text(
        body["link"]
    )


def test_an_outage_does_not_decide_a_rank(site):
    errored_series = build_series(ITEMS < 60, errored=ITEMS >= 60, name="down")
    run = save_parsed(
        errored_series, build_series([1] * 100, name="up"), build_series([0] * 100, name="bad")
    )
    body = site.get_json("/rank/", runs=run.id)
    assert list_ranges(body) == {"up": (1, 2), "down": (1, 2), "bad": (3, 3)}
    assert "They could change some ranks" in body["notes"][0]


def test_each_run_is_taken_under_one_scorer(site):
    def save_scorers(*scorers):
        series = (build_series([1] * 20, name=s, scorer=s, is_harness_scorer=True) for s in scorers)
        return save_parsed(*series).id

    runs = f"{save_scorers('base', 'plus')},{save_scorers('plus', 'base')}"
    assert [row["series"] for row in site.get_json("/rank/", runs=runs)["rows"]] == ["base"] * 2
    body = site.get_json("/rank/", runs=f"{runs},{save_scorers('base')}", scorer="plus")
    assert [row["series"] for row in body["rows"]] == ["plus", "plus", "base"]
    assert "scorers differ" in body["notes"][0]
    assert "base, plus" in site.get_errors("/rank/", runs=runs, scorer="other")["scorer"]


def test_value_for_money_multiplies_the_cost_by_k(site):
    entries = [("cheap", 2, "0.01"), ("dear", 6, "0.1"), ("poor", 1, "0.2"), ("unknown", 8, None)]
    address = f"/rank/?runs={save_parsed(*(build_priced_series(*each) for each in entries)).id}"
    rows = {row["name"]: row for row in site.get_json(address)["rows"]}
    assert {name: row["pareto_optimal"] for name, row in rows.items()} == {
        "cheap": True,
        "dear": True,
        "poor": False,
        "unknown": None,
    }
    assert (rows["cheap"]["cost_per_item"], rows["cheap"]["cost_per_solve"]) == ("0.01", "0.04")
    assert site.get_json(address, k=5)["rows"][-1]["cost_per_item"] == "1"
    assert "cheap5$0.0589.3%" in extract_text(site.get_html(address), "#value_chart-table")


def test_names_stay_text_in_csv_and_svg(site):
    name = '=1+1<script>&"\x01'
    address = f"/rank/?runs={save_models({name: 90, 'plain': 10})}"
    rows = list(
        csv.DictReader(site.get(address, format="csv").content.decode("utf-8-sig").split("\n"))
    )
    assert (rows[0]["name"], rows[0]["score"], rows[0]["cost_per_item"]) == (f"'{name}", "0.9", "")
    download = site.get(find_href(site.get_html(address), "Download SVG"))
    assert download["Content-Disposition"].startswith("attachment")
    texts = list(ElementTree.fromstring(download.content).itertext())
    assert name.removesuffix("\x01") in texts
    assert "var(" not in download.text


def test_runs_can_be_links_and_an_unknown_one_is_a_wrong_parameter(site):
    a, b = save_models({"x": 5}), save_models({"y": 9})
    links = f"http://evals/runs/{a}/?k=1,5&metric=mean\nhttp://evals/runs/{b}/"
    assert len(site.get_json("/rank/", runs=links)["rows"]) == 2
    assert "may have been deleted" in site.get_errors("/rank/", runs=f"{a},gone")["runs"]
    assert json.dumps(site.get_errors("/rank/")) == '{"runs": "Choose the runs to rank."}'


def test_rows_without_the_rankings_clusters_still_open_their_comparison(site):
    clustered = save_models({"x": 5}, groupings={"passage": ITEMS // 2}, default_cluster="passage")
    html = site.get_html("/rank/", runs=f"{clustered},{save_models({'y': 60, 'z': 90})}")
    links = [each["href"] for each in parse_html(html).select("#ranks [data-no-copy] a")]
    assert [site.get_json(link)["cluster"] for link in links] == [None, "passage"]


def test_namesakes_are_told_apart_and_too_many_entries_are_refused(site):
    runs = ",".join(save_models({"x": count}) for count in (5, 9))
    assert len({row["name"] for row in site.get_json("/rank/", runs=runs)["rows"]}) == 2
    crowd = save_models({str(index): 1 for index in range(201)})
    assert "takes 200 entries" in site.get_errors("/rank/", runs=crowd)["runs"]
