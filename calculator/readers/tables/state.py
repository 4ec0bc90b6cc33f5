"""What the steps of reading a table share: the table, and the role given to each column."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from calculator.readers.column import Column
from calculator.readers.errors import MissingOptionError, OptionName, TablePreview
from calculator.readers.options import ColumnMapping, ReadOptions
from calculator.readers.tables.names import Names
from calculator.readers.tables.table import Table
from calculator.readers.text import shorten_text

MAX_PREVIEW_COLUMNS = 200
MAX_LISTED_COLUMNS = 40


class ColumnRole(StrEnum):
    """The values are shown on the run's page."""

    ITEM = "item"
    REFERENCE = "part of the item"
    RESULT = "result"
    SAMPLE_LIST = "a result for each sample"
    ATTEMPT_RESULT = "result of one attempt"
    MEAN = "mean score of the item"
    N = "number of samples"
    C = "number of passes"
    RATE = "pass rate"
    ERRORED = "number of errors"
    MODEL = "model"
    BENCHMARK = "benchmark"
    SERIES = "series"
    GROUP = "group"
    GROUP_IN_ID = "group, and part of the item"
    ATTEMPT = "attempt"
    ANSWER = "answer"
    ANSWER_KEY = "reference"
    ERROR = "error"
    FINISH_REASON = "finish reason"
    USAGE = "tokens or cost"
    UNUSED = "not used"


RESULT_ROLES = (
    ColumnRole.RESULT,
    ColumnRole.SAMPLE_LIST,
    ColumnRole.ATTEMPT_RESULT,
    ColumnRole.MEAN,
    ColumnRole.C,
    ColumnRole.RATE,
)


@dataclass(eq=False)
class TableState:
    table: Table
    options: ReadOptions
    notes: list[str]
    # Before it raises MissingOptionError, a step assigns the role for the picker to suggest.
    roles: dict[str, ColumnRole] = field(default_factory=dict)
    default_cluster: str = ""

    @property
    def mapping(self) -> ColumnMapping:
        return self.options.mapping

    def assign_column(self, name: str, role: ColumnRole) -> Column:
        self.roles[name] = role
        return self.table.columns[name]

    def build_error(
        self, reason: str, results: Sequence[str] = (), option: OptionName | None = None, **kw: Any
    ) -> MissingOptionError:
        """Return an error for the column picker, which suggests `results` and the fields `kw`."""
        self.roles = dict.fromkeys(results, ColumnRole.RESULT) | self.roles
        self.options = replace(self.options, mapping=replace(self.mapping, **kw))
        return MissingOptionError(reason, option)

    def get_names(self, *roles: ColumnRole) -> list[str]:
        return [name for name, role in self.roles.items() if role in roles]

    def get_unused_names(self) -> list[str]:
        """Return the scalar columns that have no role yet, and that the uploader did not name."""
        named = {*vars(self.mapping).values(), *self.mapping.result_columns}
        return [n for n in self.table.get_scalar_names() if n not in self.roles and n not in named]

    def select_columns(self, named: str | None, role: Names) -> list[str]:
        """Return the column that the uploader named, or else the best unused ones for `role`."""
        if named is None:
            return role.select_best(self.get_unused_names())
        return [named] if named else []

    def select_all_columns(self, named: str | None, detected: list[str]) -> list[str]:
        """Return the column that the uploader named and the `detected` ones, or none for ""."""
        if named is None:
            return detected
        return [named, *detected] if named else []

    def describe_roles(self) -> tuple[tuple[str, str], ...]:
        parents = {name.rpartition(".")[0] for name in self.table.names}
        unused = [n for n in self.table.names if n not in self.roles and n not in parents]
        roles = [*self.roles.items(), *((name, ColumnRole.UNUSED) for name in unused)]
        return tuple((shorten_text(n, 80), role.value) for n, role in roles[:MAX_LISTED_COLUMNS])

    def build_preview(self) -> TablePreview:
        def suggest_column(named: str | None, *roles: ColumnRole) -> str | None:
            is_valid = named == "" or named in self.table.names
            return named if is_valid else next(iter(self.get_names(*roles)), None)

        table, mapping = self.table, self.mapping
        suggested = ColumnMapping(
            suggest_column(mapping.id_column, ColumnRole.ITEM),
            tuple(self.get_names(*RESULT_ROLES)),
            suggest_column(mapping.n_column, ColumnRole.N),
            suggest_column(mapping.series_column, ColumnRole.SERIES),
            suggest_column(mapping.attempt_column, ColumnRole.ATTEMPT),
            suggest_column(mapping.group_column),
            suggest_column(mapping.answer_column),
            suggest_column(mapping.reference_column),
        )
        parents = {name.rpartition(".")[0] for name in table.names} - table.columns.keys()
        leaves = [name for name in table.names if name not in parents]
        first_names = {*leaves[:MAX_PREVIEW_COLUMNS], *self.roles}
        columns = [name for name in leaves if name in first_names]
        rows = [
            [shorten_text("" if row.get(name) is None else str(row[name]), 60) for name in columns]
            for row in table.first_rows
        ]
        return TablePreview(columns, rows, suggested, dict(self.roles))
