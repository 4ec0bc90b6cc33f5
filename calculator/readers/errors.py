"""Errors whose messages are shown to the uploader."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from calculator.readers.options import ColumnMapping

type Locator = Callable[[int], str]  # from a row's index to its location, such as "line 7"
type OptionName = Literal["n", "pass_value", "scale"]  # a field of ReadOptions


class ParseError(Exception):
    """Each argument is a message that names one file, the location in it and the cause."""


class LimitExceededError(ParseError):
    """The upload exceeds a documented limit."""


@dataclass(frozen=True)
class TablePreview:
    """The start of a table, for the column picker. It is shown and never stored."""

    columns: list[str]
    rows: list[list[str]]
    suggested_mapping: ColumnMapping
    roles: Mapping[str, str]  # by column name, as far as detection got


class AmbiguousTableError(ParseError):
    """The table can be read once the uploader gives a mapping, a pass value, a scale or n."""

    def __init__(self, *messages: str, preview: TablePreview, option: OptionName | None) -> None:
        super().__init__(*messages)
        self.preview = preview
        self.option = option


class MissingOptionError(ParseError):
    """An option could resolve this. For a table, it becomes an AmbiguousTableError."""

    def __init__(self, reason: str, option: OptionName | None = None) -> None:
        """`option` is None where the column mapping is at fault."""
        super().__init__(reason)
        self.option = option


class InvalidCellError(ParseError):
    """An invalid cell in row `index`, which `locate_errors` turns into a location."""

    def __init__(self, reason: str, index: int = 0) -> None:
        super().__init__(reason)
        self.index = index


@contextmanager
def locate_errors(locate: Locator) -> Iterator[None]:
    try:
        yield
    except InvalidCellError as error:
        raise ParseError(f"{locate(error.index)}: {error}") from None
