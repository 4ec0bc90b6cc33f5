"""Whether run B is really better than run A, on the items that they share."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt
from typing import Literal

from calculator.analysis import selection
from calculator.analysis.gate import Gate, decide_gate, depends_on_errors, explain_incomplete_run
from calculator.analysis.options import ScoringOptions
from calculator.analysis.paired_series import PairedSeries
from calculator.analysis.shared_items import Finding, Outcome, SharedItems
from calculator.models import Run, Series
from calculator.stats.clusters import Clusters
from calculator.stats.estimator import Metric
from calculator.stats.gaps import compute_gaps
from calculator.stats.intervals import FLOAT_TOLERANCE, MIN_ITEM_COUNT, Interval


@dataclass(frozen=True)
class ComparisonInputs:
    a: Series
    b: Series
    options: ScoringOptions
    k: int = 1
    b_k: int | None = None
    is_fixed_scope: bool = False
    max_drop: float | None = None  # as a fraction
    has_same_items: bool = False
    has_same_scorer: bool = False


@dataclass(frozen=True, slots=True)
class Gap:
    """B − A."""

    item_count: int
    a: float | None = None
    b: float | None = None
    value: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None


@dataclass(frozen=True, slots=True)
class CurvePoint:
    k: int
    intervals: list[Interval]
    gap: Gap


class Comparison(PairedSeries):
    def __init__(self, inputs: ComparisonInputs) -> None:
        entries, ks = [inputs.a, inputs.b], [inputs.k, inputs.b_k or inputs.k]
        super().__init__(entries, ks, inputs.options, inputs.is_fixed_scope, inputs.has_same_items)
        self.inputs = inputs
        self.gap = estimate_gap(self.shared)

    @property
    def has_two_ks(self) -> bool:
        return self.ks[0] != self.ks[1]

    @property
    def unshared_counts(self) -> list[int]:
        return [series.item_count - self.with_errors.item_count for series in self.entries]

    @property
    def has_different_scorers(self) -> bool:
        a, b = self.entries
        are_named = a.metadata.is_harness_scorer and b.metadata.is_harness_scorer
        return are_named and a.scorer != b.scorer and a.run_id != b.run_id

    @cached_property
    def errors_change_verdict(self) -> bool:
        if self.shared is self.with_errors:
            return bool(self.shared.find_error_dependent_decisions()[0, 1])
        return bool(self.shared.decide()[0, 1] != self.with_errors.decide()[0, 1])

    @cached_property
    def finding(self) -> Finding:
        if obstacle := self._find_obstacle():
            return obstacle
        max_drop = self.inputs.max_drop
        if max_drop is not None and depends_on_errors(self.with_errors, max_drop):
            return Finding(Outcome.ERRORS_MATTER, "The errored samples could change the gate.")
        # With `exclude_errors`, the verdict already omits the errored samples, so it stands.
        if self.errors_change_verdict and not self.inputs.options.exclude_errors:
            if max_drop is None:
                return Finding(
                    Outcome.ERRORS_MATTER, "The errored samples could change the verdict."
                )
            reason = "The errored samples could change which run is ahead, but not the gate."
            return Finding(Outcome.CANNOT_TELL, reason)
        if self.shared.decide()[0, 1]:
            return Finding(Outcome.DECIDED)
        reason = "The interval includes zero, so either run could be ahead."
        return Finding(Outcome.CANNOT_TELL, reason)

    @property
    def is_tested(self) -> bool:
        return self.finding.outcome in (Outcome.DECIDED, Outcome.CANNOT_TELL)

    @property
    def verdict(self) -> Literal["a", "b"] | None:
        if self.finding.outcome is not Outcome.DECIDED:
            return None
        return "b" if self.shared.decide()[0, 1] > 0 else "a"

    @property
    def gate(self) -> Gate | None:
        if self.inputs.max_drop is None:
            return None
        if not self.is_tested:
            return Gate.INCONCLUSIVE
        return decide_gate(self.shared, self.inputs.max_drop)

    @property
    def is_conclusive(self) -> bool:
        """Whether the gate, or without one the verdict, is decided."""
        return self.verdict is not None if self.gate is None else self.gate is not Gate.INCONCLUSIVE

    @property
    def min_passing_drop(self) -> float | None:
        """None where no `max_drop` would pass."""
        return max(0.0, -self.gap.low) if self.is_tested and self.gap.low is not None else None

    @property
    def is_plannable(self) -> bool:
        """Whether the gap is about the models, rather than an outage or a mismatch."""
        if not self.is_tested and self.finding.outcome is not Outcome.TOO_FEW_ITEMS:
            return False
        return self.inputs.options.exclude_errors or not self.errors_change_verdict

    @property
    def gap_to_detect(self) -> float:
        """The distance that a further run must resolve: to the gate's limit, or else to 0."""
        gap, max_drop = self.gap.value or 0, self.inputs.max_drop
        return abs(gap) if max_drop is None else max(gap + max_drop, -gap)

    @cached_property
    def rerun_margin(self) -> float | None:
        if self.gap.value is None or self.shared.explain_undefined_rerun_margin():
            return None
        return float(self.shared.compute_rerun_margins(self.shared)[0, 1])

    @cached_property
    def unclustered_gap(self) -> Gap | None:
        """What ignoring the clusters would claim."""
        if self.shared.clusters.codes is None or self.shared.is_fixed_scope:
            return None
        return estimate_gap(replace(self.shared, clusters=Clusters(self.shared.item_count)))

    @cached_property
    def correlation(self) -> float | None:
        """Of the items' true pass@k. Sampling noise, which pulls it towards 0, is taken out."""
        if self.rerun_margin is None or self.metric is Metric.MEAN or self.has_two_ks:
            return None
        if self.shared.item_count < MIN_ITEM_COUNT:
            return None
        k, counts = self.ks[0], [results.counts for results in self.shared.results]
        variance_a, variance_b = (each.estimate_between_item_variance(k) for each in counts)
        if min(variance_a, variance_b) < FLOAT_TOLERANCE:
            return None
        a, b = (each.estimate_scores(k) for each in counts)
        covariance = float((a - a.mean()) @ (b - b.mean())) / (len(a) - 1)
        return min(1.0, max(0.0, covariance / sqrt(variance_a * variance_b)))

    def estimate_curve(self) -> list[CurvePoint]:
        """Return both sides at equal values of k."""
        return [
            CurvePoint(shared.ks[0], shared.intervals, estimate_gap(shared))
            for shared in self.shared.vary_k()
        ]

    def estimate_groups(self) -> dict[str, Gap]:
        name, shared = self.inputs.options.group_by, self.shared
        if not name or self.gap.value is None:
            return {}
        source = self.find_grouping_source(name)
        groups = selection.load_groups(self.entries[source], name, shared.results[source].indexes)
        if name == self.cluster:  # within one cluster, the items are independent
            shared = replace(shared, clusters=Clusters(shared.item_count))
        return dict(zip(groups, map(estimate_gap, shared.split(groups.values())), strict=True))

    def _find_obstacle(self) -> Finding | None:
        inputs = self.inputs
        if obstacle := self._find_pairing_obstacle("The two runs have no item ids in common."):
            return obstacle
        if self.has_different_scorers and not inputs.has_same_scorer:
            reason = f"The scorers differ: A has “{inputs.a.scorer}” and B has “{inputs.b.scorer}”."
            return Finding(Outcome.DIFFERENT_SCORERS, reason)
        if inputs.max_drop is not None and (
            explanation := explain_incomplete_run(inputs.a, inputs.b, self.with_errors)
        ):
            return Finding(Outcome.MISSING_ITEMS, explanation)
        return self.shared.find_size_obstacle()


