"""Sample pairs of runs at a planned gap, and count how often the app's paired test detects it."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaincinv

from calculator.stats.assumptions import assume_beta
from calculator.stats.clusters import Clusters, Residuals
from calculator.stats.counts import Counts
from calculator.stats.gaps import estimate_gaps
from calculator.stats.intervals import compute_rerun_margin
from calculator.stats.power import PowerModel

POPULATION_SIZE = 1000
TRIALS_PER_BATCH = 50


def list_pass_probabilities(pass_rate, spread, size):
    """Evenly spaced quantiles of the Beta that the planner assumes, in ascending order."""
    if spread == 0 or pass_rate in (0, 1):
        return np.full(size, float(pass_rate))
    if spread == 1:
        return np.clip(pass_rate * size - np.arange(size), 0, 1)[::-1]
    total = 1 / spread - 1
    return betaincinv(pass_rate * total, (1 - pass_rate) * total, (np.arange(size) + 0.5) / size)


@dataclass(frozen=True)
class PowerScenario:
    """A design that is planned with no pilot."""

    item_count: int
    n: int
    k: int
    pass_rate: float
    spread: float
    correlation: float = 0.6
    is_fixed_scope: bool = False

    def compute_detectable_gap(self):
        assumptions = assume_beta(self.pass_rate, self.spread, self.k)
        fixed_item_count = self.item_count if self.is_fixed_scope else None
        power = PowerModel(assumptions, self.correlation, np.array([self.n]), fixed_item_count)
        return float(power.compute_detectable_gaps(self.item_count)[0])

    def list_probabilities(self, pass_rate):
        size = self.item_count if self.is_fixed_scope else POPULATION_SIZE
        return list_pass_probabilities(pass_rate, self.spread, size)

    def compute_true_score(self, probabilities):
        return float(1 - np.mean((1 - probabilities) ** self.k))

    def shift_beta(self, score):
        """The pass probabilities of a Beta with the same spread, whose true pass@k is `score`."""

        def compute_error(pass_rate):
            return self.compute_true_score(self.list_probabilities(pass_rate)) - score

        return self.list_probabilities(brentq(compute_error, 0, 1, xtol=1e-7))

    def sample_counts(self, rng, a, b):
        """B has an item's quantile in A with probability `correlation`, or else a random one."""
        shape = TRIALS_PER_BATCH, self.item_count
        in_a = in_b = np.broadcast_to(np.arange(self.item_count), shape)
        if not self.is_fixed_scope:
            in_a, independent = rng.integers(POPULATION_SIZE, size=(2, *shape))
            in_b = np.where(rng.random(shape) < self.correlation, in_a, independent)
        passes = rng.binomial(self.n, np.stack([a[in_a], b[in_b]])).ravel()
        return Counts(np.full(len(passes), self.n), passes)

    def run_paired_tests(self, counts):
        """Return each trial's verdict: 1 where B is decided to be better, and −1 where worse."""
        shape = 2, TRIALS_PER_BATCH, self.item_count
        a, b = counts.estimate_scores(self.k).reshape(shape)
        if self.is_fixed_scope:
            variances = counts.estimate_sampling_variances(self.k).reshape(shape).sum(axis=2)
            variance = np.maximum(variances, 0).sum(axis=0)
            center = (b - a).mean(axis=1)
            margin = compute_rerun_margin(self.item_count, variance, self.k / self.n)
        else:
            gaps = estimate_gaps(
                *(Residuals.from_scores(x, Clusters(self.item_count)) for x in (a, b))
            )
            center, margin = gaps.center.diagonal(), gaps.margin.diagonal()
        return np.sign(center) * (np.abs(center) > margin)


def simulate_power(scenario, rng, trial_count, is_proportional=False):
    """Return the power at the planned rise, or at that drop if no rise fits, or else None.

    B is a shifted Beta or, if `is_proportional`, A with one share of every item's failures removed.
    """
    a = scenario.list_probabilities(scenario.pass_rate)
    if scenario.spread == 1:  # no item of A varies, not even the one at the boundary
        a = a.round()
    score, gap = scenario.compute_true_score(a), scenario.compute_detectable_gap()
    direction = 1 if score + gap < 1 else -1
    if direction < 0 and (is_proportional or score <= gap):
        return None
    if is_proportional:
        b = 1 - (1 - a) * (1 - gap / (1 - score)) ** (1 / scenario.k)
    else:
        b = scenario.shift_beta(score + direction * gap)
    batches = (scenario.sample_counts(rng, a, b) for _ in range(trial_count // TRIALS_PER_BATCH))
    return np.mean([scenario.run_paired_tests(counts) == direction for counts in batches])
