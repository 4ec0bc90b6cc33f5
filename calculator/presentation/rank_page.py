"""What a ranking's page shows."""

from dataclasses import dataclass

from calculator.analysis.ranking import RankedEntry, Ranking
from calculator.forms.query import build_url
from calculator.forms.rank import RankForm
from calculator.models import Series
from calculator.presentation.charts import runs as charts
from calculator.presentation.charts.svg import Chart
from calculator.presentation.charts.value import draw_value
from calculator.presentation.formatting import format_count_range, format_metric, format_range
from calculator.presentation.links.runs import SCORING_PARAMS
from calculator.presentation.names import name_series
from calculator.presentation.notices import Notice
from calculator.presentation.score_notices import list_ranking_notices

MAX_NAMED_LEADER_COUNT = 3


@dataclass(frozen=True)
class Row:
    entry: RankedEntry
    name: str
    url: str
    interval: str
    ranks: str
    comparison_url: str | None  # with the top row


@dataclass(frozen=True)
class RankPage:
    title: str
    metric_name: str
    item_count: int
    rows: list[Row]
    has_costs: bool
    has_poor_value: bool  # without it, every entry with a cost would be tagged
    notices: list[Notice]
    comparison_params: dict[str, str]
    score_chart: Chart | None
    curve_chart: Chart | None
    value_chart: Chart | None


def build_rank_page(form: RankForm, ranking: Ranking) -> RankPage:
    params = form.get_chosen_params(*SCORING_PARAMS, "k", "scope", "same_items")
    if ranking.cluster and any(ranking.cluster not in s.grouping_names for s in ranking.entries):
        params.pop("cluster", None)  # the two entries of a comparison may both lack it
    names = name_series(ranking.entries)
    rows = [_build_row(entry, names, ranking.rows[0].series, params) for entry in ranking.rows]
    metric_name, curve_name = (format_metric(ranking.metric, k) for k in (ranking.k, "k"))
    scored = [row for row in rows if row.entry.interval]
    interval_rows = [
        charts.IntervalRow(
            row.name, row.entry.interval, row.entry.rank_low > 1, f"rank {row.ranks}"
        )
        for row in scored
    ]
    leaders = [row.entry for row in scored[: charts.COLOR_COUNT]]
    curves = [
        charts.Curve(names[entry.index], intervals, ranking.k)
        for entry, intervals in zip(leaders, ranking.estimate_curves(leaders), strict=True)
    ]
    return RankPage(
        title=_write_headline(rows) if scored else "No ranking",
        metric_name=metric_name,
        item_count=ranking.shared.item_count,
        rows=rows,
        has_costs=any(entry.cost_per_item is not None for entry in ranking.rows),
        has_poor_value=any(entry.is_pareto_optimal is False for entry in ranking.rows),
        notices=list(list_ranking_notices(form, ranking)),
        comparison_params=params,
        score_chart=charts.draw_scores(interval_rows, metric_name),
        curve_chart=charts.draw_curves(curves, curve_name),
        value_chart=draw_value(ranking, names, curve_name),
    )


def _build_row(entry: RankedEntry, names: list[str], top: Series, params: dict[str, str]) -> Row:
    series = entry.series
    pair = {"a": series.run_id, "a_series": series.name, "b": top.run_id, "b_series": top.name}
    return Row(
        entry=entry,
        name=names[entry.index],
        url=build_url("run", {"series": series.name}, series.run_id),
        interval=format_range(entry.interval.low, entry.interval.high),
        ranks=format_count_range(entry.rank_low, entry.rank_high),
        comparison_url=None if series == top else build_url("compare", pair | params),
    )


def _write_headline(rows: list[Row]) -> str:
    leaders = [row.name for row in rows if row.entry.rank_low == 1]
    if len(rows) == 1:
        return f"{rows[0].name} is the only entry: add another run"
    if len(leaders) == 1:
        return f"{leaders[0]} is the best of the {len(rows)}"
    if len(leaders) <= MAX_NAMED_LEADER_COUNT:
        return f"{', '.join(leaders[:-1])} or {leaders[-1]} may be the best"
    return f"{len(leaders)} of the {len(rows)} may be the best; {rows[0].name} scored highest"
