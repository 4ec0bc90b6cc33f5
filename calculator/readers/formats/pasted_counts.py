"""Pass counts or c/n pairs, typed or pasted."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from calculator.readers import limits
from calculator.readers.batch import SampleBatch, SeriesSpec
from calculator.readers.cells import parse_count
from calculator.readers.column import Column
from calculator.readers.decoding import streams
from calculator.readers.decoding.source import Source
from calculator.readers.errors import ParseError, locate_errors
from calculator.readers.tables.names import is_header
from calculator.series import SeriesMetadata

SPEC = SeriesSpec("passes", SeriesMetadata("Pasted counts", scorer="passes", positional_ids=True))
ENTRY = re.compile(r"[^\s,;/\[\]\ufeff]++(?:[ \t]*+/[ \t]*+[^\s,;\[\]]*+)?|/")
NONBLANK_LINE = re.compile(r"[^\s,;\[\]\ufeff][^\r\n]*+")
STARTS_WITH_COUNT = re.compile(r"[\s\[\ufeff]*+(?:[-+.]?\d|$)")
AMBIGUITIES = {
    r"[,;][ \t]*+[,;]": "a count is missing between two commas.",
    r"\d,0\d\d": "write thousands without a comma, since commas separate the counts.",
}
MAX_TABLE_WIDTH = 6
MAX_CHECKED_LINES = 10_000


def matches(source: Source) -> bool:
    """A table may start with a digit too, in its title."""
    text = source.head[:4096].decode(errors="replace")
    if source.container != "text" or source.size > limits.MAX_RECORD_BYTES:
        return False
    rows = (re.split(r"[,;\t|]", line) for line in text.splitlines())
    return bool(STARTS_WITH_COUNT.match(text)) and not any(map(is_header, rows))


def read_samples(source: Source) -> Iterator[SampleBatch]:
    text, default_n = b"".join(streams.iter_blocks(source.stream)).decode(), source.options.n
    entry_matches = islice(ENTRY.finditer(text), limits.MAX_ITEM_ROWS + 1)
    entries = Column.from_cells([match[0] for match in entry_matches])
    limits.check_item_count(len(entries))
    _check_unambiguous(text, len(entries))

    def locate(index: int) -> str:
        entry = next(islice(ENTRY.finditer(text), index, None))
        return f"{_locate_offset(text, entry.start())}, value {index + 1:,}"

    def parse_n(entry: str) -> int:
        if "/" not in entry and default_n is None:
            raise ParseError("give n, the samples of each item, or write each count as c/n.")
        return parse_count(entry.partition("/")[2] if "/" in entry else default_n)

    with locate_errors(locate):
        c = entries.to_array(lambda entry: parse_count(entry.partition("/")[0]), np.int32)
        n = entries.to_array(parse_n, np.int32)
    if default_n is not None and (n != default_n).any():
        source.notes.append(f"Counts written as c/n use their own n, not {default_n:,}.")
    items = SampleBatch(SPEC, Column.from_positions(len(entries)), entries, locate)
    yield items.expand_counts(n, c)


def _check_unambiguous(text: str, entry_count: int) -> None:
    if not entry_count:
        raise ParseError("there are no counts in it.")
    for pattern, reason in AMBIGUITIES.items():
        if match := re.search(pattern, text):
            raise ParseError(f"{_locate_offset(text, match.start())}: {reason}")
    if _are_columns(text):
        raise ParseError(
            "these look like columns. Add a header such as “id, n, c”, "
            "or paste only the pass counts, one on each line."
        )


def _are_columns(text: str) -> bool:
    """A list of counts may wrap, but its lines are not numbered and share no constant column."""
    lines = [match[0] for match in islice(NONBLANK_LINE.finditer(text), MAX_CHECKED_LINES)]
    rows = list(map(ENTRY.findall, lines)) if len(lines) > 1 else [[]]
    width = len(rows[0])
    if width < 2 or any(len(row) != width for row in rows):
        return False
    if all("/" in entry for row in rows for entry in row):
        return False
    columns = list(zip(*rows, strict=True))
    labels = [label.rstrip(".):") for label in columns[0]]
    is_numbered = any(labels == [str(i + start) for i in range(len(rows))] for start in (0, 1))
    has_constant = width <= MAX_TABLE_WIDTH and any(len(set(column)) == 1 for column in columns)
    return is_numbered or has_constant or "\t" in text.strip() or (width == 2 and len(rows) > 2)


def _locate_offset(text: str, offset: int) -> str:
    return f"line {text.count('\n', 0, offset) + 1:,}"
