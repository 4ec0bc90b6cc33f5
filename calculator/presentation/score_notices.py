"""What a run, a comparison or a ranking says beside its figures. JSON gives the text as `notes`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from calculator.analysis.comparison import Comparison
from calculator.analysis.options import ScoringOptions, choose_cluster, choose_metric
from calculator.analysis.paired_series import PairedSeries
from calculator.analysis.pairing import have_same_task, list_tasks
from calculator.analysis.ranking import Ranking
from calculator.analysis.scoring import ScoredSeries
from calculator.analysis.shared_items import Outcome, SharedItems
from calculator.forms.runs import ScoringForm
from calculator.models import Series
from calculator.presentation.formatting import (
    format_gap_range,
    format_metric,
    format_percent,
    format_quantity,
    format_range,
)
from calculator.presentation.notices import Notice
from calculator.stats.clusters import Clusters
from calculator.stats.estimator import Metric
from calculator.stats.intervals import MIN_ITEM_COUNT

MIN_TRUNCATION_RATE_GAP = 0.001
MULTIPLE_GROUPS = (
    "One group of many can stand out by chance: about one interval in twenty misses its true value."
)


def list_run_notices(form: ScoringForm, scored: ScoredSeries, k: int) -> Iterator[Notice]:
    series = scored.series
    if error_count := scored.with_errors.error_count:
        notice = _describe_errors(form, error_count, series.item_count - scored.results.item_count)
        is_dead_end = not form.options.exclude_errors and scored.is_undefined_without_errors(k)
        yield replace(notice, link="") if is_dead_end else notice
    unclustered = scored.estimate_unclustered_interval(k)
    claim = format_range(unclustered.low, unclustered.high) if unclustered else ""
    yield from _describe_clusters(form, [series], scored.cluster, scored.clusters, claim)
    yield from _describe_partial_credit(form, [series], scored.metric)
    for stated, value in scored.find_score_mismatches():
        name = "a mean score" if stated.is_mean else f"pass@{stated.k}"
        yield Notice(
            f"The file states {name} = {format_percent(stated.value)}, and we get "
            f"{format_percent(value)}. {stated.why_different}".strip()
        )
    yield from map(Notice, series.metadata.notes)


def list_comparison_notices(form: ScoringForm, comparison: Comparison) -> Iterator[Notice]:
    inputs, entries, shared = comparison.inputs, comparison.entries, comparison.shared
    if inputs.a == inputs.b and not comparison.has_two_ks:
        yield _warn("A and B are one series of one run. Choose another for one of them.")
    if not comparison.with_errors.item_count:
        a, b = (series.load_ids()[0].as_py() for series in entries)
        yield Notice(f"A’s ids look like “{a}”, and B’s like “{b}”.")
    yield from _describe_tasks(form, comparison)
    if comparison.has_different_scorers:
        text = f"A is scored by “{inputs.a.scorer}” and B by “{inputs.b.scorer}”."
        link = "" if inputs.has_same_scorer else form.build_link(same_scorer=1)
        yield _warn(text, link, "They grade alike")
    if shared.item_count and any(comparison.unshared_counts):
        yield _warn(
            "The item sets differ. Only shared items are compared, which leaves out "
            "{:,} of A’s and {:,} of B’s.".format(*comparison.unshared_counts)
        )
    if comparison.with_errors.has_errors:
        notice = _describe_shared_errors(form, comparison)
        if comparison.finding.outcome is Outcome.ERRORS_MATTER or comparison.errors_change_verdict:
            text = f"{notice.text} They could decide this comparison, so run them again if you can."
            notice = replace(notice, text=text, is_warning=True)
        yield notice
    if not inputs.is_fixed_scope:
        gap = comparison.unclustered_gap
        claim = f"{format_gap_range(gap.low, gap.high)} points" if gap and gap.p is not None else ""
        yield from _describe_clusters(form, entries, comparison.cluster, shared.clusters, claim)
    if inputs.max_drop is not None:
        yield from _describe_gate_scope(comparison)
    yield from _describe_truncation(shared)
    yield from _describe_scoring(form, entries, comparison.metric, max(inputs.k, inputs.b_k or 1))
    if comparison.metric is Metric.PASS_AT_K and comparison.has_two_ks:
        name = format_metric(comparison.metric, max(comparison.ks))
        yield Notice(f"{name} is only worth having where a checker can pick the passing try.")


def list_ranking_notices(form: ScoringForm, ranking: Ranking) -> Iterator[Notice]:
    inputs, entries, shared = ranking.inputs, ranking.entries, ranking.shared
    if ranking.obstacle and ranking.obstacle.outcome is not Outcome.DIFFERENT_TASKS:  # see below
        yield _warn(ranking.obstacle.reason or "")
    yield from _describe_tasks(form, ranking)
    if len(scorers := list(dict.fromkeys(s.scorer for s in entries if s.scorer))) > 1:
        yield _warn(f"The entries’ scorers differ: {_join_names(scorers)}.")
    if ranking.unshared_count:
        items = format_quantity(ranking.unshared_count, "item")
        smallest = min(entries, key=lambda series: series.item_count)
        text = f"Left out: {items} that not every entry has."
        if any(series.item_count > smallest.item_count for series in entries):
            text += f" “{smallest.title}” has the fewest, {smallest.item_count:,}."
        yield _warn(text)
    if ranking.with_errors.has_errors:
        notice = _describe_shared_errors(form, ranking)
        if ranking.errors_widen_ranges:
            text = f"{notice.text} They could change some ranks, so those ranges are wider."
            notice = replace(notice, text=text, is_warning=True)
        yield notice
    if not inputs.is_fixed_scope:
        yield from _describe_clusters(form, entries, ranking.cluster, shared.clusters, "")
    yield from _describe_scoring(form, entries, ranking.metric, inputs.k)
    unpriced_count = sum(row.cost_per_item is None for row in ranking.rows)
    if 0 < unpriced_count < len(entries):
        yield Notice(f"Value for money leaves out the {unpriced_count:,} with no known cost.")
    if len(entries) > 1 and ranking.rows[0].interval:
        yield Notice(
            "The top score of many is flattered by selection, so expect less on new items."
        )


def _warn(text: str, link: str = "", link_label: str = "") -> Notice:
    return Notice(text, link, link_label, is_warning=True)


def _describe_shared_errors(form: ScoringForm, paired: PairedSeries) -> Notice:
    error_count = sum(results.error_count for results in paired.with_errors.results)
    dropped_item_count = paired.with_errors.item_count - paired.shared.item_count
    return _describe_errors(form, error_count, dropped_item_count)


def _describe_errors(form: ScoringForm, error_count: int, dropped_item_count: int) -> Notice:
    errors = format_quantity(error_count, "errored sample")
    if not form.options.exclude_errors:
        link = form.build_link(errors="exclude")
        return Notice(f"Counted as fails: {errors}.", link, "Leave them out")
    if dropped_item_count:
        errors += f", which removes {format_quantity(dropped_item_count, 'item')}"
    return Notice(f"Left out: {errors}.", form.build_link(errors=None), "Count them as fails")


def _describe_tasks(form: ScoringForm, paired: PairedSeries) -> Iterator[Notice]:
    entries, is_withheld = paired.entries, paired.has_unconfirmed_items
    tasks = list_tasks(entries)
    sentences = [f"The tasks differ: {_join_names(tasks)}."] if len(tasks) > 1 else []
    is_one_file = len({series.item_set_id for series in entries}) == 1
    is_positional = any(series.metadata.positional_ids for series in entries)
    if is_withheld or (is_positional and not have_same_task(entries) and not is_one_file):
        sentences.append(
            "The item ids are only positions, so the pairs are right only if the files list the "
            "same items in the same order."
        )
    if sentences:
        link = form.build_link(same_items=1) if is_withheld else ""
        yield _warn(" ".join(sentences), link, "They are the same items")


def _describe_clusters(
    form: ScoringForm,
    series_list: Sequence[Series],
    name: str,
    clusters: Clusters,
    unclustered_claim: str,
) -> Iterator[Notice]:
    default_name = choose_cluster(series_list, ScoringOptions())
    if name and clusters.is_single_cluster:
        text = f"All items share one “{name}”, and an interval needs at least two clusters."
        yield _warn(text, form.build_link(cluster=""), "Treat them as independent")
    elif name and clusters.item_count:
        claim = f" Ignoring that would claim {unclustered_claim}." if unclustered_claim else ""
        yield Notice(
            f"Items with the same “{name}” were drawn together, so intervals count "
            f"{format_quantity(clusters.count, 'cluster')}, not {clusters.item_count:,} "
            f"independent items.{claim}"
        )
        if clusters.count < MIN_ITEM_COUNT:
            yield _warn(
                f"Under {MIN_ITEM_COUNT} clusters are too few for a verdict or a precise score."
            )
    elif default_name and not name:
        text = f"The file marks clusters by “{default_name}”, so these intervals may be too narrow."
        yield _warn(text, form.build_link(cluster=default_name), "Use the clusters")


def _describe_gate_scope(comparison: Comparison) -> Iterator[Notice]:
    a, b = comparison.entries
    if a.run_id != b.run_id and (series_count := len(b.run.all_series)) > 1:
        yield _warn(f"The gate covers only “{b.name}”, of B’s {series_count} series.")
    a_count, b_count = (int(each.sample_counts.sum()) for each in comparison.with_errors.results)
    if b_count < a_count:
        yield _warn(f"On the shared items, B has {b_count:,} samples and A has {a_count:,}.")


def _describe_truncation(shared: SharedItems) -> Iterator[Notice]:
    rates = [
        count / int(results.sample_counts.sum())
        for results in shared.results
        if shared.item_count and (count := results.count_truncated()) is not None
    ]
    if len(rates) == 2 and abs(rates[0] - rates[1]) >= MIN_TRUNCATION_RATE_GAP:
        yield _warn(
            "The token limit truncated {} of A’s samples and {} of B’s, "
            "which may explain part of the gap.".format(*map(format_percent, rates))
        )


def _describe_scoring(
    form: ScoringForm, series_list: Sequence[Series], metric: Metric, k: int
) -> Iterator[Notice]:
    yield from _describe_partial_credit(form, series_list, metric)
    if titles := [series.title for series in series_list if series.metadata.is_unfinished]:
        yield _warn(f"The run did not finish in {_join_names(titles)}.")
    if len({series.metadata.scale for series in series_list}) > 1:
        yield _warn("The scores are on different scales, each mapped onto 0 to 100%.")
    if metric is Metric.MEAN and (form.options.threshold is not None or k > 1):
        text = "The metric is the mean score, which uses neither k nor the threshold."
        yield _warn(text, form.build_link(metric=Metric.PASS_AT_K), "Use pass@k")


def _describe_partial_credit(
    form: ScoringForm, series_list: Sequence[Series], metric: Metric
) -> Iterator[Notice]:
    is_graded = choose_metric(series_list, ScoringOptions()) is Metric.MEAN
    needs_full_marks = form.options.threshold is None and all(
        series.metadata.pass_threshold is not None for series in series_list
    )
    if is_graded and needs_full_marks and metric is not Metric.MEAN:
        link = form.build_link(metric=Metric.MEAN)
        yield _warn("Partial credit counts as a fail in this metric.", link, "Use the mean score")
    for series in dict.fromkeys(series_list):
        if not series.metadata.has_scores:
            samples = format_quantity(series.metadata.partial_count, "sample")
            yield _warn(
                f"“{series.title}” was saved with partial credit as a fail, in {samples}. "
                "Upload its file again for the mean score."
            )


def _join_names(names: Sequence[str]) -> str:
    return ", ".join(f"“{name}”" for name in names[:5]) + ("…" if len(names) > 5 else "")
