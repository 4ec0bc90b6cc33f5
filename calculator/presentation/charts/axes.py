"""Axes and tick labels that several charts share."""

from decimal import Decimal

from calculator.presentation.charts.svg import Axis
from pricing.numbers import format_rate

MAX_LINEAR_K = 20

PROBABILITY_AXIS = Axis("Chance", 0, 1, (0, 0.25, 0.5, 0.75, 1), "{:.0%}".format)


def build_k_axis(largest: int) -> Axis:
    if largest > MAX_LINEAR_K:
        return Axis.build_logarithmic("k", 1, largest, format_integer_tick)
    ticks = range(1, largest + 1) if largest <= 10 else [1, *range(5, largest + 1, 5)]
    return Axis("k", 1, max(largest, 2), ticks, format_integer_tick)


def format_integer_tick(tick: float) -> str:
    return f"{tick / 1e6:g}M" if tick >= 1e6 else f"{tick:,.0f}"


def format_points_tick(tick: float) -> str:
    return f"{tick * 100:g}".replace("-", "−")


def format_usd_tick(tick: float) -> str:
    return f"${format_integer_tick(tick)}" if tick >= 1 else format_rate(Decimal(f"{tick:.1g}"))
