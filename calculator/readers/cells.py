"""What one cell means: an id, a label, a count, an amount or an answer."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from calculator.readers import limits
from calculator.readers.column import Cell, Column, Floats, join_in_blocks
from calculator.readers.errors import InvalidCellError
from calculator.readers.text import mask_long_text, quote_value, sanitize_text

THOUSANDS = re.compile(r"[.,]\d{3}$")  # 1,000 and 1.000 may be one or a thousand
DIGIT_GROUP_SPACE = re.compile(r"(?<=\d)[\s'’](?=\d{3}\b)")  # 1 000 can only be a thousand
GROUPED_INTEGER = re.compile(r"\s*[1-9]\d{0,2}([.,]\d{3})+\s*")
FLOAT_ID = re.compile(r"-?[0-9]+\.0")
MAX_AMOUNT = 1e15
TRUNCATION_REASONS = {"length", "max_tokens", "model_length", "max_output_tokens"}


def is_blank(cell: object) -> bool:
    return cell is None or str(cell).strip() in ("", "nan", "NaN")


def parse_number(cell: Cell) -> float:
    """Return NaN for anything but a number, which may have a decimal comma or a %."""
    text = str(cell).strip().replace(",", ".").replace("−", "-")
    if not text.isascii() or " " in text or "'" in text:
        text = DIGIT_GROUP_SPACE.sub("", text)
    try:
        number = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return math.nan
    return number if abs(number) <= MAX_AMOUNT else math.nan


def has_comma_group(cell: Cell) -> bool:
    """Whether the comma could group thousands, although `parse_number` reads it as a point."""
    return isinstance(cell, str) and "," in cell and bool(GROUPED_INTEGER.fullmatch(cell))


def parse_count(cell: Cell) -> int:
    if is_blank(cell):
        raise InvalidCellError("a count is missing.")
    digits = str(cell).strip()
    if THOUSANDS.search(digits):
        raise InvalidCellError(
            f"{quote_value(cell)} could mean two things. Write the count in plain digits."
        )
    number = parse_number(digits)
    if not (number >= 0 and number.is_integer()) or digits.endswith("%"):
        raise InvalidCellError(
            f"{quote_value(cell)} is not a count. Write a whole number in plain digits."
        )
    limits.check_sample_count(number)
    return int(number)


def parse_cost(cell: Cell) -> float:
    """Return NaN where the cost is not recorded. An invalid amount is not an error."""
    amount = parse_number(str(cell).strip("$ "))
    return amount if amount >= 0 else math.nan


def parse_token_count(cell: Cell) -> float:
    """Tokens are whole, so both 1,200 and 1.200 are 1200."""
    is_grouped = isinstance(cell, str) and GROUPED_INTEGER.fullmatch(cell)
    return parse_cost(re.sub("[.,]", "", str(cell)) if is_grouped else cell)


def parse_amounts(cells: Sequence[Cell]) -> Floats:
    """Parse token counts or costs from JSON, where nearly all are numbers or null."""
    try:
        amounts = np.array(cells, np.float64)
    except ValueError, OverflowError:
        return Column.from_cells(cells).to_array(parse_cost)
    return np.where((amounts >= 0) & (amounts <= MAX_AMOUNT), amounts, np.nan)


def hash_answer(cell: Any) -> float:
    """Return a number that equal answers share within this process, or NaN for no answer."""
    return math.nan if is_blank(cell) else float(hash(str(cell).strip()) >> 11)


def hash_answers(cells: Sequence[Any]) -> Floats:
    return np.fromiter(map(hash_answer, cells), np.float64, len(cells))


def parse_truncation(finish_reason: Cell) -> float:
    """Return 1 if the output was cut off, 0 if it was not, and NaN if that is not recorded."""
    if is_blank(finish_reason):
        return math.nan
    return float(str(finish_reason).strip().lower() in TRUNCATION_REASONS)


def format_label(cell: Cell) -> str:
    return "" if is_blank(cell) else sanitize_text(mask_long_text(_format_cell(cell)))


def normalize_ids(ids: Column) -> Column:
    """Return ids as text. Runs pair by id, so 7, "7" and a spreadsheet's 7.0 are all "7"."""
    value_types = set(map(type, ids.values))
    if value_types == {str} and _are_normalized(ids.values):
        return ids
    if value_types == {int} and _are_normalized(texts := list(map(str, ids.values))):
        return Column(ids.codes, texts)
    return ids.map_values(_normalize_id)


def _format_cell(cell: Cell) -> str:
    text = "" if cell is None else str(cell).strip()
    return text.removesuffix(".0") if FLOAT_ID.fullmatch(text) else text


def _are_normalized(ids: list[str]) -> bool:
    """A fast, conservative check for empty, long, unprintable, padded and "7.0" ids."""
    has_valid_lengths = all(0 < length <= limits.MAX_ID_LENGTH for length in set(map(len, ids)))
    return has_valid_lengths and all(
        joined.isprintable()
        and not (" " in joined and ("| " in joined or " |" in joined))
        and not ("." in joined and ".0|" in joined)
        for joined in join_in_blocks(ids, "|")
    )


def _normalize_id(cell: Cell) -> str:
    if not (text := _format_cell(cell)):
        raise InvalidCellError("the item’s id is missing.")
    if len(text) > limits.MAX_ID_LENGTH:
        raise InvalidCellError(f"the id is longer than {limits.MAX_ID_LENGTH} characters.")
    return sanitize_text(text)
