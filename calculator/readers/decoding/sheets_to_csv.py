"""A script: a workbook on stdin, its visible sheets as CSV on stdout, their sizes on stderr.

calamine fills in every cell up to the farthest one, and aborts when memory runs out.
So it gets a process of its own, with the memory and output limits given as arguments.
"""

import csv
import io
import json
import os
import re
import resource
import sys
from contextlib import suppress
from typing import IO
lazy import zipfile

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

# Libraries that write formulas store 0 or nothing as the value, and ask for a calculation on load.
UNCALCULATED_CELL = rb'<c (r="\w+")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v>0?</v>|<v ?/>)?</c>'
MARKED_CELL = rb'<c \1 t="inlineStr"><is><t>uncalculated formula: save it in Excel</t></is></c>'


def mark_placeholders(workbook: IO[bytes]) -> IO[bytes]:
    """Replace the placeholder values of formulas by text, so that none is read as a result."""
    content = io.BytesIO()
    with zipfile.ZipFile(workbook) as original, zipfile.ZipFile(content, "w") as marked:
        for name in original.namelist():
            marked.writestr(name, re.sub(UNCALCULATED_CELL, MARKED_CELL, original.read(name)))
    content.seek(0)
    return content


def format_cell(cell: object) -> str:
    if type(cell) is float:
        return repr(cell).removesuffix(".0")
    # One line for each row, so that a message can give the row's number.
    text = cell.value if type(cell) is CellError else str(cell)
    return text.replace("\n", " ").replace("\r", " ")


def main(max_memory_bytes: int, max_output_bytes: int, has_uncalculated_formulas: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # macOS may refuse to lower a limit
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_output_bytes, max_output_bytes))
        resource.setrlimit(resource.RLIMIT_AS, (max_memory_bytes, max_memory_bytes))
    content = sys.stdin.buffer
    workbook = CalamineWorkbook.from_filelike(
        mark_placeholders(content) if has_uncalculated_formulas else content
    )
    sizes = {}
    with os.fdopen(sys.stdout.fileno(), "w", encoding="utf-8", newline="") as output:
        for info in workbook.sheets_metadata:
            if info.typ != SheetTypeEnum.WorkSheet or info.visible != SheetVisibleEnum.Visible:
                continue
            sheet = workbook.get_sheet_by_name(info.name, load_merged_cells=False)
            if sheet.start is not None:
                start = output.tell()
                rows = sheet.iter_rows(preserve_errors=True)
                csv.writer(output).writerows(map(format_cell, row) for row in rows)
                sizes[info.name] = output.tell() - start
    json.dump(sizes, sys.stderr)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
