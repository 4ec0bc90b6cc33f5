"""Cost inputs that reproduce a run's recorded usage."""

from decimal import Decimal

from calculator.analysis.costing import CostInputs
from calculator.analysis.run_cost import count_samples_per_item, fit_run
from calculator.forms.calculator import CalculatorForm
from calculator.forms.cost import NO_MODEL, build_cost_fields
from calculator.forms.query import build_url
from calculator.series import SeriesMetadata
from calculator.stats.planning import MAX_PLANNED_SAMPLES


def build_price_link(
    metadata: SeriesMetadata, item_count: int, sample_count: int, k: int
) -> str | None:
    """The calculator on this run's usage, or None if the file recorded no tokens."""
    params = get_cost_params(metadata, item_count, sample_count)
    n = min(count_samples_per_item(item_count, sample_count), MAX_PLANNED_SAMPLES)
    size = {"items": item_count, "n": n, "k": min(k, n)}
    return build_url(CalculatorForm.route, size | params) if params else None


def get_cost_params(
    metadata: SeriesMetadata, item_count: int, sample_count: int
) -> dict[str, object]:
    """Empty if the file recorded no tokens. A model that is not listed stays unchosen."""
    costing = fit_run(metadata, item_count, sample_count)
    if not costing:
        return {}
    params = _serialize_inputs(costing.model)
    if costing.model.workload.cache:
        params["cache"] = 1
    if judge := costing.judge_inputs:
        judge_params = _serialize_inputs(judge)
        judge_params.setdefault("calls", 1)
        if judge.workload.cache != costing.model.workload.cache:
            judge_params["cache"] = int(judge.workload.cache)
        params |= {f"judge_{name}": text for name, text in judge_params.items() if text != ""}
    return params


def _serialize_inputs(inputs: CostInputs) -> dict[str, object]:
    workload, fields = inputs.workload, build_cost_fields()
    values: dict[str, Decimal | None] = {
        "prompt_tokens": workload.prompt_tokens,
        "output_tokens": workload.output_tokens,
        "reasoning_tokens": workload.reasoning_tokens or None,
        "calls": workload.calls if workload.calls > 1 else None,
        "first_prompt_tokens": workload.first_prompt_tokens,
        "shared_tokens": workload.shared_tokens or None,
        "cache_hit": workload.cache_hit * 100 if workload.cache else None,
    }
    params = {
        name: fields[name].prepare_value(value)
        for name, value in values.items()
        if value is not None
    }
    no_quote = NO_MODEL if inputs.is_unlisted else ""
    return params | {"model": inputs.quote.model.slug if inputs.quote else no_quote}
