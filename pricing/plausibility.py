"""Values that are valid but probably typos. The admin asks before it saves them."""

from collections.abc import Iterator
from decimal import Decimal

from pricing.changes import FIELD_LABELS, format_value
from pricing.models import RATE_FIELDS, Price, get_today
from pricing.numbers import format_rate
from pricing.tariff import TIER_LABELS, TIERS

MAX_DAYS_AHEAD = 366
MIN_USUAL_RATE, MAX_USUAL_RATE = Decimal("0.01"), 1_000
MIN_USUAL_CACHE_RATE = Decimal("0.001")
MIN_TOKEN_LIMIT = 1_000
MAX_CACHE_WRITE_RATIO = 4
MAX_CHANGE_RATIO = 5
# Pairs of fields whose first is normally at most the second.
ORDERED_FIELDS = [
    *((f"{tier}_input", f"{tier}_output") for tier in TIERS),
    *((f"{tier}_cache_read", f"{tier}_input") for tier in TIERS),
    *((f"{tier}_input", f"{tier}_cache_write") for tier in TIERS),
    *((name, name.replace("batch", "standard")) for name in RATE_FIELDS if "batch" in name),
    *((name.removeprefix("long_"), name) for name in RATE_FIELDS if "long" in name),
    ("long_above", "context_window"),
    ("min_cacheable_tokens", "context_window"),
]


def find_implausible_values(price: Price, previous: Price | None) -> list[str]:
    """Omits what was already true of `previous`, the price that `price` follows or replaces."""
    known_warnings = set(_check_values(previous)) if previous else set()
    warnings = [warning for warning in _check_values(price) if warning not in known_warnings]
    if previous:
        warnings += _check_changes(previous, price)
    if (days_ahead := (price.starts_on - get_today()).days) > MAX_DAYS_AHEAD:
        warnings.append(f"It starts in {days_ahead:,} days. Check the year.")
    return warnings


def _check_values(price: Price) -> Iterator[str]:
    values = {name: value for name, value in price.get_tariff_values().items() if value is not None}

    def describe_field(name: str) -> str:
        return f"“{FIELD_LABELS[name].capitalize()}” ({format_value(values[name])})"

    for name, value in values.items():
        is_cache_field = "cache" in name
        if name not in RATE_FIELDS:
            if value < MIN_TOKEN_LIMIT and not is_cache_field:
                yield f"{describe_field(name)} is very short. It is in tokens, not thousands."
        elif value == 0 and not is_cache_field:
            yield f"{describe_field(name)} makes these tokens free."
        elif 0 < value < (MIN_USUAL_CACHE_RATE if is_cache_field else MIN_USUAL_RATE):
            yield (
                f"{describe_field(name)} is very low for a million tokens. "
                f"If it is per token, enter {format_rate(value * 1_000_000)}."
            )
        elif value > MAX_USUAL_RATE:
            yield f"{describe_field(name)} is very high for a million tokens."
    for lower, higher in ORDERED_FIELDS:
        if lower in values and higher in values and values[lower] > values[higher]:
            yield f"{describe_field(lower)} is above {describe_field(higher)}."
    for tier in TIERS:
        write_name, input_name = f"{tier}_cache_write", f"{tier}_input"
        if values.get(write_name, 0) > MAX_CACHE_WRITE_RATIO * values.get(input_name, 0):
            yield f"{describe_field(write_name)} is far above {describe_field(input_name)}."


def _check_changes(previous: Price, price: Price) -> Iterator[str]:
    for name in RATE_FIELDS:
        old, new = getattr(previous, name), getattr(price, name)
        if old and new and max(old, new) >= MAX_CHANGE_RATIO * min(old, new):
            yield (
                f"“{FIELD_LABELS[name].capitalize()}” changes {max(old, new) / min(old, new):,.0f}"
                f"-fold, from {format_rate(old)} to {format_rate(new)}."
            )
    # A new price starts as a copy, so it is easy to change one tier and forget the others.
    unchanged_tiers = [
        TIER_LABELS[tier].lower()
        for tier in TIERS
        if (rates := getattr(price.tariff, tier)) and rates == getattr(previous.tariff, tier)
    ]
    if unchanged_tiers and previous.tariff.standard != price.tariff.standard:
        yield f"The standard rates changed, but these did not: {', '.join(unchanged_tiers)}."
