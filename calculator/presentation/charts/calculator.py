"""The calculator's charts."""

from functools import lru_cache

from calculator.analysis.calculator import ItemCurves
from calculator.presentation.charts.axes import (
    PROBABILITY_AXIS,
    build_k_axis,
    format_integer_tick,
    format_points_tick,
)
from calculator.presentation.charts.svg import Axis, Chart, Drawing
from calculator.presentation.formatting import format_count, format_percent, format_points
from calculator.stats.margin import compute_worst_case_margin

CACHED_CHART_COUNT = 64
ITEM_COUNTS = (10, 20, 30, 50, 100, 200, 300, 500, 1_000, 2_000, 5_000, 10_000)


# Most keystrokes change the inputs of neither chart.
@lru_cache(CACHED_CHART_COUNT)
def draw_item_curves(curves: ItemCurves) -> Chart:
    ks, any_pass, all_pass, index = curves.ks, curves.any_pass, curves.all_pass, curves.index
    drawing = Drawing(build_k_axis(ks[-1]), PROBABILITY_AXIS)
    drawing.add_line(ks, all_pass, "line second")
    drawing.add_line(ks, any_pass)
    drawing.add_point(ks[index], all_pass[index], "point second")
    drawing.add_point(ks[index], any_pass[index])
    rows = zip(
        map(str, ks), map(format_percent, any_pass), map(format_percent, all_pass), strict=True
    )
    return Chart(
        drawing.render_svg("pass@k and pass^k against k"), ("k", "pass@k", "pass^k"), list(rows)
    )


@lru_cache(CACHED_CHART_COUNT)
def draw_margin_curve(item_count: int) -> Chart:
    sizes = sorted({*ITEM_COUNTS, item_count})
    margins = [compute_worst_case_margin(size) for size in sizes]
    drawing = Drawing(*_build_margin_axes(sizes[0], sizes[-1]))
    drawing.add_line(sizes, margins)
    drawing.add_point(item_count, compute_worst_case_margin(item_count))
    rows = [_format_margin_row(size) for size in sizes]
    return Chart(
        drawing.render_svg("The margin against the number of items"), ("Items", "Margin"), rows
    )


# All but one of the sizes are the same in every chart.
@lru_cache(CACHED_CHART_COUNT)
def _format_margin_row(item_count: int) -> tuple[str, str]:
    return format_count(item_count), f"±{format_points(compute_worst_case_margin(item_count))}"


@lru_cache(CACHED_CHART_COUNT)
def _build_margin_axes(min_item_count: int, max_item_count: int) -> tuple[Axis, Axis]:
    max_margin = compute_worst_case_margin(min_item_count)
    return (
        Axis.build_logarithmic("Items", min_item_count, max_item_count, format_integer_tick),
        Axis.build_linear("Margin, ± points", 0, max_margin, format_points_tick),
    )
