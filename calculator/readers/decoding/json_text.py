"""Decodes JSON into only the fields that a reader names, and locates any error."""

import re
from collections.abc import Callable
from itertools import count
from typing import Any

import msgspec
from msgspec import Raw
from msgspec.json import Decoder

from calculator.readers import limits
from calculator.readers.decoding.json_quirks import standardize_json
from calculator.readers.decoding.streams import Buffer, count_byte
from calculator.readers.errors import LimitExceededError, ParseError
from calculator.readers.text import shorten_text

MAX_OBJECT_KEYS = 500_000  # each costs about 300 bytes


class Schema(msgspec.Struct, gc=False):
    """The fields that a reader needs. All others are skipped without being decoded."""


class _Key(str):
    """A type that msgspec does not know, so that it calls a hook for each key."""

    __slots__ = ()


def starts_with(text: Buffer | Raw | None, pattern: bytes) -> bool:
    return text is not None and bool(re.match(pattern, memoryview(text)))


def has_many_values(text: Buffer) -> bool:
    """Decoded values take far more memory than their text, and each needs a comma."""
    limit = limits.MAX_RECORD_VALUES
    return len(text) > limit and count_byte(text, ",") > limit


def check_value_count(text: Buffer, subject: str) -> None:
    if has_many_values(text):
        limit = limits.MAX_RECORD_VALUES
        raise LimitExceededError(f"{subject} holds more than the limit of {limit:,} values.")


def decode_value[T](text: Buffer | Raw, schema: type[T], location: str) -> T:
    """Decode a small part of a file, such as a header."""
    check_value_count(memoryview(text), location)
    try:
        value: T = run_decoder(memoryview(text), Decoder(schema).decode)
    except msgspec.ValidationError as error:
        raise build_schema_error(location, str(error)) from None
    return value


def decode_members(text: Buffer | Raw | None) -> dict[str, Raw]:
    """Return an object's values undecoded, or nothing if `text` is not an object."""

    def decode_object(text: Buffer) -> dict[Any, Raw]:
        key_numbers = count(1)

        def count_key(_: type, name: str) -> _Key:
            if (key_count := next(key_numbers)) > MAX_OBJECT_KEYS:
                advice = "Split the file, or save it as JSONL."
                limits.check_count(key_count, MAX_OBJECT_KEYS, "keys in one JSON object", advice)
            return _Key(name)

        return msgspec.json.decode(text, type=dict[_Key, Raw], dec_hook=count_key)

    if text is None or not starts_with(text, rb"\s*\{"):
        return {}
    return run_decoder(memoryview(text) if isinstance(text, Raw) else text, decode_object)


def run_decoder[T](
    text: Buffer, decode: Callable[[Buffer], T], get_first_line: Callable[[], int] = lambda: 1
) -> T:
    """Call `decode`. Only a ValidationError is left for the caller to locate."""
    try:
        try:
            return decode(text)
        except msgspec.ValidationError:  # a subclass of DecodeError
            raise
        except msgspec.DecodeError:
            return decode(standardize_json(text))
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError as error:
        raise _build_syntax_error(text, str(error), get_first_line()) from None
    except UnicodeDecodeError:
        message = f"line {get_first_line():,} or a later one is not UTF-8. Save the file as UTF-8."
        raise ParseError(message) from None
    except RecursionError:
        raise ParseError(f"line {get_first_line():,}: the JSON is nested too deeply.") from None


def build_schema_error(location: str, reason: str) -> ParseError:
    reason = re.sub(r" - at `\$\.?", " at `", reason).replace(" at ``", "")
    reason = re.sub(
        r"Expected `[^`]*\|[^`]*`, got `(array|object)`", r"Expected one value, got an \1", reason
    )
    return ParseError(f"{location}: {shorten_text(reason[:1].lower() + reason[1:])}.")


def _build_syntax_error(text: Buffer, reason: str, first_line: int) -> ParseError:
    match = re.fullmatch(r"JSON is malformed: (.*) \(byte (\d+)\)", reason)
    end = int(match[2]) if match else len(text) - 1
    line = first_line + count_byte(memoryview(text)[:end], "\n")
    cause = f"is not valid ({match[1]})" if match else "is cut short"
    return ParseError(f"line {line:,}: the JSON {cause}.")
