"""Unbiased pass@k and pass^k for an item of which c of n samples passed."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

type Ints = NDArray[np.int64]
type Floats = NDArray[np.float64]

CURVE_POINT_COUNT = 30

# A probability is clamped to these where only rounding would take it to 0 or to 1.
MIN_POSITIVE_PROBABILITY = 1e-100
MAX_PROBABILITY_BELOW_ONE = 1 - 2**-53


class Metric(StrEnum):
    PASS_AT_K = "pass_at_k"
    PASS_ALL_K = "pass_all_k"
    MEAN = "mean"
    MAJORITY = "majority"


def estimate_item_curves(n: int, c: int, ks: Sequence[int]) -> tuple[list[float], list[float]]:
    """Return pass@k = 1 − C(n−c, k) / C(n, k) and pass^k = C(c, k) / C(n, k) at each k."""
    return _estimate_curve(n, c, ks, Metric.PASS_AT_K), _estimate_curve(n, c, ks, Metric.PASS_ALL_K)


def estimate_items(n: Ints, c: Ints, k: int, metric: Metric) -> Floats:
    """Return each item's pass@k or pass^k. There must be at least one item."""
    if not 1 <= k <= n.min():
        raise ValueError(f"k must be from 1 to the smallest n, not {k}")
    if k == 1:
        return c / n
    # Entry m is log C(m, k) plus a constant, so one table serves every n.
    log_combinations = _compute_log_miss_probabilities(int(n.max()), k)[::-1]
    outcome_count = n - c if metric is Metric.PASS_AT_K else c
    return _convert_log_probability(log_combinations[outcome_count] - log_combinations[n], metric)


def choose_curve_ks(
    max_k: int, including: int = 1, point_count: int = CURVE_POINT_COUNT
) -> list[int]:
    """Return every k up to `max_k`, or `point_count` of them evenly spaced on a log axis."""
    if max_k <= point_count:
        return list(range(1, max_k + 1))
    ks = {round(max_k ** (step / (point_count - 1))) for step in range(point_count)}
    if 1 <= including <= max_k:
        ks.add(including)
    return sorted(ks)


def _estimate_curve(n: int, c: int, ks: Sequence[int], metric: Metric) -> list[float]:
    if not 0 <= c <= n:
        raise ValueError(f"c must be from 0 to n = {n}, not {c}")
    if min(ks) < 1 or max(ks) > n:
        raise ValueError(f"k must be from 1 to n = {n}")
    logs = _compute_log_miss_probabilities(n, c if metric is Metric.PASS_AT_K else n - c)
    scores = _convert_log_probability(logs.take(ks), metric).tolist()
    return [c / n if k == 1 else score for k, score in zip(ks, scores, strict=True)]


def _compute_log_miss_probabilities(n: int, marked_count: int) -> Floats:
    """Entry j is the log probability that j draws from n, without replacement, miss every mark."""
    logs = np.full(n + 1, -np.inf)
    logs[0] = 0
    remaining_counts = np.arange(n, marked_count, -1.0)
    logs[1 : n - marked_count + 1] = np.log1p(-marked_count / remaining_counts).cumsum()
    return logs


def _convert_log_probability(log_probability: Floats, metric: Metric) -> Floats:
    """Convert the log probability that all k fail (for pass@k) or pass (for pass^k) to a score."""
    is_pass_at_k = metric is Metric.PASS_AT_K
    floor = 1 - MAX_PROBABILITY_BELOW_ONE if is_pass_at_k else MIN_POSITIVE_PROBABILITY
    is_possible = log_probability > -np.inf
    probability = np.where(is_possible, np.exp(np.maximum(log_probability, np.log(floor))), 0.0)
    return 1 - probability if is_pass_at_k else probability
