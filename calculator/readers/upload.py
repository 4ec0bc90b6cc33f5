"""The entry points: each file through its reader to the accumulator, then pooling and assembly."""

import errno
import gzip
import hashlib
import io
import logging
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Hashable, Sequence
from compression import zstd
from contextlib import ExitStack
from itertools import chain
from typing import IO

from calculator.readers import limits
from calculator.readers.accumulator import Accumulator, SeriesBuffer
from calculator.readers.assembly import SeriesAssembler
from calculator.readers.decoding.source import Source
from calculator.readers.errors import (
    AmbiguousTableError,
    LimitExceededError,
    MissingOptionError,
    ParseError,
)
from calculator.readers.formats import select_format
from calculator.readers.options import ReadOptions
from calculator.readers.pooling import SeriesPooler
from calculator.readers.text import (
    format_count,
    quote_value,
    quote_values,
    sanitize_text,
    shorten_text,
)
from calculator.series import FileReport, ParsedRun

logger = logging.getLogger(__name__)

PASTED_TEXT_NAME = "Pasted text"
CODE_FENCE = re.compile(r"^```\w*\r?$", re.MULTILINE)  # as copied from a chat or a README
LOCATION = re.compile(r"(line|row|entry|sample|simulation) \d|(item|sheet) “")
SERVER_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EMFILE)
DECOMPRESSION_ERRORS = (EOFError, gzip.BadGzipFile, zlib.error, zipfile.BadZipFile, zstd.ZstdError)
MAX_NOTE_COUNT = 30


def parse_pasted_text(text: str, options: ReadOptions) -> ParsedRun:
    """Parse pass counts, c/n pairs, or the text of any result file."""
    content = sanitize_text(CODE_FENCE.sub("", text)).encode()
    return parse_files([(PASTED_TEXT_NAME, io.BytesIO(content))], options)


def parse_files(files: Sequence[tuple[str, IO[bytes]]], options: ReadOptions) -> ParsedRun:
    """Parse named, seekable streams as one run. A ParseError names every invalid file."""
    if not files:
        raise ParseError("Choose a file, or paste results.")
    if len(files) > limits.MAX_FILE_COUNT:
        raise LimitExceededError(f"An upload is limited to {limits.MAX_FILE_COUNT:,} files.")
    upload = _Upload([shorten_text(name) or "The file" for name, _ in files], options)
    errors = []
    for index, (_, stream) in enumerate(files):
        try:
            upload.read_file(index, stream)
        except Exception as error:
            errors.append(_convert_error(upload.file_names[index], error))
            if isinstance(errors[-1], LimitExceededError):
                break
    if errors:
        raise _combine_errors(errors)
    try:
        return upload.build_run()
    except (LimitExceededError, MemoryError) as error:
        name = upload.file_names[0] if len(files) == 1 else "These files"
        raise _convert_error(name, error) from None


