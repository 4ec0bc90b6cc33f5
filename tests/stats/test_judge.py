from itertools import product

import pytest
from scipy.special import betaincinv

from calculator.stats.judge import (
    ConfusionMatrix,
    CorrectionFailure,
    correct_with_calibration_set,
    correct_with_run_labels,
)


def score_run(pass_count, item_count):
    """The pass rate with its Clopper–Pearson interval."""
    fail_count = item_count - pass_count
    low = betaincinv(pass_count, fail_count + 1, 0.025) if pass_count else 0
    high = betaincinv(pass_count + 1, fail_count, 0.975) if fail_count else 1
    return pass_count / item_count, low, high


@pytest.mark.parametrize(
    ("correct", "run", "counts", "expected"),
    [
        (correct_with_run_labels, (400, 500), (54, 6, 32, 8), (0.76, 0.675482, 0.829400)),
        (correct_with_run_labels, (400, 500), (20, 0, 10, 0), (0.8, 0.695653, 0.856251)),
        (correct_with_run_labels, (90, 100), (10, 8, 3, 4), (0.557143, 0.330251, 0.767707)),
        (correct_with_calibration_set, (400, 500), (54, 6, 32, 8), (0.900476, 0.793242, 1)),
        (correct_with_calibration_set, (400, 500), (20, 0, 10, 0), (0.8, 0.723621, 0.922503)),
    ],
)
def test_reference_values(correct, run, counts, expected):
    result = correct(*score_run(*run), ConfusionMatrix(*counts))
    assert (result.score, result.low, result.high) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("run", "counts", "expected"),
    [
        ((90, 100), (10, 8, 3, 4), CorrectionFailure.CHANCE),
        ((50, 100), (5, 45, 5, 45), CorrectionFailure.CHANCE),
        ((10, 500), (40, 10, 40, 10), CorrectionFailure.DOES_NOT_FIT),
        ((495, 500), (40, 10, 40, 10), CorrectionFailure.DOES_NOT_FIT),
    ],
)
def test_calibration_failures(run, counts, expected):
    assert correct_with_calibration_set(*score_run(*run), ConfusionMatrix(*counts)) is expected


@pytest.mark.parametrize("correct", [correct_with_run_labels, correct_with_calibration_set])
def test_reports_the_larger_source_of_variance(correct):
    assert correct(*score_run(3000, 5000), ConfusionMatrix(18, 2, 18, 2)).is_limited_by_labels
    assert not correct(*score_run(60, 100), ConfusionMatrix(58, 2, 39, 1)).is_limited_by_labels


@pytest.mark.parametrize(
    ("correct", "counts"),
    [(correct_with_run_labels, (5, 5, 0, 0)), (correct_with_calibration_set, (5, 0, 0, 5))],
)
def test_an_empty_stratum_is_refused(correct, counts):
    with pytest.raises(ValueError, match="at least one"):
        correct(*score_run(50, 100), ConfusionMatrix(*counts))


@pytest.mark.parametrize("correct", [correct_with_run_labels, correct_with_calibration_set])
def test_the_interval_holds_the_score_at_extreme_counts(correct):
    runs = [score_run(1, 2), score_run(1, 10_000), score_run(9999, 10_000), (0.001, 0, 0.9)]
    for run, (tp, tn), (fp, fn) in product(
        runs, product([1, 30, 5000], repeat=2), product([0, 1, 30], repeat=2)
    ):
        result = correct(*run, ConfusionMatrix(tp, fp, tn, fn))
        if not isinstance(result, CorrectionFailure):
            assert 0 <= result.low <= result.score <= result.high <= 1


def test_a_perfect_judge_does_not_narrow_a_skewed_interval():
    result = correct_with_run_labels(0.01, 0, 0.35, ConfusionMatrix(50, 0, 5000, 0))
    assert result.high >= 0.35
