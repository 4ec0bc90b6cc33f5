"""Decides from a column's name whether it is loaded, and in which form."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from calculator.readers import cells, limits
from calculator.readers.options import ColumnMapping
from calculator.readers.scoring import classify_error
from calculator.readers.tables import names
from calculator.readers.text import mask_long_text, mask_prose

JUDGEMENT = re.compile(r"Judgement:\W*(Yes|No)\W*$")  # how NeMo-Skills' judge ends its reasoning


@dataclass(frozen=True)
class ColumnStorage:
    transform: Callable[[Any], Any] | None = None
    is_numeric: bool = False  # `transform` gives floats, which need no dictionary
    accepts_lists: bool = False
    accepts_nested: bool = False  # lists and objects are turned into text first
    is_optional: bool = False  # dropped once it has too many distinct values


def _shorten_result(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    judgement = JUDGEMENT.search(cell[-40:])
    return judgement[1] if judgement else cell[: limits.MAX_NAME_LENGTH]


def select_storage(name: str, mapping: ColumnMapping) -> ColumnStorage | None:
    """Return None for a column that need not be loaded."""
    if mapping.reference_column and name in (*mapping.result_columns, mapping.reference_column):
        return ColumnStorage(mask_long_text)
    if name in mapping.result_columns or name == mapping.n_column:
        return ColumnStorage(_shorten_result, accepts_lists=True)
    if name == mapping.answer_column or (name in names.ANSWER and mapping.answer_column is None):
        return ColumnStorage(cells.hash_answer, is_numeric=True, accepts_lists=True)
    is_named = name in vars(mapping).values()
    if name in names.MAY_HOLD_PROMPTS or name in names.QUESTION or name in names.REFERENCE:
        return ColumnStorage(mask_prose, accepts_nested=True, is_optional=not is_named)
    if name in names.ID:
        transform = None if name in names.PRIMARY_ID else mask_long_text
        return ColumnStorage(transform, is_optional=not is_named)
    if name in names.CLUSTER or name == mapping.id_column:
        return ColumnStorage(mask_prose)
    if name in names.MODEL or name in names.BENCHMARK:
        return ColumnStorage()
    if is_named or name in names.GROUP:
        return ColumnStorage(mask_long_text)
    if name in names.PREDICTION and name not in names.ANSWER:
        return ColumnStorage(cells.hash_answer, is_numeric=True)
    if name in names.ERROR:
        return ColumnStorage(classify_error, is_numeric=True, accepts_nested=True)
    if name in names.FINISH_REASON:
        return ColumnStorage(cells.parse_truncation, is_numeric=True, accepts_lists=True)
    if names.is_usage(name):
        is_cost = names.get_usage_name(name) in names.USAGE["cost"]
        return ColumnStorage(
            cells.parse_cost if is_cost else cells.parse_token_count, is_numeric=True
        )
    if names.is_count(name) or names.is_result(name) or names.is_verdict_variant(name):
        return ColumnStorage(_shorten_result, accepts_lists=True, is_optional=True)
    is_attempt = name in names.ATTEMPT and names.get_key(name) != "completion"
    if names.is_measurement(name) and not (is_attempt or name in names.MAY_NUMBER_ATTEMPTS):
        return None
    return ColumnStorage(
        mask_prose if "prompt" in name.lower() else mask_long_text, is_optional=True
    )
