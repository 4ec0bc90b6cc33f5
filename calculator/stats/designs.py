"""A search over designs: any item count in a range, at any n."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from calculator.stats.estimator import Floats, Ints
from calculator.stats.power import PowerModel

FRONTIER_POINT_COUNT = 25

# Float costs within this ratio are equal. The Decimal cost decides what a budget covers.
COST_TOLERANCE = 1 + 1e-13

# The cost of both runs at (item count, n). It must be linear in items and in items × n.
type CostFunction = Callable[[int, int], Decimal]


@dataclass(frozen=True, slots=True)
class Design:
    item_count: int
    n: int
    cost: Decimal  # of both runs
    margin: float  # of one run's score
    detectable_gap: float


def find_min_item_counts(power: PowerModel, gap: float, lower: int, upper: int) -> Ints:
    """For each n, bisect for the least item count in [lower, upper] that detects `gap`.

    The entry is `upper` + 1 where none does.
    """
    insufficient: Ints = np.full(len(power.n), lower - 1)
    for bit in reversed(range((upper - lower + 1).bit_length())):
        trial = np.minimum(insufficient + (1 << bit), upper)
        insufficient = np.where(power.compute_detectable_gaps(trial) > gap, trial, insufficient)
    return insufficient + 1


class DesignSpace:
    """Every array has an entry for each n in `power.n`.

    At one n, more items cost more and detect a smaller gap, so each n has a single candidate.
    """

    def __init__(
        self, power: PowerModel, compute_cost: CostFunction, min_items: int, max_items: int
    ) -> None:
        self._power, self._compute_cost = power, compute_cost
        self._min_items, self._max_items = min_items, max_items
        unit_cost = compute_cost(1, 1)
        item_cost, sample_cost = compute_cost(2, 1) - unit_cost, compute_cost(1, 2) - unit_cost
        self._fixed_cost = float(unit_cost - item_cost)
        self._item_costs = float(item_cost) + float(sample_cost) * (power.n - 1)

    def build_smallest(self) -> Design:
        gaps = self._power.compute_detectable_gaps(self._min_items)
        return self._build_design(self._min_items, 0, gaps)

    def find_best(self, budget: Decimal) -> Design | None:
        """Return the design with the smallest detectable gap that costs at most `budget`."""
        if self.build_smallest().cost > budget:
            return None
        item_counts = self._count_affordable_items(np.array(float(budget)))
        while True:
            gaps = self._compute_gaps(item_counts)
            design = self.select_cheapest(item_counts, gaps == gaps.min())
            assert design
            if design.cost <= budget:
                return design
            item_counts[self._power.n == design.n] -= 1  # its float cost rounded into the budget

    def find_cheapest(self, gap: float) -> Design | None:
        """Return the least costly design whose detectable gap is at most `gap`."""
        item_counts = find_min_item_counts(self._power, gap, self._min_items, self._max_items)
        return self.select_cheapest(item_counts, item_counts <= self._max_items)

    def select_cheapest(self, item_counts: Ints, is_candidate: NDArray[np.bool_]) -> Design | None:
        """Ties go to fewer samples, then to the smaller gap."""
        if not is_candidate.any():
            return None
        costs = np.where(is_candidate, item_counts * self._item_costs, np.inf)
        gaps = self._compute_gaps(item_counts)
        sort_keys = gaps, item_counts * self._power.n, costs > costs.min() * COST_TOLERANCE
        index = int(np.lexsort(sort_keys)[0])  # the last key is the primary one
        return self._build_design(int(item_counts[index]), index, gaps)

    def compute_frontier(self) -> list[Design]:
        """Return the best designs for log-spaced budgets, or none if samples cost nothing."""
        if not self._item_costs[0] > 0:
            return []
        min_cost = self._fixed_cost + self._item_costs[0] * self._min_items
        max_cost = self._fixed_cost + self._item_costs[-1] * self._max_items
        budgets = np.geomspace(min_cost, max_cost, FRONTIER_POINT_COUNT)
        item_counts = self._count_affordable_items(budgets[:, np.newaxis])
        gaps = self._compute_gaps(item_counts)
        # One row for each distinct gap: the smallest budget that detects it.
        _, rows = np.unique(-gaps.min(axis=1), return_index=True)
        best = zip(rows.tolist(), gaps[rows].argmin(axis=1).tolist(), strict=True)
        return [self._build_design(int(item_counts[row, i]), i, gaps[row]) for row, i in best]

    def _count_affordable_items(self, budget: Floats) -> Ints:
        if not self._item_costs[0] > 0:
            return np.full(len(self._item_costs), self._max_items)
        remaining = budget * COST_TOLERANCE - self._fixed_cost
        return np.clip(remaining / self._item_costs, 0, self._max_items).astype(np.int64)

    def _compute_gaps(self, item_counts: Ints) -> Floats:
        gaps = self._power.compute_detectable_gaps(np.maximum(item_counts, self._min_items))
        return np.where(item_counts < self._min_items, np.inf, gaps)

    def _build_design(self, item_count: int, index: int, gaps: Floats) -> Design:
        n = int(self._power.n[index])
        margin = self._power.compute_margin(item_count, n)
        return Design(item_count, n, self._compute_cost(item_count, n), margin, float(gaps[index]))
