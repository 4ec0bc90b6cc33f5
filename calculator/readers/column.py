"""Dictionary-encoded columns: Python runs once per distinct value, and NumPy once per row."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from calculator.readers.errors import InvalidCellError

type Cell = str | int | float | bool | None
type Ints = NDArray[np.integer[Any]]
type Floats = NDArray[np.float64]
type Bools = NDArray[np.bool_]

JOIN_BLOCK_SIZE = 16_384
NESTED_VALUE = "(several values)"  # replaces a list or an object where one value is expected


class Encoder:
    """Gives each new value the next code, from 0."""

    def __init__(self) -> None:
        self.codes: dict[Any, int] = defaultdict(count().__next__)

    def encode(self, values: Sequence[Hashable]) -> NDArray[np.int32]:
        # Rows often come in long runs of one model, and comparing is faster than hashing.
        if len(values) > 1 and values[0] == values[-1] and values.count(values[0]) == len(values):
            return np.full(len(values), self.codes[values[0]], np.int32)
        return np.fromiter(map(self.codes.__getitem__, values), np.int32, len(values))

    def get_values_since(self, code: int) -> list[Any]:
        """Return the values from `code` on, newest first."""
        return list(islice(reversed(self.codes), len(self.codes) - code))


@dataclass(frozen=True, eq=False)
class Column:
    """Row i holds `values[codes[i]]`. Every value is held by some row."""

    codes: Ints
    values: list[Any]

    @classmethod
    def from_cells(cls, cells: Sequence[Any]) -> Self:
        encoder = Encoder()
        try:
            return cls(encoder.encode(cells), list(encoder.codes))
        except TypeError:
            return cls.from_cells([c if isinstance(c, Hashable) else NESTED_VALUE for c in cells])

    @classmethod
    def from_constant(cls, value: Cell, row_count: int) -> Self:
        return cls(np.zeros(row_count, np.uint8), [value] if row_count else [])

    @classmethod
    def from_values(cls, values: list[Any]) -> Self:
        """Skip deduplication, for values that rarely repeat."""
        return cls(np.arange(len(values), dtype=np.int32), values)

    @classmethod
    def from_positions(cls, row_count: int) -> Self:
        return cls.from_values(list(map(str, range(1, row_count + 1))))

    @classmethod
    def from_numbers(cls, numbers: Floats | Ints) -> Self:
        values, codes = np.unique(numbers, return_inverse=True)
        return cls(codes, values.tolist())

    def __len__(self) -> int:
        return len(self.codes)

    def get_cell(self, row: int) -> Any:
        return self.values[self.codes[row]]

    def find_row(self, code: int) -> int:
        """Return the first row that has `values[code]`."""
        return int(np.argmax(self.codes == code))

    def take_rows(self, rows: Ints | Bools) -> Column:
        return Column(self.codes[rows], self.values).drop_unused_values()

    def drop_unused_values(self) -> Column:
        is_used = np.zeros(len(self.values), bool)
        is_used[self.codes] = True
        if is_used.all():
            return self
        values = [self.values[code] for code in np.flatnonzero(is_used).tolist()]
        return Column((np.cumsum(is_used, dtype=np.int32) - 1)[self.codes], values)

    def replace_values(self, values: Sequence[Any]) -> Column:
        """Replace each of `self.values`, and merge those that become equal."""
        distinct = Column.from_cells(values)
        return Column(distinct.codes[self.codes], distinct.values)

    def map_values(self, function: Callable[[Any], Any]) -> Column:
        return self.replace_values(list(self._parse_values(function)))

    def to_array(self, parse: Callable[[Any], Any], dtype: DTypeLike = np.float64) -> NDArray[Any]:
        parsed = np.fromiter(self._parse_values(parse), dtype, len(self.values))
        return np.asarray(parsed[self.codes])

    def _parse_values[T](self, parse: Callable[[Any], T]) -> Iterator[T]:
        """Parse each distinct value. An InvalidCellError gets the first row that holds it."""
        for code, value in enumerate(self.values):
            try:
                yield parse(value)
            except InvalidCellError as error:
                error.index = self.find_row(code)
                raise

    def iter_groups(self) -> Iterator[tuple[Any, Ints]]:
        """Yield each value with the rows that hold it."""
        for code, value in enumerate(self.values):
            yield value, np.flatnonzero(self.codes == code)


def join_in_blocks(values: Sequence[Any], separator: str) -> Iterator[str]:
    """Join the strings among `values`, for checks that are much faster on one long string."""
    for start in range(0, len(values), JOIN_BLOCK_SIZE):
        block = ["", *values[start : start + JOIN_BLOCK_SIZE], ""]
        try:
            yield separator.join(block)
        except TypeError:
            yield separator.join([value for value in block if type(value) is str])


def sort_distinct[T: np.generic](values: NDArray[T]) -> NDArray[T]:
    """np.unique hashes integers, which is many times slower than sorting them."""
    ordered = np.sort(values)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])]


def combine_codes(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """Number the distinct pairs of codes. Return each row's number, and a row of each pair."""
    stride = int(second.max()) + 1
    keys = first.astype(np.int64)
    keys *= stride
    keys += second
    key_count = int(keys.max()) + 1
    if key_count <= 2 * len(keys):  # a lookup table is several times faster than sorting
        is_used = np.zeros(key_count, bool)
        is_used[keys] = True
        codes = (np.cumsum(is_used, dtype=np.int32) - 1)[keys]
    else:
        codes = np.searchsorted(sort_distinct(keys), keys).astype(np.int32)
    del keys
    rows = np.zeros(int(codes.max()) + 1, np.int32)
    rows[codes] = np.arange(len(codes), dtype=np.int32)
    return codes, rows


def count_pairs(first: Ints, second: Ints) -> int:
    return len(combine_codes(first, second)[1])


def join_columns(first: Column, second: Column, join: Callable[[Any, Any], Any]) -> Column:
    codes, rows = combine_codes(first.codes, second.codes)
    firsts = map(first.values.__getitem__, first.codes[rows].tolist())
    seconds = map(second.values.__getitem__, second.codes[rows].tolist())
    joined = Column.from_cells(list(map(join, firsts, seconds, strict=True)))
    return Column(joined.codes[codes], joined.values)
