"""The shared prefix and hit rate at which a workload costs what a real run did."""

from bisect import bisect_left
from copy import replace
from dataclasses import dataclass
from decimal import Decimal

from calculator.billing.cost import price_workload
from calculator.billing.rates import NO_RATES
from calculator.billing.workload import ONE, ZERO, Workload
from pricing.tariff import Tariff

COST_TOLERANCE = Decimal("0.01")
HIT_RATE_PLACES = 4


@dataclass(frozen=True)
class CostTarget:
    """`item_count` × `n` samples should cost `total` under `tariff`."""

    tariff: Tariff
    item_count: int
    n: int
    total: Decimal

    def compute_excess(self, workload: Workload) -> Decimal:
        """How much more than `total` the workload costs."""
        priced = price_workload(workload, self.tariff, NO_RATES)
        assert priced
        return priced.compute_bill(self.item_count, self.n).total - self.total

    def is_reached_by(self, workload: Workload) -> bool:
        return self.compute_excess(workload) <= self.total * COST_TOLERANCE


def fit_caching(workload: Workload, target: CostTarget, fallback_prefix: int = 0) -> Workload:
    """Lengthen the shared prefix until a hit rate of 100% reaches `target`, then fit the hit rate.

    Real episodes vary in length, and the long ones repeat the most, so the prefix may have to
    pass the mean first prompt. If no length is enough, the prefix is at least `fallback_prefix`.
    """

    def set_prefix(length: int) -> Workload:
        shared, first = Decimal(length), workload.first_prompt_tokens
        first = None if first is None else max(first, shared)
        return replace(workload, cache_hit=ONE, shared_tokens=shared, first_prompt_tokens=first)

    lengths = range(int(workload.shared_tokens), int(workload.prompt_tokens) + 1)
    if not target.is_reached_by(set_prefix(lengths[-1])):
        return set_prefix(min(max(lengths[0], fallback_prefix), lengths[-1]))
    index = bisect_left(
        lengths[:-1], ZERO, key=lambda length: -target.compute_excess(set_prefix(length))
    )
    return fit_hit_rate(set_prefix(lengths[index]), target)


def fit_hit_rate(workload: Workload, target: CostTarget) -> Workload:
    """Cost is linear in the hit rate. The solution is clamped to the range from 0 to 1."""
    none_hit, all_hit = (
        target.compute_excess(replace(workload, cache_hit=hit_rate)) for hit_rate in (ZERO, ONE)
    )
    hit_rate = none_hit / (none_hit - all_hit) if none_hit != all_hit else ZERO
    return replace(workload, cache_hit=round(min(max(ZERO, hit_rate), ONE), HIT_RATE_PLACES))
