"""Which items of several series are the same items."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from calculator.models import Series
from calculator.stats.estimator import Ints


@dataclass(frozen=True)
class _IdList:
    """A cache key: series with equal digests have the same ids."""

    digest: str
    series: Series = field(compare=False)


def find_shared_items(series_list: Sequence[Series]) -> list[Ints]:
    """Return, for each series, the indexes of the items that all of them have, in one order."""
    digests = [series.load_digest() for series in series_list]
    series_by_digest = dict(zip(digests, series_list, strict=True))
    # The order must not depend on which series comes first, or a swap could change a last digit.
    first_digest = min(digests)
    reference = _IdList(first_digest, series_by_digest.pop(first_digest))
    matches = {first_digest: np.arange(reference.series.item_count)}
    for digest, series in series_by_digest.items():
        matches[digest] = _match_items(reference, _IdList(digest, series))
    is_shared = np.all([indexes >= 0 for indexes in matches.values()], axis=0)
    return [matches[digest][is_shared] for digest in digests]


def count_unshared_items(series_list: Sequence[Series], shared_count: int) -> int:
    """Count the items that some of the series have, but not all."""
    larger = {s.item_set_id: s for s in series_list if s.item_count > shared_count}.values()
    if not larger:
        return 0
    ids = pa.chunked_array([series.load_ids() for series in larger], pa.string())
    # Items paired by content have different ids, which must not count as unshared.
    upper_bound = sum(series.item_count - shared_count for series in larger)
    return min(upper_bound, int(pc.count_distinct(ids).as_py()) - shared_count)


def list_tasks(series_list: Sequence[Series]) -> list[str]:
    return list(dict.fromkeys(series.task for series in series_list if series.task))


def have_same_task(series_list: Sequence[Series]) -> bool:
    tasks = {series.task for series in series_list}
    return len(tasks) == 1 and "" not in tasks


def are_unrelated(series_list: Sequence[Series], indexes: Sequence[Ints]) -> bool:
    """Whether the paired ids are only positions, of different tasks or different content."""
    hashes = []
    for series, shared in zip(series_list, indexes, strict=True):
        if (content_hashes := series.load_content_hashes()) is None:
            return len(list_tasks(series_list)) > 1 and _has_positional_ids(series_list, indexes[0])
        hashes.append(content_hashes[shared])
    return not all((other == hashes[0]).any() for other in hashes[1:])


def _has_positional_ids(series_list: Sequence[Series], first_indexes: Ints) -> bool:
    """A split of a task has numbers with gaps as its ids, which are positions too."""
    return any(series.metadata.positional_ids for series in series_list) or bool(
        pc.all(pc.utf8_is_digit(series_list[0].load_ids().take(first_indexes))).as_py()
    )


def _match_items(reference: _IdList, other: _IdList) -> Ints:
    """Match by id or, where no id matches, by content: some ids come from the file's name."""
    indexes = _match_ids(reference, other)
    if indexes.max() < 0:
        reference_hashes = reference.series.load_content_hashes()
        hashes = other.series.load_content_hashes()
        if reference_hashes is not None and hashes is not None:
            return _find_indexes(pa.array(reference_hashes), pa.array(hashes))
    return indexes


@lru_cache(maxsize=2)  # each keystroke on a comparison would otherwise hash every id again
def _match_ids(reference: _IdList, other: _IdList) -> Ints:
    return _find_indexes(reference.series.load_ids(), other.series.load_ids())


def _find_indexes(keys: Any, values: Any) -> Ints:
    return np.asarray(pc.index_in(keys, value_set=values).fill_null(-1), np.int64)
