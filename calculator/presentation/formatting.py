"""Figures as text. Rounding never turns nearly all into all, or a little into nothing."""

from decimal import ROUND_HALF_UP, Decimal
from math import ceil

from calculator.stats.estimator import Metric
from pricing import numbers

UNDEFINED = "n/a"
METRIC_NAMES = {
    Metric.PASS_AT_K: "pass@{k}",
    Metric.PASS_ALL_K: "pass^{k}",
    Metric.MEAN: "Mean score",
    Metric.MAJORITY: "maj@{k}",
}


def format_percent(probability: float | None) -> str:
    if probability is None:
        return UNDEFINED
    if probability in (0, 1):
        return f"{probability:.0%}"
    if probability > 0.9999:
        return ">99.99%"
    if probability < 0.0001:
        return "<0.01%"
    return f"{probability:.1%}" if 0.001 <= probability <= 0.999 else f"{probability:.2%}"


def format_points(gap: float | None) -> str:
    """Percentage points, without a sign."""
    if gap is None:
        return UNDEFINED
    width = abs(gap) * 100
    if width >= 1 or width < 1e-10:
        return f"{width:.1f}"
    return f"{width:.2f}" if width >= 0.01 else f"{Decimal(f'{width:.1g}'):f}"


def format_signed_points(gap: float | None) -> str:
    width = format_points(gap)
    if gap is None or width == "0.0":
        return width
    return f"+{width}" if gap > 0 else f"−{width}"


def format_p_value(p: float | None) -> str:
    if p is None:
        return f"= {UNDEFINED}"
    if p < 0.001:
        return "< 0.001"
    return "< 0.05" if 0.0495 <= p < 0.05 else f"= {p:.3f}"


def format_usd(amount: Decimal | None) -> str:
    """Cents, or three significant digits below a dollar."""
    if amount is None:
        return UNDEFINED
    return numbers.format_rate(round_usd(amount))


def format_count(number: Decimal | int) -> str:
    return f"{number:,}" if isinstance(number, int) else f"{round(number, 2).normalize():,f}"


def format_byte_count(byte_count: int) -> str:
    mebibytes = byte_count // 2**20
    return f"{mebibytes // 1024} GiB" if mebibytes % 1024 == 0 else f"{mebibytes:,} MiB"


def format_size(byte_count: int) -> str:
    """Round a measured size. `format_byte_count` is for limits, which are whole units."""
    exponent = min(max((byte_count.bit_length() - 1) // 10, 1), 3)
    return f"{byte_count / 1024**exponent:,.1f} {'KMG'[exponent - 1]}iB"


def round_usd(amount: Decimal, places: int = 2) -> Decimal:
    places = max(places, 2 - amount.adjusted() if amount else 0)
    return amount.scaleb(places).to_integral_value(ROUND_HALF_UP).scaleb(-places)


def format_range(low: float | None, high: float | None) -> str:
    return UNDEFINED if low is None else f"{format_percent(low)} to {format_percent(high)}"


def format_count_range(low: int, high: int) -> str:
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


def format_gap_range(low: float | None, high: float | None) -> str:
    if low is None:
        return UNDEFINED
    return f"{format_signed_points(low)} to {format_signed_points(high)}"


def format_points_rounded_up(gap: float) -> str:
    return f"{ceil(gap * 1000) / 10:.1f}"


def format_metric(metric: Metric, k: int | str) -> str:
    return METRIC_NAMES[metric].format(k=k)


def format_quantity(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shorten(text: str, max_length: int) -> str:
    """Cut from the middle, since names tend to differ at their ends."""
    half = (max_length - 1) // 2
    return text if len(text) <= max_length else f"{text[:half]}…{text[-half:]}"
