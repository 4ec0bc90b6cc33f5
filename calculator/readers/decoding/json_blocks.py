"""JSON lines, arrays and objects in blocks, so that memory does not grow with the file."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import IO, Any, Self

import msgspec
import numpy as np
from msgspec import Raw
from msgspec.json import Decoder

from calculator.readers import limits
from calculator.readers.column import Ints
from calculator.readers.decoding import json_text, streams
from calculator.readers.decoding.streams import BLOCK_SIZE, Buffer, count_byte
from calculator.readers.errors import LimitExceededError, Locator, ParseError
from calculator.readers.text import quote_value

MAX_UNSPLIT_BYTES = 64 * limits.MIB  # finding where to split costs about as much as decoding
BLOCK_ROW_COUNT = 3000  # few enough for their decoded values to stay in the processor's cache
OPENING_BRACKET = re.compile(rb"\s*([\[{])")
DEPTH_CHANGE = np.zeros(256, np.int8)
DEPTH_CHANGE[list(b"[{")], DEPTH_CHANGE[list(b"]}")] = 1, -1


@dataclass(frozen=True)
class JsonText:
    """Random access to JSON text, in memory or in a file."""

    read: Callable[[int, int], Buffer]  # takes an offset and a size
    size: int

    @classmethod
    def from_buffer(cls, text: Buffer | Raw) -> Self:
        view = memoryview(text)
        return cls(lambda offset, size: view[offset : offset + size], len(view))

    @classmethod
    def from_stream(cls, stream: IO[bytes]) -> Self:
        return cls(partial(streams.read_range, stream), streams.get_size(stream))

    def find_line_number(self, offset: int) -> int:
        starts = range(0, offset, BLOCK_SIZE)
        blocks = (self.read(start, min(BLOCK_SIZE, offset - start)) for start in starts)
        return 1 + sum(count_byte(block, "\n") for block in blocks)


@dataclass(frozen=True)
class Records[Row]:
    rows: list[Row]
    locate: Locator

    def get_cells(self, field: str) -> list[Any]:
        return list(map(attrgetter(field), self.rows))


class LineBlock:
    """Whole lines of a JSONL file."""

    def __init__(self, content: JsonText, offset: int, text: Buffer) -> None:
        self.text = text
        self._get_lines = partial(_read_numbered_lines, content, offset, len(text))

    def try_decode[T](self, schema: type[T]) -> Records[T] | None:
        """Return None unless every line is valid and fits `schema`."""
        try:
            rows = json_text.run_decoder(self.text, Decoder(schema).decode_lines)
        except ParseError, msgspec.ValidationError:
            return None
        return Records(rows, partial(_locate_line, self._get_lines))

    def decode[T](self, schema: type[T]) -> Records[T]:
        if records := self.try_decode(schema):
            return records
        decode, rows = Decoder(schema).decode, []
        for number, text in self._get_lines():
            try:
                rows.append(json_text.run_decoder(text, decode, partial(int, number)))
            except msgspec.ValidationError as error:
                raise json_text.build_schema_error(f"line {number:,}", str(error)) from None
        return Records(rows, partial(_locate_line, self._get_lines))


class ArrayBlock:
    """Some consecutive entries of a JSON array, as an array of their own."""

    def __init__(
        self, text: Buffer, get_first_line: Callable[[], int], noun: str, first_index: int
    ) -> None:
        self.text = text
        self.get_first_line = get_first_line
        self.locate: Locator = lambda index: f"{noun} {first_index + index + 1:,}"
        self.entry_count = 0  # known once decoded

    def try_decode[T](self, schema: type[T]) -> Records[T] | None:
        try:
            return self.decode(schema)
        except ParseError:
            return None

    def decode[T](self, schema: type[T]) -> Records[T]:
        decode = Decoder(list[schema]).decode  # type: ignore[valid-type]
        try:
            rows = json_text.run_decoder(self.text, decode, self.get_first_line)
        except msgspec.ValidationError as error:
            index = re.search(r"`\$\[(\d+)\]", str(error))
            reason = re.sub(r"`\$\[\d+\]", "`$", str(error))
            location = self.locate(int(index[1]) if index else 0)
            raise json_text.build_schema_error(location, reason) from None
        self.entry_count = len(rows)
        return Records(rows, self.locate)


type Block = LineBlock | ArrayBlock


def decode_blocks[T](blocks: Iterable[Block], schema: type[T]) -> Iterator[Records[T]]:
    return (records for block in blocks if (records := block.decode(schema)).rows)


def decode_array[T](
    text: Buffer | Raw, schema: type[T], noun: str = "entry"
) -> Iterator[Records[T]]:
    return decode_blocks(split_array(JsonText.from_buffer(text), noun), schema)


def decode_object[T](text: Buffer | Raw, schema: type[T]) -> Iterator[tuple[list[str], Records[T]]]:
    """Yield the keys of an object with their values."""
    decode = Decoder(dict[str, schema]).decode  # type: ignore[valid-type]
    for _, piece in _split_entries(JsonText.from_buffer(text), force_split=False):
        try:
            members = json_text.run_decoder(piece, decode)
        except msgspec.ValidationError as error:
            for key, value in json_text.decode_members(piece).items():
                json_text.decode_value(value, schema, f"item {quote_value(key)}")
            raise json_text.build_schema_error("the results", str(error)) from None
        if keys := list(members):
            yield keys, Records(list(members.values()), partial(locate_item, keys))


def locate_item(ids: list[Any], index: int) -> str:
    return f"item {quote_value(ids[index])}"


def select_block_size(head: Buffer) -> int:
    """Return the bytes that hold about `BLOCK_ROW_COUNT` lines like those of `head`."""
    line_size = len(head) // (count_byte(head, "\n") + 1)
    return min(max(line_size * BLOCK_ROW_COUNT, BLOCK_SIZE), 6 * BLOCK_SIZE)


def split_lines(stream: IO[bytes], block_size: int) -> Iterator[LineBlock]:
    content, offset = JsonText.from_stream(stream), 0
    while block := streams.read_range(stream, offset, block_size):
        if not (end := block.rfind(b"\n") + 1):
            block += stream.readline(limits.MAX_RECORD_BYTES)
            end = len(block)
            if end > limits.MAX_RECORD_VALUES:
                subject = f"line {content.find_line_number(offset):,}"
                limits.check_size(end, limits.MAX_RECORD_BYTES, subject)
                json_text.check_value_count(block, subject)
        yield LineBlock(content, offset, memoryview(block)[:end])
        offset += end


def split_array(
    content: JsonText, noun: str = "entry", force_split: bool = False
) -> Iterator[ArrayBlock]:
    """Yield blocks, each of which must be decoded before the next is requested."""
    first_index = 0
    for offset, text in _split_entries(content, force_split):
        block = ArrayBlock(text, partial(content.find_line_number, offset), noun, first_index)
        yield block
        first_index += block.entry_count


def peek_objects(blocks: Iterable[Block], max_count: int = 100) -> list[dict[str, Raw]]:
    """Return the members of the first few records that are objects."""
    records = next(decode_blocks(blocks, Raw), None)
    objects = map(json_text.decode_members, records.rows[:max_count] if records else [])
    return [members for members in objects if members]


def peek_array(text: Buffer | Raw | None, max_count: int = 1) -> list[dict[str, Raw]]:
    """Return the first objects in `text`, or nothing if it is not an array of objects."""
    if text is None or not json_text.starts_with(text, rb"\s*\[\s*\{"):
        return []
    return peek_objects(split_array(JsonText.from_buffer(text), force_split=True), max_count)


def _read_numbered_lines(content: JsonText, offset: int, size: int) -> list[tuple[int, bytes]]:
    lines = bytes(content.read(offset, size)).split(b"\n")
    numbered = enumerate(lines, content.find_line_number(offset))
    return [(number, text) for number, text in numbered if text.strip()]


def _locate_line(get_lines: Callable[[], list[tuple[int, bytes]]], index: int) -> str:
    lines = get_lines()
    return f"line {lines[min(index, len(lines) - 1)][0]:,}"


def _split_entries(content: JsonText, force_split: bool) -> Iterator[tuple[int, Buffer]]:
    """Yield an array or object as smaller ones, each with its offset. msgspec cannot stream."""
    match = OPENING_BRACKET.match(content.read(0, BLOCK_SIZE))
    if not match or (content.size <= MAX_UNSPLIT_BYTES and not force_split):
        text = content.read(0, min(content.size, MAX_UNSPLIT_BYTES))
        if not match or not json_text.has_many_values(text):
            yield 0, text
            return
        del text
    opening = bytes(match[1])
    closing = b"]" if opening == b"[" else b"}"
    offset, size = match.end(), BLOCK_SIZE // 4
    while offset + size < content.size:
        text = content.read(offset, size)
        if len(commas := _find_outer_commas(text)):
            end = int(commas[-1])
            yield offset, b"".join([opening, memoryview(text)[:end], closing])
            offset, size = offset + end + 1, BLOCK_SIZE
        else:
            limits.check_size(size + 1, limits.MAX_RECORD_BYTES, "one JSON entry")
            size *= 2
    text = content.read(offset, size)
    json_text.check_value_count(text, "one JSON entry")
    yield offset, b"".join([opening, text])


def _find_outer_commas(text: Buffer) -> Ints:
    """Return where entries end, in text that starts at an entry."""
    codes = np.frombuffer(text, np.uint8)
    is_token = (codes | 32) == ord("{")  # the bit turns [ into {, and ] into }
    is_token |= (codes | 32) == ord("}")
    for character in b'",\\':
        is_token |= codes == character
    if np.count_nonzero(is_token) > 4 * limits.MAX_RECORD_VALUES:
        raise LimitExceededError("one JSON entry holds too many values, or is nested too deeply.")
    offsets = np.flatnonzero(is_token)
    tokens = codes[offsets]
    backslashes = np.flatnonzero(tokens == ord("\\"))
    # In a run of backslashes, the first, third and so on each escape the next character.
    positions = offsets[backslashes]
    run_starts = np.maximum.accumulate(positions * (np.diff(positions, prepend=-2) > 1))
    escapes = backslashes[((positions - run_starts) % 2 == 0) & (backslashes + 1 < len(offsets))]
    is_next_adjacent = offsets[escapes + 1] == offsets[escapes] + 1
    tokens[escapes[is_next_adjacent] + 1] = 0
    is_in_string = np.logical_xor.accumulate(tokens == ord('"'))
    tokens *= ~is_in_string
    depth = np.cumsum(DEPTH_CHANGE.take(tokens), dtype=np.int32)
    return np.compress((tokens == ord(",")) & (depth == 0), offsets)