class _Upload:
    def __init__(self, file_names: list[str], options: ReadOptions) -> None:
        self.file_names = file_names
        self.options = options
        self.accumulator = Accumulator(options.scale)
        self.files: list[list[SeriesBuffer]] = []
        self.file_names_by_note: dict[str, list[str]] = defaultdict(list)
        self.file_names_by_content: dict[Hashable, str] = {}
        self.unpacked_bytes = 0

    def read_file(self, index: int, stream: IO[bytes]) -> None:
        name = self.file_names[index]
        with ExitStack() as exit_stack:
            source = Source(name, stream, self.options, self.accumulator.budget, exit_stack)
            self.unpacked_bytes += source.size
            limits.check_unpacked_size(self.unpacked_bytes)
            try:
                batches = select_format(source).read_samples(source)
                buffers = self.accumulator.add_file(batches, index, source.notes)
            except MissingOptionError as error:
                if source.preview:
                    raise AmbiguousTableError(
                        *error.args, preview=source.preview, option=error.option
                    ) from None
                raise
            if len(self.file_names) > 1:
                self._reject_duplicate(source, buffers[0])
        self.files.append(buffers)
        for note in dict.fromkeys(source.notes):
            self.file_names_by_note[note].append(name)

    def _reject_duplicate(self, source: Source, buffer: SeriesBuffer) -> None:
        source.stream.seek(0)
        digest = hashlib.file_digest(source.stream, "sha256").digest()  # type: ignore[call-overload]
        # Two runs of lm-eval can log the same content, and differ only in their time stamps.
        key = digest, buffer.spec.family
        if key in self.file_names_by_content:
            original_name = self.file_names_by_content[key]
            raise ParseError(f"this is the same file as {quote_value(original_name)}.")
        self.file_names_by_content[key] = source.name

    def build_run(self) -> ParsedRun:
        formats = [buffers[0].spec.metadata.format for buffers in self.files]
        ids = self.accumulator.resolve_ids(chain.from_iterable(self.files))
        pooler = SeriesPooler(self.accumulator, ids, self.file_names, self.options.merge)
        buffers = pooler.pool_files(self.files)
        limits.check_item_count(sum(len(buffer.get_item_codes()) for buffer in buffers.values()))
        self.accumulator.budget.release_memory_if_large()
        assembler = SeriesAssembler(ids, list(self.accumulator.labels.codes))
        series = [assembler.build_series(name, buffer) for name, buffer in buffers.items()]
        self.accumulator.budget.release_memory_if_large()
        # A run opens on its first series, which should be one that has a pass@k.
        series.sort(
            key=lambda s: s.metadata.is_harness_scorer and s.metadata.pass_threshold is None
        )
        series_names: list[list[str]] = [[] for _ in self.files]
        for name, buffer in buffers.items():
            for index in buffer.file_indexes:
                series_names[index].append(name)
        files = zip(self.file_names, formats, series_names, strict=True)
        reports = [FileReport(name, format_name, tuple(each)) for name, format_name, each in files]
        return ParsedRun(series, reports, self._collect_notes(pooler.notes))

    def _collect_notes(self, pooling_notes: list[str]) -> list[str]:
        notes = list(dict.fromkeys(pooling_notes))
        for note, names in self.file_names_by_note.items():
            applies_to_all = len(names) == len(self.files)
            notes.append(note if applies_to_all else f"{quote_values(names, 2)}: {note}")
        if (extra_count := len(notes) - MAX_NOTE_COUNT) > 0:
            notes[MAX_NOTE_COUNT:] = [f"And {format_count(extra_count, 'more note')}."]
        return notes


def _convert_error(file_name: str, error: Exception) -> ParseError:
    """Return a new error that starts with `file_name`. Re-raise a server-side OSError."""
    if isinstance(error, ParseError):
        message = f"{file_name}{',' if LOCATION.match(str(error)) else ':'} {error}"
        if isinstance(error, AmbiguousTableError):
            return AmbiguousTableError(message, preview=error.preview, option=error.option)
        is_limit = isinstance(error, LimitExceededError)
        return LimitExceededError(message) if is_limit else ParseError(message)
    if isinstance(error, OSError) and error.errno in SERVER_ERRNOS:
        raise error
    if isinstance(error, MemoryError):
        return LimitExceededError(
            f"{file_name}: the server has too little memory to read this. {limits.SPLIT_ADVICE}"
        )
    if isinstance(error, DECOMPRESSION_ERRORS):
        return ParseError(f"{file_name}: the compressed file is cut short or damaged.")
    if isinstance(error, UnicodeError):
        return ParseError(f"{file_name}: the text is cut short or mixes encodings.")
    # Decompressors and parsers raise many types of error on damaged input.
    logger.error("Could not read an upload", exc_info=error)
    return ParseError(f"{file_name}: the file could not be read, and may be damaged.")


def _combine_errors(errors: list[ParseError]) -> ParseError:
    messages = [str(error) for error in errors]
    if isinstance(errors[-1], LimitExceededError):
        return LimitExceededError(*messages)
    ambiguities = [error for error in errors if isinstance(error, AmbiguousTableError)]
    if len(ambiguities) == len(errors):
        first = ambiguities[0]
        return AmbiguousTableError(*messages, preview=first.preview, option=first.option)
    return ParseError(*messages)
