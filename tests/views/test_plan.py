from decimal import Decimal
from itertools import product

import numpy as np
import pytest

from tests.analysis.saved_series import build_series, save_parsed, save_series
from tests.pages import extract_text, find_href, get_form_values, parse_html

PLAN = (
    "/plan/?pass_rate=50&spread=0.5&correlation=0.7&items=164"
    "&prompt_tokens=150&output_tokens=300&input_rate=3&output_rate=15"
)
SAMPLE_PAIR_COST = Decimal("0.0099")


@pytest.mark.parametrize(
    ("items", "n", "k", "margin", "gap", "fixed_gap"),
    [
        (164, 1, 1, 0.078727, 0.126338, None),
        (164, 20, 1, 0.058069, 0.067764, 0.024480),
        (164, 50, 10, 0.051539, 0.061412, 0.025994),
        (30, 69, 1, 0.138404, 0.179483, 0.030830),
    ],
)
def test_a_design_has_its_known_values(site, items, n, k, margin, gap, fixed_gap):
    inputs = {"items": items, "k": k, "budget": items * n * SAMPLE_PAIR_COST}
    best = site.get_json(PLAN, **inputs)["best"]
    assert (best["items"], best["n"]) == (items, n)
    assert (best["margin"], best["detectable_gap"]) == pytest.approx((margin, gap), abs=1e-6)
    fixed = site.get_json(PLAN, scope="fixed", **inputs)["best"]
    assert (fixed and fixed["detectable_gap"]) == pytest.approx(fixed_gap, abs=1e-6)


def test_a_large_budget_is_spent_but_the_page_says_that_it_buys_little(site):
    best = site.get_json(PLAN, budget="$500")["best"]
    assert (best["n"], best["detectable_gap"]) == (307, pytest.approx(0.063499, abs=1e-6))
    assert "Most of this budget buys almost nothing" in site.get_text(PLAN, budget=500)
    assert "almost nothing" not in site.get_text(PLAN, budget=5)


def test_the_page_leads_with_the_suggested_design_alone(site):
    body, html = site.get_json(PLAN, gap=8), site.get_html(PLAN, gap=8)
    assert body["suggested"] == body["cheapest"]
    figures = [extract_text(str(each)) for each in parse_html(html).select("#results .figure")]
    assert figures == ["164 items × 5 samples for $8.12"]


def test_a_gap_out_of_reach_leads_to_the_cheapest_design_of_any_size(site):
    address = "/plan/?items=500&gap=3&input_rate=2&output_rate=10"
    body = site.get_json(address)
    suggested = body["suggested"]
    assert body["cheapest"] is None
    assert (suggested["items"], suggested["n"], suggested["cost"]) == (2534, 1, "16.7244")
    link = find_href(site.get_html(address), "Plan for 2,534 items")
    assert site.get_json(link)["cheapest"] == suggested


def test_a_gap_out_of_reach_says_how_many_items_would_do(site):
    body = site.get_json(PLAN, gap=3)
    assert (body["cheapest"], body["items_needed"]) == (None, 677)
    assert "It takes at least 677 items" in site.get_text(PLAN, gap=3)
    assert "No n up to 500" in body["notes"][0]


@pytest.mark.parametrize("budget", ["", "5", "100000"])
@pytest.mark.parametrize("scope", ["", "fixed"])
def test_an_impossible_gap_links_to_one_that_the_items_detect(site, scope, budget):
    html = site.get_html(PLAN, items=30, gap=0.1, scope=scope, budget=budget)
    assert "points at best" in extract_text(html, "#suggested")
    cheapest = site.get_json(find_href(html, " points"))["cheapest"]
    assert Decimal(cheapest["cost"]) <= Decimal(budget or "Infinity")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("gap=8", "164 items × 5 for $8.12 detects 8.00 points"),
        ("gap=8&budget=1", "Over budget: 164 items × 5 for $8.12"),
        ("gap=3", "Out of reach with 164 items: it takes 2,"),
        ("gap=3&budget=1", "over budget"),
        ("gap=0.1&scope=fixed", "Out of reach with these 164 items"),
    ],
)
def test_the_headline_names_any_obstacle(site, query, expected):
    assert expected in site.get_text(f"{PLAN}&{query}", "#headline")


