"""Loads JSON rows. Nested fields become columns with dotted names."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
from msgspec import Raw

from calculator.readers.column import Column, Encoder, Ints
from calculator.readers.decoding import json_blocks, json_text
from calculator.readers.decoding.json_blocks import Block, JsonText
from calculator.readers.decoding.json_fields import iter_field_batches, transpose_records
from calculator.readers.decoding.json_text import starts_with
from calculator.readers.decoding.source import Source
from calculator.readers.decoding.streams import Buffer
from calculator.readers.errors import ParseError
from calculator.readers.tables import names
from calculator.readers.tables.table import PREVIEW_ROW_COUNT, Table, TableBuilder
from calculator.readers.text import quote_values

MAX_DEPTH = 4
PEEK_ROW_COUNT = 20
SETTINGS_KEY = re.compile(r"(?i)config|setting|option|param|args|flags|meta|summary")
MAX_NESTED_KEYS = 100  # an object with more is a map of data, such as one of unit tests
KEY_COLUMN = "key"  # holds the keys of an object that has a row under each
ARRAY_COLUMN = "array name"  # tells apart the rows of several arrays

type Members = dict[str, Raw]


@dataclass(frozen=True)
class _Array:
    path: str
    text: Raw
    first_records: list[Members]

    @property
    def fields(self) -> set[str]:
        return set(chain.from_iterable(self.first_records))

    @property
    def signature(self) -> set[str]:
        """Arrays hold the same kind of row if they share the fields of the id and the result."""
        ids, results = names.ID.select_best(self.fields), list(filter(names.is_result, self.fields))
        return {*ids, *results} if ids and results else self.fields

    def count_rows(self) -> int:
        return sum(len(records.rows) for records in json_blocks.decode_array(self.text, Raw))


def load_json(source: Source) -> Table:
    builder = TableBuilder(source, [])
    members = source.members
    arrays = list(_find_arrays(members))
    if source.container != "object" or _is_record(members, arrays):
        first_records = source.first_records
        _add_blocks(builder, source.iter_blocks(), first_records, {})
    elif arrays:
        first_records = _add_longest_arrays(builder, arrays, members)
    else:
        first_records = _add_keyed_rows(builder, source)
    first_rows = [
        dict(flatten_record({key: _decode_small(value) for key, value in record.items()}))
        for record in first_records[:PREVIEW_ROW_COUNT]
    ]
    return builder.build_table(first_rows)


def _decode_small(value: Raw) -> Any:
    return json_text.decode_value(value, object, "line 1") if len(value) < 2**16 else "…"


def flatten_record(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and names.get_depth(prefix) < MAX_DEPTH:
            yield from flatten_record(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _find_arrays(members: Members, prefix: str = "") -> Iterator[_Array]:
    if len(members) > MAX_NESTED_KEYS:
        return
    for key, value in members.items():
        if first_records := json_blocks.peek_array(value, max_count=PEEK_ROW_COUNT):
            yield _Array(f"{prefix}{key}", value, first_records)
        elif names.get_depth(prefix) < 2:
            yield from _find_arrays(json_text.decode_members(value), f"{prefix}{key}.")


def _is_record(members: Members, arrays: list[_Array]) -> bool:
    """Whether the object is itself one row, as in JSONL with a single line."""
    keys = [key for key, value in members.items() if not starts_with(value, rb"\{|\[\s*\{")]
    if any(names.is_header(list(array.fields)) for array in arrays):
        # Those rows could be its unit tests, but a run's own `task` and `correct` make no row.
        has_verdict = any(
            k in names.VERDICT and starts_with(members[k], b"true|false") for k in keys
        )
        return has_verdict and any(names.ID.is_top_ranked(k) for k in keys)
    has_item = any(key in names.ID or key in names.QUESTION or key in names.C for key in keys)
    return has_item and names.is_header(keys)


def _add_longest_arrays(
    builder: TableBuilder, arrays: list[_Array], members: Members
) -> list[Members]:
    longest = max(arrays, key=_Array.count_rows) if len(arrays) > 1 else arrays[0]
    chosen = [array for array in arrays if array.signature == longest.signature]
    constants: dict[str, Any] = {}
    if not names.MODEL.select_best(longest.fields):
        for name in names.MODEL.select_best(members)[:1]:
            if isinstance(model := _decode_small(members[name]), str):
                constants[name] = model
    for array in chosen:
        if len(chosen) > 1:
            constants[ARRAY_COLUMN] = array.path
        _add_array(builder, array, constants)
    for array in arrays if len(chosen) == 1 else ():
        if array is not longest and _has_new_errors(builder, array, longest):
            chosen.append(array)
            _add_array(builder, array, constants)
    paths = quote_values([array.path for array in chosen])
    builder.source.notes.append(f"Read the rows under {paths}.")
    return longest.first_records


def _add_array(builder: TableBuilder, array: _Array, constants: dict[str, Any]) -> None:
    blocks = json_blocks.split_array(JsonText.from_buffer(array.text))
    _add_blocks(builder, blocks, array.first_records, constants)


def _has_new_errors(builder: TableBuilder, array: _Array, results: _Array) -> bool:
    """Whether `array` lists the errors of items that are missing from `results`."""
    keys = names.ID.select_best(results.fields)[:1] + names.MODEL.select_best(results.fields)
    if not (keys and set(keys) <= array.fields and names.ERROR.select_best(array.fields)):
        return False
    ids = (_decode_small(record[keys[0]]) for record in array.first_records if keys[0] in record)
    known = buffer.encoder.codes if (buffer := builder.buffers.get(keys[0])) else {}
    return all(isinstance(item, str | int) and item not in known for item in ids)


def _add_keyed_rows(builder: TableBuilder, source: Source) -> list[Members]:
    """Read {id: {…}}, {id: true} or {id: [true, false]}, at the top or under one key."""
    if not source.members:
        raise ParseError("there are no results in it.")
    text: Buffer | Raw = source.document
    first_values = _peek_values(source.members)
    if not _are_results(first_values, min_count=2):
        text, first_values = _find_result_map(source)
    for keys, records in json_blocks.decode_object(text, object):
        rows = [row if isinstance(row, dict) else {"passed": row} for row in records.rows]
        cells = transpose_records(rows, list(dict.fromkeys(chain.from_iterable(rows))))
        if KEY_COLUMN in cells:
            cells[f"{KEY_COLUMN} field"] = cells.pop(KEY_COLUMN)
        builder.start_batch(len(keys), records.locate)
        for name, column in ({KEY_COLUMN: keys} | cells).items():
            add_cells(builder, name, column)
    return list(map(json_text.decode_members, first_values))


def _find_result_map(source: Source) -> tuple[Raw, list[Raw]]:
    """Return the largest member and its first values, if only it maps ids to results."""
    largest = max(source.members.values(), key=len)
    first_values = _peek_values(json_text.decode_members(largest))
    if not _are_results(first_values, min_count=2):
        raise ParseError(
            f"this JSON has no result for each item. Its keys are {quote_values(source.fields)}. "
            "If it is a summary, upload the file that has a row for each sample."
        )
    keys = [
        key
        for key, value in islice(source.members.items(), MAX_NESTED_KEYS)
        if not SETTINGS_KEY.search(key)
        if value is largest or _are_results(_peek_values(json_text.decode_members(value)))
    ]
    if len(keys) > 1:
        raise ParseError(
            f"{quote_values(keys, 3)} each hold results, and could be models, groups or items. "
            "Upload one at a time, or a table with a row for each sample."
        )
    return largest, first_values


def _peek_values(members: Members) -> list[Raw]:
    return list(islice(members.values(), PEEK_ROW_COUNT))


def _are_results(values: list[Raw], min_count: int = 1) -> bool:
    return len(values) >= min_count and all(map(_is_graded_value, map(_decode_small, values)))


def _is_graded_value(value: Any) -> bool:
    """Only booleans count, since an object of numbers is usually a summary."""
    if isinstance(value, dict):
        fields = flatten_record(value)
        return any(names.is_result(name) and _is_graded_value(cell) for name, cell in fields)
    return isinstance(value[0] if isinstance(value, list) and value else value, bool)


def _add_blocks(
    builder: TableBuilder,
    blocks: Iterator[Block],
    first_records: list[Members],
    constants: dict[str, Any],
) -> None:
    keys = list(dict.fromkeys(str(key) for record in first_records for key in record))

    def is_skipped(key: str) -> bool:
        values = [record[key] for record in first_records if key in record]
        has_objects = any(starts_with(value, rb"\{") for value in values)
        if has_objects or key in names.SAMPLE_LISTS:
            return False
        storage = builder.get_storage(key)
        is_nested = any(starts_with(value, rb"\[\s*[\[{]") for value in values)
        return not storage or (is_nested and storage.is_optional and not storage.accepts_nested)

    skipped_keys = set(filter(is_skipped, keys))
    for batch in iter_field_batches(blocks, keys, skipped_keys.__contains__):
        builder.start_batch(batch.row_count, batch.locate)
        for name, cells in batch.cells.items():
            add_cells(builder, name, cells)
        for name, value in constants.items():
            add_cells(builder, name, [value] * batch.row_count)


def add_cells(
    builder: TableBuilder, name: str, cells: list[Any], lengths: Ints | None = None
) -> None:
    """Add a column of decoded JSON values. With `lengths`, they are the entries of lists."""
    encoder = Encoder()
    with suppress(TypeError):  # raised by the first list or object
        if builder.get_storage(name):
            builder.add_column(name, Column(encoder.encode(cells), list(encoder.codes)), lengths)
            return
    value_types = set(map(type, cells))
    if dict in value_types and names.get_depth(name) < MAX_DEPTH:
        objects = [cell if type(cell) is dict else {} for cell in cells]
        keys = list(dict.fromkeys(chain.from_iterable(objects)))
        if len(keys) <= MAX_NESTED_KEYS:
            for key, nested_cells in transpose_records(objects, keys).items():
                add_cells(builder, f"{name}.{key}", nested_cells, lengths)
    storage = builder.get_storage(name)
    if list in value_types and lengths is None and not (storage and storage.accepts_nested):
        entry = next((cell[0] for cell in cells if type(cell) is list and cell), None)
        is_sample_list = type(entry) is dict and name in names.SAMPLE_LISTS
        is_boolean_list = type(entry) is bool and name not in names.ID
        if is_sample_list or (storage and (storage.accepts_lists or is_boolean_list)):
            lists = [cell if type(cell) is list else [cell] for cell in cells]
            lengths = np.fromiter(map(len, lists), np.int32, len(lists))
            add_cells(builder, name, list(chain.from_iterable(lists)), lengths)
            return
    if not storage:
        return
    if not value_types.isdisjoint((dict, list)):
        if storage.accepts_nested:
            cells = [str(cell or "") if type(cell) in (dict, list) else cell for cell in cells]
        elif value_types <= {dict, list, type(None)} and name not in names.PRIMARY_ID:
            return
    builder.add_column(name, Column.from_cells(cells), lengths)
