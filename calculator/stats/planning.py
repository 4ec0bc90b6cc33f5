"""The designs for two runs, A and B, that detect a gap at least cost or fit a budget best."""

from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np

from calculator.stats.assumptions import Assumptions
from calculator.stats.designs import CostFunction, Design, DesignSpace, find_min_item_counts
from calculator.stats.estimator import Ints
from calculator.stats.intervals import MIN_ITEM_COUNT
from calculator.stats.power import PowerModel

MAX_PLANNED_SAMPLES = 500
MAX_PLANNED_ITEMS = 10_000_000
# Doublings of `MIN_ITEM_COUNT` that float64 holds exactly.
MAX_DOUBLING_COUNT = 48

# A thrifty design detects a gap at most this multiple of the best one's.
THRIFTY_GAP_RATIO = 1.05
# An alternative is offered only if it divides the cost by more than its factor.
THRIFTY_SAVING_FACTOR = 2
MORE_ITEMS_SAVING_FACTOR = 3


@dataclass(frozen=True)
class Goal:
    item_count: int  # available
    gap: float
    budget: Decimal | None  # for both runs
    correlation: float
    is_fixed_scope: bool  # a claim about exactly these items, so all of them are run


@dataclass(frozen=True)
class Designs:
    cheapest: Design | None = None  # detects the gap with the available items
    with_more_items: Design | None = None  # detects it where `cheapest` cannot, or for much less
    best: Design | None = None  # detects the smallest gap within the budget
    thrifty: Design | None = None  # nearly as good as `best`, for much less
    smallest: Design | None = None  # no budget below its cost buys anything
    near_floor: Design | None = None  # where there is no `cheapest`: nearly detects `floor`
    floor: float | None = None  # the smallest gap that the available items detect at any n
    items_needed: int | None = None  # to detect the gap at the largest n
    frontier: list[Design] = field(default_factory=list)

    @property
    def suggested(self) -> Design | None:
        return self.cheapest or self.with_more_items


def get_min_n(k: int, is_fixed_scope: bool) -> int:
    """The fixed-scope test estimates rerun variance, which takes two draws of k samples."""
    return 2 * k if is_fixed_scope else k


def search_designs(
    goal: Goal, assumptions: Assumptions, compute_cost: CostFunction | None
) -> Designs:
    """Search every n up to `MAX_PLANNED_SAMPLES`, and every item count that a plan allows.

    Without `compute_cost` there are no designs, only `floor` and `items_needed`.
    """
    n = np.arange(get_min_n(assumptions.k, goal.is_fixed_scope), MAX_PLANNED_SAMPLES + 1)
    if not n.size:
        return Designs()
    fixed_item_count = goal.item_count if goal.is_fixed_scope else None
    power = PowerModel(assumptions, goal.correlation, n, fixed_item_count)
    needed_counts = None if goal.is_fixed_scope else _find_needed_item_counts(power, goal.gap)
    items_needed = None if needed_counts is None else int(needed_counts[-1])
    has_enough_items = goal.item_count >= MIN_ITEM_COUNT
    floor = float(power.compute_detectable_gaps(goal.item_count).min())
    if not compute_cost:
        return Designs(floor=floor if has_enough_items else None, items_needed=items_needed)

    space = DesignSpace(power, compute_cost, fixed_item_count or MIN_ITEM_COUNT, goal.item_count)
    unconstrained = None
    if needed_counts is not None:
        unconstrained = space.select_cheapest(needed_counts, needed_counts <= MAX_PLANNED_ITEMS)
    if not has_enough_items:
        return Designs(with_more_items=unconstrained, items_needed=items_needed)
    if needed_counts is None:
        cheapest = space.find_cheapest(goal.gap)
    else:
        cheapest = space.select_cheapest(needed_counts, needed_counts <= goal.item_count)
    best = None if goal.budget is None else space.find_best(goal.budget)
    near_best = space.find_cheapest(best.detectable_gap * THRIFTY_GAP_RATIO) if best else None
    return Designs(
        cheapest=cheapest,
        with_more_items=_keep_if_cheaper(unconstrained, cheapest, MORE_ITEMS_SAVING_FACTOR),
        best=best,
        thrifty=_keep_if_cheaper(near_best, best, THRIFTY_SAVING_FACTOR),
        smallest=space.build_smallest(),
        near_floor=None if cheapest else space.find_cheapest(floor * THRIFTY_GAP_RATIO),
        floor=floor,
        items_needed=items_needed,
        frontier=space.compute_frontier(),
    )


def _find_needed_item_counts(power: PowerModel, gap: float) -> Ints | None:
    """For each n, return the least item count that detects `gap`, or None if it is too large."""
    counts = MIN_ITEM_COUNT << np.arange(0, MAX_DOUBLING_COUNT + 1, 4)
    sufficient = counts[power.compute_detectable_gaps(counts[:, np.newaxis]).max(axis=1) <= gap]
    if not sufficient.size:
        return None
    return find_min_item_counts(power, gap, MIN_ITEM_COUNT, int(sufficient[0]))


def _keep_if_cheaper(
    alternative: Design | None, design: Design | None, factor: int
) -> Design | None:
    if alternative and design and alternative.cost * factor >= design.cost:
        return None
    return alternative
