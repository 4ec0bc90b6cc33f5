"""Pass counts by item."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from calculator.stats.estimator import Floats, Ints, Metric, estimate_items


@dataclass(frozen=True, eq=False)
class Counts:
    """Item i has `c[i]` passes in `n[i]` samples."""

    n: Ints
    c: Ints

    @property
    def item_count(self) -> int:
        return len(self.n)

    @cached_property
    def min_n(self) -> int:
        return int(self.n.min()) if self.item_count else 0

    def estimate_scores(self, k: int, metric: Metric = Metric.PASS_AT_K) -> Floats:
        if k == 1:
            return estimate_items(self.n, self.c, k, metric)
        n, c, inverse = self._distinct_counts
        return estimate_items(n, c, k, metric).take(inverse)

    def estimate_mean_scores(self, ks: Iterable[int]) -> Floats:
        """Return the mean pass@k at each of `ks`, in time that grows with the distinct counts."""
        n, c, inverse = self._distinct_counts
        weights = np.bincount(inverse)
        totals = [(estimate_items(n, c, k, Metric.PASS_AT_K) * weights).sum() for k in ks]
        return np.array(totals) / self.item_count

    def estimate_sampling_variances(self, k: int, metric: Metric = Metric.PASS_AT_K) -> Floats:
        """Return the variance of each item's score between reruns. It needs n ≥ 2k.

        With q the probability that all k samples fail (for pass@k) or pass (for pass^k), it is
        the square of the estimate of q, less the unbiased estimate of q² from 2k samples.
        """
        n, c, inverse = self._distinct_counts
        q, squared_q = (estimate_items(n, c, draws, metric) for draws in (k, 2 * k))
        if metric is Metric.PASS_AT_K:
            q, squared_q = 1 - q, 1 - squared_q
        return (q**2 - squared_q).take(inverse)

    def estimate_between_item_variance(self, k: int) -> float:
        """Return the variance of the items' true pass@k. It needs two items and n ≥ 2k."""
        observed_variance = float(self.estimate_scores(k).var(ddof=1))
        return max(0.0, observed_variance - float(self.estimate_sampling_variances(k).mean()))

    @cached_property
    def _distinct_counts(self) -> tuple[Ints, Ints, Ints]:
        """Each distinct (n, c) and every item's index into them, so that each is scored once."""
        base = int(self.n.max()) + 1
        keys = self.n * base + self.c
        if base**2 > 10 * self.item_count:
            distinct_keys, inverse = np.unique(keys, return_inverse=True)
        else:  # a table of all keys is faster than sorting
            is_present = np.bincount(keys) > 0
            distinct_keys, inverse = np.flatnonzero(is_present), (is_present.cumsum() - 1)[keys]
        return distinct_keys // base, distinct_keys % base, inverse
