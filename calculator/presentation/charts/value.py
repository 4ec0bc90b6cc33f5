"""Score against cost for the entries of a ranking."""

from decimal import Decimal

from calculator.analysis.ranking import Ranking
from calculator.presentation.charts.axes import format_points_tick, format_usd_tick
from calculator.presentation.charts.runs import COLOR_COUNT, MAX_LEGEND_LENGTH, get_style
from calculator.presentation.charts.svg import Axis, Chart, Drawing
from calculator.presentation.formatting import format_count, format_percent, format_usd, shorten

MAX_ENTRY_COUNT = 2 * COLOR_COUNT


def draw_value(ranking: Ranking, names: list[str], title: str) -> Chart | None:
    """Draw a curve over k for each entry with a cost, taking the best value first."""
    priced = [row for row in ranking.rows if row.sample_cost is not None]
    rows = sorted(priced, key=lambda row: not row.is_pareto_optimal)[:MAX_ENTRY_COUNT]
    rows.sort(key=priced.index)
    curves = [
        {k: (k * (row.sample_cost or Decimal(0)), each.value or 0) for k, each in intervals.items()}
        for row, intervals in zip(rows, ranking.estimate_curves(rows), strict=True)
    ]
    if not curves:
        return None
    costs, scores = zip(*(point for curve in curves for point in curve.values()), strict=True)
    low, high = float(min(costs)), float(max(costs))
    x = (
        Axis.build_logarithmic("Cost per item", low / 1.5, high * 1.5, format_usd_tick)
        if low
        else Axis.build_linear("Cost per item", 0, high, "${:g}".format)
    )
    y = Axis.build_linear(f"{title}, %", min(scores), max(scores), format_points_tick)
    drawing, table = Drawing(x, y, height=280), []
    for index, (row, curve) in enumerate(zip(rows, curves, strict=True)):
        # The top rows keep the colours that they have among the curves over k.
        position = ranking.rows.index(row)
        style = get_style(position if position < COLOR_COUNT else COLOR_COUNT + index)
        number = str(position + 1)
        xs, ys = zip(*((float(cost), score) for cost, score in curve.values()), strict=True)
        drawing.add_line(xs, ys, f"line {style}")
        drawing.add_point(float(row.cost_per_item or 0), row.score or 0, f"point {style}", number)
        label = shorten(f"{number}. {names[row.index]}", MAX_LEGEND_LENGTH)
        drawing.add_legend_row(label, f"line {style}")
        table += [
            (names[row.index], format_count(k), format_usd(cost), format_percent(score))
            for k, (cost, score) in curve.items()
        ]
    svg = drawing.render_svg(f"{title} against cost per item, as k grows")
    return Chart(svg, ("Entry", "k", "Cost per item", title), table)