@pytest.mark.parametrize("gap", ["1.3", "1.25", "1.3005", "10"])
def test_no_cheaper_design_appears_to_detect_the_gap(site, gap):
    address = f"{PLAN}&items=20000&gap={gap}"
    cost = Decimal(site.get_json(address)["cheapest"]["cost"])
    html = site.get_html(address, budget=cost - Decimal("0.001"))
    rows = parse_html(html).select("#design_table tbody tr")
    suggested_gap, *cheaper_gaps = (Decimal(row.select("td")[-1].text) for row in rows)
    assert suggested_gap <= Decimal(gap) < min(cheaper_gaps)


@pytest.mark.parametrize(
    "query",
    [
        "b_model=anthropic/claude-haiku-5-5",
        "input_rate=7&output_rate=9&b_model=anthropic/claude-sonnet-5-6&b_reasoning_tokens=2k",
        "input_rate=7&output_rate=9&b_output_rate=20&judge_calls=1",
        "b_model=anthropic/claude-haiku-5-5&judge_calls=2&judge_prompt_tokens=5000&cache=1"
        "&judge_shared_tokens=4500&prompt_tokens=6000&b_calls=3&b_cache_hit=50",
        "b_prompt_tokens=900&judge_model=anthropic/claude-sonnet-5-6&judge_calls=1&batch=1",
    ],
)
def test_each_run_costs_what_its_calculator_link_gives(site, query):
    design, html = site.get_json(f"/plan/?{query}")["suggested"], site.get_html(f"/plan/?{query}")
    totals = [site.get_total(find_href(html, f"Open run {name}")) for name in "AB"]
    assert totals == [design["cost_a"], design["cost_b"]]
    assert totals[0] != totals[1]
    assert Decimal(design["cost"]) == pytest.approx(sum(map(Decimal, totals)))


def test_both_runs_pay_for_their_own_model_and_the_judge(site):
    judge = "judge_calls=1&judge_input_rate=1&judge_output_rate=2"
    design = site.get_json(f"{PLAN}&{judge}", gap=8, b_input_rate=6, b_output_rate=30)["suggested"]
    # 820 samples at $0.00495 and $0.0099, each judged for $0.0011.
    assert (design["cost_a"], design["cost_b"], design["cost"]) == ("4.961", "9.02", "13.981")


@pytest.mark.parametrize("query", ["b_model=openai/gpt-6.1-sol", "judge_model=openai/gpt-6.1-sol"])
def test_a_missing_price_leaves_no_design(site, query):
    body = site.get_json(f"{PLAN}&{query}", on="2020-01-01", judge_calls=1)
    assert (body["suggested"], body["best"]) == (None, None)
    assert "had no price listed" in body["notes"][0]


def test_the_form_sends_every_input_of_its_link(site):
    address = f"{PLAN}&b_model=openai/gpt-6.1-sol&b_calls=2&b_cache_hit=5&cache=1&judge_calls=1"
    values = get_form_values(site.get_html(address), "#inputs")
    assert site.get_json("/plan/", **values) == site.get_json(address)


def test_the_cheapest_design_costs_twice_the_calculators_run(site):
    cheapest = site.get_json(PLAN, gap=8)["cheapest"]
    assert (cheapest["items"], cheapest["n"], cheapest["cost"]) == (164, 5, "8.118")
    cached = "/plan/?prompt_tokens=3000&shared_tokens=2000&calls=2.5&cache=1&batch=1"
    one_run = site.get_total(find_href(site.get_html(cached), "in the calculator"))
    assert Decimal(site.get_json(cached)["cheapest"]["cost"]) == 2 * Decimal(one_run)


