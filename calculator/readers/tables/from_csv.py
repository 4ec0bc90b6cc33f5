"""Loads CSV, TSV and the like: with pyarrow if the file is large and regular, else with csv."""

import csv
import re
import statistics
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import IO

import numpy as np
import pyarrow
from pyarrow import csv as arrow_csv

from calculator.readers import limits
from calculator.readers.column import Bools, Column
from calculator.readers.decoding import arrow, streams
from calculator.readers.decoding.source import Source
from calculator.readers.errors import LimitExceededError, ParseError
from calculator.readers.tables import names
from calculator.readers.tables.table import PREVIEW_ROW_COUNT, Table, TableBuilder
from calculator.readers.text import format_count, sanitize_text

DELIMITERS = ",;\t|"
MAX_HEADER_LINE = 50
BLANK_ROW = re.compile(r"\s*+(:?---[-:\s]*+|```)?")  # or a Markdown rule or code fence
BATCH_BYTES = 2 * limits.MIB
MIN_ARROW_BYTES = 256 * 1024  # the csv module is fast enough below this

csv.field_size_limit(limits.MAX_RECORD_BYTES)  # the default is too small for a completion


@dataclass(frozen=True)
class Header:
    names: list[str]
    delimiter: str
    first_line: int
    last_line: int


class _LineReader:
    """Lines as text, from the start of `stream`. Each reader has its own offset."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.line_count = 0
        self.offset = 0
        self.row_offset = 0  # where the current row began, which its consumer updates

    def __iter__(self) -> Iterator[str]:
        size = streams.BLOCK_SIZE // 4
        while block := streams.read_range(self.stream, self.offset, size):
            lines = block.splitlines(keepends=True)
            if len(block) == size:
                lines.pop()  # it may be incomplete
            subject = f"the row at or above line {self.line_count + 1:,}"
            row_size = self.offset - self.row_offset + (0 if lines else size + 1)
            limits.check_size(row_size, limits.MAX_RECORD_BYTES, subject)
            if size > limits.MAX_RECORD_VALUES:
                value_count = max(streams.count_byte(block, each) for each in ",;\t")
                limits.check_count(value_count, limits.MAX_RECORD_VALUES, f"values in {subject}")
            size = streams.BLOCK_SIZE if lines else 2 * size
            for line in lines:
                self.line_count += 1
                self.offset += len(line)
                try:
                    yield line.decode()
                except UnicodeDecodeError:
                    message = f"line {self.line_count:,} is not UTF-8. Save the file as UTF-8."
                    raise ParseError(message) from None


def find_header(stream: IO[bytes]) -> Header:
    """Find the first line that names known columns, or else the first that fits the rows below."""
    reader, lines = _LineReader(stream), []
    for line in islice(reader, MAX_HEADER_LINE):
        lines.append(line)
        reader.row_offset = reader.offset
        if line.lstrip().startswith(('{"', '[{"')):
            raise ParseError(
                f"line {len(lines)} is JSON, but the text above it is not. Remove that text."
            )
        for delimiter in DELIMITERS:
            for row in _parse_rows([line], delimiter, len(lines)):
                if line.count('"') % 2 == 0 and len(row.names) > 1 and names.is_header(row.names):
                    return row
        if reader.offset > limits.MIB:
            break
    return max((_infer_header(lines, each) for each in DELIMITERS), key=lambda h: len(h.names))


def _parse_rows(lines: list[str], delimiter: str, first_line: int = 1) -> Iterator[Header]:
    """Yield each row that is not blank, as a candidate header."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = first_line
    with suppress(csv.Error):
        for cells in reader:
            limits.check_count(len(cells), limits.MAX_COLUMN_COUNT, "columns")
            if "".join(cells).strip():
                yield Header(cells, delimiter, start, first_line + reader.line_num - 1)
            start = first_line + reader.line_num


def _infer_header(lines: list[str], delimiter: str) -> Header:
    rows = list(_parse_rows(lines, delimiter))
    if not rows:
        return Header([""], delimiter, 1, 1)
    width = statistics.mode(len(row.names) for row in rows)
    full_rows = [row for row in rows if len(row.names) == width]
    for row in full_rows:
        # A spreadsheet pads its title row with empty cells.
        if row.names.count("") < width / 2 or "" not in row.names[1:]:
            return row
    return full_rows[0]


def load_csv(source: Source, stream: IO[bytes], header: Header, location_prefix: str = "") -> Table:
    column_names = _deduplicate_names(header.names)
    builder = TableBuilder(source, column_names)
    is_large = streams.get_size(stream) > MIN_ARROW_BYTES and header.delimiter != "|"
    if not (is_large and _load_with_arrow(builder, stream, header, column_names)):
        builder = TableBuilder(source, column_names)
        _load_with_csv(builder, stream, header, column_names)
    if header.first_line > 1:
        source.notes.append(
            f"Skipped {format_count(header.first_line - 1, 'line')} above the header."
        )
    rows = islice(_iter_rows(_LineReader(stream), header), PREVIEW_ROW_COUNT)
    table = builder.build_table([dict(zip(column_names, row, strict=True)) for _, row in rows])
    locate = table.locate
    table = replace(table, locate=lambda row: location_prefix + locate(row))
    _reject_repeated_header(table, header)
    return table


def _reject_repeated_header(table: Table, header: Header) -> None:
    """Concatenated files repeat their header, in which "passed" would be scored as a pass."""
    header_cells = dict(zip(table.names, map(str.strip, header.names), strict=True))

    def is_header_cell(name: str, cell: str) -> bool:
        return cell.strip('\ufeff" ') == header_cells[name]

    if len(table.columns) > 1 and (row := _find_row(table.columns, is_header_cell)) is not None:
        raise ParseError(
            f"{table.locate(row)} repeats the header, so this may be several "
            "runs. Upload them as separate files or, if they are one run, remove that line."
        )


