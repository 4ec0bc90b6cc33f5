"""Tables as CSV that a spreadsheet opens without running any text as a formula."""

import codecs
from collections.abc import Iterable, Sequence
from decimal import Decimal
from io import BytesIO
from typing import Any

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc
lazy from pyarrow import csv

from pricing.numbers import format_decimal

# Leading apostrophes match too, so that removing one on upload always restores the text.
FORMULA_START = r"^['\s]*[=+\-@＝＋－＠]"
DECIMAL_PLACES = 12  # drops floating-point noise


def encode_columns(columns: Sequence[tuple[str, Any]]) -> bytes:
    """Each column is a NumPy array, where NaN is empty, or an Arrow array of text."""
    arrays = [
        pa.array(column.round(DECIMAL_PLACES), from_pandas=True)
        if isinstance(column, np.ndarray)
        else _escape_formulas(column)
        for _, column in columns
    ]
    return _write_csv([name for name, _ in columns], arrays)


def encode_rows(head: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """A cell is text, a number, a boolean or None."""
    arrays = []
    for cells in list(zip(*rows, strict=True)) or [()] * len(head):
        texts = pa.array(map(_format_cell, cells), pa.string())
        is_text = pa.array((isinstance(cell, str) for cell in cells), pa.bool_())
        arrays.append(pc.if_else(is_text, _escape_formulas(texts), texts))
    return _write_csv(head, arrays)


def _format_cell(cell: object) -> str | None:
    if isinstance(cell, float):
        cell = Decimal(f"{cell:.{DECIMAL_PLACES}f}")
    if isinstance(cell, Decimal):
        return format_decimal(cell)
    return None if cell is None else str(cell)


def _escape_formulas(texts: pa.StringArray) -> pa.StringArray:
    return pc.replace_substring_regex(texts, FORMULA_START, r"'\0", max_replacements=1)


def _write_csv(head: Sequence[str], arrays: list[Any]) -> bytes:
    output = BytesIO()
    output.write(codecs.BOM_UTF8)  # without it, Excel guesses another encoding
    names = _escape_formulas(pa.array(head, pa.string())).to_pylist()
    csv.write_csv(pa.table(arrays, names), output)
    return output.getvalue()
