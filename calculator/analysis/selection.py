"""The items, clusters and groups of a saved series that an analysis uses."""

from collections.abc import Sequence

import numpy as np

from calculator.analysis.options import InvalidOptionError, choose_threshold
from calculator.models import Series
from calculator.stats.clusters import Clusters
from calculator.stats.estimator import Ints, Metric
from calculator.stats.item_results import ErrorPolicy, ItemResults
from calculator.stats.majority import exceeds_work_limit

MAX_GROUP_COUNT = 1_000


def load_results(series: Series, threshold: float | None) -> ItemResults:
    return ItemResults.from_samples(
        series.load_samples(), series.metadata.scale, choose_threshold(series, threshold)
    )


def drop_errors(results: ItemResults) -> ItemResults:
    """Exclude errored samples, and the items that have no others."""
    without_errors = results.apply_policy(ErrorPolicy.EXCLUDE)
    if without_errors.min_n > 0:
        return without_errors
    return without_errors.take(np.flatnonzero(without_errors.n))


def load_clusters(series: Series, name: str, indexes: Ints) -> Clusters:
    if name not in series.grouping_names:
        return Clusters(len(indexes))
    return Clusters.from_codes(series.load_grouping(name).codes[indexes])


def load_groups(series: Series, name: str, indexes: Ints) -> dict[str, Ints]:
    """Map each label to the positions in `indexes` of the items that have it."""
    grouping = series.load_grouping(name)
    codes = grouping.codes[indexes]
    sizes = np.bincount(codes, minlength=len(grouping.labels))
    if (group_count := np.count_nonzero(sizes)) > MAX_GROUP_COUNT:
        message = f"A breakdown takes {MAX_GROUP_COUNT:,} groups, and this has {group_count:,}."
        raise InvalidOptionError("group_by", message)
    order = np.argsort(codes, kind="stable")
    return {
        grouping.labels[code]: order[end - sizes[code] : end]
        for code, end in zip(np.flatnonzero(sizes), sizes[sizes > 0].cumsum(), strict=True)
    }


def check_vote_work(jobs: Sequence[tuple[ItemResults, Sequence[int]]]) -> None:
    """Raise InvalidOptionError if maj@k of all (results, ks) `jobs` exceeds the work limit."""
    if _exceeds_vote_work(jobs):
        message = "An exact majority vote on this much data is past the limit. Use a smaller k."
        raise InvalidOptionError("k", message)


def choose_vote_ks(entries: Sequence[ItemResults], k: int) -> list[int]:
    """Return `k` and the powers of two, as far as n and the work limit allow."""
    min_n = min(results.min_n for results in entries)
    ks = [2**power for power in range(min_n.bit_length())]
    while ks and _exceeds_vote_work([(results, ks) for results in entries]):
        ks.pop()
    return sorted({*ks, k} if k <= min_n else ks)


def _exceeds_vote_work(jobs: Sequence[tuple[ItemResults, Sequence[int]]]) -> bool:
    return exceeds_work_limit((results.votes, k) for results, ks in jobs for k in ks)


def explain_undefined_score(k: int, min_n: int) -> str | None:
    if min_n == 0:
        return "No items are left: every sample errored."
    return f"k can be at most the smallest n, which is {min_n:,}." if min_n < k else None


def explain_undefined_rerun_margin(metric: Metric, k: int, min_n: int) -> str | None:
    if metric is Metric.MAJORITY:
        return "A majority vote has no rerun margin."
    if min_n >= 2 * k:
        return None
    return (
        f"Rerun noise at k = {k:,} needs {2 * k:,} samples of every item, "
        f"and the smallest n is {min_n:,}."
    )
