"""The planner's chart."""

from calculator.analysis.plan import Plan
from calculator.presentation.charts.axes import format_points_tick, format_usd_tick
from calculator.presentation.charts.svg import Axis, Chart, Drawing
from calculator.presentation.plan import DESIGN_COLUMNS, format_cells, format_detectable_gap


def draw_frontier(plan: Plan) -> Chart | None:
    """The smallest detectable gap at each cost, with the available items."""
    designs = plan.designs
    if not (designs.frontier and designs.floor):
        return None
    marks = [
        (designs.best, "point second", "Smallest gap in budget"),
        (designs.cheapest, "point", "Suggested"),
    ]
    marked = (design for design, _, _ in marks if design)
    curve = sorted({*designs.frontier, *marked}, key=lambda design: design.cost)
    costs, gaps = [float(each.cost) for each in curve], [each.detectable_gap for each in curve]
    drawing = Drawing(
        Axis.build_logarithmic("Cost of both runs", costs[0], costs[-1], format_usd_tick),
        Axis.build_linear("Detectable gap, points", 0, max(gaps), format_points_tick),
    )
    drawing.add_level(designs.floor)
    drawing.add_line(costs, gaps)
    for design, style, label in marks:
        if design:
            drawing.add_point(float(design.cost), design.detectable_gap, style)
            drawing.add_legend_row(label, style)
    floor = format_detectable_gap(designs.floor, plan)
    drawing.add_legend_row(
        f"Floor for {plan.inputs.goal.item_count:,} items: {floor} points", "rule"
    )
    svg = drawing.render_svg("The detectable gap against cost, with its floor")
    return Chart(svg, DESIGN_COLUMNS, [format_cells(design, plan) for design in curve])