def test_the_budget_is_checked_exactly(site):
    assert site.get_json(PLAN, budget="8.118")["best"]["cost"] == "8.118"
    assert Decimal(site.get_json(PLAN, budget="8.11799999999999999")["best"]["cost"]) < Decimal(
        "8.118"
    )


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("budget=0.001", "Designs start at $0.149"),
        ("budget=", "Enter a budget"),
        ("items=1", "fewer than 15 items"),
        ("k=500&scope=fixed", "needs 1,000 samples"),
        ("model=&input_rate=", "There is no price"),
        ("gap=0", "Enter 0.001 or more"),
        ("pilot=gone", "may have been deleted"),
    ],
)
def test_where_there_is_no_design_there_is_a_reason(site, query, reason):
    assert reason in site.get_text(f"{PLAN}&{query}", "#results")


def test_a_wrong_budget_leaves_the_cheapest_design(site):
    html = site.get_html(PLAN, gap=8, budget="lots")
    assert "164 items × 5" in extract_text(html, "#suggested")
    assert "Fix “Budget”" in extract_text(html, "#alternatives")


def test_a_gap_that_the_score_has_no_room_for_is_pointed_out(site):
    def get_notes(**params):
        return " ".join(site.get_json(PLAN, **params)["notes"])

    assert "only a drop" in get_notes(pass_rate=95)
    assert "rise or fall" in get_notes(gap=60)
    assert "this budget detects" in get_notes(pass_rate=100, gap=50)
    assert "can rise" not in get_notes()


def test_the_ends_of_every_assumption_give_a_design(site):
    for pass_rate, spread, correlation, k, rate in product(
        [0, 100], [0, 1], [0, 1], [1, 500], [0, 1]
    ):
        extremes = {"pass_rate": pass_rate, "spread": spread, "correlation": correlation, "k": k}
        body = site.get_json("/plan/", input_rate=rate, output_rate=rate, **extremes)
        assert body["best"]["detectable_gap"] > 0
        assert "Smallest gap in budget" in site.get_text(body["link"], "#alternatives")


def test_a_pilot_replaces_the_assumptions(site):
    pilot = site.create_run([0, 0, 1, 4] * 10, n=4)
    assert "pass@1 is 31.2%" in site.get_text("/plan/", pilot=pilot)
    plans = [site.get_json("/plan/", pilot=pilot, pass_rate=rate)["best"] for rate in (10, 90)]
    assert plans[0] == plans[1] != site.get_json("/plan/")["best"]


@pytest.mark.parametrize(
    ("n", "k", "expected"),
    [(1, 1, "spread is assumed"), (5, 3, "pass@3 is assumed"), (6, 3, "gives pass@3, and how")],
)
def test_a_pilot_says_what_is_still_assumed(site, n, k, expected):
    pilot = site.create_run([0, 1] * 10, n=n)
    assert expected in " ".join(site.get_json("/plan/", pilot=pilot, k=k)["notes"])


@pytest.mark.parametrize(
    ("passes", "n", "k", "expected"),
    [
        ([0, 1] * 7, 1, 1, "it has 14"),
        ([1] * 30, 1, 1, "same pass@1"),
        ([0] * 20, 1, 5, "same pass@1"),
        ([9, 10] * 10, 10, 2, "same pass@2"),
    ],
)
def test_a_pilot_that_is_tiny_or_uniform_cannot_size_a_run(site, passes, n, k, expected):
    message = site.get_errors("/plan/", pilot=site.create_run(passes, n), k=k)["pilot"]
    assert "cannot size a run" in message
    assert expected in message


