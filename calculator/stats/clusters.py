"""Items that were drawn together. Independent items are clusters of size 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from calculator.stats.estimator import Floats, Ints


@dataclass(frozen=True, eq=False)
class Clusters:
    item_count: int
    codes: Ints | None = None  # each item's cluster, with no gaps; None for independent items

    @classmethod
    def from_codes(cls, codes: NDArray[Any]) -> Self:
        return cls(len(codes), np.unique(codes, return_inverse=True)[1])

    def take(self, positions: Ints) -> Clusters:
        if self.codes is None:
            return Clusters(len(positions))
        return self.from_codes(self.codes[positions])

    @cached_property
    def sizes(self) -> Floats:
        return self.sum_by_cluster(np.ones(self.item_count))

    @property
    def count(self) -> int:
        return len(self.sizes)

    @property
    def is_single_cluster(self) -> bool:
        """Whether several items are all in one cluster, which leaves their variance unknown."""
        return self.count == 1 and self.item_count > 1

    @cached_property
    def weighted_size(self) -> float:
        """The size of the cluster that a random item is in, on average."""
        return float(self.sizes @ self.sizes) / self.item_count

    def sum_by_cluster(self, scores: Floats) -> Floats:
        return scores if self.codes is None else np.bincount(self.codes, scores).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Residuals:
    """The sums that intervals and paired tests need, with a row for each entry."""

    clusters: Clusters
    totals: Floats
    matrix: Floats  # each cluster's total, less what the entry's mean score predicts
    scatters: Floats  # Σ residual²
    size_covariances: Floats  # Σ residual × cluster size

    @classmethod
    def from_scores(cls, entries: Sequence[Floats], clusters: Clusters) -> Self:
        totals = np.array([scores.sum() for scores in entries])
        matrix = np.empty((len(entries), clusters.count))
        for scores, total, row in zip(entries, totals, matrix, strict=True):
            np.multiply(clusters.sizes, -total / clusters.item_count, out=row)
            row += clusters.sum_by_cluster(scores)
        return cls(clusters, totals, matrix, np.vecdot(matrix, matrix), matrix @ clusters.sizes)


def recenter_scatter[T: (float, Floats)](
    scatter: T, size_covariance: T, shift: T, squared_size_sum: float
) -> T:
    """Return Σ (residual + `shift`·size)²: the scatter about a mean that is `shift` lower."""
    return scatter + shift * (2 * size_covariance + shift * squared_size_sum)
