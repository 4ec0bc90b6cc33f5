"""From uploaded bytes to UTF-8, a block at a time."""

import codecs
import gzip
import io
from collections.abc import Iterable, Iterator
from compression import zstd
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np
lazy import chardet

from calculator.readers import limits
from calculator.readers.errors import ParseError

BLOCK_SIZE = 256 * 1024  # small enough to stay in the processor's cache
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
GZIP_MAGIC, ZSTD_MAGIC = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"

type Buffer = bytes | bytearray | memoryview


def get_size(stream: IO[bytes]) -> int:
    return stream.seek(0, io.SEEK_END)


def read_range(stream: IO[bytes], offset: int, size: int) -> bytes:
    stream.seek(offset)
    return stream.read(size)


def iter_blocks(stream: IO[bytes] | io.BufferedIOBase) -> Iterator[bytes]:
    stream.seek(0)
    return iter(partial(stream.read, BLOCK_SIZE), b"")


def count_byte(text: Buffer, character: str) -> int:
    """Many times faster than bytes.count."""
    codes = np.frombuffer(text, np.uint8)
    blocks = (codes[start : start + BLOCK_SIZE] for start in range(0, len(codes), BLOCK_SIZE))
    return sum(int(np.count_nonzero(block == ord(character))) for block in blocks)


def spool_blocks(blocks: Iterable[bytes]) -> IO[bytes]:
    spool = SpooledTemporaryFile(8 * limits.MIB)  # noqa: SIM115 (the caller closes it)
    try:
        for block in blocks:
            limits.check_unpacked_size(spool.tell() + len(block))
            spool.write(block)
    except BaseException:
        spool.close()
        raise
    return spool


def decompress_stream(stream: IO[bytes]) -> IO[bytes]:
    is_gzip = read_range(stream, 0, 2) == GZIP_MAGIC
    stream.seek(0)
    with gzip.GzipFile(fileobj=stream, mode="rb") if is_gzip else zstd.ZstdFile(stream) as file:
        return spool_blocks(iter_blocks(file))


def detect_encoding(stream: IO[bytes]) -> str:
    """Detect the encoding from the first block of whole lines that is not plain ASCII."""
    for index, block in enumerate(iter_blocks(stream)):
        if not block.isascii() or (index == 0 and b"\0" in block):
            block += stream.readline(BLOCK_SIZE)
            detected = chardet.detect(block, max_bytes=len(block), include_encodings=ENCODINGS)
            if detected["encoding"] is None:
                raise ParseError("this is not text, a workbook, Parquet or an Inspect log.")
            return detected["encoding"]
    return "utf-8"


def recode_to_utf8(stream: IO[bytes], encoding: str) -> IO[bytes]:
    return spool_blocks(map(str.encode, codecs.iterdecode(iter_blocks(stream), encoding)))
