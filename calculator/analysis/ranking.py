"""Which of many entries may be the best, and which are the best value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Context, Decimal
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from calculator.analysis import pairing
from calculator.analysis.options import InvalidOptionError, ScoringOptions
from calculator.analysis.paired_series import PairedSeries
from calculator.analysis.run_cost import estimate_sample_cost
from calculator.models import Run, Series
from calculator.series import sum_usage
from calculator.stats.estimator import Ints
from calculator.stats.intervals import FLOAT_TOLERANCE, Interval

MAX_ENTRY_COUNT = 200
MAX_ITEM_ROW_COUNT = 4_000_000
COST_PRECISION = Context(prec=12)  # drops the floating-point noise of a score


@dataclass(frozen=True)
class RankingInputs:
    entries: list[Series]
    options: ScoringOptions
    k: int = 1
    is_fixed_scope: bool = False
    has_same_items: bool = False


@dataclass(frozen=True)
class RankedEntry:
    series: Series
    index: int  # in `RankingInputs.entries`
    interval: Interval
    rank_low: int
    rank_high: int
    sample_cost: Decimal | None = None
    cost_per_item: Decimal | None = None
    is_pareto_optimal: bool | None = None

    @property
    def score(self) -> float | None:
        return self.interval.value

    @property
    def cost_per_solve(self) -> Decimal | None:
        if self.cost_per_item is None or not self.score:
            return None
        return COST_PRECISION.divide(self.cost_per_item, Decimal(self.score))


class Ranking(PairedSeries):
    def __init__(self, inputs: RankingInputs) -> None:
        entries, ks = inputs.entries, [inputs.k] * len(inputs.entries)
        _check_size(entries)
        super().__init__(entries, ks, inputs.options, inputs.is_fixed_scope, inputs.has_same_items)
        self.inputs, self.k = inputs, self.ks[0]
        self.obstacle = (
            self._find_pairing_obstacle("No item id is in all of the entries.")
            or self.shared.find_size_obstacle()
        )
        decisions = self.shared.decide()
        if self.obstacle:
            decisions.fill(0)
        self.errors_widen_ranges = False
        if not inputs.options.exclude_errors:
            is_withheld = (decisions != 0) & self.shared.find_error_dependent_decisions()
            self.errors_widen_ranges = bool(is_withheld.any())
            decisions[is_withheld] = 0
        rows = [self._build_row(index, row) for index, row in enumerate(decisions)]
        self.rows = sorted(_mark_pareto_optimal(rows), key=lambda row: -(row.score or 0))

    @cached_property
    def unshared_count(self) -> int:
        return pairing.count_unshared_items(self.entries, self.with_errors.item_count)

    def estimate_curves(self, rows: Sequence[RankedEntry]) -> list[dict[int, Interval]]:
        """Return each row's interval at each k, up to its own smallest n."""
        entries = (self.shared.select_entries([row.index]) for row in rows)
        return [
            {shared.ks[0]: shared.intervals[0] for shared in entry.vary_k()} for entry in entries
        ]

    def _build_row(self, index: int, decisions: NDArray[np.int8]) -> RankedEntry:
        series = self.entries[index]
        rank_low = 1 + int((decisions > 0).sum())
        rank_high = len(decisions) - int((decisions < 0).sum())
        if not self._has_scores:
            return RankedEntry(series, index, Interval(), rank_low, rank_high)
        cost = _estimate_shared_sample_cost(series, self.shared.results[index].indexes)
        item_cost = None if cost is None else cost * self.k
        interval = self.shared.intervals[index]
        return RankedEntry(series, index, interval, rank_low, rank_high, cost, item_cost)

    @cached_property
    def _has_scores(self) -> bool:
        return self.shared.find_score_obstacle() is None


def choose_entries(runs: Sequence[Run], scorer: str | None) -> list[Series]:
    """Take each run's series under `scorer` or, where it has none, under its own first scorer."""
    if scorer and scorer not in list_scorers(runs):
        choices = ", ".join(list_scorers(runs)[:20]) or "none"
        raise InvalidOptionError("scorer", f"No run has that scorer. They have: {choices}.")
    entries = []
    for run in runs:
        scorers = [series.scorer for series in run.all_series]
        preferred = scorer or runs[0].all_series[0].scorer
        chosen = preferred if preferred in scorers else scorers[0]
        entries += [series for series in run.all_series if series.scorer == chosen]
    return entries


def list_scorers(runs: Sequence[Run]) -> list[str]:
    return list(dict.fromkeys(s.scorer for run in runs for s in run.all_series if s.scorer))


def _check_size(entries: list[Series]) -> None:
    if len(entries) > MAX_ENTRY_COUNT:
        limit = f"{MAX_ENTRY_COUNT} entries, and these runs have {len(entries):,}"
        raise InvalidOptionError("runs", f"A ranking takes {limit}.")
    if (row_count := sum(series.item_count for series in entries)) > MAX_ITEM_ROW_COUNT:
        limit = f"{MAX_ITEM_ROW_COUNT:,} items over all entries, not {row_count:,}"
        raise InvalidOptionError("runs", f"A ranking takes {limit}.")


def _estimate_shared_sample_cost(series: Series, indexes: Ints) -> Decimal | None:
    """Use the usage of only the shared items, where the file gave it item by item."""
    metadata = series.metadata
    if metadata.usage and len(indexes) < series.item_count and (usage := series.load_item_usage()):
        shared_usage = sum_usage(
            {name: column[indexes] for name, column in usage.items()},
            metadata.usage.min_first_prompt_tokens,
        )
        return estimate_sample_cost(replace(metadata, usage=shared_usage), len(indexes))
    return estimate_sample_cost(metadata, series.item_count)


def _mark_pareto_optimal(rows: list[RankedEntry]) -> list[RankedEntry]:
    points = [(r.cost_per_item, r.score or 0) for r in rows if r.cost_per_item is not None]

    def mark_row(row: RankedEntry) -> RankedEntry:
        cost, score = row.cost_per_item, row.score or 0
        if cost is None:
            return row
        is_dominated = any(
            (other_cost < cost and other_score > score - FLOAT_TOLERANCE)
            or (other_cost <= cost and other_score > score + FLOAT_TOLERANCE)
            for other_cost, other_score in points
        )
        return replace(row, is_pareto_optimal=not is_dominated)

    return [mark_row(row) for row in rows]
