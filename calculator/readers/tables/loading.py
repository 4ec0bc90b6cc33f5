"""Loads a table from whichever container holds it."""

from collections.abc import Iterator

from calculator.readers.decoding.source import Source
from calculator.readers.decoding.streams import BLOCK_SIZE, count_byte, read_range
from calculator.readers.decoding.workbook import Workbook
from calculator.readers.errors import ParseError
from calculator.readers.tables import names
from calculator.readers.tables.from_csv import Header, find_header, load_csv
from calculator.readers.tables.from_json import load_json
from calculator.readers.tables.from_parquet import load_parquet
from calculator.readers.tables.table import Table
from calculator.readers.text import quote_value, quote_values


def load_tables(source: Source) -> Iterator[tuple[str, Table]]:
    """Yield each table, with its sheet's name if there are several."""
    match source.container:
        case "text":
            yield "", load_csv(source, source.stream, find_header(source.stream))
        case "zip" | "xls":
            yield from _load_workbook(source)
        case "parquet":
            yield "", load_parquet(source)
        case _:
            yield "", load_json(source)


def _load_workbook(source: Source) -> Iterator[tuple[str, Table]]:
    """Load the first sheet with known columns, or else the largest, and any with its header."""
    workbook = Workbook(source)
    if not (sizes := workbook.sheet_sizes):
        raise ParseError("the workbook is empty.")
    headers, sheets_with_rows = {}, set()
    for name in sizes:
        with workbook.open_sheet(name) as sheet:
            headers[name] = header = find_header(sheet)
            if count_byte(read_range(sheet, 0, BLOCK_SIZE), "\n") > header.last_line:
                sheets_with_rows.add(name)
    named = set(source.options.mapping.result_columns)

    def has_known_columns(header: Header) -> bool:
        return named <= set(header.names) if named else names.is_header(header.names)

    largest = headers[max(sizes, key=sizes.__getitem__)]
    first = next(filter(has_known_columns, headers.values()), largest)
    chosen = [
        name
        for name, header in headers.items()
        if header is first or (header.names == first.names and name in sheets_with_rows)
    ]
    if others := [name for name in sizes if name not in chosen]:
        source.notes.append(
            f"Read {quote_values(chosen)}, and left out the sheets {quote_values(others)}."
        )
    for name in chosen:
        sheet = source.exit_stack.enter_context(workbook.open_sheet(name))
        table = load_csv(source, sheet, headers[name], f"sheet {quote_value(name)}, ")
        yield name if len(chosen) > 1 else "", table
