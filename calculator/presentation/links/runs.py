"""Links from a run or a comparison to the next question."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from calculator.analysis.comparison import Comparison, choose_other_series
from calculator.analysis.plan import can_plan_metric, explain_unusable_pilot
from calculator.analysis.ranking import choose_entries
from calculator.analysis.scoring import ScoredSeries
from calculator.forms.compare import CompareForm
from calculator.forms.cost import NO_MODEL
from calculator.forms.query import build_url
from calculator.forms.run import RunForm
from calculator.forms.runs import ScoringForm
from calculator.models import Series
from calculator.presentation.formatting import format_metric, format_points
from calculator.presentation.links.usage import build_price_link, get_cost_params
from calculator.presentation.notices import Notice
from calculator.stats.item_results import ItemResults
from calculator.stats.planning import MAX_PLANNED_SAMPLES
from pricing.numbers import format_decimal

SCORING_PARAMS = ("metric", "threshold", "cluster", "errors")
MIN_PLANNED_GAP = 0.00001


@dataclass(frozen=True)
class Link:
    text: str
    url: str | None  # None where `text` says why there is no link


def list_run_links(form: RunForm, scored: ScoredSeries) -> list[Link]:
    series, run, k = scored.series, form.run, form.cleaned_data["k"][0]
    options = form.get_chosen_params(*SCORING_PARAMS) | {"k": k}
    as_a = {"a": run.id, "a_series": series.name} | options
    links = []
    if other := choose_other_series(series):
        as_b = {"b": run.id, "b_series": other.name}
        links.append(Link("Compare two of its series", build_url("compare", as_a | as_b)))
    links.append(Link("Compare with another run", build_url("compare", as_a)))
    is_plannable = (
        k <= MAX_PLANNED_SAMPLES and can_plan_metric(scored.metric, k) and not scored.cluster
    )
    if is_plannable and (pilot := _get_pilot_params(form, series, scored.results, k)):
        params = {"items": series.item_count, "k": k} | pilot | _get_cost_params(series)
        links.append(Link("Plan from this run", build_url("plan", params)))
    if url := build_price_link(series.metadata, series.item_count, series.sample_count, k):
        links.append(Link("Price a run like this", url))
    return links


def offer_ranking(form: RunForm, series: Series) -> Iterator[Notice]:
    if (entry_count := len(choose_entries([form.run], series.scorer))) < 2:
        return
    params = {"runs": form.run.id, "scorer": series.scorer or None, "k": form.cleaned_data["k"][0]}
    link = build_url("rank", params | form.get_chosen_params(*SCORING_PARAMS))
    text = f"This is “{series.name}”, one of the run’s {entry_count} series."
    yield Notice(text, link, "Rank its series")


def build_swap_link(form: CompareForm) -> str:
    (a, b), params = form.selected_series, form.params
    ks = {"k": params["b_k"], "b_k": params["k"]} if "b_k" in params else {}
    return form.build_link(a=b.run_id, a_series=b.name, b=a.run_id, b_series=a.name, **ks)


def build_plan_link(form: CompareForm, comparison: Comparison) -> Link | None:
    """Offer a plan only for a gap that the data supports, in a metric that the planner sizes."""
    k = comparison.ks[0]
    if not comparison.is_plannable or k > MAX_PLANNED_SAMPLES:
        return None
    if reason := _explain_unplannable(comparison):
        return Link(reason, None)
    gap = float(f"{comparison.gap_to_detect:.3g}")
    has_gap = gap >= MIN_PLANNED_GAP
    sides = list(zip(comparison.entries, comparison.shared.results, strict=True))
    weaker_first = sides if (comparison.gap.value or 0) >= 0 else sides[::-1]
    pilots = (_get_pilot_params(form, series, results, k) for series, results in weaker_first)
    a_cost, b_cost = map(_get_cost_params, comparison.entries)
    if b_cost and not b_cost.get("first_prompt_tokens"):  # B would inherit A's
        a_cost.pop("first_prompt_tokens", None)
    params = {
        "items": comparison.shared.item_count,
        "k": k,
        "gap": format_decimal(100 * Decimal(str(min(gap, 1)))) if has_gap else None,
        "scope": form.params.get("scope"),
        "correlation": None if comparison.correlation is None else round(comparison.correlation, 6),
        **next(filter(None, pilots), {}),
        **(a_cost or b_cost),
        **(_prefix_for_b(a_cost, b_cost) if a_cost and b_cost else {}),
    }
    text = "Plan a run from these"
    if has_gap and not comparison.is_conclusive:
        text = f"Plan the run that would settle it, to {format_points(gap)} points"
    return Link(text, build_url("plan", params))


def _explain_unplannable(comparison: Comparison) -> str | None:
    if comparison.cluster and not comparison.inputs.is_fixed_scope:
        return "The planner assumes independent items, so it cannot size a clustered run."
    if not can_plan_metric(comparison.metric, comparison.ks[0]):
        return f"The planner sizes runs for pass@k, not {format_metric(comparison.metric, 'k')}."
    if comparison.has_two_ks:
        return "The planner gives both runs the same k, so it cannot size this one."
    return None


def _get_pilot_params(
    form: ScoringForm, series: Series, results: ItemResults, k: int
) -> dict[str, object]:
    if results.threshold is None or explain_unusable_pilot(series, results.counts, k, form.options):
        return {}
    scoring = {name: form.params.get(name) for name in ("errors", "threshold")}
    return {"pilot": series.run_id, "pilot_series": series.name, **scoring}


def _get_cost_params(series: Series) -> dict[str, object]:
    return get_cost_params(series.metadata, series.item_count, series.sample_count)


def _prefix_for_b(a_params: dict[str, object], b_params: dict[str, object]) -> dict[str, object]:
    """An input that B leaves out would be A's, so spell out those that only A has."""
    defaults = {"reasoning_tokens": 0, "shared_tokens": 0, "calls": 1, "cache": 0}
    params: dict[str, object] = {
        name: value for name, value in defaults.items() if a_params.get(name)
    }
    params |= {name: value for name, value in b_params.items() if value is not None}
    params["model"] = params.get("model") or NO_MODEL
    own_names = (name for name in params if not name.startswith("judge_"))
    return {f"b_{name}": params[name] for name in own_names}
