"""Several series on the items that they share, and the verdict rules of Compare and Rank."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from calculator.analysis import selection
from calculator.stats.clusters import Clusters, Residuals
from calculator.stats.estimator import Floats, Ints, Metric, choose_curve_ks
from calculator.stats.gaps import GapMatrix, compute_gaps, decide_gaps, estimate_gaps
from calculator.stats.intervals import (
    MIN_ITEM_COUNT,
    Interval,
    compute_rerun_margin,
    estimate_intervals,
)
from calculator.stats.item_results import ErrorPolicy, ItemResults
from calculator.stats.planning import get_min_n

CURVE_POINT_COUNT = 10
MAX_SMALL_ITEM_COUNT = 20_000  # above it, a curve has half of its points


class Outcome(StrEnum):
    DECIDED = "decided"
    CANNOT_TELL = "cannot_tell"
    NO_SHARED_ITEMS = "no_shared_items"
    K_ABOVE_N = "k_above_n"
    TOO_FEW_SAMPLES = "too_few_samples"
    TOO_FEW_ITEMS = "too_few_items"
    DIFFERENT_TASKS = "different_tasks"
    DIFFERENT_SCORERS = "different_scorers"
    MISSING_ITEMS = "missing_items"
    ERRORS_MATTER = "errors_matter"


class Finding(NamedTuple):
    outcome: Outcome
    reason: str | None = None  # why there is no verdict


@dataclass(eq=False)
class SharedItems:
    """Entry i is `results[i]` scored at `ks[i]`. All entries list the items in one order."""

    results: list[ItemResults]
    ks: list[int]
    metric: Metric
    clusters: Clusters
    is_fixed_scope: bool

    @property
    def item_count(self) -> int:
        return self.clusters.item_count

    @property
    def has_errors(self) -> bool:
        return any(results.error_count for results in self.results)

    @cached_property
    def scores(self) -> list[Floats]:
        entries = list(zip(self.results, self.ks, strict=True))
        if self.metric is Metric.MAJORITY:
            selection.check_vote_work([(results, [k]) for results, k in entries])
        return [results.estimate_scores(self.metric, k) for results, k in entries]

    @cached_property
    def sampling_variances(self) -> list[Floats]:
        entries = zip(self.results, self.ks, strict=True)
        return [results.estimate_sampling_variances(self.metric, k) for results, k in entries]

    @cached_property
    def residuals(self) -> Residuals:
        return Residuals.from_scores(self.scores, self.clusters)

    @cached_property
    def intervals(self) -> list[Interval]:
        return estimate_intervals(self.scores, self.residuals)

    @cached_property
    def gaps(self) -> GapMatrix | None:
        """None where there is no test."""
        if self.find_score_obstacle() or self.find_test_obstacle():
            return None
        return self.estimate_gaps_to(self)

    def take(self, positions: Ints) -> Self:
        results = [each.take(positions) for each in self.results]
        return replace(self, results=results, clusters=self.clusters.take(positions))

    def split(self, groups: Iterable[Ints]) -> Iterator[Self]:
        """Yield the items at each array of positions, without scoring them again."""
        for positions in groups:
            group = self.take(positions)
            group.scores = [scores[positions] for scores in self.scores]
            if self.is_fixed_scope and self.gaps:
                group.sampling_variances = [each[positions] for each in self.sampling_variances]
            yield group

    def select_entries(self, indexes: list[int]) -> Self:
        results, ks = [self.results[i] for i in indexes], [self.ks[i] for i in indexes]
        return replace(self, results=results, ks=ks)

    def vary_k(self) -> Iterator[Self]:
        """Yield all entries at each k of a curve."""
        if not self.item_count:
            return
        if self.metric is Metric.MEAN:
            ks = [1]
        elif self.metric is Metric.MAJORITY:
            ks = selection.choose_vote_ks(self.results, self.ks[0])
        else:
            max_k = min(results.min_n for results in self.results)
            is_large = self.item_count > MAX_SMALL_ITEM_COUNT
            point_count = CURVE_POINT_COUNT // 2 if is_large else CURVE_POINT_COUNT
            ks = choose_curve_ks(max_k, self.ks[0], point_count)
        for k in ks:
            yield self if set(self.ks) == {k} else replace(self, ks=[k] * len(self.ks))

    def apply_policy(self, policy: ErrorPolicy) -> Self:
        return replace(self, results=[each.apply_policy(policy) for each in self.results])

    def drop_errors(self) -> Self:
        """Exclude errored samples, and each item that they leave with too few for some entry."""
        without_errors = self.apply_policy(ErrorPolicy.EXCLUDE)
        has_enough = [
            results.n >= np.minimum(get_min_n(k, self.is_fixed_scope), results.sample_counts)
            for results, k in zip(without_errors.results, self.ks, strict=True)
        ]
        return without_errors.take(np.flatnonzero(np.all(has_enough, axis=0)))

    def estimate_gaps_to(self, columns: SharedItems) -> GapMatrix:
        if not self.is_fixed_scope:
            return estimate_gaps(self.residuals, columns.residuals)
        gaps = compute_gaps(self.residuals, columns.residuals)
        return GapMatrix(gaps, gaps, self.compute_rerun_margins(columns))

    def compute_rerun_margins(self, columns: SharedItems) -> Floats:
        totals = ([each.sum() for each in side.sampling_variances] for side in (self, columns))
        variances = np.add.outer(*totals)
        fractions = [k / results.min_n for results, k in zip(self.results, self.ks, strict=True)]
        return compute_rerun_margin(
            self.item_count, variances, np.maximum.outer(fractions, fractions)
        )

    def decide(self) -> NDArray[np.int8]:
        """Element [i, j] is 1 if entry j is decided to beat i, −1 if the reverse, and else 0."""
        if self.gaps is None or self.find_size_obstacle():
            return np.zeros((len(self.ks), len(self.ks)), np.int8)
        return decide_gaps(self.gaps)

    def find_error_dependent_decisions(self) -> NDArray[np.bool_]:
        """Mark the decisions that differ with errors counted as passes, or left out."""
        decisions = self.decide()
        if not self.has_errors or self.gaps is None or self.find_size_obstacle():
            return np.zeros(decisions.shape, bool)
        passing = self.apply_policy(ErrorPolicy.PASS)
        # Leaving errors out can lose a decision only by shrinking the data. So a decision stands
        # if it holds at both extremes, where one side's errors pass and the other's fail.
        could_change: NDArray[np.bool_] = decide_gaps(self.estimate_gaps_to(passing)) != decisions
        could_change |= decide_gaps(passing.estimate_gaps_to(self)) != decisions
        if could_change.any():
            excluding = self.drop_errors()
            could_change &= (passing.decide() != decisions) | (excluding.decide() != decisions)
        return could_change

    def find_score_obstacle(self) -> Finding | None:
        """Why there are no scores."""
        if not self.item_count:
            reason = "No item has enough samples once the errored ones are left out."
            return Finding(Outcome.NO_SHARED_ITEMS, reason)
        for results, k in zip(self.results, self.ks, strict=True):
            if undefined := selection.explain_undefined_score(k, results.min_n):
                return Finding(Outcome.K_ABOVE_N, undefined)
        return None

    def find_test_obstacle(self) -> Finding | None:
        """Why the gaps have no intervals."""
        if self.is_fixed_scope:
            reason = self.explain_undefined_rerun_margin()
            return Finding(Outcome.TOO_FEW_SAMPLES, reason) if reason else None
        return self.find_size_obstacle() if self.clusters.is_single_cluster else None

    def find_size_obstacle(self) -> Finding | None:
        """Why the intervals give no verdict."""
        count, unit = self.item_count, "shared items"
        if self.clusters.codes is not None and not self.is_fixed_scope:
            count, unit = self.clusters.count, "clusters"
        reason = f"A verdict needs {MIN_ITEM_COUNT} {unit}, and these runs have {count}."
        return Finding(Outcome.TOO_FEW_ITEMS, reason) if count < MIN_ITEM_COUNT else None

    def explain_undefined_rerun_margin(self) -> str | None:
        reasons = (
            selection.explain_undefined_rerun_margin(self.metric, k, results.min_n)
            for results, k in zip(self.results, self.ks, strict=True)
        )
        return next(filter(None, reasons), None)
