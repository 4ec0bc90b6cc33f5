"""A series' samples summed by item, under one threshold and one treatment of errors."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from calculator.series import NO_ANSWER, Samples, Scale
from calculator.stats.counts import Counts
from calculator.stats.estimator import Floats, Ints, Metric
from calculator.stats.intervals import compute_rerun_margin
from calculator.stats.majority import VoteCounts, estimate_majority


class ErrorPolicy(Enum):
    FAIL = auto()
    PASS = auto()  # only to test whether errors could change a verdict
    EXCLUDE = auto()


@dataclass(frozen=True, eq=False)
class ItemResults:
    samples: Samples
    scale: Scale
    threshold: float | None  # None leaves `counts` and `votes` undefined
    indexes: Ints  # the selected items, as indexes into the series' items
    sample_counts: Ints  # errored samples included
    error_counts: Ints
    error_policy: ErrorPolicy = ErrorPolicy.FAIL

    @classmethod
    def from_samples(cls, samples: Samples, scale: Scale, threshold: float | None) -> Self:
        n = np.bincount(samples.item_index, samples.repeat_count).astype(np.int64)
        rows = np.flatnonzero(samples.errored)
        errors = np.bincount(samples.item_index[rows], samples.repeat_count[rows], len(n))
        return cls(samples, scale, threshold, np.arange(len(n)), n, errors.astype(np.int64))

    def take(self, positions: Ints) -> Self:
        return replace(
            self,
            indexes=self.indexes[positions],
            sample_counts=self.sample_counts[positions],
            error_counts=self.error_counts[positions],
        )

    def apply_policy(self, policy: ErrorPolicy) -> Self:
        """Excluding errors can leave items with no samples, which the caller must drop."""
        return replace(self, error_policy=policy) if self.error_count else self

    @property
    def item_count(self) -> int:
        return len(self.indexes)

    @cached_property
    def error_count(self) -> int:
        return int(self.error_counts.sum())

    @cached_property
    def n(self) -> Ints:
        is_excluding = self.error_policy is ErrorPolicy.EXCLUDE
        return self.sample_counts - self.error_counts if is_excluding else self.sample_counts

    @cached_property
    def min_n(self) -> int:
        return int(self.n.min()) if self.item_count else 0

    @cached_property
    def counts(self) -> Counts:
        return Counts(self.n, self._sum_by_item(self._is_pass).astype(np.int64))

    @cached_property
    def mean_scores(self) -> Floats:
        return self._sum_by_item(self._unit_scores) / self.n

    @cached_property
    def votes(self) -> VoteCounts:
        samples, is_pass = self.samples, self._is_pass
        assert samples.answer_code is not None
        answers = np.where(samples.errored, NO_ANSWER, samples.answer_code)
        if self.error_policy is ErrorPolicy.PASS:  # they vote for a correct answer of their item
            correct_answers = np.zeros(samples.item_index.max() + 1, answers.dtype)
            np.maximum.at(correct_answers, samples.item_index[is_pass], answers[is_pass])
            answers = np.where(samples.errored, correct_answers[samples.item_index], answers)
        positions = self._find_row_positions()
        rows = positions >= 0
        return VoteCounts.from_samples(
            positions[rows],
            answers[rows],
            is_pass[rows],
            samples.repeat_count[rows],
            self.item_count,
        )

    def estimate_scores(self, metric: Metric, k: int) -> Floats:
        """Return each item's score. It needs k ≤ `min_n`, and the mean ignores k."""
        if metric is Metric.MEAN:
            return self.mean_scores
        if metric is Metric.MAJORITY:
            return estimate_majority(self.votes, k)
        return self.counts.estimate_scores(k, metric)

    def estimate_sampling_variances(self, metric: Metric, k: int) -> Floats:
        """Return the variance of each item's score between reruns. It needs 2k ≤ `min_n`."""
        if metric is not Metric.MEAN:
            return self.counts.estimate_sampling_variances(k, metric)
        mean_squares = self._sum_by_item(self._unit_scores**2) / self.n
        return np.maximum(0, mean_squares - self.mean_scores**2) / (self.n - 1)

    def estimate_rerun_margin(self, metric: Metric, k: int) -> float:
        variance = float(self.estimate_sampling_variances(metric, k).sum())
        return compute_rerun_margin(self.item_count, variance, k / self.min_n)

    def count_truncated(self) -> int | None:
        is_truncated = self.samples.truncated
        return None if is_truncated is None else int(self._sum_by_item(is_truncated).sum())

    def count_scores(self, bin_count: int) -> Ints:
        """Return a histogram of the samples' scores, in bins centred from 0 to 1."""
        rows = self._find_row_positions() >= 0
        bins = np.rint(self._unit_scores[rows] * (bin_count - 1)).astype(np.int64)
        return np.bincount(bins, self.samples.repeat_count[rows], bin_count).astype(np.int64)

    @property
    def _is_pass(self) -> NDArray[np.bool_]:
        assert self.threshold is not None
        return self._replace_errors(self.samples.score >= self.threshold)

    @property
    def _unit_scores(self) -> Floats:
        return self._replace_errors(self.scale.normalize(self.samples.score))

    def _replace_errors[T: np.generic](self, values: NDArray[T]) -> NDArray[T]:
        """Set errored rows of `values` to 1 under ErrorPolicy.PASS and otherwise 0, in place."""
        np.putmask(values, self.samples.errored, self.error_policy is ErrorPolicy.PASS)
        return values

    def _sum_by_item(self, values: NDArray[Any]) -> Floats:
        weights = np.multiply(values, self.samples.repeat_count, dtype=np.float64)
        return np.asarray(np.bincount(self.samples.item_index, weights).take(self.indexes), float)

    def _find_row_positions(self) -> Ints:
        """Return the position of each sample row's item, or −1 for a row that is left out."""
        positions = np.full(self.samples.item_index.max() + 1, -1)
        positions[self.indexes] = np.arange(self.item_count)
        is_excluded = self.samples.errored & (self.error_policy is ErrorPolicy.EXCLUDE)
        return np.asarray(np.where(is_excluded, -1, positions[self.samples.item_index]))
