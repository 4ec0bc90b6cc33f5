"""The formatting functions as template filters."""

from django import template

from calculator.presentation import formatting
from pricing.numbers import format_rate

register = template.Library()
register.filter("percent", formatting.format_percent)
register.filter("points", formatting.format_points)
register.filter("signed_points", formatting.format_signed_points)
register.filter("p_value", formatting.format_p_value)
register.filter("money", formatting.format_usd)
register.filter("count", formatting.format_count)
register.filter("size", formatting.format_byte_count)
register.filter("quantity", formatting.format_quantity)
register.filter("points_rounded_up", formatting.format_points_rounded_up)
register.filter("rate", format_rate)
