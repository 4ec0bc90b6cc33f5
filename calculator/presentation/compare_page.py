"""What a comparison's page shows."""

from dataclasses import dataclass

from django.core.paginator import Page

from calculator.analysis.changes import Changes
from calculator.analysis.comparison import Comparison, Gap
from calculator.analysis.gate import Gate
from calculator.analysis.shared_items import Finding, Outcome
from calculator.forms.compare import CompareForm
from calculator.presentation.charts import runs as charts
from calculator.presentation.charts.svg import Chart
from calculator.presentation.formatting import (
    format_count,
    format_gap_range,
    format_metric,
    format_p_value,
    format_percent,
    format_signed_points,
)
from calculator.presentation.links.runs import Link, build_plan_link, build_swap_link
from calculator.presentation.names import name_series
from calculator.presentation.notices import Notice
from calculator.presentation.score_notices import MULTIPLE_GROUPS, list_comparison_notices
from calculator.presentation.tables import Table

HEADLINES = {
    Outcome.CANNOT_TELL: "This data cannot tell",
    Outcome.TOO_FEW_ITEMS: "This data cannot tell",
    Outcome.ERRORS_MATTER: "Verdict withheld",
    Outcome.DIFFERENT_TASKS: "Verdict withheld",
    Outcome.DIFFERENT_SCORERS: "Verdict withheld",
    Outcome.MISSING_ITEMS: "Verdict withheld",
}


@dataclass(frozen=True)
class Side:
    letter: str
    name: str
    url: str
    metric_name: str
    score: float | None
    error_count: int


@dataclass(frozen=True)
class ComparePage:
    title: str
    headline: str
    metric_name: str
    finding: Finding
    gap: Gap
    sides: list[Side]
    has_errors: bool
    rerun_margin: float | None
    gate: Gate | None
    min_passing_drop: float | None
    notices: list[Notice]
    plan_link: Link | None
    swap_link: str
    better_count: int
    worse_count: int
    change_page: Page[int]
    change_table: Table | None
    group_table: Table | None
    gap_chart: Chart | None
    curve_chart: Chart | None
    gap_curve_chart: Chart | None
    group_chart: Chart | None
    multiple_groups_note: str = MULTIPLE_GROUPS


def build_compare_page(
    form: CompareForm, comparison: Comparison, changes: Changes, change_page: Page[int]
) -> ComparePage:
    gap, sides = comparison.gap, _list_sides(comparison)
    headline = HEADLINES.get(comparison.finding.outcome, "No verdict")
    if comparison.verdict:
        leader = sides[0] if comparison.verdict == "a" else sides[1]
        headline = f"{leader.letter} is ahead: {leader.name}"
    title = headline if comparison.gate is None else f"Gate: {comparison.gate}"
    if gap.value is not None:
        title += f" · B − A is {format_signed_points(gap.value)} points"
    points, groups = comparison.estimate_curve(), comparison.estimate_groups()
    curves = [
        charts.Curve(f"{side.letter}: {side.name}", {p.k: p.intervals[i] for p in points}, k)
        for i, (side, k) in enumerate(zip(sides, comparison.ks, strict=True))
    ]
    common_k = None if comparison.has_two_ks else comparison.ks[0]
    return ComparePage(
        title=title,
        headline=headline,
        metric_name=" against ".join(dict.fromkeys(side.metric_name for side in sides)),
        finding=comparison.finding,
        gap=gap,
        sides=sides,
        has_errors=comparison.with_errors.has_errors,
        rerun_margin=comparison.rerun_margin,
        gate=comparison.gate,
        min_passing_drop=comparison.min_passing_drop,
        notices=list(list_comparison_notices(form, comparison)),
        plan_link=build_plan_link(form, comparison),
        swap_link=build_swap_link(form),
        better_count=changes.better_count,
        worse_count=changes.worse_count,
        change_page=change_page,
        change_table=_build_change_table(changes),
        group_table=_build_group_table(groups, comparison.inputs.options.group_by),
        gap_chart=charts.draw_gaps([charts.IntervalRow("", gap)], comparison.inputs.max_drop),
        curve_chart=charts.draw_curves(curves, format_metric(comparison.metric, "k")),
        gap_curve_chart=charts.draw_gap_curve(points, common_k),
        group_chart=charts.draw_gaps([charts.IntervalRow(*each) for each in groups.items()]),
    )


def _list_sides(comparison: Comparison) -> list[Side]:
    names, scores = name_series(comparison.entries), (comparison.gap.a, comparison.gap.b)
    return [
        Side(
            letter=letter,
            name=names[index],
            url=comparison.entries[index].get_absolute_url(),
            metric_name=format_metric(comparison.metric, comparison.ks[index]),
            score=scores[index],
            error_count=comparison.with_errors.results[index].error_count,
        )
        for index, letter in enumerate("AB")
    ]


def _build_group_table(groups: dict[str, Gap], grouping: str) -> Table | None:
    rows = [
        (
            name,
            format_count(gap.item_count),
            format_percent(gap.a),
            format_percent(gap.b),
            format_signed_points(gap.value),
            format_gap_range(gap.low, gap.high),
            format_p_value(gap.p).removeprefix("= "),
        )
        for name, gap in groups.items()
    ]
    head = (grouping, "Items", "A", "B", "B − A", "95% interval", "p")
    return Table(head, rows) if rows else None


def _build_change_table(changes: Changes) -> Table | None:
    rows = [
        (item_id, format_percent(a), format_percent(b), format_signed_points(b - a))
        for item_id, a, b in changes.list_rows()
    ]
    return Table(("Id", "A", "B", "B − A"), rows) if rows else None
