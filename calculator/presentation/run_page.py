"""What a run's page shows. It holds no arrays, since a template's context outlives its request."""

from dataclasses import dataclass
from math import isnan
from statistics import fmean
from typing import Any

import numpy as np
from django.core.paginator import Page

from calculator.analysis.judge_correction import Correction
from calculator.analysis.scoring import Group, Score, ScoredSeries
from calculator.forms.run import RunForm
from calculator.models import Series
from calculator.presentation.charts import runs as charts
from calculator.presentation.charts.svg import Chart
from calculator.presentation.formatting import (
    UNDEFINED,
    format_count,
    format_count_range,
    format_metric,
    format_percent,
    format_points,
    format_quantity,
    format_range,
    format_usd,
)
from calculator.presentation.items import list_item_columns
from calculator.presentation.links.runs import Link, list_run_links, offer_ranking
from calculator.presentation.notices import Notice
from calculator.presentation.score_notices import MULTIPLE_GROUPS, list_run_notices
from calculator.presentation.tables import Table, get_page
from calculator.series import Scale
from calculator.stats.estimator import Metric

ITEM_PAGE_SIZE = 50
MAX_HISTOGRAM_BIN_COUNT = 11
COLUMN_TITLES = {"id": "Id", "errored": "Errored", "mean_score": "Mean score"}


@dataclass(frozen=True)
class RunPage:
    title: str
    series: Series
    metric: Metric
    metric_name: str
    score: Score
    score_on_scale: float | None  # the mean in the file's units, where those are not 0 to 1
    threshold: float | None
    correction: Correction | None
    report: str
    item_count: int
    facts: list[tuple[str, str]]
    notices: list[Notice]
    ranking_offer: list[Notice]
    links: list[Link]
    group_mean: float | None
    item_page: Page[int]
    is_paging: bool
    pass_frequencies: list[tuple[str, int]]
    score_table: Table | None
    group_table: Table | None
    item_table: Table
    file_table: Table | None
    group_chart: Chart | None
    curve_chart: Chart | None
    histogram: Chart | None
    multiple_groups_note: str = MULTIPLE_GROUPS


def build_run_page(
    form: RunForm, scored: ScoredSeries, correction: Correction | None, page_number: str | None
) -> RunPage:
    series, metric, ks = scored.series, scored.metric, form.cleaned_data["k"]
    scores, groups = scored.estimate_scores(ks), scored.estimate_groups(ks[0])
    name, interval, scale = format_metric(metric, ks[0]), scores[0].interval, series.metadata.scale
    item_page, rows = get_page(series.item_count, ITEM_PAGE_SIZE, page_number)
    group_rows = [charts.IntervalRow(g.name, g.interval) for g in groups if g.interval]
    curves = [
        charts.Curve(format_metric(each, "k"), intervals, ks[0])
        for each, intervals in scored.estimate_curves(ks[0]).items()
    ]
    title = f"{name} {format_percent(interval.value)} for {series.title}"
    if correction and correction.corrected:
        title = f"Corrected pass@1 {format_percent(correction.corrected.score)} for {series.title}"
    has_scale = metric is Metric.MEAN and scale != Scale()
    return RunPage(
        title=title,
        series=series,
        metric=metric,
        metric_name=name,
        score=scores[0],
        score_on_scale=scale.denormalize(interval.value or 0) if interval and has_scale else None,
        threshold=scored.results.threshold,
        correction=correction,
        report=_write_report(title, scored, scores[0], correction),
        item_count=scored.results.item_count,
        facts=_list_facts(scored, interval.stderr),
        notices=list(list_run_notices(form, scored, ks[0])),
        ranking_offer=list(offer_ranking(form, series)),
        links=list_run_links(form, scored),
        group_mean=fmean(row.interval.value or 0 for row in group_rows) if group_rows else None,
        item_page=item_page,
        is_paging=page_number is not None,
        pass_frequencies=_count_pass_frequencies(scored),
        score_table=_build_score_table(scores, scored) if len(ks) > 1 else None,
        group_table=_build_group_table(groups, scored.options.group_by, name) if groups else None,
        item_table=_build_item_table(scored, ks[0], rows),
        file_table=_build_file_table(form.run.files),
        group_chart=charts.draw_scores(group_rows, name),
        curve_chart=charts.draw_curves(curves, " and ".join(curve.label for curve in curves)),
        histogram=_draw_histogram(scored),
    )


def _write_report(
    title: str, scored: ScoredSeries, score: Score, correction: Correction | None
) -> str:
    corrected = correction.corrected if correction else None
    if correction and corrected:
        parts = [
            f"95% interval {format_range(corrected.low, corrected.high)}",
            f"uncorrected {format_percent(correction.uncorrected.value)}",
            *(
                f"{each.description.lower()}: {each.count:,} of {each.total:,}"
                for each in correction.error_rates
            ),
        ]
    elif score.interval.low is not None:
        parts = [f"95% interval {format_range(score.interval.low, score.interval.high)}"]
    else:
        return ""
    size = format_quantity(scored.results.item_count, "item")
    if scored.cluster:
        size += f" in {format_quantity(scored.clusters.count, 'cluster')}"
    size += f", {format_quantity(scored.sample_count, 'sample')}"
    if scored.with_errors.error_count:
        size += f", {scored.with_errors.error_count:,} errored and {_describe_policy(scored)}"
    is_counting_passes = scored.metric is not Metric.MEAN or corrected
    if scored.series.metadata.partial_count and is_counting_passes:
        size += f", passing at a score of {scored.results.threshold:g}"
    return f"{title} ({'; '.join([*parts, size])})"


