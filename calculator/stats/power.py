"""The margin of a planned run, and the gap that two such runs detect with 80% power."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, ndtri

from calculator.stats.assumptions import Assumptions
from calculator.stats.estimator import Floats, Ints
from calculator.stats.intervals import FLOAT_TOLERANCE, compute_rerun_margin, compute_score_interval
from calculator.stats.margin import Z

Z_POWER = float(ndtri(0.8))
Z_TOTAL = Z + Z_POWER

# A gap's own variance is ignored up to this share of the null variance. The excess then counts
# `PHASE_IN_RATE` times until all of it is in use, which keeps the detectable gap continuous.
IGNORED_VARIANCE_SHARE = 0.11
PHASE_IN_RATE = 4

# A fixed set's mean within-item variance differs from its distribution's. Plans add this many
# relative standard errors, counting only the part of each above `IGNORED_RELATIVE_ERROR`.
STANDARD_ERROR_COUNT = 2
IGNORED_RELATIVE_ERROR = 0.15


@dataclass(frozen=True, eq=False)
class _GapVariance:
    """The variance of an item's difference at a true gap δ: constant + linear·δ − quadratic·δ²."""

    constant: Floats
    linear: Floats | float
    quadratic: Floats | float


class PowerModel:
    """One set of assumptions at many sample counts. Every array has an entry for each n.

    `within` is an item's sampling variance, and `between` the variance of the items' true scores.
    `fixed_item_count` makes the claim about exactly that many items, not about items like them.
    """

    def __init__(
        self, assumptions: Assumptions, correlation: float, n: Ints, fixed_item_count: int | None
    ) -> None:
        self.n, self._assumptions, self._correlation = n, assumptions, correlation
        self._is_fixed_scope = fixed_item_count is not None
        k = assumptions.k
        # Two draws of k samples that have j in common both fail with probability M_(2k−j).
        overlap_pmf, both_fail = _compute_overlap_pmf(n, k), assumptions.failure_moments[::-1]
        self._expected_within = (overlap_pmf * np.maximum(both_fail - both_fail[0], 0)).sum(axis=1)
        self._within, self._between = self._expected_within, assumptions.between_variance
        self._pseudo_variance: Floats | float = 2.0  # what the paired test adds to its sum
        if fixed_item_count is not None:
            relative_error = assumptions.within_variance_cv / fixed_item_count**0.5
            excess = max(0.0, relative_error - IGNORED_RELATIVE_ERROR)
            self._within = self._expected_within * (1 + STANDARD_ERROR_COUNT * excess)
            self._between, self._pseudo_variance = 0.0, 2 * (k / n) ** 2
        self._null_variance = 2 * self._between * (1 - correlation) + 2 * self._within

        shared_failures = (overlap_pmf * (both_fail * np.linspace(0, 1, k + 1))).sum(axis=1)
        rises = [self._build_proportional_rise(shared_failures), *self._build_shifted_rises()]
        self._rises = [(rise, self._phase_in_variance(rise)) for rise in rises]
        self._drop = self._build_drop()

    def compute_margin(self, item_count: int, n: int) -> float:
        """Return half the width of the 95% interval that one run is expected to get."""
        within = float(self._expected_within[self.n.searchsorted(n)])
        if self._is_fixed_scope:
            return compute_rerun_margin(item_count, item_count * within, self._assumptions.k / n)
        scatter = (item_count - 1) * (self._between + within)
        low, high = compute_score_interval(item_count, self._assumptions.pass_at_k, scatter)
        return (high - low) / 2

    def compute_detectable_gaps(self, item_counts: ArrayLike) -> Floats:
        """Return the normal-theory gap, raised where the gap itself adds variance.

        It decreases strictly with the item count, which the design search relies on.
        """
        count = np.asarray(item_counts, np.float64)
        total_variance = count * self._null_variance
        critical_sum = Z * np.sqrt(total_variance + self._pseudo_variance)
        gaps: Floats = (critical_sum + Z_POWER * np.sqrt(total_variance)) / count
        weight, offset = count / Z_TOTAL**2, self._pseudo_variance * (Z / Z_TOTAL) / count

        def solve_for_gap(variance: _GapVariance) -> Floats:
            """The δ at which N·δ = (z + z_b)·√(N·variance(δ) + pseudo_variance·z/(z + z_b))."""
            denominator = 2 * (weight + variance.quadratic)
            discriminant = variance.linear**2 + 2 * denominator * (variance.constant + offset)
            root: Floats = (variance.linear + np.sqrt(np.maximum(discriminant, 0))) / denominator
            return root

        for full, phased_in in self._rises:
            if ((raised := solve_for_gap(phased_in)) > gaps).any():
                gaps = np.maximum(gaps, np.minimum(raised, solve_for_gap(full)))
        if (exceeds_headroom := gaps > self._assumptions.headroom).any():
            gaps = np.where(exceeds_headroom, np.maximum(gaps, solve_for_gap(self._drop)), gaps)
        return gaps

    def _phase_in_variance(self, full: _GapVariance) -> _GapVariance:
        excess = full.constant - (1 + IGNORED_VARIANCE_SHARE) * self._null_variance
        return _GapVariance(
            self._null_variance + PHASE_IN_RATE * excess,
            PHASE_IN_RATE * full.linear,
            PHASE_IN_RATE * full.quadratic,
        )

    def _build_proportional_rise(self, shared_failures: Floats) -> _GapVariance:
        """B removes the same share of every item's failures, so items that always failed vary."""
        headroom = max(self._assumptions.headroom, FLOAT_TOLERANCE)
        added_variance = np.maximum(shared_failures - self._within, 0)
        linear = added_variance + self._within - self._null_variance
        quadratic = np.maximum(added_variance - self._between, 0)
        return _GapVariance(self._null_variance, linear / headroom, quadratic / headroom**2)

    def _build_shifted_rises(self) -> list[_GapVariance]:
        """B has the same spread at a higher score θ + δ, so a few items gain most of the gap."""
        score = self._assumptions.pass_at_k
        max_variance = score * self._assumptions.headroom
        between_share, within_share = self._compute_limiting_shares()
        if max_variance > FLOAT_TOLERANCE:
            between_share = min(1.0, self._between / max_variance)
            within_share = self._within / max_variance
        uncorrelated_share = between_share * (1 - self._correlation)
        # Models that rank the items alike differ by whole items only at a spread near 1.
        correlated_share = self._correlation * between_share**4

        def build_variance(constant: Floats, score_share: Floats, gap_share: float) -> _GapVariance:
            """`score_share` scales the change in θ(1 − θ), and `gap_share` scales δ(1 − δ)."""
            linear = score_share * (1 - 2 * score) + gap_share
            return _GapVariance(constant, linear, score_share + gap_share)

        return [
            build_variance(
                self._null_variance, within_share + uncorrelated_share, correlated_share
            ),
            build_variance(2 * self._within, within_share, between_share),  # at any correlation
        ]

    def _build_drop(self) -> _GapVariance:
        """B scores lower. Near a score of 1, the drop brings almost all of the variance."""
        between_share, within_share = self._compute_limiting_shares()
        total_share = between_share + within_share
        return _GapVariance(self._null_variance, total_share, total_share)

    def _compute_limiting_shares(self) -> tuple[float, Floats]:
        """Return the between- and within-item variance over θ(1 − θ), as θ tends to 0 or 1."""
        k, spread = self._assumptions.k, self._assumptions.spread
        between_share = 0.0 if self._is_fixed_scope else k * spread / (1 + (k - 1) * spread)
        return between_share, (1 - between_share) * k / self.n


def _compute_overlap_pmf(n: Ints, k: int) -> Floats:
    """C(k,j)·C(n−k,k−j)/C(n,k): the probability that two draws of k from n share j samples."""
    log_factorial = gammaln(np.arange(1, n.max() + 2))

    def compute_log_binomial(total: Ints | int, chosen: Ints | int) -> Floats:
        rest = np.subtract(total, chosen)
        logs: Floats = log_factorial[total] - log_factorial[chosen] - log_factorial[rest]
        return np.where(rest < 0, -np.inf, logs)

    j, column = np.arange(k + 1), n[:, np.newaxis]
    log_ways = compute_log_binomial(k, j) + compute_log_binomial(column - k, k - j)
    pmf: Floats = np.exp(log_ways - compute_log_binomial(column, k))
    return pmf
