"""One uploaded file, in whichever form a reader asks for it. Each form is decoded once."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from typing import IO, Literal

from msgspec import Raw

from calculator.readers import limits
from calculator.readers.decoding import json_blocks, json_text, streams
from calculator.readers.decoding.archive import Archive
from calculator.readers.decoding.json_blocks import ArrayBlock, Block, JsonText, Records
from calculator.readers.errors import ParseError, TablePreview
from calculator.readers.options import ReadOptions

type Container = Literal["zip", "xls", "parquet", "object", "array", "lines", "text"]

BINARY_CONTAINERS: dict[bytes, Container] = {
    b"PK\x03\x04": "zip",
    b"\xd0\xcf\x11\xe0": "xls",
    b"PAR1": "parquet",
}
JSON_START = re.compile(rb'\s*(?:(?P<object>\{\s*(?:["}]|$))|(?P<array>\[\s*(?:[\[\]{"]|$)))')
INSPECT_START = re.compile(rb'\s*\{\s*"version".{0,200}"eval"', re.DOTALL)


class Source:
    def __init__(
        self,
        name: str,
        stream: IO[bytes],
        options: ReadOptions,
        budget: limits.MemoryBudget,
        exit_stack: ExitStack,
    ) -> None:
        self.name = name
        self.options = options
        self.budget = budget
        self.exit_stack = exit_stack
        self.notes: list[str] = []  # a reader appends what the uploader should know of the file
        self.preview: TablePreview | None = None  # set once the file is read as a table
        if streams.read_range(stream, 0, 4).startswith((streams.GZIP_MAGIC, streams.ZSTD_MAGIC)):
            stream = exit_stack.enter_context(streams.decompress_stream(stream))
        self.size = streams.get_size(stream)
        limits.check_unpacked_size(self.size)
        if not self.size:
            raise ParseError("the file is empty.")
        head = streams.read_range(stream, 0, streams.BLOCK_SIZE)
        container = BINARY_CONTAINERS.get(head[:4])
        is_utf8_json = head.isascii() and JSON_START.match(head)  # JSON has no other 8-bit encoding
        encoding = "utf-8" if container or is_utf8_json else streams.detect_encoding(stream)
        if encoding != "utf-8":
            stream = exit_stack.enter_context(streams.recode_to_utf8(stream, encoding))
        self.stream = stream
        self.head = streams.read_range(stream, 0, streams.BLOCK_SIZE)
        self.container: Container = container or self._detect_text_container()

    def _detect_text_container(self) -> Container:
        """JSON is JSONL if its first line ends an object, and more text follows."""
        if not (start := JSON_START.match(self.head)):
            return "text"
        if start["array"]:
            return "array"
        self.stream.seek(start.start("object"))
        line_end = b""
        while not line_end.endswith(b"\n") and (part := self.stream.readline(streams.BLOCK_SIZE)):
            line_end = line_end[-16:] + part
        is_record = line_end.rstrip().endswith(b"}")
        return "lines" if is_record and self.stream.read(streams.BLOCK_SIZE).strip() else "object"

    def reserve_bytes(self, byte_count: int) -> None:
        """Count memory that is held until this file has been read."""
        self.exit_stack.callback(self.budget.reserve_bytes, -byte_count)
        self.budget.reserve_bytes(byte_count)

    @cached_property
    def archive(self) -> Archive:
        return Archive(self.stream)

    @cached_property
    def document(self) -> bytearray:
        advice = "Split the run into several files."
        if INSPECT_START.match(self.head):
            advice = "Convert the log with “inspect log convert --to eval”, and upload that."
        size = streams.get_size(self.stream)
        limits.check_size(size, limits.MAX_DOCUMENT_BYTES, "the JSON object", advice)
        self.reserve_bytes(size)
        text = bytearray(size)
        self.stream.seek(0)
        self.stream.readinto(text)  # type: ignore[attr-defined]  # IO omits it; every file has it
        return text

    @cached_property
    def members(self) -> dict[str, Raw]:
        """The top level of a JSON object, or nothing if this is not one."""
        return json_text.decode_members(self.document) if self.container == "object" else {}

    @cached_property
    def first_records(self) -> list[dict[str, Raw]]:
        if self.container == "array":
            content = JsonText.from_stream(self.stream)
            return json_blocks.peek_objects(json_blocks.split_array(content, force_split=True))
        if self.container == "lines":
            return json_blocks.peek_objects(json_blocks.split_lines(self.stream, 2**16))
        return [self.members] if self.members else []

    @cached_property
    def fields(self) -> dict[str, None]:
        """The keys of the first JSON records, in order."""
        return {str(key): None for record in self.first_records for key in record}

    def has_fields(self, *names: str) -> bool:
        return all(name in self.fields for name in names)

    def decode_member[T](self, name: str, schema: type[T]) -> T | None:
        raw = self.members.get(name)
        return None if raw is None else json_text.decode_value(raw, schema, f"“{name}”")

    def iter_blocks(self) -> Iterator[Block]:
        """Yield the entries of a JSON array, the lines of JSONL, or a lone object."""
        if self.container == "array":
            return json_blocks.split_array(JsonText.from_stream(self.stream))
        if self.container == "lines":
            return json_blocks.split_lines(self.stream, json_blocks.select_block_size(self.head))
        limits.check_size(self.size, limits.MAX_RECORD_BYTES, "line 1")
        json_text.check_value_count(self.document, "line 1")
        return iter([ArrayBlock(b"[" + self.document + b"]", lambda: 1, "line", 0)])

    def iter_records[T](self, schema: type[T]) -> Iterator[Records[T]]:
        return json_blocks.decode_blocks(self.iter_blocks(), schema)
