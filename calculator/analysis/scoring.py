"""What one series scored, and how sure that is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calculator.analysis import selection
from calculator.analysis.options import (
    ScoringOptions,
    choose_cluster,
    choose_metric,
    explain_invalid_metric,
    explain_missing_threshold,
)
from calculator.models import Series
from calculator.series import StatedScore
from calculator.stats.clusters import Clusters
from calculator.stats.estimator import Floats, Metric, choose_curve_ks
from calculator.stats.intervals import Interval, compute_mean, estimate_interval

STATED_SCORE_TOLERANCE = 0.0005  # files round their scores, often to a tenth of a percent


@dataclass(frozen=True, slots=True)
class Score:
    """`interval` and `rerun_margin` describe the chosen metric."""

    k: int
    pass_at_k: float | None
    pass_all_k: float | None
    interval: Interval
    rerun_margin: float | None
    reason: str | None  # why there is no interval


@dataclass(frozen=True, slots=True)
class Group:
    name: str
    item_count: int
    interval: Interval


class ScoredSeries:
    """Each figure is computed when first read. Any of them can raise InvalidOptionError."""

    def __init__(self, series: Series, options: ScoringOptions) -> None:
        self.series, self.options = series, options
        self.metric = choose_metric([series], options)
        self.with_errors = selection.load_results(series, options.threshold)
        is_dropping = options.exclude_errors
        self.results = selection.drop_errors(self.with_errors) if is_dropping else self.with_errors
        cluster = choose_cluster([series], options)
        self.cluster = cluster if cluster in series.grouping_names else ""
        self.clusters = selection.load_clusters(series, self.cluster, self.results.indexes)
        self._majority_scores: dict[int, Floats] = {}

    @cached_property
    def sample_count(self) -> int:
        return int(self.results.n.sum())

    @property
    def pass_count(self) -> int | None:
        return None if self.results.threshold is None else int(self.results.counts.c.sum())

    def explain_undefined(self, metric: Metric, k: int) -> str | None:
        if reason := explain_invalid_metric(self.series, metric):
            return reason
        if metric is Metric.MEAN:
            return selection.explain_undefined_score(1, self.results.min_n)
        reason = explain_missing_threshold(self.series, self.options)
        return reason or selection.explain_undefined_score(k, self.results.min_n)

    def is_undefined_without_errors(self, k: int) -> bool:
        return self.metric is not Metric.MEAN and selection.drop_errors(self.with_errors).min_n < k

    def estimate_item_scores(self, metric: Metric, k: int) -> Floats | None:
        if self.explain_undefined(metric, k):
            return None
        if metric is not Metric.MAJORITY:
            return self.results.estimate_scores(metric, k)
        if k not in self._majority_scores:
            selection.check_vote_work([(self.results, [k])])
            self._majority_scores[k] = self.results.estimate_scores(metric, k)
        return self._majority_scores[k]

    def estimate_value(self, metric: Metric, k: int = 1) -> float | None:
        scores = self.estimate_item_scores(metric, k)
        return None if scores is None else compute_mean(scores)

    def estimate_interval(self, metric: Metric, k: int) -> Interval:
        scores = self.estimate_item_scores(metric, k)
        return Interval() if scores is None else estimate_interval(scores, self.clusters)

    def estimate_scores(self, ks: list[int]) -> list[Score]:
        if self.metric is Metric.MAJORITY:
            defined_ks = [k for k in ks if not self.explain_undefined(self.metric, k)]
            selection.check_vote_work([(self.results, defined_ks)])
        return [
            Score(
                k=k,
                pass_at_k=self.estimate_value(Metric.PASS_AT_K, k),
                pass_all_k=self.estimate_value(Metric.PASS_ALL_K, k),
                interval=self.estimate_interval(self.metric, k),
                rerun_margin=self._estimate_rerun_margin(k),
                reason=self.explain_undefined(self.metric, k),
            )
            for k in ks
        ]

    def estimate_unclustered_interval(self, k: int) -> Interval:
        """Return what ignoring the clusters would claim."""
        scores = self.estimate_item_scores(self.metric, k) if self.cluster else None
        return Interval() if scores is None else estimate_interval(scores, Clusters(len(scores)))

    def estimate_curves(self, k: int) -> dict[Metric, dict[int, Interval]]:
        """Return the metric at each k. A majority vote has pass@k beside it."""
        metrics = [Metric.PASS_AT_K if self.metric is Metric.MEAN else self.metric]
        if self.explain_undefined(metrics[0], 1):
            return {}
        ks = choose_curve_ks(self.results.min_n, k)
        if self.metric is Metric.MAJORITY:
            ks = selection.choose_vote_ks([self.results], k)
            metrics.append(Metric.PASS_AT_K)
        return {
            metric: {j: interval for j in ks if (interval := self.estimate_interval(metric, j))}
            for metric in metrics
        }

    def estimate_groups(self, k: int) -> list[Group]:
        name = self.options.group_by
        if name not in self.series.grouping_names:
            return []
        scores = self.estimate_item_scores(self.metric, k)
        # Within one cluster, the items are independent.
        clusters = Clusters(self.results.item_count) if name == self.cluster else self.clusters
        groups = []
        for label, rows in selection.load_groups(self.series, name, self.results.indexes).items():
            interval = Interval()
            if scores is not None:
                interval = estimate_interval(scores[rows], clusters.take(rows))
            groups.append(Group(label, len(rows), interval))
        return groups

    def estimate_item_column(self, metric: Metric, k: int, rows: slice) -> Floats:
        """Score the series' items in `rows`, with NaN for each that has fewer than k samples."""
        selected = self.with_errors.take(self.with_errors.indexes[rows])
        selected = selected.apply_policy(self.results.error_policy)
        column, is_defined = np.full(selected.item_count, np.nan), selected.n >= k
        if is_defined.any():
            defined = selected.take(np.flatnonzero(is_defined))
            if metric is Metric.MAJORITY:
                selection.check_vote_work([(defined, [k])])
            column[is_defined] = defined.estimate_scores(metric, k)
        return column

    def find_score_mismatches(self) -> list[tuple[StatedScore, float | None]]:
        """Return the file's own scores that differ from ours, each with ours."""
        if self.options.exclude_errors or self.options.threshold is not None:
            return []  # the file states no score under these options
        mismatches = []
        for stated in self.series.metadata.stated:
            metric = Metric.MEAN if stated.is_mean else Metric.PASS_AT_K
            value = self.estimate_value(metric, stated.k)
            if value is None or abs(value - stated.value) > STATED_SCORE_TOLERANCE:
                mismatches.append((stated, value))
        return mismatches

    def _estimate_rerun_margin(self, k: int) -> float | None:
        results, metric = self.results, self.metric
        k = 1 if metric is Metric.MEAN else k
        reason = selection.explain_undefined_rerun_margin(metric, k, results.min_n)
        if reason or self.explain_undefined(metric, k):
            return None
        return results.estimate_rerun_margin(metric, k)
