"""What one upload may hold. Together, the limits keep a worker under 600 MiB."""

import sys
from collections.abc import Sequence
from typing import Any

from calculator.memory import release_free_memory
from calculator.readers.column import join_in_blocks
from calculator.readers.errors import LimitExceededError

MIB = 2**20

MAX_FILE_COUNT = 5_000
MAX_UNPACKED_BYTES = 1024 * MIB  # all files together
MAX_DOCUMENT_BYTES = 256 * MIB  # one JSON object or workbook, which cannot be streamed
MAX_ITEM_ROWS = 2_000_000  # over all series
MAX_SERIES = 200
MAX_SAMPLES = 100_000  # of one item
MAX_LABEL_BYTES = 64 * MIB  # all distinct ids and labels
MAX_ID_LENGTH = 400
MAX_NAME_LENGTH = 200  # of a series, task or model; longer names are shortened

# Real result files stay well below these.
MAX_ROW_COUNT = 6_000_000  # of one table, and of all series once identical samples are collapsed
MAX_COLUMN_COUNT = 50_000
MAX_RETAINED_BYTES = 352 * MIB  # the document, labels and arrays that are held at one time
MAX_RECORD_BYTES = 32 * MIB  # one line, table row or JSON entry
MAX_RECORD_VALUES = 1_000_000  # in one line or JSON entry
MAX_BLANK_ROWS = 2_000_000  # a spreadsheet may export all 1,048,576 of its rows
MAX_ZIP_INDEX_BYTES = 32 * MIB
MAX_WORKBOOK_MEMORY = 512 * MIB
MAX_WORKBOOK_SECONDS = 60

# The overhead of a str in a list or a dict, excluding its text.
LIST_ENTRY_BYTES = 72
DICT_ENTRY_BYTES = 120
SPLIT_ADVICE = "Upload fewer models or benchmarks at a time."


class MemoryBudget:
    """Counts what an upload holds in memory, and refuses it before the worker runs out."""

    def __init__(self) -> None:
        self.retained_bytes = 0
        self.label_bytes = 0

    def reserve_bytes(self, byte_count: int) -> None:
        self.retained_bytes += byte_count
        check_retained_bytes(self.retained_bytes)

    def release_memory_if_large(self) -> None:
        """Return freed arrays to the system, or the next step's peak would add to the last's."""
        if self.retained_bytes > 64 * MIB:
            release_free_memory()

    def reserve_labels(self, labels: Sequence[Any], entry_bytes: int = DICT_ENTRY_BYTES) -> None:
        text_bytes = sum(map(sys.getsizeof, join_in_blocks(labels, "")))
        self.label_bytes += text_bytes
        if self.label_bytes > MAX_LABEL_BYTES:
            raise LimitExceededError(
                f"the ids and labels exceed the limit of {format_size(MAX_LABEL_BYTES)} in total. "
                "Use shorter ids, or upload fewer items at a time."
            )
        self.reserve_bytes(text_bytes + entry_bytes * len(labels))


def format_size(byte_count: int) -> str:
    mebibytes = byte_count / MIB
    return f"{mebibytes / 1024:g} GiB" if mebibytes >= 1024 else f"{mebibytes:g} MiB"


def check_count(count: int, limit: int, noun: str, advice: str = "") -> None:
    if count > limit:
        message = f"there are more than the limit of {limit:,} {noun}. {advice}"
        raise LimitExceededError(message.strip())


def check_size(byte_count: int, limit: int, subject: str, advice: str = "") -> None:
    if byte_count > limit:
        message = f"{subject} is larger than the limit of {format_size(limit)}. {advice}"
        raise LimitExceededError(message.strip())


def check_retained_bytes(byte_count: int) -> None:
    if byte_count > MAX_RETAINED_BYTES:
        raise LimitExceededError(
            "the ids, labels, scores and token counts take more than the limit of "
            f"{format_size(MAX_RETAINED_BYTES)} of memory. {SPLIT_ADVICE}"
        )


def check_unpacked_size(byte_count: int) -> None:
    check_size(byte_count, MAX_UNPACKED_BYTES, "the unpacked upload", SPLIT_ADVICE)


def check_item_count(item_count: int) -> None:
    check_count(item_count, MAX_ITEM_ROWS, "items over all series", SPLIT_ADVICE)


def check_series_count(series_count: int, advice: str = SPLIT_ADVICE) -> None:
    check_count(series_count, MAX_SERIES, "series", advice)


def check_sample_count(sample_count: float) -> None:
    check_count(int(sample_count), MAX_SAMPLES, "samples of one item")
