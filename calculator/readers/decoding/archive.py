"""Zip files, whose index and members are both checked before they fill memory."""

import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import IO, Any, cast

import pyarrow

from calculator.readers import limits
from calculator.readers.decoding.streams import Buffer, read_range
from calculator.readers.errors import ParseError
from calculator.readers.text import quote_value

COMPRESSION_METHODS = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD}
ADVICE = "Export the scores as a table, with a row for each sample, and upload that."
LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the sizes of the name and the extra field
BATCH_BYTES = limits.MIB


class _SizeCheckedReader:
    """zipfile takes the whole index in one read, then builds an object for each member."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.seek, self.tell = stream.seek, stream.tell

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    def read(self, size: int = -1) -> bytes:
        limits.check_size(size, limits.MAX_ZIP_INDEX_BYTES, "the zip’s index of members", ADVICE)
        return self.stream.read(size)


class Archive:
    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.zip_file = zipfile.ZipFile(cast(IO[bytes], _SizeCheckedReader(stream)))
        self.sizes = {member.filename: member.file_size for member in self.zip_file.infolist()}

    def open_member(self, name: str) -> IO[bytes]:
        if self.zip_file.getinfo(name).compress_type not in COMPRESSION_METHODS:
            raise ParseError(f"{quote_value(name)} is compressed with neither deflate nor zstd.")
        return self.zip_file.open(name)

    def read_member(self, name: str) -> bytes:
        limits.check_size(self.sizes[name], limits.MAX_RECORD_BYTES, "a member of the zip")
        with self.open_member(name) as member:
            return member.read(self.sizes[name])  # with no size, it would unpack without a bound

    def iter_members(self, names: Iterable[str]) -> Iterator[Buffer]:
        """Yield the content of each member, faster than `read_member` would."""
        batch: list[zipfile.ZipInfo] = []
        batch_bytes = 0
        for member in map(self.zip_file.getinfo, names):
            member_bytes = max(member.file_size, member.compress_size)
            if batch_bytes + member_bytes > BATCH_BYTES:
                yield from self._read_batch(batch, batch_bytes)
                batch, batch_bytes = [], 0
            batch.append(member)
            batch_bytes += member_bytes
        yield from self._read_batch(batch, batch_bytes)

    def _read_batch(self, members: list[zipfile.ZipInfo], batch_bytes: int) -> Sequence[Buffer]:
        """Decompress zstd members in one call. zipfile reads any others, and reports damage."""
        is_zstd = {member.compress_type for member in members} == {zipfile.ZIP_ZSTANDARD}
        if is_zstd and batch_bytes <= BATCH_BYTES:
            offsets = [0, *accumulate(member.file_size for member in members)]
            with suppress(OSError, struct.error):
                frames = b"".join(map(self._read_frames, members))
                # compression.zstd would build a new context for each frame.
                unpacked = pyarrow.decompress(frames, offsets[-1], "zstd", asbytes=True)
                contents = [memoryview(unpacked)[start:end] for start, end in pairwise(offsets)]
                if list(map(zlib.crc32, contents)) == [member.CRC for member in members]:
                    return contents
        return [self.read_member(member.filename) for member in members]

    def _read_frames(self, member: zipfile.ZipInfo) -> bytes:
        header = read_range(self.stream, member.header_offset, LOCAL_HEADER.size)
        offset = member.header_offset + LOCAL_HEADER.size + sum(LOCAL_HEADER.unpack(header))
        return read_range(self.stream, offset, member.compress_size)
