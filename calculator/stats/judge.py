"""A pass rate and its 95% interval, corrected for the errors of the judge that graded it.

Both corrections take the judged pass rate `score` with its interval (`low`, `high`).
"""

from dataclasses import dataclass
from enum import StrEnum
from math import sqrt

from calculator.stats.intervals import compute_beta_lower_bound
from calculator.stats.margin import Z

# Rejected verdicts added to each stratum for a lower bound. The value was chosen by simulation.
PSEUDO_COUNT = 0.75


@dataclass(frozen=True)
class ConfusionMatrix:
    """The judge's verdicts on the checked samples. A positive is a judged pass."""

    true_positives: int
    false_positives: int
    true_negatives: int
    false_negatives: int

    @property
    def judged_pass_count(self) -> int:
        return self.true_positives + self.false_positives

    @property
    def judged_fail_count(self) -> int:
        return self.true_negatives + self.false_negatives

    @property
    def true_pass_count(self) -> int:
        return self.true_positives + self.false_negatives

    @property
    def true_fail_count(self) -> int:
        return self.true_negatives + self.false_positives


@dataclass(frozen=True)
class CorrectedScore:
    score: float
    low: float
    high: float
    is_limited_by_labels: bool  # the checked samples add more variance than the run's items


class CorrectionFailure(StrEnum):
    CHANCE = "chance"  # the judge cannot be distinguished from chance
    DOES_NOT_FIT = "does_not_fit"  # no true pass rate gives this score at these error rates


@dataclass(frozen=True)
class _Bound:
    value: float
    label_variance: float
    item_variance: float


def correct_with_run_labels(
    score: float, low: float, high: float, matrix: ConfusionMatrix
) -> CorrectedScore:
    """Post-stratify by verdict, for samples drawn from this run at random within each verdict."""
    passes, fails = matrix.judged_pass_count, matrix.judged_fail_count
    if not (passes and fails):
        raise ValueError(f"{matrix} needs at least one judged pass and one judged fail")

    def compute_lower_bound(count_in_passes: int, count_in_fails: int) -> _Bound:
        """Bound the share of one true label, by a Beta with the estimate's two moments."""
        pass_share, pass_variance = _estimate_rate(count_in_passes, passes + PSEUDO_COUNT)
        fail_share, fail_variance = _estimate_rate(count_in_fails, fails + PSEUDO_COUNT)
        mean = score * pass_share + (1 - score) * fail_share
        label_variance = score**2 * pass_variance + (1 - score) ** 2 * fail_variance
        item_variance = _infer_variance(low, high) * (pass_share - fail_share) ** 2
        value = compute_beta_lower_bound(mean, label_variance + item_variance)
        return _Bound(value, label_variance, item_variance)

    passing = compute_lower_bound(matrix.true_positives, matrix.false_negatives)
    failing = compute_lower_bound(matrix.false_positives, matrix.true_negatives)
    corrected, corrected_low, corrected_high = (
        rate * matrix.true_positives / passes + (1 - rate) * matrix.false_negatives / fails
        for rate in (score, low, high)
    )
    label_variance = passing.label_variance + failing.label_variance
    item_variance = passing.item_variance + failing.item_variance
    # The two-moment Beta collapses on a very skewed (low, high), such as a few clusters give.
    # The result is therefore never narrower than it would be with the error rates known exactly.
    return CorrectedScore(
        corrected,
        min(passing.value, corrected, corrected_low, corrected_high),
        max(1 - failing.value, corrected, corrected_low, corrected_high),
        is_limited_by_labels=label_variance > item_variance,
    )


def correct_with_calibration_set(
    score: float, low: float, high: float, matrix: ConfusionMatrix
) -> CorrectedScore | CorrectionFailure:
    """Rogan–Gladen with Fieller's interval, for a separate set on which the judge errs as here."""
    passes, fails = matrix.true_pass_count, matrix.true_fail_count
    if not (passes and fails):
        raise ValueError(f"{matrix} needs at least one true pass and one true fail")
    # The interval uses Agresti–Coull true and false positive rates, whose variance is never 0.
    tpr = (matrix.true_positives + 1) / (passes + 2)
    fpr = (matrix.false_positives + 1) / (fails + 2)
    tpr_variance, fpr_variance = tpr * (1 - tpr) / (passes + 2), fpr * (1 - fpr) / (fails + 2)
    raw_fpr = matrix.false_positives / fails
    raw_separation = matrix.true_positives / passes - raw_fpr
    if tpr - fpr <= Z * sqrt(tpr_variance + fpr_variance) or raw_separation <= 0:
        return CorrectionFailure.CHANCE

    # The interval is the t with (excess − t·(tpr − fpr))² ≤ z²·variance(t): a·t² − 2b·t + c ≤ 0.
    item_variance, excess = _infer_variance(low, high), (low + high) / 2 - fpr
    a = (tpr - fpr) ** 2 - Z**2 * (tpr_variance + fpr_variance)
    b = excess * (tpr - fpr) - Z**2 * fpr_variance
    c = excess**2 - Z**2 * (item_variance + fpr_variance)
    root = sqrt(b**2 - a * c)
    lower, upper = (b - root) / a, (b + root) / a
    if upper < 0 or lower > 1:
        return CorrectionFailure.DOES_NOT_FIT

    corrected = min(1.0, max(0.0, (score - raw_fpr) / raw_separation))
    label_variance = corrected**2 * tpr_variance + (1 - corrected) ** 2 * fpr_variance
    return CorrectedScore(
        corrected,
        min(corrected, max(0.0, lower)),
        max(corrected, min(1.0, upper)),
        is_limited_by_labels=label_variance > item_variance,
    )


def _estimate_rate(count: int, total: float) -> tuple[float, float]:
    """Return the mean and variance of Beta(count, total − count)."""
    rate = count / total
    return rate, rate * (1 - rate) / (total + 1)


def _infer_variance(low: float, high: float) -> float:
    """Return the variance of a normal estimate whose 95% interval is this wide."""
    return ((high - low) / (2 * Z)) ** 2
