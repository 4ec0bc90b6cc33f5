from typing import Any

from calculator.analysis.judge_correction import Correction, correct_score
from calculator.analysis.options import InvalidOptionError, validate_options
from calculator.analysis.scoring import Group, Score, ScoredSeries
from calculator.forms.run import RunForm
from calculator.models import Series
from calculator.presentation.links.usage import build_price_link
from calculator.presentation.score_notices import MULTIPLE_GROUPS, list_run_notices
from calculator.series import Usage
from calculator.stats.estimator import Metric

type Json = dict[str, Any]


def serialize_run(form: RunForm) -> Json:
    """Raises InvalidOptionError for an option that suits none of the requested series."""
    run, series_list = form.run, form.requested_series
    validate_options(series_list, form.options, is_refused=all)
    entries = [_serialize_series(form, series, series is series_list[0]) for series in series_list]
    notes = list(run.notes)
    for entry in entries:
        prefix = f"{entry['name']}: " if len(entries) > 1 else ""
        notes += [prefix + note for note in entry["notes"]]
    # Where the series' defaults differ, the link cannot spell out one for all of them.
    omitted = {
        name: None
        for name in ("metric", "cluster")
        if name not in form.explicit_params and len({entry[name] for entry in entries}) > 1
    }
    return {
        "id": run.id,
        "name": run.name,
        "listed": run.is_listed,
        "files": run.files,
        "notes": notes,
        "series": entries,
        "link": form.build_link(series=form.explicit_params.get("series") or None, **omitted),
    }


def _serialize_series(form: RunForm, series: Series, is_first: bool) -> Json:
    scored, metadata = ScoredSeries(series, form.options), series.metadata
    ks = form.cleaned_data["k"]
    scores, groups = scored.estimate_scores(ks), scored.estimate_groups(ks[0])
    notes = [notice.text for notice in list_run_notices(form, scored, ks[0])]
    if groups:
        notes.append(MULTIPLE_GROUPS)
    notes += dict.fromkeys(score.reason for score in scores if score.reason)
    corrected = None
    try:
        if form.judge_checks:
            correction = correct_score(scored, form.judge_checks)
            corrected = _serialize_correction(correction)
            if correction.reason:
                notes.append(correction.reason)
    except InvalidOptionError as error:
        if is_first:  # the one that the run's page shows
            raise
        notes.append(str(error))
    return {
        "name": series.name,
        "format": metadata.format,
        "task": metadata.task,
        "model": metadata.model,
        "scorer": metadata.scorer,
        "positional_ids": metadata.positional_ids,
        "items": scored.results.item_count,
        "samples": scored.sample_count,
        "passes": scored.pass_count,
        "errored": scored.with_errors.error_count,
        "truncated": scored.with_errors.count_truncated(),
        "partial": metadata.partial_count,
        "scale": [metadata.scale.minimum, metadata.scale.maximum],
        "metric": scored.metric,
        "mean": scored.estimate_value(Metric.MEAN),
        "scores": [_serialize_score(score, scored.metric) for score in scores],
        "corrected": corrected,
        "groupings": series.grouping_names,
        "cluster": scored.cluster or None,
        "groups": [_serialize_group(group) for group in groups],
        "stated": [
            {"k": s.k, "value": s.value, "why_different": s.why_different} for s in metadata.stated
        ],
        "usage": _serialize_usage(metadata.usage),
        "judge_model": metadata.judge_model,
        "judge_usage": _serialize_usage(metadata.judge_usage),
        "price_link": build_price_link(metadata, series.item_count, series.sample_count, ks[0]),
        "columns": dict(metadata.column_roles),
        "notes": notes,
    }


def _serialize_score(score: Score, metric: Metric) -> Json:
    interval = score.interval
    majority = {"majority_at_k": interval.value} if metric is Metric.MAJORITY else {}
    return {
        "k": score.k,
        "pass_at_k": score.pass_at_k,
        "pass_all_k": score.pass_all_k,
        **majority,
        "low": interval.low,
        "high": interval.high,
        "stderr": interval.stderr,
        "rerun_margin": score.rerun_margin,
    }


def _serialize_group(group: Group) -> Json:
    interval = group.interval
    return {
        "name": group.name,
        "items": group.item_count,
        "score": interval.value,
        "low": interval.low,
        "high": interval.high,
    }


def _serialize_correction(correction: Correction) -> Json | None:
    if not (corrected := correction.corrected):
        return None
    return {"score": corrected.score, "low": corrected.low, "high": corrected.high}


def _serialize_usage(usage: Usage | None) -> Json | None:
    if usage is None:
        return None
    return {
        "samples": usage.samples,
        "calls": usage.calls,
        "prompt_tokens": usage.prompt_tokens,
        "output_tokens": usage.output_tokens,
        "reasoning_tokens": usage.reasoning_tokens,
        "cache_read_tokens": usage.cache_read_tokens,
        "cache_write_tokens": usage.cache_write_tokens,
        "cost": usage.cost,
    }
