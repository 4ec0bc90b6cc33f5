"""A plan for comparing two models: its pilot, its designs, and why any design is missing."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from calculator.analysis.costing import Costing, SizedRun, sum_costs
from calculator.analysis.options import (
    InvalidOptionError,
    ScoringOptions,
    explain_missing_threshold,
)
from calculator.analysis.price_status import PriceStatus, check_prices
from calculator.analysis.selection import drop_errors, load_clusters, load_results
from calculator.models import Series
from calculator.stats.assumptions import Assumptions, assume_beta, estimate_assumptions
from calculator.stats.counts import Counts
from calculator.stats.designs import Design
from calculator.stats.estimator import Metric
from calculator.stats.intervals import FLOAT_TOLERANCE, MIN_ITEM_COUNT
from calculator.stats.planning import MAX_PLANNED_SAMPLES, Designs, Goal, get_min_n, search_designs
from pricing.lookup import PriceList


@dataclass(frozen=True)
class Pilot:
    """What a usable pilot gives a plan. It holds none of the series' arrays."""

    series: Series
    assumptions: Assumptions
    has_spread: bool
    note: str  # what it measured, and what is still assumed


@dataclass(frozen=True)
class PlanInputs:
    goal: Goal
    k: int
    pass_rate: float  # unused with a pilot
    spread: float
    costing_a: Costing
    costing_b: Costing

    @property
    def costings(self) -> dict[str, Costing]:
        return {"A": self.costing_a, "B": self.costing_b}

    def compute_cost(self, item_count: int, n: int) -> Decimal:
        total = sum_costs([each.compute_total(item_count, n) for each in self.costings.values()])
        assert total is not None
        return total


@dataclass(frozen=True)
class Plan:
    inputs: PlanInputs
    pilot: Pilot | None
    assumptions: Assumptions
    designs: Designs
    cheapest_reason: str | None  # why `designs.cheapest` is None
    best_reason: str | None
    warnings: list[str]
    billing_notes: list[str]
    priced_size: tuple[int, int]  # the item count and n that `price_status` is for
    price_status: PriceStatus

    @property
    def is_over_budget(self) -> bool:
        design, budget = self.designs.suggested, self.inputs.goal.budget
        return bool(design and budget is not None and design.cost > budget)

    @property
    def fallback(self) -> Design | None:
        """The design to run on the available items, where they cannot detect the gap."""
        designs = self.designs
        if not designs.near_floor:
            return None
        return designs.thrifty or designs.best or designs.near_floor


def create_plan(inputs: PlanInputs, pilot: Pilot | None, prices: PriceList) -> Plan:
    goal = inputs.goal
    assumptions = (
        pilot.assumptions if pilot else assume_beta(inputs.pass_rate, inputs.spread, inputs.k)
    )
    no_price_reason = _explain_missing_price(inputs)
    designs = search_designs(goal, assumptions, None if no_price_reason else inputs.compute_cost)
    reason = _explain_invalid_size(goal, inputs.k) or no_price_reason
    undetectable_reason = (
        f"No n up to {MAX_PLANNED_SAMPLES} detects this gap with {goal.item_count:,} items."
    )
    priced = designs.suggested or designs.best or designs.smallest
    size = (priced.item_count, priced.n) if priced else (goal.item_count, inputs.k)
    runs = [SizedRun(costing, *size) for costing in inputs.costings.values()]
    return Plan(
        inputs,
        pilot,
        assumptions,
        designs,
        cheapest_reason=None if designs.cheapest else reason or undetectable_reason,
        best_reason=None if designs.best else reason or _explain_unspent_budget(goal),
        warnings=_list_headroom_warnings(assumptions, goal.gap, designs.best),
        billing_notes=_list_billing_notes(inputs),
        priced_size=size,
        price_status=check_prices(prices, runs),
    )


