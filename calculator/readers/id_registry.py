"""One copy of each item id in an upload."""

from itertools import compress

import numpy as np
from numpy.typing import NDArray

from calculator.readers import limits
from calculator.readers.column import Ints

MIN_PENDING_COUNT = 100_000


class IdRegistry:
    """Identifies ids by their hash, since a dict of 2,000,000 would take 150 MiB more.

    At that size, two ids share a 64-bit hash in about one upload in ten million.
    """

    def __init__(self, budget: limits.MemoryBudget) -> None:
        self.budget = budget
        self.ids: list[str] = []  # in order of appearance
        self._distinct_count = 0  # ids after this index may be repeats
        self._hashes = [np.zeros(0, np.int64)]
        self._sorted_hashes = self._hashes[0]
        self._sorted_codes: Ints = np.zeros(0, np.int32)

    def register_ids(self, ids: list[str]) -> NDArray[np.int64]:
        """Return their hashes, which `get_codes` turns into indexes into `self.ids`."""
        self._hashes.append(hashes := np.fromiter(map(hash, ids), np.int64, len(ids)))
        self.ids += ids
        if len(self.ids) > 1.25 * self._distinct_count + MIN_PENDING_COUNT:
            self._deduplicate_ids()
        return hashes

    def _deduplicate_ids(self) -> None:
        if len(self.ids) == self._distinct_count:
            return
        hashes = np.concatenate(self._hashes)
        order = np.argsort(hashes)
        sorted_hashes = hashes[order]
        starts = np.flatnonzero(np.append(True, sorted_hashes[1:] != sorted_hashes[:-1]))
        self._sorted_hashes = sorted_hashes[starts]
        first_indexes = np.minimum.reduceat(order, starts)
        del order, sorted_hashes, starts
        limits.check_item_count(len(first_indexes))
        is_first = np.zeros(len(hashes), bool)
        is_first[first_indexes] = True
        self._sorted_codes = (np.cumsum(is_first, dtype=np.int32) - 1)[first_indexes]
        self._hashes = [hashes[is_first]]
        known_count, self._distinct_count = self._distinct_count, len(first_indexes)
        new_ids = list(compress(self.ids[known_count:], is_first[known_count:].tolist()))
        self.ids[known_count:] = new_ids
        self.budget.reserve_labels(new_ids, limits.LIST_ENTRY_BYTES)
        self.budget.release_memory_if_large()

    def get_codes(self, hashes: Ints) -> Ints:
        self._deduplicate_ids()
        order = np.argsort(hashes)  # a sorted search is several times faster
        codes = np.empty(len(hashes), np.int32)
        codes[order] = self._sorted_codes[np.searchsorted(self._sorted_hashes, hashes[order])]
        return codes
