from dataclasses import replace
from decimal import Decimal
from itertools import pairwise, product

import numpy as np
import pytest

from calculator.analysis.costing import Costing, CostInputs
from calculator.billing.workload import Workload
from calculator.stats import planning
from calculator.stats.assumptions import assume_beta
from calculator.stats.power import PowerModel
from pricing.tariff import Rates

GOAL = planning.Goal(164, 0.08, Decimal(500), correlation=0.7, is_fixed_scope=False)


def make_cost_function(input_rate=3, output_rate=15, **options):
    rates = Rates(Decimal(input_rate), Decimal(output_rate), Decimal(input_rate) / 10)
    costing = Costing(CostInputs(Workload(Decimal(150), Decimal(300), **options), None, rates))
    return lambda item_count, n: 2 * costing.compute_total(item_count, n)


DEFAULT_COST_FUNCTION = make_cost_function()


def search(k=1, pass_rate=0.5, spread=0.5, compute_cost=DEFAULT_COST_FUNCTION, **changes):
    assumptions = assume_beta(pass_rate, spread, k)
    return planning.search_designs(replace(GOAL, **changes), assumptions, compute_cost)


def get_size(design):
    return design and (design.item_count, design.n)


def test_the_worked_example_gives_the_known_designs():
    designs = search()
    assert get_size(designs.best) == (164, 307)
    assert designs.best.detectable_gap == pytest.approx(0.063499, abs=5e-7)
    assert (get_size(designs.cheapest), designs.cheapest.cost) == ((164, 5), Decimal("8.118"))
    assert designs.suggested == designs.cheapest


def test_a_gap_out_of_reach_says_how_many_items_would_do():
    designs = search(gap=0.03)
    assert (designs.cheapest, designs.items_needed) == (None, 677)
    assert search(gap=0.03, item_count=676).cheapest is None
    assert search(gap=0.03, item_count=677).cheapest.item_count == 677


@pytest.mark.parametrize("item_count", [1, 164])
@pytest.mark.parametrize("cache", [False, True])
def test_a_gap_out_of_reach_suggests_the_cheapest_design_of_any_size(item_count, cache):
    inputs = {"gap": 0.03, "compute_cost": make_cost_function(30, 1, cache=cache)}
    suggested = search(item_count=item_count, **inputs).suggested
    assert suggested == search(item_count=10**7, **inputs).cheapest
    assert suggested == search(item_count=suggested.item_count, **inputs).suggested


def test_items_needed_can_be_far_beyond_any_benchmark_or_the_fewest_allowed():
    assert search(gap=1e-5).items_needed > 10**9
    assert search(gap=1e-30).items_needed is None
    assert search(gap=1).items_needed == 15


@pytest.mark.parametrize("seed", range(60))
def test_the_search_equals_brute_force(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    max_n = 500 if seed < 4 else 24
    monkeypatch.setattr(planning, "MAX_PLANNED_SAMPLES", max_n)
    cache, is_fixed_scope = seed % 2 == 1, seed % 3 == 2
    k, item_count = int(rng.choice([1, 2, 5])), int(rng.integers(15, 45))
    pass_rate, spread, correlation = rng.choice([0, 0.2, 0.5, 0.9, 1], 3).tolist()
    options = {"calls": Decimal(rng.choice(["1", "2.5"])), "shared_tokens": Decimal(100)}
    compute_cost = make_cost_function(*([0, 0] if seed % 7 == 6 else []), cache=cache, **options)
    ns = np.arange(2 * k if is_fixed_scope else k, max_n + 1)
    assumptions = assume_beta(pass_rate, spread, k)
    power = PowerModel(assumptions, correlation, ns, item_count if is_fixed_scope else None)
    candidates = [
        (compute_cost(count, n), count * n, gap, (count, n))
        for count in range(item_count if is_fixed_scope else 15, item_count + 1)
        for n, gap in zip(ns.tolist(), power.compute_detectable_gaps(count).tolist(), strict=True)
    ]
    for index in rng.integers(len(candidates), size=2):
        exact_cost, _, exact_gap, _ = candidates[index]
        for budget, gap in (exact_cost, exact_gap), (exact_cost - Decimal("1e-20"), exact_gap / 2):
            goal = planning.Goal(item_count, gap, budget, correlation, is_fixed_scope)
            designs = planning.search_designs(goal, assumptions, compute_cost)
            affordable = [(each[2], *each) for each in candidates if each[0] <= budget]
            sufficient = [each for each in candidates if each[2] <= gap]
            assert get_size(designs.best) == min(affordable, default=[None])[-1]
            assert get_size(designs.cheapest) == min(sufficient, default=[None])[-1]


def test_a_budget_below_the_smallest_design_buys_nothing():
    designs = search(budget=Decimal("0.1484"))
    assert designs.best is None
    assert (get_size(designs.smallest), designs.smallest.cost) == ((15, 1), Decimal("0.1485"))
    assert search(budget=Decimal("0.1485")).best == designs.smallest


def test_a_budget_that_mostly_buys_nothing_has_a_thrifty_design():
    designs = search()
    assert designs.thrifty.cost < designs.best.cost / 10
    assert designs.thrifty.detectable_gap <= designs.best.detectable_gap * 1.05
    assert search(budget=Decimal(5)).thrifty is None


@pytest.mark.parametrize("is_fixed_scope", [False, True])
def test_the_frontier_falls_from_the_smallest_design_to_the_floor(is_fixed_scope):
    designs = search(is_fixed_scope=is_fixed_scope)
    assert designs.frontier[0] == designs.smallest
    assert designs.frontier[-1].detectable_gap == designs.floor
    for previous, design in pairwise(designs.frontier):
        assert previous.cost < design.cost
        assert previous.detectable_gap > design.detectable_gap
        assert design == search(is_fixed_scope=is_fixed_scope, budget=design.cost).best


def test_a_free_model_takes_every_sample_and_has_no_frontier():
    designs = search(compute_cost=make_cost_function(0, 0), budget=Decimal(0))
    assert (get_size(designs.best), designs.best.cost) == ((164, 500), 0)
    assert (designs.frontier, designs.thrifty) == ([], None)


@pytest.mark.parametrize(
    "changes", [{"item_count": 1}, {"k": 251, "is_fixed_scope": True}, {"compute_cost": None}]
)
def test_an_impossible_goal_has_no_design_on_its_items(changes):
    designs = search(**changes)
    assert (designs.best, designs.cheapest) == (None, None)


def test_without_a_budget_there_is_still_a_cheapest_design():
    designs = search(budget=None)
    assert (designs.best, designs.cheapest) == (None, search().cheapest)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("k", "is_fixed_scope"), [(1, False), (500, False), (1, True), (250, True)]
)
def test_the_ends_of_every_range_give_real_figures(k, is_fixed_scope):
    for rate, spread, correlation, count in product((0, 0.9, 1), (0, 1), (0, 1), (15, 10**7)):
        goal = {"correlation": correlation, "item_count": count, "budget": Decimal(10**9)}
        designs = search(k, rate, spread, is_fixed_scope=is_fixed_scope, **goal)
        for design in [designs.best, *designs.frontier]:
            assert 0 < design.margin < 1
            assert 0 < design.detectable_gap < 1
