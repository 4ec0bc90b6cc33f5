"""Paired tests between all pairs of entries. A comparison is the case of two entries."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from calculator.stats.clusters import Residuals, recenter_scatter
from calculator.stats.estimator import Floats
from calculator.stats.margin import TAIL, Z

SIGNIFICANCE_LEVEL = 2 * TAIL


@dataclass(frozen=True, eq=False)
class GapMatrix:
    """Element [i, j] describes entry j's score minus entry i's."""

    value: Floats
    center: Floats  # of the interval
    margin: Floats

    @property
    def low(self) -> Floats:
        return np.maximum(-1, self.center - self.margin)

    @property
    def high(self) -> Floats:
        return np.minimum(1, self.center + self.margin)

    @property
    def p(self) -> Floats:
        """Below 0.05 exactly when the interval excludes 0."""
        return np.asarray(2 * ndtr(-Z * np.abs(self.center) / self.margin))


def compute_gaps(rows: Residuals, columns: Residuals) -> Floats:
    """Return the mean score of each entry in `columns`, less that of each entry in `rows`."""
    return np.asarray((columns.totals - rows.totals[:, np.newaxis]) / rows.clusters.item_count)


def estimate_gaps(rows: Residuals, columns: Residuals) -> GapMatrix:
    """Test for items like these: the Bonett–Price adjustment, applied to clusters.

    It adds two clusters of the weighted size, one that each side wins outright.
    """
    item_count, size = rows.clusters.item_count, rows.clusters.weighted_size
    gap, padded_count = compute_gaps(rows, columns), item_count + 2 * size
    center = gap * item_count / padded_count
    # Of the differences: Σ(b − a)² = Σa² + Σb² − 2Σab over the clusters' residuals.
    scatter = recenter_scatter(
        np.add.outer(rows.scatters, columns.scatters) - 2 * (rows.matrix @ columns.matrix.T),
        columns.size_covariances - rows.size_covariances[:, np.newaxis],
        gap - center,
        size * item_count,
    )
    # The two added clusters have residuals of size·(±1 − center).
    padded_scatter = scatter + 2 * size**2 * (1 + center**2)
    return GapMatrix(gap, center, Z * np.sqrt(padded_scatter) / padded_count)


def decide_gaps(gaps: GapMatrix) -> NDArray[np.int8]:
    """Return 1 where the column is decided to be better, −1 where worse, and 0 where undecided.

    Each row's tests against the other entries are one family under Holm's procedure.
    """
    p, test_count = gaps.p, len(gaps.value) - 1
    np.fill_diagonal(p, np.inf)
    order = np.argsort(p, axis=1)[:, :test_count]
    adjusted_p = np.take_along_axis(p, order, axis=1) * np.arange(test_count, 0, -1)
    is_decided = np.zeros(gaps.value.shape, bool)
    is_rejected = np.logical_and.accumulate(adjusted_p < SIGNIFICANCE_LEVEL, axis=1)
    np.put_along_axis(is_decided, order, is_rejected, axis=1)
    return np.where(is_decided, np.sign(gaps.value), 0).astype(np.int8)
