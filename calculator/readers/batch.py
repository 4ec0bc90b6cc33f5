"""What every reader yields: a batch of samples for one series."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from calculator.readers.column import Column, Floats, Ints
from calculator.readers.errors import Locator, ParseError
from calculator.series import Role, SeriesMetadata

ERROR_RESULT = "error"

type SampleUsage = Mapping[str, Floats]  # keyed by USAGE_COLUMNS; NaN where not recorded


@dataclass(frozen=True)
class SeriesSpec:
    """What a reader knows of a series. The accumulator derives the rest from its samples."""

    name: str
    metadata: SeriesMetadata
    is_optional: bool = False  # one of several scorers, left out with a note if it is unusable
    requires_results: bool = False  # a blank result with no error is invalid, not an errored sample
    passes_at_max_score: bool = False  # the harness defines a pass, whatever other scores occur
    has_item_usage: bool = True  # False where the run's totals were spread over its samples
    # Numeric ids up to this, or up to the item count, are positions. None skips that check.
    dataset_size: float | None = None
    family: str = ""  # such as "mmlu_* 2026-01-01": the tasks of one benchmark, in one run

    @classmethod
    def for_scorer(cls, name: str, metadata: SeriesMetadata, **attributes: Any) -> Self:
        """Describe one of the scorers that a harness names."""
        metadata = replace(metadata, scorer=name, is_harness_scorer=True)
        return cls(name, metadata, is_optional=True, **attributes)


@dataclass(frozen=True, eq=False)
class SampleBatch:
    """Parallel columns with a row for each sample. Results are still unparsed."""

    spec: SeriesSpec
    ids: Column
    results: Column
    locate: Locator
    repeat_counts: Ints | None = None
    error_kinds: Ints | None = None  # scoring.ErrorKind
    answers: Floats | None = None  # from cells.hash_answer
    truncated: Floats | None = None  # from cells.parse_truncation
    groupings: Mapping[str, Column] = field(default_factory=dict)
    content_hashes: NDArray[np.uint64] | None = None
    usage: Mapping[Role, SampleUsage] = field(default_factory=dict)

    @classmethod
    def from_cells(
        cls,
        spec: SeriesSpec,
        ids: Sequence[Any],
        results: Sequence[Any],
        locate: Locator,
        **columns: Any,
    ) -> Self:
        return cls(spec, Column.from_cells(ids), Column.from_cells(results), locate, **columns)

    @classmethod
    def from_lists(
        cls,
        spec: SeriesSpec,
        ids: Sequence[Any],
        result_lists: Sequence[Sequence[Any]],
        locate: Locator,
        **item_columns: Any,
    ) -> SampleBatch:
        """Build a batch from one list of results for each item."""
        lengths = np.fromiter(map(len, result_lists), np.int64, len(result_lists))
        results = Column.from_cells(list(chain.from_iterable(result_lists)))
        items = cls(spec, Column.from_values(list(ids)), results, locate, **item_columns)
        return items.expand_rows(lengths, results)

    def expand_rows(self, lengths: Ints, results: Column) -> SampleBatch:
        """Repeat row i `lengths[i]` times, and give the new rows these `results`."""
        if not lengths.all():
            location = self.locate(int(lengths.argmin()))
            raise ParseError(f"{location}: the item has no graded samples.")
        return self.take_rows(np.repeat(np.arange(len(lengths), dtype=np.int32), lengths), results)

    def expand_counts(self, n: Ints, c: Ints, errored: Ints | int = 0) -> SampleBatch:
        """Turn each row into its c passes, its errors and its remaining fails."""
        if (is_invalid := (n == 0) | (c + errored > n)).any():
            row = int(is_invalid.argmax())
            if n[row] == 0:
                raise ParseError(f"{self.locate(row)}: n is 0, but must be at least 1.")
            excess = "passes" if c[row] > n[row] else "passes and errors"
            raise ParseError(
                f"{self.locate(row)}: there are more {excess} than the {n[row]:,} samples."
            )
        counts = np.stack(np.broadcast_arrays(c, n - c - errored, errored), axis=1, dtype=np.int32)
        occurs = counts > 0
        outcomes = np.broadcast_to(np.arange(3, dtype=np.int8), counts.shape)[occurs]
        results = Column(outcomes, [True, False, ERROR_RESULT]).drop_unused_values()
        return replace(self.expand_rows(occurs.sum(axis=1), results), repeat_counts=counts[occurs])

    def take_rows(self, rows: Ints, results: Column | None = None) -> SampleBatch:
        def take[T: NDArray[Any]](array: T | None) -> Any:
            return None if array is None else array[rows]

        locate = self.locate
        return SampleBatch(
            self.spec,
            self.ids.take_rows(rows),
            self.results.take_rows(rows) if results is None else results,
            lambda index: locate(int(rows[index])),
            repeat_counts=take(self.repeat_counts),
            error_kinds=take(self.error_kinds),
            answers=take(self.answers),
            truncated=take(self.truncated),
            groupings={name: labels.take_rows(rows) for name, labels in self.groupings.items()},
            content_hashes=take(self.content_hashes),
            usage={
                role: {name: amounts[rows] for name, amounts in usage.items()}
                for role, usage in self.usage.items()
            },
        )
