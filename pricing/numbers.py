"""Parsing and formatting of typed numbers. Ambiguous separators are rejected, never guessed."""

import re
from decimal import Decimal
from enum import Enum, auto

MAX_LENGTH = 40
MAX_DECIMAL_PLACES = 20
SUFFIX_MULTIPLIERS = {"": 1, "k": 1_000, "m": 1_000_000}
ASCII_TRANSLATION = str.maketrans("０１２３４５６７８９．，−", "0123456789.,-")

NUMBER_PATTERN = re.compile(r"([-+]?)([0-9.,][0-9.,'’_ ]*?)(e[-+]?[0-9]{1,2})? ?([km]?)")
# Tried in order. Each captures the integer part, separators included, and the fraction.
DIGIT_PATTERNS = [
    re.compile(r"([0-9]*)(?:[.,]([0-9]*))?"),
    re.compile(r"([1-9][0-9]{0,2}(?:[ '’_][0-9]{3})+)(?:[.,]([0-9]*))?"),
    re.compile(r"([1-9][0-9]{0,2}(?:,[0-9]{2,3})*,[0-9]{3})(?:\.([0-9]*))?"),
    re.compile(r"([1-9][0-9]{0,2}(?:\.[0-9]{3})+)(?:,([0-9]*))?"),
]
AMBIGUOUS_GROUP = re.compile(r"([1-9][0-9]{0,2})([.,])([0-9]{3})")
# 10,00 and 1,0000 are 10,000 and 1,000 with a digit missing or added.
MALFORMED_GROUP = re.compile(r"[1-9][0-9]{0,2},([0-9]{1,2}|[0-9]{4,})")


class NumberKind(Enum):
    """What a field usually holds, which determines how it parses 1,250 and 1.250."""

    COUNT = auto()  # thousands are usual: 1,250 is 1250, and 1.250 is ambiguous
    RATE = auto()  # three decimals are usual: 1.250 is 1.25, and 1,250 is ambiguous
    AMOUNT = auto()  # like a count, but 8.118 is too exact to be a round sum


def parse_number(text: str, kind: NumberKind) -> Decimal:
    """Raises ValueError with a message for the user."""
    if len(text) > MAX_LENGTH:
        raise ValueError("That is too long to be a number here.")
    match = NUMBER_PATTERN.fullmatch(" ".join(text.translate(ASCII_TRANSLATION).lower().split()))
    if not match or not match[2].strip(".,'’_ "):
        raise ValueError("Enter a number in digits.")
    sign, digits, exponent, suffix = match.groups("")
    is_scaled = bool(exponent or suffix)  # in 1,5k the comma can only be a decimal separator
    if kind is not NumberKind.RATE and not is_scaled and MALFORMED_GROUP.fullmatch(digits):
        raise ValueError("Check the digits after the comma, or type it without one.")
    number = Decimal(sign + _normalize_digits(digits, kind) + exponent) * SUFFIX_MULTIPLIERS[suffix]
    if len(format_decimal(number).partition(".")[2]) > MAX_DECIMAL_PLACES:
        raise ValueError(f"Use at most {MAX_DECIMAL_PLACES} decimal places.")
    return number or Decimal(0)  # no minus zero


def serialize_number(number: Decimal, kind: NumberKind) -> str:
    """Text that `parse_number` reads back as the same number."""
    text = format_decimal(number)
    return text + "0" if kind is NumberKind.COUNT and AMBIGUOUS_GROUP.fullmatch(text) else text


def format_decimal(number: Decimal) -> str:
    """All of a number's digits, with no exponent and no trailing zeros."""
    return f"{number.normalize():f}"


def format_rate(rate: Decimal) -> str:
    """A rate with its cents, and any further digits that it has."""
    whole, _, fraction = f"{rate.normalize():,f}".partition(".")
    return f"${whole}.{fraction:0<2}"


def _normalize_digits(digits: str, kind: NumberKind) -> str:
    if match := AMBIGUOUS_GROUP.fullmatch(digits):
        whole, separator, fraction = match.groups()
        if separator == "," and kind is not NumberKind.RATE:
            return whole + fraction
        is_round_amount = kind is NumberKind.AMOUNT and fraction.endswith("0")
        if separator == "," or kind is NumberKind.COUNT or is_round_amount:
            smaller = serialize_number(Decimal(f"{whole}.{fraction}"), kind)
            raise ValueError(
                f"{digits} could mean two things. Type {whole}{fraction} or {smaller}."
            )
    for pattern in DIGIT_PATTERNS:
        if parts := pattern.fullmatch(digits):
            return f"0{re.sub('[^0-9]', '', parts[1])}.{parts[2] or ''}"
    raise ValueError("The separators are unclear. Type it like 1234.5.")
