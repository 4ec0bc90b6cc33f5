"""The difference between two prices as text, for previews, messages and the history."""

from decimal import Decimal

from pricing.models import TARIFF_FIELDS, Price
from pricing.numbers import format_rate

FIELD_LABELS = {field.name: str(field.verbose_name) for field in Price._meta.concrete_fields}


def get_changed_fields(old: Price | None, new: Price | None) -> list[str]:
    return [name for name in TARIFF_FIELDS if getattr(old, name, None) != getattr(new, name, None)]


def list_changes(old: Price | None, new: Price | None) -> list[str]:
    """Each such as "input $2.00 → $3.00". With no `old`, all the values of `new`."""
    if old and not new:
        return [f"{summarize_price(old)} → no price"]
    changes = []
    for name in get_changed_fields(old, new):
        before = f"{format_value(getattr(old, name))} → " if old else ""
        changes.append(f"{FIELD_LABELS[name]} {before}{format_value(getattr(new, name))}")
    return changes


def describe_changes(old: Price | None, new: Price | None, max_count: int | None = None) -> str:
    changes = list_changes(old, new)
    if max_count and len(changes) > max_count:
        changes[max_count:] = [f"and {len(changes) - max_count} more"]
    return ", ".join(changes) or "same rates"


def summarize_price(price: Price) -> str:
    return f"{format_value(price.standard_input)} / {format_value(price.standard_output)}"


def format_value(value: Decimal | int | None) -> str:
    if value is None:
        return "not listed"
    return format_rate(value) if isinstance(value, Decimal) else f"{value:,}"