def load_pilot(series: Series, k: int, default_spread: float, options: ScoringOptions) -> Pilot:
    """Raise InvalidOptionError if the series cannot size a run."""
    if reason := explain_missing_threshold(series, options):
        raise InvalidOptionError("threshold", reason)
    results = load_results(series, options.threshold)
    counts = (drop_errors(results) if options.exclude_errors else results).counts
    if reason := explain_unusable_pilot(series, counts, k, options):
        raise InvalidOptionError("pilot", f"This pilot cannot size a run: {reason}.")
    if counts.min_n == 1:
        note = (
            "The pilot gives the pass rate. The spread is assumed: "
            "measuring it needs two samples of every item."
        )
    elif counts.min_n < 2 * k:
        note = (
            f"The pilot gives the pass rate and the spread. pass@{k} is assumed from them: "
            f"measuring how it varies needs {2 * k:,} samples of every item."
        )
    else:
        note = f"The pilot gives pass@{k}, and how it varies between items and between samples."
    assumptions = estimate_assumptions(counts, k, default_spread)
    return Pilot(series, assumptions, counts.min_n > 1, note)


def explain_unusable_pilot(
    series: Series, counts: Counts, k: int, options: ScoringOptions
) -> str | None:
    for name in filter(None, (options.cluster, series.metadata.default_cluster)):
        if load_clusters(series, name, np.arange(series.item_count)).count < series.item_count:
            return (
                f"its items are clustered by “{name}”, and a plan for independent items "
                "would be too small"
            )
    if counts.item_count < MIN_ITEM_COUNT:
        return f"that takes {MIN_ITEM_COUNT} items, and it has {counts.item_count}"
    measured_k = k if counts.min_n >= 2 * k else 1
    if np.ptp(counts.estimate_scores(measured_k)) < FLOAT_TOLERANCE:
        return f"every item has the same pass@{measured_k}, so it does not show how items differ"
    return None


def can_plan_metric(metric: Metric, k: int) -> bool:
    return metric is Metric.PASS_AT_K or (metric is Metric.PASS_ALL_K and k == 1)


def _explain_invalid_size(goal: Goal, k: int) -> str | None:
    if (min_n := get_min_n(k, goal.is_fixed_scope)) > MAX_PLANNED_SAMPLES:
        return (
            f"k = {k:,} needs {min_n:,} samples of each item here, "
            f"and plans go up to {MAX_PLANNED_SAMPLES}."
        )
    if goal.item_count < MIN_ITEM_COUNT:
        return f"A comparison gives no verdict on fewer than {MIN_ITEM_COUNT} items."
    return None


def _explain_missing_price(inputs: PlanInputs) -> str | None:
    for name, costing in inputs.costings.items():
        if costing.no_price_reason:
            return f"There is no price for run {name}. {costing.no_price_reason}"
    return None


def _explain_unspent_budget(goal: Goal) -> str:
    if goal.budget is None:
        return "Enter a budget to see the best design within it."
    return "The budget is below the cost of the smallest design."


def _list_headroom_warnings(assumptions: Assumptions, gap: float, best: Design | None) -> list[str]:
    """Warn of each gap that is larger than the expected score can rise."""
    gaps = {"The gap that you asked for": gap}
    if best:
        gaps["The gap that this budget detects"] = best.detectable_gap
    score = f"the expected pass@{assumptions.k}"
    return [
        f"{name} is more than {score} can rise, so only a drop could be that large."
        if size <= assumptions.pass_at_k
        else f"{name} is more than {score} can rise or fall."
        for name, size in gaps.items()
        if size > assumptions.headroom
    ]


def _list_billing_notes(inputs: PlanInputs) -> list[str]:
    """A note that holds for one run only is labelled with that run."""
    notes = {name: costing.notes for name, costing in inputs.costings.items()}
    shared = [note for note in notes["A"] if note in notes["B"]]
    return shared + [
        f"Run {name}: {note}" for name in notes for note in notes[name] if note not in shared
    ]
