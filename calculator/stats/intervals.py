"""The 95% interval of one score, for finished runs and planned ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

from scipy.special import betaincinv

from calculator.stats.clusters import Clusters, Residuals, recenter_scatter
from calculator.stats.estimator import MAX_PROBABILITY_BELOW_ONE, Floats
from calculator.stats.margin import TAIL, Z

# With fewer items or clusters, the paired test has too many false positives.
MIN_ITEM_COUNT = 15
# Scores that differ by less than this differ only by rounding.
FLOAT_TOLERANCE = 1e-12


@dataclass(frozen=True, slots=True)
class Interval:
    """False if there is no score. Several items that are all in one cluster have only `value`."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    stderr: float | None = None  # None for one item

    def __bool__(self) -> bool:
        return self.value is not None


def estimate_interval(scores: Floats, clusters: Clusters) -> Interval:
    """Return the mean of the item `scores`, with its interval for items like these."""
    return estimate_intervals([scores], Residuals.from_scores([scores], clusters))[0]


def estimate_intervals(entries: Sequence[Floats], residuals: Residuals) -> list[Interval]:
    clusters, intervals = residuals.clusters, []
    item_count, cluster_count = clusters.item_count, clusters.count
    for index, scores in enumerate(entries):
        total, scatter = float(residuals.totals[index]), float(residuals.scatters[index])
        # A total can round up to the item count, which only the scores themselves reveal.
        mean = compute_mean(scores) if total == item_count else total / item_count
        if clusters.is_single_cluster:
            intervals.append(Interval(mean))
            continue
        low, high = compute_score_interval(
            item_count,
            mean,
            scatter,
            cluster_count=cluster_count,
            weighted_size=clusters.weighted_size,
            size_covariance=float(residuals.size_covariances[index]),
        )
        stderr = None
        if cluster_count > 1:
            stderr = sqrt(scatter * cluster_count / (cluster_count - 1)) / item_count
        intervals.append(Interval(mean, low, high, stderr))
    return intervals


def compute_mean(scores: Floats) -> float:
    """The result is 1 only when every score is."""
    mean = float(scores.mean())
    return MAX_PROBABILITY_BELOW_ONE if mean == 1 and scores.min() < 1 else mean


def compute_score_interval(
    item_count: int,
    mean: float,
    scatter: float,
    *,
    cluster_count: int | None = None,
    weighted_size: float = 1,
    size_covariance: float = 0,
) -> tuple[float, float]:
    """Bound `mean` from its sums. On independent 0/1 scores this is Clopper–Pearson.

    `scatter` sums the clusters' squared residuals, and `size_covariance` their residuals × sizes.
    """
    unit_count = cluster_count or item_count
    padded_count = item_count + weighted_size

    def compute_lower_bound(mean: float, size_covariance: float) -> float:
        """Add one cluster that scores 0, so that a perfect score has a variance too."""
        padded_mean = mean * item_count / padded_count
        if padded_mean < FLOAT_TOLERANCE:
            return 0.0
        padded_scatter = (padded_mean * weighted_size) ** 2 + recenter_scatter(
            scatter, size_covariance, mean - padded_mean, weighted_size * item_count
        )
        variance = padded_scatter / padded_count**2 * (unit_count + 1) / (unit_count + 2)
        return compute_beta_lower_bound(padded_mean, variance)

    return (
        compute_lower_bound(mean, size_covariance),
        1 - compute_lower_bound(1 - mean, -size_covariance),
    )


def compute_beta_lower_bound(mean: float, variance: float) -> float:
    """Return the 2.5% quantile of the Beta with these moments, or 0 if there is no such Beta."""
    concentration = mean * (1 - mean) / variance - 1 if mean else 0  # a + b
    if concentration <= 0:
        return 0.0
    return float(betaincinv(mean * concentration, (1 - mean) * concentration, TAIL))


def compute_rerun_margin[T: (float, Floats)](
    item_count: int, sampling_variance: T, draw_fraction: T
) -> T:
    """Return the margin for exactly these items. `draw_fraction` is k over the smallest n.

    The term that it adds covers items that have not yet been seen to vary.
    """
    margin: T = Z * (sampling_variance + 2 * draw_fraction**2) ** 0.5 / item_count
    return margin
