"""Charts of scores with their intervals, for runs, comparisons and rankings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from calculator.analysis.comparison import CurvePoint, Gap
from calculator.presentation.charts.axes import PROBABILITY_AXIS, build_k_axis, format_points_tick
from calculator.presentation.charts.svg import BOTTOM, TOP, Axis, Chart, Drawing
from calculator.presentation.formatting import (
    format_count,
    format_gap_range,
    format_p_value,
    format_percent,
    format_range,
    format_signed_points,
    shorten,
)
from calculator.series import Scale
from calculator.stats.intervals import Interval

COLOR_COUNT = 6
MAX_INTERVAL_ROW_COUNT = 60
INTERVAL_ROW_HEIGHT = 17
CHARACTER_WIDTH = 6.8
MAX_LEGEND_LENGTH = 46
MAX_ROW_LABEL_LENGTH = 34


class Curve(NamedTuple):
    label: str
    intervals: Mapping[int, Interval]  # by k
    current_k: int


class IntervalRow(NamedTuple):
    label: str
    interval: Interval | Gap
    is_muted: bool = False
    annotation: str = ""


def get_style(index: int) -> str:
    color = f"color{index % COLOR_COUNT}"
    return color if index < COLOR_COUNT else f"{color} dashed"


def draw_curves(curves: Sequence[Curve], title: str) -> Chart | None:
    ks = sorted({k for curve in curves for k in curve.intervals})
    if len(ks) < 2:
        return None
    drawing = Drawing(build_k_axis(ks[-1]), replace(PROBABILITY_AXIS, title=title))
    for index, curve in enumerate(curves):
        _add_curve(drawing, curve.intervals, curve.current_k, get_style(index))
        if len(curves) > 1:
            label = shorten(curve.label, MAX_LEGEND_LENGTH)
            drawing.add_legend_row(label, f"line {get_style(index)}")
    rows = [
        (format_count(k), *(_format_interval(curve.intervals.get(k)) for curve in curves))
        for k in ks
    ]
    svg = drawing.render_svg(f"{title} against k, with 95% intervals")
    return Chart(svg, ("k", *(curve.label for curve in curves)), rows)


def draw_gap_curve(points: Sequence[CurvePoint], current_k: int | None) -> Chart | None:
    gaps = {point.k: point.gap for point in points if point.gap.p is not None}
    if len(gaps) < 2:
        return None
    endpoints = [0, *(end or 0 for gap in gaps.values() for end in (gap.low, gap.high))]
    y = Axis.build_linear("B − A, points", min(endpoints), max(endpoints), format_points_tick)
    drawing = Drawing(build_k_axis(max(gaps)), y)
    drawing.add_level(0)
    _add_curve(drawing, gaps, current_k, "")
    rows = [
        (
            format_count(k),
            format_signed_points(gap.value),
            format_gap_range(gap.low, gap.high),
            format_p_value(gap.p).removeprefix("= "),
        )
        for k, gap in gaps.items()
    ]
    svg = drawing.render_svg("The gap against k, with its 95% interval")
    return Chart(svg, ("k", "Gap", "95% interval", "p"), rows)


def draw_gaps(rows: Sequence[IntervalRow], max_drop: float | None = None) -> Chart | None:
    """Draw each gap's interval against zero, and against the gate's limit if there is one."""
    rules = [0.0] if max_drop is None else [0.0, -max_drop]
    max_size = max(map(abs, rules + _list_endpoints(rows)))
    title = "← A ahead · B − A, points · B ahead →"
    axis = Axis.build_linear(title, -max_size, max_size, format_points_tick)
    return _draw_intervals(rows, axis, rules, "B − A with its 95% interval, drawn against zero")


def draw_scores(rows: Sequence[IntervalRow], title: str) -> Chart | None:
    endpoints = _list_endpoints(rows) or [0]
    axis = Axis.build_linear(f"{title}, %", min(endpoints), max(endpoints), format_points_tick)
    return _draw_intervals(rows, axis, [], f"{title} of each row, with its 95% interval")


def draw_histogram(counts: Sequence[int], scale: Scale) -> Chart:
    step = (scale.maximum - scale.minimum) / (len(counts) - 1)
    centers = [scale.minimum + index * step for index in range(len(counts))]
    x = Axis(
        "Score",
        centers[0] - step,
        centers[-1] + step,
        centers[:: 1 + len(counts) // 8],
        _format_score,
    )
    drawing = Drawing(x, Axis.build_linear("Samples", 0, max(5, *counts), "{:,.0f}".format))
    for center, count in zip(centers, counts, strict=True):
        drawing.add_band([center - 0.4 * step, center + 0.4 * step], [0, 0], [count] * 2, "bar")
    rows = list(zip(map(_format_score, centers), map(format_count, counts), strict=True))
    return Chart(drawing.render_svg("Samples by score"), ("Nearest score", "Samples"), rows)


def _draw_intervals(
    rows: Sequence[IntervalRow], x: Axis, rules: list[float], description: str
) -> Chart | None:
    if not _list_endpoints(rows):
        return None
    rows = rows[:MAX_INTERVAL_ROW_COUNT]
    labels = [shorten(row.label, MAX_ROW_LABEL_LENGTH) for row in rows]
    left = 16 + round(CHARACTER_WIDTH * max(map(len, labels)))
    right = 22 + round(CHARACTER_WIDTH * max(len(row.annotation) for row in rows))
    y = Axis("", len(rows) - 0.3, -0.7, range(len(rows)), lambda index: labels[int(index)])
    height = TOP + BOTTOM + INTERVAL_ROW_HEIGHT * (len(rows) + 1)
    drawing = Drawing(x, y, height, max(380, left + 260 + right), left, right)
    for rule in rules:
        drawing.add_line([rule, rule], [y.low, y.high], "rule")
    for index, (_, interval, is_muted, annotation) in enumerate(rows):
        style = " second" if is_muted else ""
        if interval.low is not None and interval.high is not None:
            drawing.add_line([interval.low, interval.high], [index] * 2, f"line interval{style}")
        if interval.value is not None:
            drawing.add_point(interval.value, index, f"point{style}")
        if annotation:
            drawing.add_annotation(index, annotation)
    return Chart(drawing.render_svg(description))


def _list_endpoints(rows: Sequence[IntervalRow]) -> list[float]:
    intervals = [row.interval for row in rows if row.interval.low is not None]
    return [end or 0 for each in intervals for end in (each.low, each.value, each.high)]


def _add_curve(
    drawing: Drawing, intervals: Mapping[int, Interval | Gap], current_k: int | None, style: str
) -> None:
    ks, points = list(intervals), intervals.values()
    if all(point.low is not None for point in points):
        lows, highs = [point.low or 0 for point in points], [point.high or 0 for point in points]
        drawing.add_band(ks, lows, highs, f"band {style}")
    drawing.add_line(ks, [point.value or 0 for point in points], f"line {style}")
    if current_k is not None and current_k in intervals:
        drawing.add_point(current_k, intervals[current_k].value or 0, f"point {style}")


def _format_interval(interval: Interval | None) -> str:
    if interval is None:
        return format_percent(None)
    return f"{format_percent(interval.value)} ({format_range(interval.low, interval.high)})"


def _format_score(score: float) -> str:
    return f"{score:.4g}"
