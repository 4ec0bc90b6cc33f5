"""What the uploader can say about the files."""

from dataclasses import dataclass

from calculator.series import Scale


@dataclass(frozen=True)
class ColumnMapping:
    """None leaves a role to detection, and "" means that no column has it."""

    id_column: str | None = None
    result_columns: tuple[str, ...] = ()
    n_column: str | None = None
    series_column: str | None = None
    attempt_column: str | None = None
    group_column: str | None = None
    answer_column: str | None = None
    reference_column: str | None = None  # makes the result columns predictions of this one


@dataclass(frozen=True)
class ReadOptions:
    mapping: ColumnMapping = ColumnMapping()
    n: int | None = None  # samples per item, for bare pass counts
    pass_value: str | None = None  # the result text that means a pass
    scale: Scale | None = None
    merge: bool | None = None  # None pools files only on evidence
    review_columns: bool = False  # ask about a table's columns even if they are clear
