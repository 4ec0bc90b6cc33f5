"""Python's json writes NaN, Infinity and lone surrogates, all of which msgspec refuses.

They are overwritten in place: decoding with json would take many times the memory.
"""

import re

from calculator.readers.decoding.streams import BLOCK_SIZE, Buffer

NOT_FINITE = re.compile(rb"NaN"), re.compile(rb"Infinity")
SURROGATES = re.compile(rb"\\u(?:[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|([dD][89a-fA-F]\w\w))")
REST_OF_ESCAPE = re.compile(rb"\\*+.?", re.DOTALL)


def standardize_json(content: Buffer) -> bytearray:
    """Return the same text with "" for each such number, and U+FFFD for each lone surrogate."""
    text = content if isinstance(content, bytearray) else bytearray(content)
    for pattern in NOT_FINITE:
        scanned, quotes = 0, 0
        for match in pattern.finditer(text):
            start, end = match.span()
            quotes += _count_quotes(text, scanned, start)
            scanned = end
            if quotes % 2 == 0:
                start -= text[start - 1 : start] == b"-"
                text[start:end] = b'""'.ljust(end - start)
    for match in SURROGATES.finditer(text):
        if match[1]:
            text[match.start() : match.end()] = rb"\ufffd"
    return text


def _count_quotes(text: bytearray, start: int, end: int) -> int:
    """Count the quotation marks from `start` to `end` that open or close a string."""
    quotes = 0
    while start < end and (last := REST_OF_ESCAPE.match(text, min(start + BLOCK_SIZE, end) - 1)):
        block = text[start : last.end()].replace(rb"\\", b"")
        quotes += block.count(b'"') - block.count(rb"\"")
        start = last.end()
    return quotes
