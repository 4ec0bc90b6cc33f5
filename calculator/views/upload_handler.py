"""Spools all files of a request to one temporary file."""

import io
import os
from collections.abc import Buffer, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO

from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.http import HttpRequest

MIN_BUFFER_BYTES, MAX_BUFFER_BYTES = 1024, 256 * 1024


@contextmanager
def spool_uploads(request: HttpRequest) -> Iterator[None]:
    """Free the disk space on exit, even of a file that was cut off.

    The spool is unlinked, because Django's named files would outlive a killed server.
    """
    with TemporaryFile() as spool:
        request.upload_handlers = [SpoolingUploadHandler(spool)]
        yield


class SpoolingUploadHandler(FileUploadHandler):
    # Smaller chunks slow a large file. Django copies the rest of a chunk for each small file.
    chunk_size = 256 * 1024

    def __init__(self, spool: IO[bytes]) -> None:
        super().__init__()
        self.spool = spool

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self.spool.write(raw_data)

    def file_complete(self, file_size: int) -> UploadedFile[bytes]:
        self.spool.flush()
        file_range = FileRange(self.spool, self.spool.tell() - file_size, file_size)
        # In proportion to the file, so that thousands of buffers still take little memory.
        buffer_size = min(max(file_size // 64, MIN_BUFFER_BYTES), MAX_BUFFER_BYTES)
        stream = io.BufferedReader(file_range, buffer_size)
        return UploadedFile(stream, self.file_name, size=file_size)


class FileRange(io.RawIOBase):
    """A read-only stream over `size` bytes of `file` from `start`, with its own position."""

    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        self.file, self.start, self.size, self.position = file, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self.position, self.size)[whence]
        if position < 0:
            raise OSError(f"Cannot seek to the negative position {position}.")
        self.position = position
        return position

    def readinto(self, buffer: Buffer) -> int:
        target = memoryview(buffer)[: max(self.size - self.position, 0)]
        byte_count = os.preadv(self.file.fileno(), [target], self.start + self.position)
        self.position += byte_count
        return byte_count