def _describe_policy(scored: ScoredSeries) -> str:
    return "left out" if scored.options.exclude_errors else "counted as fails"


def _list_facts(scored: ScoredSeries, stderr: float | None) -> list[tuple[str, str]]:
    series, results, metadata = scored.series, scored.results, scored.series.metadata
    n = format_count_range(results.min_n, int(results.n.max(initial=0)))
    error_count, series_count = scored.with_errors.error_count, len(series.run.all_series)
    cost = metadata.usage.cost if metadata.usage else None
    facts = {
        "Format": metadata.format,
        "Series": series.name + (f", one of {series_count}" if series_count > 1 else ""),
        "Task": metadata.task,
        "Model": None if metadata.model == series.name else metadata.model,
        "Items": results.item_count,
        "Samples": f"{scored.sample_count:,} (n = {n})",
        "Passes": scored.pass_count,
        "Errored": f"{error_count:,}, {_describe_policy(scored)}" if error_count else None,
        "Truncated": scored.with_errors.count_truncated(),
        "Partial credit": metadata.partial_count or None,
        "Standard error": None if stderr is None else f"{format_points(stderr)} points",
        "Cost in the file": None if cost is None else format_usd(cost),
    }
    return [
        (name, format_count(value) if isinstance(value, int) else value)
        for name, value in facts.items()
        if value is not None and value != ""
    ]


def _count_pass_frequencies(scored: ScoredSeries) -> list[tuple[str, int]]:
    if scored.pass_count is None or scored.sample_count == scored.results.item_count:
        return []
    counts = scored.results.counts
    always, never = int((counts.c == counts.n).sum()), int((counts.c == 0).sum())
    sometimes = counts.item_count - always - never
    return [("Always pass", always), ("Sometimes pass", sometimes), ("Never pass", never)]


def _draw_histogram(scored: ScoredSeries) -> Chart | None:
    """Give each point of a short integer scale its own bar."""
    if not (scored.series.has_partial_credit and scored.results.item_count):
        return None
    scale = scored.series.metadata.scale
    span = scale.maximum - scale.minimum
    is_short = span == int(span) and 1 < span < MAX_HISTOGRAM_BIN_COUNT
    counts = scored.results.count_scores(int(span) + 1 if is_short else MAX_HISTOGRAM_BIN_COUNT)
    return charts.draw_histogram(counts.tolist(), scale)


def _build_score_table(scores: list[Score], scored: ScoredSeries) -> Table:
    columns = {
        "k": [format_count(score.k) for score in scores],
        "pass@k": [format_percent(score.pass_at_k) for score in scores],
        "pass^k": [format_percent(score.pass_all_k) for score in scores],
    }
    if scored.metric is Metric.MEAN:
        return Table.from_columns(columns.items())
    name, intervals = format_metric(scored.metric, "k"), [score.interval for score in scores]
    columns |= {
        name: [format_percent(each.value) for each in intervals],
        f"Interval of {name}": [format_range(i.low, i.high) for i in intervals],
        "Standard error": [format_points(each.stderr) for each in intervals],
    }
    margins = [score.rerun_margin for score in scores]
    if any(margins):
        columns["Rerun margin"] = [f"±{format_points(m)}" if m else UNDEFINED for m in margins]
    return Table.from_columns(columns.items())


def _build_group_table(groups: list[Group], grouping: str, metric_name: str) -> Table:
    rows = [
        (
            group.name,
            format_count(group.item_count),
            format_percent(group.interval.value),
            format_range(group.interval.low, group.interval.high),
        )
        for group in groups
    ]
    return Table((grouping, "Items", metric_name, "95% interval"), rows)


def _build_item_table(scored: ScoredSeries, k: int, rows: slice) -> Table:
    redundant = {"pass^1"} if scored.with_errors.error_count else {"pass^1", "errored"}
    return Table.from_columns(
        (COLUMN_TITLES.get(name, name), _format_column(column))
        for name, column in list_item_columns(scored, [k], rows)
        if name not in redundant
    )


def _build_file_table(files: list[dict[str, Any]]) -> Table | None:
    rows = [(file["name"], file["format"], ", ".join(file["series"])) for file in files]
    return Table(("File", "Format", "Series"), rows) if len(rows) > 1 else None


def _format_column(column: Any) -> list[str]:
    if not isinstance(column, np.ndarray):
        return list(column.to_pylist())
    if column.dtype.kind == "i":
        return list(map(format_count, column.tolist()))
    return [format_percent(None if isnan(value) else value) for value in column.tolist()]
