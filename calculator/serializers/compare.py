from typing import Any

from django.core.paginator import Page

from calculator.analysis.changes import Changes
from calculator.analysis.comparison import Comparison, Gap
from calculator.forms.compare import CompareForm
from calculator.presentation.score_notices import MULTIPLE_GROUPS, list_comparison_notices


def serialize_comparison(
    form: CompareForm, comparison: Comparison, changes: Changes, page: Page[int]
) -> dict[str, Any]:
    groups = comparison.estimate_groups()
    notes = [notice.text for notice in list_comparison_notices(form, comparison)]
    if groups:
        notes.append(MULTIPLE_GROUPS)
    return {
        **_serialize_gap(comparison.gap),
        "metric": comparison.metric,
        "cluster": comparison.cluster or None,
        "rerun_margin": comparison.rerun_margin,
        "verdict": comparison.verdict,
        "outcome": comparison.finding.outcome,
        "reason": comparison.finding.reason,
        "gate": comparison.gate,
        "min_passing_drop": comparison.min_passing_drop,
        "correlation": comparison.correlation,
        "a": _serialize_side(comparison, 0, comparison.gap.a),
        "b": _serialize_side(comparison, 1, comparison.gap.b),
        "groups": [
            {"name": name, "a": each.a, "b": each.b, **_serialize_gap(each)}
            for name, each in groups.items()
        ],
        "better": changes.better_count,
        "worse": changes.worse_count,
        "changes": [{"id": item_id, "a": a, "b": b} for item_id, a, b in changes.list_rows()],
        "notes": notes,
        "link": form.link,
        "page": page.number,
        "pages": page.paginator.num_pages,
    }


def _serialize_side(comparison: Comparison, index: int, score: float | None) -> dict[str, Any]:
    results = comparison.with_errors.results[index]
    return {
        "series": comparison.entries[index].name,
        "k": comparison.ks[index],
        "score": score,
        "errored": results.error_count,
        "truncated": results.count_truncated(),
        "left_out": comparison.unshared_counts[index],
    }


def _serialize_gap(gap: Gap) -> dict[str, Any]:
    return {"items": gap.item_count, "gap": gap.value, "low": gap.low, "high": gap.high, "p": gap.p}