def _deduplicate_names(header_cells: list[str]) -> list[str]:
    counts: Counter[str] = Counter()
    for number, cell in enumerate(header_cells, 1):
        name = sanitize_text(" ".join(cell.split())) or f"Unnamed {number}"
        while name in counts:
            counts[name] += 1
            name = f"{name} ({counts[name]})"
        counts[name] = 1
    return list(counts)


def _iter_rows(lines: _LineReader, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Yield each row under the header that is not blank, with the number of its first line."""
    texts = islice(lines, header.last_line, None)
    reader = csv.reader(texts, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    width = len(header.names)
    named_width = max(
        index for index, name in enumerate(header.names, 1) if name.strip() or index == 1
    )
    line, blank_count = header.last_line + 1, 0
    try:
        for row in reader:
            if not (row and row[0].strip(" \t:-`")) and BLANK_ROW.fullmatch("".join(row)):
                blank_count += 1
                limits.check_count(blank_count, limits.MAX_BLANK_ROWS, "blank rows")
            elif len(row) == width:
                yield line, row
            elif len(row) >= named_width and not "".join(row[width:]).strip():
                yield line, (row + [""] * width)[:width]
            else:
                raise ParseError(
                    f"line {line:,} has {format_count(len(row), 'cell')}, but the header has "
                    f"{width}. It may be cut short, or need quotation marks."
                )
            line, lines.row_offset = lines.line_count + 1, lines.offset
    except csv.Error as error:
        if "field limit" in str(error):
            size = limits.format_size(limits.MAX_RECORD_BYTES)
            raise LimitExceededError(
                f"line {line:,}: a cell exceeds the limit of {size}."
            ) from None
        raise ParseError(
            f"line {line:,}: a quoted cell is cut short, or has a stray quotation mark."
        ) from None


def _locate_row(stream: IO[bytes], header: Header, first_row: int, index: int) -> str:
    line, _ = next(islice(_iter_rows(_LineReader(stream), header), first_row + index, None))
    return f"line {line:,}"


def _load_with_csv(
    builder: TableBuilder, stream: IO[bytes], header: Header, column_names: list[str]
) -> None:
    lines = _LineReader(stream)
    numbered_rows = _iter_rows(lines, header)
    while True:
        rows, end_offset = [], lines.offset + BATCH_BYTES // 4
        for _, row in numbered_rows:
            rows.append(row)
            if lines.offset > end_offset:
                break
        if not rows:
            return
        builder.start_batch(len(rows), partial(_locate_row, stream, header, builder.row_count))
        for index, name in enumerate(column_names):
            if builder.get_storage(name):
                builder.add_column(name, Column.from_cells([row[index] for row in rows]))


def _load_with_arrow(
    builder: TableBuilder, stream: IO[bytes], header: Header, column_names: list[str]
) -> bool:
    """Return False at the first irregularity, which the csv module then tolerates or locates."""
    lines = _LineReader(stream)
    list(islice(lines, header.last_line))
    offset = lines.offset
    while block := streams.read_range(stream, offset, BATCH_BYTES):
        size = _find_last_row_end(block, header.delimiter, is_last=len(block) < BATCH_BYTES)
        loaded_names = [name for name in column_names if builder.get_storage(name)]
        if not size or not loaded_names:
            return False
        offset += size
        try:
            table = arrow_csv.read_csv(
                pyarrow.BufferReader(memoryview(block)[:size]),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=size + 1, column_names=column_names
                ),
                arrow_csv.ParseOptions(delimiter=header.delimiter, newlines_in_values=True),
                arrow_csv.ConvertOptions(
                    include_columns=loaded_names,
                    column_types=dict.fromkeys(loaded_names, pyarrow.dictionary("int32", "string")),
                ),
            )
        except pyarrow.ArrowInvalid:
            return False
        if not table.num_rows:
            return False
        columns = {name: arrow.convert_array(table[name].combine_chunks()) for name in loaded_names}
        if _find_row(columns, lambda _, cell: bool(BLANK_ROW.fullmatch(cell))) is not None:
            return False
        builder.start_batch(table.num_rows, partial(_locate_row, stream, header, builder.row_count))
        for name, column in columns.items():
            builder.add_column(name, column)
    return True


def _find_last_row_end(block: bytes, delimiter: str, is_last: bool) -> int:
    """Return the offset after the last complete row, or 0 if `block` has a stray quotation mark.

    pyarrow accepts a stray quotation mark, and would silently take the next rows as one cell.
    """
    if b'"' not in block:
        return len(block) if is_last else block.rfind(b"\n") + 1
    codes = np.frombuffer(b"\n%b\n" % block, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    neighbours = np.concatenate([codes[quotes[::2] - 1], codes[quotes[1::2] + 1]])
    if not np.isin(neighbours, list(f'{delimiter}"\r\n'.encode())).all():
        return 0
    if is_last:
        return 0 if len(quotes) % 2 else len(block)
    line_ends = np.flatnonzero(codes[:-1] == ord("\n"))
    return int(line_ends[np.searchsorted(quotes, line_ends) % 2 == 0][-1])


def _find_row(columns: dict[str, Column], predicate: Callable[[str, str], bool]) -> int | None:
    """Return the first row where `predicate(name, cell)` is true in every column."""
    is_match: Bools | np.bool_ = np.True_
    for name, column in sorted(columns.items(), key=lambda entry: len(entry[1].values)):
        matches = np.array([predicate(name, cell) for cell in column.values])
        if not matches.any() or not (is_match := is_match & matches[column.codes]).any():
            return None
    return int(is_match.argmax())
