"""The columns of a series' or a comparison's items, for a table on the page or a CSV file."""

from typing import Any

lazy import pyarrow as pa

from calculator.analysis.changes import Changes
from calculator.analysis.comparison import Comparison
from calculator.analysis.scoring import ScoredSeries
from calculator.models import Series
from calculator.presentation.formatting import format_metric
from calculator.stats.estimator import Ints, Metric

type Columns = list[tuple[str, Any]]


def list_item_columns(scored: ScoredSeries, ks: list[int], rows: slice = slice(None)) -> Columns:
    """List every item, with its errored samples among its n. Only the scores can leave them out."""
    series, results = scored.series, scored.with_errors
    indexes = results.indexes[rows]
    is_mean = scored.metric is Metric.MEAN and series.has_partial_credit
    # Beside a mean, passes are listed only for a threshold that the user gave.
    has_passes = (scored.options.threshold if is_mean else results.threshold) is not None
    columns = [("id", series.load_ids().take(indexes)), ("n", results.sample_counts[rows])]
    if has_passes:
        columns.append(("c", results.counts.c[rows]))
    columns.append(("errored", results.error_counts[rows]))
    if is_mean or not has_passes:
        columns.append(("mean_score", scored.estimate_item_column(Metric.MEAN, 1, rows)))
    metrics = [Metric.PASS_AT_K, Metric.PASS_ALL_K]
    if scored.metric is Metric.MAJORITY:
        metrics.append(Metric.MAJORITY)
    if has_passes:
        columns += [
            (format_metric(metric, k), scored.estimate_item_column(metric, k, rows))
            for k in ks
            for metric in metrics
        ]
    return columns + [(name, _load_labels(series, name, indexes)) for name in series.grouping_names]


def list_change_columns(comparison: Comparison, changes: Changes) -> Columns:
    columns = [("id", changes.ids), ("a", changes.a), ("b", changes.b)]
    columns.append(("gap", changes.b - changes.a))
    names = dict.fromkeys(filter(None, [comparison.inputs.options.group_by, comparison.cluster]))
    for name in names:
        source = comparison.find_grouping_source(name)
        indexes = comparison.shared.results[source].indexes[changes.positions]
        columns.append((name, _load_labels(comparison.entries[source], name, indexes)))
    return columns


def _load_labels(series: Series, name: str, indexes: Ints) -> pa.StringArray:
    grouping = series.load_grouping(name)
    return pa.array(grouping.labels, pa.string()).take(grouping.codes[indexes])