def estimate_gap(shared: SharedItems) -> Gap:
    if shared.find_score_obstacle():
        return Gap(shared.item_count)
    a, b = (interval.value for interval in shared.intervals)
    if (gaps := shared.gaps) is None:
        value = compute_gaps(shared.residuals, shared.residuals)[0, 1]
        return Gap(shared.item_count, a, b, float(value))
    figures = (float(matrix[0, 1]) for matrix in (gaps.value, gaps.low, gaps.high, gaps.p))
    return Gap(shared.item_count, a, b, *figures)


def choose_series_pair(
    run_a: Run, run_b: Run, a: Series | None, b: Series | None, *, has_two_ks: bool
) -> tuple[Series, Series]:
    """Default each side to the series that matches the other side's, or else to its first."""
    a_choices, b_choices = run_a.all_series, run_b.all_series
    if run_a == run_b and not has_two_ks:  # a match would compare a series with itself
        return a or a_choices[0], b or b_choices[0]
    if a is None and b is None and not _find_counterpart(a_choices[0], b_choices):
        b = b_choices[0]
    if a is None and b is not None:
        a = _find_counterpart(b, a_choices)
    a = a or a_choices[0]
    return a, b or _find_counterpart(a, b_choices) or b_choices[0]


def choose_other_series(series: Series) -> Series | None:
    """Return another series of the same run, under the same scorer if there is one."""
    others = [each for each in series.run.all_series if each != series]
    return min(others, key=lambda each: each.scorer != series.scorer, default=None)


def _find_counterpart(series: Series, choices: list[Series]) -> Series | None:
    by_name = (each for each in choices if each.name == series.name)
    by_scorer = (each for each in choices if each.scorer and each.scorer == series.scorer)
    return next(by_name, None) or next(by_scorer, None)
