"""The distribution of the items' pass probability p in a planned run: stated, or from a pilot."""

from dataclasses import dataclass, field
from math import sqrt

import numpy as np

from calculator.stats.counts import Counts
from calculator.stats.estimator import Floats

DEFAULT_SPREAD = 0.7
DEFAULT_CORRELATION = 0.6


@dataclass(frozen=True, eq=False)
class Assumptions:
    k: int
    pass_rate: float  # the mean of p
    spread: float  # the variance of p, over its maximum at this mean
    failure_moments: Floats = field(repr=False)  # M_k … M_2k, where M_j = E[(1 − p)^j]
    between_variance: float  # of the items' true pass@k
    # The coefficient of variation, across items, of an item's sampling variance. It is 0 where
    # the moments are those of the items themselves.
    within_variance_cv: float = 0.0

    @property
    def headroom(self) -> float:
        """How far pass@k can rise."""
        return float(self.failure_moments[0])

    @property
    def pass_at_k(self) -> float:
        return 1 - self.headroom


def assume_beta(pass_rate: float, spread: float, k: int) -> Assumptions:
    """Take p ~ Beta(a, b), with mean `pass_rate` and a + b = 1/`spread` − 1."""
    # M_j = ∏ (b + i)/(a + b + i) over i < j. Scaled by the spread, 0 and 1 need no special case.
    steps = spread * np.arange(1, 4 * k)
    denominators = 1 - spread + steps
    factors = ((1 - pass_rate) * (1 - spread) + steps) / denominators
    moments = np.cumprod([1, 1 - pass_rate, *factors])
    between_variance = max(0.0, float(moments[2 * k] - moments[k] ** 2))

    # At large n, an item's sampling variance is proportional to p·(1 − p)^(2k − 1).
    a = pass_rate * (1 - spread)
    mean = moments[2 * k - 1] * a / denominators[2 * k - 2]
    mean_square = moments[4 * k - 2] * a * (a + spread) / denominators[-2:].prod()
    cv = sqrt(max(0.0, mean_square / mean**2 - 1)) if mean**2 else 0.0
    return Assumptions(k, pass_rate, spread, moments[k : 2 * k + 1], between_variance, cv)


def estimate_assumptions(pilot: Counts, k: int, default_spread: float) -> Assumptions:
    """Measure what the pilot's smallest n allows, and assume a Beta for the rest.

    The pass rate needs n ≥ 1, the spread n ≥ 2, and the moments n ≥ 2k. The pilot must have both
    passes and fails.
    """
    pass_rate = float(pilot.estimate_scores(1).mean())
    if pilot.min_n == 1:
        return assume_beta(pass_rate, default_spread, k)
    variance = 1 - float(pilot.estimate_scores(2).mean()) - (1 - pass_rate) ** 2
    spread = min(1.0, max(0.0, variance / (pass_rate * (1 - pass_rate))))
    if pilot.min_n < 2 * k:
        return assume_beta(pass_rate, spread, k)
    moments = 1 - pilot.estimate_mean_scores(range(k, 2 * k + 1))
    return Assumptions(k, pass_rate, spread, moments, pilot.estimate_between_item_variance(k))
