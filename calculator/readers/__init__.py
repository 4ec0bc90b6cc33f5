"""Bytes in, samples out, no Django."""

from calculator.readers.errors import (
    AmbiguousTableError,
    LimitExceededError,
    ParseError,
    TablePreview,
)
from calculator.readers.options import ColumnMapping, ReadOptions
lazy from calculator.readers.upload import parse_files, parse_pasted_text

__all__ = [
    "AmbiguousTableError",
    "ColumnMapping",
    "LimitExceededError",
    "ParseError",
    "ReadOptions",
    "TablePreview",
    "parse_files",
    "parse_pasted_text",
]
