"""A table in memory, and its builder, which takes batches of columns from any container."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calculator.readers import cells, limits
from calculator.readers.column import Column, Encoder, Floats, Ints
from calculator.readers.decoding.source import Source
from calculator.readers.errors import Locator, ParseError
from calculator.readers.tables import names
from calculator.readers.tables.storage import ColumnStorage, select_storage

PREVIEW_ROW_COUNT = 5
# A column with more distinct values than this can separate no series, so it is a measurement.
MAX_LABEL_COUNT = 1_000
MAX_SECONDARY_ID_COUNT = 200_000  # for the check that a generic id does not merely number the rows


@dataclass(frozen=True, eq=False)
class Table:
    names: list[str]  # of all columns, loaded or not
    row_count: int
    locate: Locator
    columns: dict[str, Column]
    numbers: dict[str, Floats]  # columns that were parsed while loading
    # A column of lists is stored flat, and has the length of each row's list here.
    lengths: dict[str, Ints]
    first_rows: list[dict[str, Any]]

    def get_scalar_names(self) -> list[str]:
        """Return the columns that have one value in each row, and are not all blank."""
        return [
            name
            for name, column in self.columns.items()
            if name not in self.lengths and not all(map(cells.is_blank, column.values))
        ]

    def take_rows(self, rows: Ints) -> Table:
        """Select rows of a table that has no lists."""
        locate = self.locate
        return replace(
            self,
            row_count=len(rows),
            locate=lambda index: locate(int(rows[index])),
            columns={name: column.take_rows(rows) for name, column in self.columns.items()},
            numbers={name: array[rows] for name, array in self.numbers.items()},
        )


@dataclass(eq=False)
class _ColumnBuffer:
    storage: ColumnStorage
    encoder: Encoder = field(default_factory=Encoder)
    budget: limits.MemoryBudget = field(default_factory=limits.MemoryBudget)
    arrays: dict[int, NDArray[Any]] = field(default_factory=dict)  # by the index of their batch
    lengths: dict[int, Ints] = field(default_factory=dict)
    entry_count: int = 0  # in all its lists


class TableBuilder:
    def __init__(self, source: Source, column_names: Iterable[str]) -> None:
        self.source = source
        self.row_count = 0
        self.batch_starts: list[int] = []
        self.batch_locators: list[Locator] = []
        self.buffers: dict[str, _ColumnBuffer | None] = {}
        for name in column_names:
            self.get_storage(name)

    def get_storage(self, name: str) -> ColumnStorage | None:
        """Register `name`, and return None if its cells are not needed."""
        if name not in self.buffers:
            limits.check_count(len(self.buffers) + 1, limits.MAX_COLUMN_COUNT, "columns")
            storage = select_storage(name, self.source.options.mapping)
            self.buffers[name] = _ColumnBuffer(storage) if storage else None
        buffer = self.buffers[name]
        return buffer.storage if buffer else None

    def start_batch(self, row_count: int, locate: Locator) -> None:
        self._check_memory_budget()
        self.batch_starts.append(self.row_count)
        self.batch_locators.append(locate)
        self.row_count += row_count
        advice = "Give each item one row, with n and c, or split the table by model."
        limits.check_count(self.row_count, limits.MAX_ROW_COUNT, "rows in one table", advice)

    def add_column(self, name: str, column: Column, lengths: Ints | None = None) -> None:
        """Add the current batch's cells for `name`."""
        if not (buffer := self.buffers[name]):
            return
        transform, encoder = buffer.storage.transform, buffer.encoder
        if buffer.storage.is_numeric and transform:
            array = column.to_array(transform)
        else:
            known_count = len(encoder.codes)
            values = list(map(transform, column.values)) if transform else column.values
            codes = encoder.encode(values)
            has_too_many_labels = len(encoder.codes) > max(known_count, MAX_LABEL_COUNT)
            if has_too_many_labels and self._can_drop_column(name, buffer):
                self.buffers[name] = None
                return
            if name in names.ID:
                limits.check_item_count(len(encoder.codes))
            buffer.budget.reserve_labels(encoder.get_values_since(known_count))
            signed_dtype = np.min_scalar_type(-len(encoder.codes) - 1)
            array = codes.astype(signed_dtype)[column.codes]
        batch_index = len(self.batch_starts) - 1
        buffer.arrays[batch_index] = array
        buffer.budget.reserve_bytes(array.nbytes + 256)
        if lengths is not None:
            buffer.lengths[batch_index] = lengths
            buffer.entry_count += len(array)
            advice = "Give each item its n and c instead."
            limits.check_count(buffer.entry_count, limits.MAX_ROW_COUNT, "samples in lists", advice)

    def _can_drop_column(self, name: str, buffer: _ColumnBuffer) -> bool:
        """Whether a column with many distinct values can be dropped, given the other columns."""
        if not buffer.storage.is_optional or name in names.N or name in names.C:
            return False
        if names.is_result(name):
            if names.is_standard_result(name):
                return False
            is_word = name in names.OUTCOME or name in names.STATUS
            return is_word or any(map(names.is_standard_result, self.buffers))
        if not any(name in role for role in (names.ID, names.QUESTION, names.REFERENCE)):
            return True
        id_names = names.ID.select_best(other for other in self.buffers if other != "index")
        if not id_names or name in id_names or id_names[0] in names.MAY_HOLD_PROMPTS:
            return False
        is_secondary_id = id_names[0] in names.GENERIC_ID or name in names.CHECK
        return not is_secondary_id or len(buffer.encoder.codes) > MAX_SECONDARY_ID_COUNT

    def _check_memory_budget(self) -> None:
        budgets = [buffer.budget for buffer in self.buffers.values() if buffer]
        column_bytes = sum(budget.retained_bytes for budget in budgets)
        limits.check_retained_bytes(self.source.budget.retained_bytes + column_bytes)

    def build_table(self, first_rows: list[dict[str, Any]]) -> Table:
        if not self.row_count:
            raise ParseError("there are no results in it.")
        self._check_memory_budget()
        row_counts = np.diff([*self.batch_starts, self.row_count]).tolist()
        locate = partial(_locate_row, self.batch_starts, self.batch_locators)
        table = Table(list(self.buffers), self.row_count, locate, {}, {}, {}, first_rows)
        for name in table.names:
            if (buffer := self.buffers.pop(name)) and buffer.arrays:
                self._finish_column(table, name, buffer, row_counts)
        return table

    def _finish_column(
        self, table: Table, name: str, buffer: _ColumnBuffer, row_counts: list[int]
    ) -> None:
        blank: Any = math.nan
        if not buffer.storage.is_numeric and len(buffer.arrays) < len(row_counts):
            blank = buffer.encoder.encode([None])[0]
        arrays = [
            buffer.arrays[index] if index in buffer.arrays else np.broadcast_to(blank, row_count)
            for index, row_count in enumerate(row_counts)
        ]
        self.source.reserve_bytes(sum(array.nbytes for array in arrays))
        if buffer.storage.is_numeric:
            table.numbers[name] = np.concatenate(arrays)
        else:
            table.columns[name] = Column(np.concatenate(arrays), list(buffer.encoder.codes))
        if buffer.lengths:
            lengths = [
                buffer.lengths.get(i, np.ones(n, np.int32)) for i, n in enumerate(row_counts)
            ]
            table.lengths[name] = np.concatenate(lengths)


def _locate_row(batch_starts: list[int], batch_locators: list[Locator], row: int) -> str:
    index = bisect_right(batch_starts, row) - 1
    return batch_locators[index](row - batch_starts[index])
