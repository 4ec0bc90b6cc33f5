"""A series' pass@1, corrected by checks of its judge's verdicts."""

from dataclasses import dataclass
from enum import StrEnum

from calculator.analysis.options import InvalidOptionError
from calculator.analysis.scoring import ScoredSeries
from calculator.stats import judge
from calculator.stats.estimator import Metric
from calculator.stats.intervals import Interval
from calculator.stats.judge import ConfusionMatrix, CorrectedScore, CorrectionFailure

FAILURE_REASONS = {
    CorrectionFailure.CHANCE: "On these checks, the judge cannot be told from chance.",
    CorrectionFailure.DOES_NOT_FIT: (
        "The calibration set does not fit this run: no true score gives this one at those "
        "error rates."
    ),
}


class LabelSource(StrEnum):
    RUN = "run"
    CALIBRATION = "calibration"


@dataclass(frozen=True)
class JudgeChecks:
    matrix: ConfusionMatrix
    source: LabelSource


@dataclass(frozen=True)
class ErrorRate:
    description: str
    count: int
    total: int

    @property
    def rate(self) -> float:
        return self.count / self.total


@dataclass(frozen=True)
class Correction:
    checks: JudgeChecks
    uncorrected: Interval
    corrected: CorrectedScore | None
    reason: str | None = None  # why there is no corrected score

    @property
    def error_rates(self) -> list[ErrorRate]:
        """Only these rates are unbiased under the way that the samples were chosen."""
        matrix = self.checks.matrix
        wrong_passes, wrong_fails = matrix.false_positives, matrix.false_negatives
        if self.checks.source is LabelSource.RUN:
            return [
                ErrorRate("Judged passes that were wrong", wrong_passes, matrix.judged_pass_count),
                ErrorRate("Judged fails that were wrong", wrong_fails, matrix.judged_fail_count),
            ]
        return [
            ErrorRate("True fails that it passed", wrong_passes, matrix.true_fail_count),
            ErrorRate("True passes that it failed", wrong_fails, matrix.true_pass_count),
        ]


def correct_score(scored: ScoredSeries, checks: JudgeChecks) -> Correction:
    """Raises InvalidOptionError for counts that are impossible."""
    interval = scored.estimate_interval(Metric.PASS_AT_K, 1)
    if interval.value is None or interval.low is None or interval.high is None:
        reason = scored.explain_undefined(Metric.PASS_AT_K, 1) or "pass@1 has no interval."
        return Correction(checks, interval, None, reason)
    arguments = interval.value, interval.low, interval.high, checks.matrix
    if checks.source is LabelSource.RUN:
        _validate_run_labels(checks.matrix, scored.pass_count or 0, scored.sample_count)
        return Correction(checks, interval, judge.correct_with_run_labels(*arguments))
    if not checks.matrix.true_pass_count:
        raise InvalidOptionError("judge_tp", "The set needs at least one sample that truly passes.")
    if not checks.matrix.true_fail_count:
        raise InvalidOptionError("judge_tn", "The set needs at least one sample that truly fails.")
    result = judge.correct_with_calibration_set(*arguments)
    if isinstance(result, CorrectionFailure):
        return Correction(checks, interval, None, FAILURE_REASONS[result])
    return Correction(checks, interval, result)


def _validate_run_labels(matrix: ConfusionMatrix, pass_count: int, sample_count: int) -> None:
    for name, verdict, checked_count, run_count in (
        ("judge_tp", "passed", matrix.judged_pass_count, pass_count),
        ("judge_tn", "failed", matrix.judged_fail_count, sample_count - pass_count),
    ):
        if not checked_count:
            raise InvalidOptionError(name, f"Check at least one sample that the judge {verdict}.")
        if checked_count > run_count:
            raise InvalidOptionError(
                name,
                f"You checked {checked_count:,} samples that the judge {verdict}, "
                f"and this run has only {run_count:,}.",
            )