def test_a_clustered_pilot_is_refused(site):
    passes, groupings = [0, 1] * 40, {"passage": np.arange(80) // 4}
    clustered = save_series(passes, groupings=groupings, default_cluster="passage").run_id
    grouped = save_series(passes, groupings=groupings).run_id
    assert "clustered by “passage”" in site.get_errors("/plan/", pilot=clustered)["pilot"]
    assert "clustered" in site.get_errors("/plan/", pilot=clustered, cluster="")["pilot"]
    assert "clustered" in site.get_text("/plan/", "#results", pilot=grouped, cluster="passage")
    assert site.get_json("/plan/", pilot=grouped)["suggested"]


def test_a_graded_pilot_needs_a_threshold(site):
    series = build_series([1] * 40, pass_threshold=None, partial_count=40)
    series.samples.score[:] = [0.1, 0.35, 0.6, 0.85] * 10
    pilot = save_parsed(series).id
    assert "enter the threshold" in site.get_errors("/plan/", pilot=pilot)["threshold"]
    assert "from 0 to 1" in site.get_errors("/plan/", pilot=pilot, threshold=7)["threshold"]
    assert not parse_html(site.get_html("/plan/", pilot=pilot)).select("[hidden] > #threshold")
    link = site.get_json("/plan/", pilot=pilot, threshold=0.8)["link"]
    assert "pass@1 is 25.0%" in site.get_text(link)


def test_a_pilot_comes_with_its_errors_left_out_if_they_were(site):
    rows = "".join(f"q{item},4,{item % 2 * 2},2\n" for item in range(20))
    link = site.upload(f"id,n,c,errored\n{rows}".encode())["link"]
    for errors, pass_rate in (("", "25.0%"), ("exclude", "50.0%")):
        plan = find_href(site.get_html(link, errors=errors), "Plan from this run")
        assert f"pass@1 is {pass_rate}" in site.get_text(plan)


def test_another_pilot_drops_the_last_ones_series(site):
    pilot = site.create_run([0, 1] * 10)
    assert site.get_json(site.get("/plan/", pilot=pilot, pilot_series="gone", go=1).url)["best"]


def test_where_the_items_barely_suffice_more_of_them_are_cheaper(site):
    assert "More items would be cheaper" in site.get_text(PLAN, gap=3, items=677)
    assert "More items would be cheaper" not in site.get_text(PLAN, gap=3, items=2000)
    at_677, at_900 = (site.get_json(PLAN, gap=3, items=n)["cheapest"]["cost"] for n in (677, 900))
    assert Decimal(at_900) < Decimal(at_677) / 10


def test_no_design_has_more_items_than_the_calculator_takes(site):
    body = site.get_json("/plan/?gap=0.001&spread=0&input_rate=3")
    assert (body["suggested"], body["with_more_items"]) == (None, None)
    assert f"{body['items_needed']:,} items, and plans go up to 10,000,000" in body["notes"][0]
    # One sample of each item would be cheapest, but needs too many items.
    address = "/plan/?gap=0.03&spread=0&input_rate=3"
    design = site.get_json(address)["suggested"]
    assert design["n"] > 1
    assert site.get_total(find_href(site.get_html(address), "Open run A")) == design["cost_a"]


@pytest.mark.parametrize(
    ("rate", "total", "part"), [("5", "$1.05", "$0.525"), ("14.786", "$3.11", "$1.553")]
)
def test_the_two_runs_add_up_to_the_displayed_total(site, rate, total, part):
    sizes = {"items": 15, "gap": 100, "prompt_tokens": 7000, "output_tokens": 0}
    text = site.get_text(PLAN, "#suggested", input_rate=rate, **sizes)
    assert f"15 items × 1 sample for {total} " in text
    assert text.count(f"rates: {part} ") == 2


def test_the_designs_of_a_budget_say_that_they_keep_to_the_available_items(site):
    text = site.get_text(PLAN, "#alternatives", gap=3, budget=500)
    assert "Suggested, with more items" in text
    assert "Smallest gap in budget, with your 164 items" in text
    assert "almost nothing on your 164 items: $" in text
    assert "with your" not in site.get_text(PLAN, "#design_table", gap=20)


def test_a_pilot_priced_at_the_default_token_counts_says_so(site):
    pilot = site.create_run([0, 1] * 10)
    assert "not the pilot’s" in site.get_text("/plan/", "#suggested", pilot=pilot)
    assert "not the pilot’s" in " ".join(site.get_json("/plan/", pilot=pilot)["notes"])
    assert "not the pilot’s" not in site.get_text("/plan/", pilot=pilot, prompt_tokens=900)
