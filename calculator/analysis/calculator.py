"""An item's pass@k, a run's cost and time, its cost on every model, and its margin."""

from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from calculator.analysis.costing import Costing, CostInputs, SizedRun
from calculator.analysis.price_status import PriceStatus, check_prices
from calculator.billing.duration import (
    Duration,
    RateLimits,
    describe_missing_duration,
    estimate_duration,
)
from calculator.billing.notes import describe_context_overflow, list_model_notes
from calculator.billing.workload import ONE, ZERO
from calculator.stats.estimator import choose_curve_ks, estimate_item_curves
from calculator.stats.margin import compute_unpaired_gap_margin, compute_worst_case_margin
from pricing.lookup import PriceList, Quote
from pricing.models import Price, PricedModel, get_today

MIN_MENTIONED_SHARE = Decimal("0.1")
CURVE_POINT_COUNT = 20
CACHED_CURVE_COUNT = 64


@dataclass(frozen=True)
class CalculatorInputs:
    """An invalid input is None, and so is each figure that depends on it."""

    n: int | None
    c: int | None
    k: int | None
    item_count: int | None
    costing: Costing | None
    limits: RateLimits

    @property
    def run(self) -> SizedRun | None:
        if self.costing and self.item_count and self.n:
            return SizedRun(self.costing, self.item_count, self.n)
        return None


@dataclass(frozen=True, eq=False)
class ItemCurves:
    """One item's pass@k and pass^k at each of `ks`, which run up to n."""

    ks: list[int]
    any_pass: list[float]
    all_pass: list[float]
    index: int  # of the chosen k


@dataclass(frozen=True)
class OptionEffect:
    """What turning an option on would save. Caching can cost more, so it may be negative."""

    option: str
    saving: Decimal
    share: float


@dataclass(frozen=True)
class CostEstimate:
    run: SizedRun
    price_status: PriceStatus
    option_effects: list[OptionEffect]
    cache_range: tuple[Decimal | None, Decimal | None] | None  # all repeats hit, none does
    duration: Duration | None
    notes: list[str]


@dataclass(frozen=True)
class CalculatorResult:
    curves: ItemCurves | None
    pass_at_k: float | None
    pass_all_k: float | None
    sample_count: int | None
    margin: float | None
    gap_margin: float | None  # None where it exceeds every possible gap
    cost: CostEstimate | None

    @property
    def total(self) -> Decimal | None:
        return self.cost.run.bill.total if self.cost else None


@dataclass(frozen=True)
class ModelCost:
    model: PricedModel
    price: Price
    total: Decimal
    fits_context: bool
    notes: list[str]


def calculate_figures(inputs: CalculatorInputs, prices: PriceList) -> CalculatorResult:
    n, c, k, item_count = inputs.n, inputs.c, inputs.k, inputs.item_count
    curves = _estimate_curves(n, c, k) if n and k and c is not None else None
    gap_margin = compute_unpaired_gap_margin(item_count) if item_count else None
    run = inputs.run
    return CalculatorResult(
        curves=curves,
        pass_at_k=curves.any_pass[curves.index] if curves else None,
        pass_all_k=curves.all_pass[curves.index] if curves else None,
        sample_count=item_count * n if item_count and n else None,
        margin=compute_worst_case_margin(item_count) if item_count else None,
        gap_margin=gap_margin if gap_margin and gap_margin < 1 else None,
        cost=_estimate_cost(run, inputs.limits, prices) if run else None,
    )


def list_model_costs(prices: PriceList, run: SizedRun) -> list[ModelCost]:
    """At today's prices, with the run's judge. Cheapest first, but those that do not fit last."""
    effective_prices = prices.get_effective_prices(get_today())
    workload, judge = run.costing.model.workload, run.costing.reprice(prices, None).judge_inputs
    costs = []
    for model in prices.visible_models:
        if price := effective_prices.get(model.pk):
            costing = Costing(CostInputs(workload, Quote(model, None, price)), judge)
            total, priced = costing.compute_total(run.item_count, run.n), costing.model.priced
            if priced and total is not None:
                fits_context = not describe_context_overflow(priced)
                notes = list_model_notes(priced)
                costs.append(ModelCost(model, price, total, fits_context, notes))
    return sorted(costs, key=lambda cost: (not cost.fits_context, cost.total))


@lru_cache(CACHED_CURVE_COUNT)  # most keystrokes change none of n, c and k
def _estimate_curves(n: int, c: int, k: int) -> ItemCurves:
    ks = choose_curve_ks(n, including=k, point_count=CURVE_POINT_COUNT)
    return ItemCurves(ks, *estimate_item_curves(n, c, ks), ks.index(k))


def _estimate_cost(run: SizedRun, limits: RateLimits, prices: PriceList) -> CostEstimate:
    costing, workload, total = run.costing, run.costing.model.workload, run.bill.total
    duration_note = describe_missing_duration(workload.batch, limits)
    return CostEstimate(
        run=run,
        price_status=check_prices(prices, [run]),
        option_effects=_list_option_effects(run, total) if total else [],
        cache_range=_compute_cache_range(run) if total is not None else None,
        duration=estimate_duration(workload, run.item_count * run.n, limits),
        notes=[*costing.notes, duration_note] if duration_note else costing.notes,
    )


def _list_option_effects(run: SizedRun, total: Decimal) -> list[OptionEffect]:
    workloads = [inputs.workload for inputs in run.costing.all_inputs]
    is_available = {
        # Each call of an episode would wait for a batch of its own.
        "batch": all(not each.batch and each.calls == 1 for each in workloads),
        "cache": not workloads[0].cache,
    }
    effects = []
    for option in filter(is_available.get, is_available):
        changed_total = run.compute_total_with(**{option: True})
        if changed_total is not None and abs(total - changed_total) >= total * MIN_MENTIONED_SHARE:
            saving = total - changed_total
            effects.append(OptionEffect(option, saving, float(abs(saving) / total)))
    return effects


def _compute_cache_range(run: SizedRun) -> tuple[Decimal | None, Decimal | None] | None:
    if not any(priced.is_cached for priced in run.costing.priced_workloads):
        return None
    return run.compute_total_with(cache_hit=ONE), run.compute_total_with(cache_hit=ZERO)
