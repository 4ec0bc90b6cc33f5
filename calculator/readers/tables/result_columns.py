"""The outcome of choosing a table's results, and the checks on values that the choice needs."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np

from calculator.readers.column import Column, Floats
from calculator.readers.scoring import ParsedResults
from calculator.readers.tables import names
from calculator.readers.tables.state import ColumnRole, TableState


class Layout(Enum):
    """Each value is the role of the layout's result columns."""

    SAMPLES = ColumnRole.RESULT
    LISTS = ColumnRole.SAMPLE_LIST
    ATTEMPTS = ColumnRole.ATTEMPT_RESULT
    COUNTS = ColumnRole.C
    RATES = ColumnRole.RATE
    MEANS = ColumnRole.MEAN


@dataclass(frozen=True)
class ResultColumns:
    layout: Layout
    names: list[str]
    n_name: str | None = None  # None where n is an option, or there is none

    @property
    def has_counts(self) -> bool:
        return self.layout in (Layout.COUNTS, Layout.RATES)

    @property
    def series_count(self) -> int:
        return 1 if self.layout == Layout.ATTEMPTS else len(self.names)

    @property
    def are_systems(self) -> bool:
        """Whether the columns are one scorer on several systems, and not several scorers."""
        is_named = names.is_standard_result
        kinds = {names.get_key(n) if is_named(n) else names.split_words(n)[-1:] for n in self.names}
        are_scorers = len(kinds) > 1 and any(map(names.is_result, self.names))
        return self.series_count > 1 and not are_scorers

    def assign_roles(self, state: TableState) -> None:
        state.roles |= dict.fromkeys(self.names, self.layout.value)
        if self.n_name:
            state.roles[self.n_name] = ColumnRole.N


class ColumnProfile(ParsedResults):
    def __init__(self, column: Column) -> None:
        super().__init__(column)
        self.column = column

    @property
    def row_scores(self) -> Floats:
        return self.scores[self.column.codes]

    @cached_property
    def is_numeric(self) -> bool:
        """Words and booleans are never counts. An invalid cell among numbers is reported later."""
        return bool(self.is_number.any() and not self.is_word.any())

    @cached_property
    def has_fractions(self) -> bool:
        return bool((self.scores % 1 > 0).any())

    @property
    def is_mostly_text(self) -> bool:
        return bool(self.is_invalid[self.column.codes].mean() > 0.5)

    def is_rate_of(self, n: Floats | int) -> bool:
        """Whether each value is some c out of n, allowing for rounding to two decimal places."""
        counts = self.row_scores * n
        is_whole = np.abs(counts - counts.round()) <= np.minimum(0.0051 * n, 0.1)
        return bool((is_whole & (counts >= 0) & (counts <= n)).all())


class ColumnProfiles(dict[str, ColumnProfile]):
    """Parses a column when it is first needed."""

    def __init__(self, columns: dict[str, Column]) -> None:
        self.columns = columns

    def __missing__(self, name: str) -> ColumnProfile:
        return self.setdefault(name, ColumnProfile(self.columns[name]))
