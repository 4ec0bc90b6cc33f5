"""The visible sheets of a workbook, as CSV."""

import errno
import json
import os
import re
import subprocess
import sys
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from calculator.readers import limits
from calculator.readers.decoding import streams
from calculator.readers.decoding.source import Source
from calculator.readers.errors import LimitExceededError, ParseError

SCRIPT = Path(__file__).with_name("sheets_to_csv.py")
CSV_ADVICE = "Save the sheet as CSV."
LIMIT_MESSAGES = (
    b"Cell limit",
    b"memory allocation",
    b"MemoryError",
    b"capacity overflow",
    b"File too large",
)


class Workbook:
    def __init__(self, source: Source) -> None:
        size = sum(source.archive.sizes.values()) if source.container == "zip" else source.size
        limits.check_size(size, limits.MAX_DOCUMENT_BYTES, "the unpacked workbook", CSV_ADVICE)
        self.output = source.exit_stack.enter_context(TemporaryFile())  # noqa: SIM115
        self.sheet_sizes = sizes = _convert_sheets(source, self.output)
        self.sheet_ends = dict(zip(sizes, accumulate(sizes.values()), strict=True))

    def open_sheet(self, name: str) -> IO[bytes]:
        end = self.sheet_ends[name]
        return streams.spool_blocks(
            streams.read_range(self.output, offset, min(streams.BLOCK_SIZE, end - offset))
            for offset in range(end - self.sheet_sizes[name], end, streams.BLOCK_SIZE)
        )


def _has_uncalculated_formulas(source: Source) -> bool:
    if source.container != "zip" or "xl/workbook.xml" not in (archive := source.archive).sizes:
        return False
    if not re.search(rb'fullCalcOnLoad="(1|true)"', archive.read_member("xl/workbook.xml")):
        return False
    for name in (name for name in archive.sizes if name.startswith("xl/worksheets/")):
        with archive.open_member(name) as sheet:
            if any(b"<f" in block for block in streams.iter_blocks(sheet)):
                return True
    return False


def _convert_sheets(source: Source, output: IO[bytes]) -> dict[str, int]:
    limit_message = f"the workbook is too large, or has a cell far from its table. {CSV_ADVICE}"
    has_formulas = int(_has_uncalculated_formulas(source))
    arguments = map(str, [limits.MAX_WORKBOOK_MEMORY, limits.MAX_DOCUMENT_BYTES, has_formulas])
    with TemporaryFile() as copy:
        copy.writelines(streams.iter_blocks(source.stream))
        copy.seek(0)
        try:
            process = subprocess.run(
                [sys.executable, "-P", SCRIPT, *arguments],
                stdin=copy,
                stdout=output,
                stderr=subprocess.PIPE,
                timeout=limits.MAX_WORKBOOK_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise LimitExceededError(limit_message) from None
    if process.returncode == 0:
        sheet_sizes: dict[str, int] = json.loads(process.stderr.splitlines()[-1])
        return sheet_sizes
    for code in (errno.ENOSPC, errno.EDQUOT):
        if b"OSError: [Errno %d]" % code in process.stderr:
            raise OSError(code, os.strerror(code))
    if process.returncode < 0 or any(message in process.stderr for message in LIMIT_MESSAGES):
        raise LimitExceededError(limit_message)
    raise ParseError(
        "this is neither an Inspect log nor a workbook that can be opened. "
        "If it is a zip of result files, unpack it and upload those."
    )
