"""JSON records whose keys are not known in advance, as a list of cells for each key."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import msgspec
from msgspec import Raw

from calculator.readers import limits
from calculator.readers.decoding.json_blocks import Block
from calculator.readers.decoding.json_text import Schema
from calculator.readers.errors import Locator

UNSUPPORTED_KEY = re.compile(r'["\\\x00-\x1f]')  # msgspec cannot give a field such a name


@dataclass(frozen=True)
class FieldBatch:
    cells: dict[str, list[Any]]
    row_count: int
    locate: Locator


def iter_field_batches(
    blocks: Iterable[Block], known_keys: Iterable[str], is_skipped: Callable[[str], bool]
) -> Iterator[FieldBatch]:
    """Decode into a struct of the keys seen so far, and into dicts when a new key appears."""
    keys = dict.fromkeys(known_keys)
    schema, attributes = _build_schema(keys, is_skipped)
    for block in blocks:
        if records := block.try_decode(schema):
            cells = {key: records.get_cells(attribute) for key, attribute in attributes.items()}
        else:
            records = block.decode(dict[str, Any])
            keys |= dict.fromkeys(chain.from_iterable(records.rows))
            schema, attributes = _build_schema(keys, is_skipped)
            cells = transpose_records(records.rows, [key for key in keys if not is_skipped(key)])
        if records.rows:
            yield FieldBatch(cells, len(records.rows), records.locate)


def transpose_records(records: list[dict[str, Any]], keys: list[str]) -> dict[str, list[Any]]:
    limits.check_size(8 * len(records) * len(keys), limits.MAX_RETAINED_BYTES, "the table")
    return {key: [record.get(key) for record in records] for key in keys}


def _build_schema(
    keys: dict[str, None], is_skipped: Callable[[str], bool]
) -> tuple[type[Any], dict[str, str]]:
    """Return a struct, and its attribute for each key that is not skipped."""
    limits.check_count(len(keys), limits.MAX_COLUMN_COUNT, "columns")
    supported = [key for key in keys if not UNSUPPORTED_KEY.search(key)]
    attributes = {key: f"field{index}" for index, key in enumerate(supported)}
    schema = msgspec.defstruct(
        "Record",
        [(name, Raw if is_skipped(key) else Any, None) for key, name in attributes.items()],
        rename={name: key for key, name in attributes.items()},
        bases=(Schema,),
        forbid_unknown_fields=True,
    )
    return schema, {key: name for key, name in attributes.items() if not is_skipped(key)}
