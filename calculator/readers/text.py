"""Text from a file, made short and safe to store or to quote."""

import hashlib
import re
from collections.abc import Collection
from itertools import islice

from calculator.readers.limits import MAX_NAME_LENGTH

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
MAX_LABEL_LENGTH = 80
FINGERPRINT_PREFIX = "text-"


def sanitize_text(text: str) -> str:
    return UNSTORABLE.sub("\ufffd", text)


def shorten_text(text: str, max_length: int = MAX_NAME_LENGTH) -> str:
    """Cut from the middle, since file and model names tend to differ at their ends."""
    if len(text) > max_length:
        half = (max_length - 1) // 2
        text = f"{text[:half]}…{text[-half:]}"
    return sanitize_text(" ".join(text.split()))


def compute_fingerprint(text: str) -> str:
    """Return a hash of a prompt, which pairs it with the same prompt in another run."""
    normalized = sanitize_text(" ".join(text.split()))
    return FINGERPRINT_PREFIX + hashlib.sha256(normalized.encode()).hexdigest()[:16]


def compute_content_hash(*parts: object) -> int:
    digest = hashlib.sha256(sanitize_text("\n".join(map(str, parts))).encode()).digest()
    return int.from_bytes(digest[:8])


def mask_long_text[T](cell: T) -> T | str:
    is_long = isinstance(cell, str) and len(cell) > MAX_LABEL_LENGTH
    return compute_fingerprint(str(cell)) if is_long else cell


def mask_prose[T](cell: T) -> T | str:
    """For columns that usually hold prompts, where four words are already too many to keep."""
    is_prose = isinstance(cell, str) and len(cell.split(maxsplit=3)) > 3
    return compute_fingerprint(str(cell)) if is_prose else mask_long_text(cell)


def quote_value(value: object) -> str:
    return f"“{shorten_text(str(value), 40)}”"


def quote_values(values: Collection[object], max_count: int = 8) -> str:
    shown = ", ".join(map(quote_value, islice(values, max_count)))
    return f"{shown} and {len(values) - max_count:,} more" if len(values) > max_count else shown


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
