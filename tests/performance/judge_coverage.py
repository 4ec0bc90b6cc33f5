"""Simulated coverage of the judge corrections: python -m tests.performance.judge_coverage"""

from itertools import product

import numpy as np
from scipy.special import betaincinv

from calculator.stats.judge import (
    ConfusionMatrix,
    CorrectionFailure,
    correct_with_calibration_set,
    correct_with_run_labels,
)
from tests.performance.table import print_head, print_row

TRIAL_COUNT = 2000
ITEM_COUNTS = (100, 500, 5000)
PASS_RATES = (0.1, 0.5, 0.8, 0.95)
# The judge's true and false positive rates.
JUDGE_RATES = ((0.98, 0.02), (0.95, 0.2), (0.8, 0.05), (0.8, 0.3))
LABEL_COUNTS = (30, 100)


def simulate_runs(rng, item_count, pass_rate, tpr, fpr):
    """Yield each run's true confusion matrix, and its judged score with the exact interval."""
    true_rates = np.array([pass_rate, 1 - pass_rate, 1 - pass_rate, pass_rate])
    cells = rng.multinomial(item_count, true_rates * [tpr, fpr, 1 - fpr, 1 - tpr], TRIAL_COUNT)
    passes, fails = cells[:, :2].sum(axis=1), cells[:, 2:].sum(axis=1)
    low = np.where(passes, betaincinv(passes, fails + 1, 0.025), 0)
    high = np.where(fails, betaincinv(passes + 1, fails, 0.975), 1)
    scores = np.column_stack([passes / item_count, low, high])
    yield from zip(cells.tolist(), scores.tolist(), strict=True)


def simulate_run_labels(rng, item_count, pass_rate, judge_rates, label_count):
    """Half of the checked samples are drawn from each verdict, without replacement."""
    for (tp, fp, tn, fn), score in simulate_runs(rng, item_count, pass_rate, *judge_rates):
        passes, fails = min(label_count // 2, tp + fp), min(label_count // 2, tn + fn)
        if passes and fails:
            tp, tn = rng.hypergeometric(tp, fp, passes), rng.hypergeometric(tn, fn, fails)
            yield correct_with_run_labels(*score, ConfusionMatrix(tp, passes - tp, tn, fails - tn))


def simulate_calibration_set(rng, item_count, pass_rate, judge_rates, label_count):
    """Half of the calibration set truly passes."""
    half = label_count // 2
    for _, score in simulate_runs(rng, item_count, pass_rate, *judge_rates):
        tp, fp = (rng.binomial(half, rate) for rate in judge_rates)
        yield correct_with_calibration_set(*score, ConfusionMatrix(tp, fp, half - fp, half - tp))


def measure_coverage(results, pass_rate):
    """`CHANCE` makes no claim. `DOES_NOT_FIT` is a miss, since the simulated set always fits."""
    return np.mean(
        [
            result is not CorrectionFailure.DOES_NOT_FIT and result.low <= pass_rate <= result.high
            for result in results
            if result is not CorrectionFailure.CHANCE
        ]
    )


def print_coverage_rows():
    """Print the columns that `main` names, over 96 designs a row."""
    rng = np.random.default_rng(0)
    designs = list(product(ITEM_COUNTS, PASS_RATES, JUDGE_RATES, LABEL_COUNTS))
    for name, simulate in (("run", simulate_run_labels), ("calibration", simulate_calibration_set)):
        rates = [measure_coverage(simulate(rng, *design), design[1]) for design in designs]
        cells = [f"{rate:.1%}" for rate in np.percentile(rates, [0, 5, 50, 100])]
        print_row("Corrected score: coverage", f"`label_source={name}`", *cells)


def main():
    print_head("Measure", "Scope", "Lowest", "5th percentile", "Median", "Highest")
    print_coverage_rows()


if __name__ == "__main__":
    main()
