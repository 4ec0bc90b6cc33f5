from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pricing.numbers import NumberKind, parse_number, serialize_number


@pytest.mark.parametrize(
    ("text", "kind", "number"),
    [
        ("1,000", NumberKind.COUNT, "1000"),
        ("1 000", NumberKind.COUNT, "1000"),
        ("1\N{NARROW NO-BREAK SPACE}000", NumberKind.COUNT, "1000"),
        ("1’000", NumberKind.COUNT, "1000"),
        ("1_000", NumberKind.COUNT, "1000"),
        ("1.000.000", NumberKind.COUNT, "1000000"),
        ("1,00,000", NumberKind.COUNT, "100000"),
        ("1,234.5", NumberKind.COUNT, "1234.5"),
        ("1.234,5", NumberKind.COUNT, "1234.5"),
        ("1 234,567", NumberKind.RATE, "1234.567"),
        (" 164 ", NumberKind.COUNT, "164"),
        ("１６４", NumberKind.COUNT, "164"),
        ("1.5k", NumberKind.COUNT, "1500"),
        ("1,5k", NumberKind.COUNT, "1500"),
        ("0,5", NumberKind.COUNT, "0.5"),
        ("1234,5", NumberKind.AMOUNT, "1234.5"),
        ("2M", NumberKind.COUNT, "2000000"),
        ("2,5", NumberKind.RATE, "2.5"),
        ("0,125", NumberKind.RATE, "0.125"),
        ("3.125", NumberKind.RATE, "3.125"),
        (".5", NumberKind.RATE, "0.5"),
        ("5.", NumberKind.RATE, "5"),
        ("1e-05", NumberKind.RATE, "0.00001"),
        ("2,500", NumberKind.AMOUNT, "2500"),
        ("8.118", NumberKind.AMOUNT, "8.118"),
    ],
)
def test_numbers_are_read_as_people_type_them(text, kind, number):
    assert parse_number(text, kind) == Decimal(number)


@pytest.mark.parametrize(
    ("text", "kind", "advice"),
    [
        ("1.000", NumberKind.COUNT, "Type 1000 or 1."),
        ("8.283", NumberKind.COUNT, "Type 8283 or 8.2830."),
        ("1,250", NumberKind.RATE, "Type 1250 or 1.25."),
        ("2.500", NumberKind.AMOUNT, "Type 2500 or 2.5."),
    ],
)
def test_a_number_that_could_mean_two_things_offers_both(text, kind, advice):
    with pytest.raises(ValueError, match="could mean two things") as refusal:
        parse_number(text, kind)
    assert str(refusal.value).endswith(advice)


@pytest.mark.parametrize(
    "text", ["nan", "inf", "1e999999", ".", "1 2", "1,2,3", "12,34.5", "1..2", "10²", "½", "0x10"]
)
def test_other_text_is_refused(text):
    with pytest.raises(ValueError, match=r"digits|separators"):
        parse_number(text, NumberKind.COUNT)


@pytest.mark.parametrize("kind", [NumberKind.COUNT, NumberKind.AMOUNT])
@pytest.mark.parametrize("text", ["10,00", "2,5", "150,0", "1,0000", "１０，００"])
def test_a_thousands_group_with_a_missing_or_extra_digit_is_refused(text, kind):
    with pytest.raises(ValueError, match="digits after the comma"):
        parse_number(text, kind)


@settings(derandomize=True, database=None)
@given(st.integers(0, 10**9), st.integers(0, 6), st.sampled_from(NumberKind))
def test_a_spelled_number_reads_back_the_same(digits, places, kind):
    number = Decimal(digits).scaleb(-places)
    assert parse_number(serialize_number(number, kind), kind) == number
