"""A model's rates as table rows. A page has hundreds, so they are built here, not in a template."""

from html import escape

from django import template
from django.utils.safestring import SafeString

from calculator.analysis.prices import ModelPrices
from pricing.changes import format_value, get_changed_fields, summarize_price
from pricing.models import Price
from pricing.tariff import RATE_KINDS, TIER_LABELS

register = template.Library()


@register.simple_tag
def render_history_rows(row: ModelPrices) -> SafeString:
    prices = sorted(row.history, key=lambda price: bool(price.withdrawn_at))
    return SafeString("".join(_render_price(row, price) for price in prices))


@register.filter
def describe_next_price(row: ModelPrices) -> str:
    assert row.next_price
    names = get_changed_fields(row.quote.price, row.next_price)
    if "standard_input" in names or "standard_output" in names:
        return summarize_price(row.next_price)
    return "other rates or limits change" if names else "same rates"


def _render_price(row: ModelPrices, price: Price) -> str:
    dates = price.starts_on if price.withdrawn_at else row.timeline.get_date_range(price.starts_on)
    status = row.timeline.get_status(price).lower()
    heading = (
        f'<th colspan="5" scope="rowgroup"><b>{dates} ({status})</b>'
        f" <small>{escape(_describe_details(price))}</small></th>"
    )
    tier_rows = "".join(
        f'<tr><th scope="row">{label}</th>{_render_rate_cells(price, tier)}</tr>'
        for tier, label in TIER_LABELS.items()
        if getattr(price, f"{tier}_input") is not None
    )
    current = ' aria-current="true"' if price == row.quote.price else ""
    return f"<tbody><tr{current}>{heading}</tr>{tier_rows}</tbody>"


def _render_rate_cells(price: Price, tier: str) -> str:
    rates = (getattr(price, f"{tier}_{kind}") for kind in RATE_KINDS)
    return "".join(f"<td>{'–' if rate is None else format_value(rate)}</td>" for rate in rates)


def _describe_details(price: Price) -> str:
    limits = [
        ("Long rates apply above", price.long_above),
        ("Caching starts at", price.min_cacheable_tokens),
        ("The context window is", price.context_window),
    ]
    text = "".join(f"{label} {count:,} tokens. " for label, count in limits if count)
    return f"{text}Checked on {price.checked_on}. Source: {price.source or 'not given'}."
