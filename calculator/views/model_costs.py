"""The table of models is a request of its own, so that a long price list never slows typing."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from calculator.analysis.calculator import ModelCost, list_model_costs
from calculator.analysis.costing import SizedRun
from calculator.forms.calculator import CalculatorForm
from calculator.forms.cost import PRICE_NAMES
from calculator.forms.query import build_url
from calculator.serializers.calculator import serialize_model_costs
from calculator.views.responses import (
    is_htmx_request,
    is_json_request,
    render_html,
    render_json,
    render_json_errors,
)

MAX_PARTIAL_ROW_COUNT = 50


@dataclass(frozen=True)
class ModelCostsContext:
    form: CalculatorForm
    run: SizedRun | None
    error: str | None
    costs: list[ModelCost]
    model_count: int
    is_folded: bool
    unpriced_link: str  # the calculator on this run, to which a row adds its model


@require_safe
def show_model_costs(request: HttpRequest) -> HttpResponse:
    form = CalculatorForm(request.GET)
    # The run and its judge, to be priced on each model at today's list.
    params = {n: text for n, text in form.params.items() if n not in (*PRICE_NAMES, "judge_pin")}
    unpriced_form = CalculatorForm(params)
    run = unpriced_form.inputs.run
    costs = list_model_costs(form.prices, run) if run else []
    if is_json_request(request):
        if not run:
            return render_json_errors(unpriced_form)
        return render_json(serialize_model_costs(costs, build_url("models", params)))
    error = unpriced_form.get_first_error("n", "items") or unpriced_form.cost_error
    if run and not costs:
        error = run.costing.no_price_reason or "No model has a price today."
    is_partial = is_htmx_request(request)
    context = ModelCostsContext(
        form=form,
        run=run,
        error=error,
        costs=costs[:MAX_PARTIAL_ROW_COUNT] if is_partial else costs,
        model_count=len(costs),
        is_folded=is_partial,
        unpriced_link=build_url("calculator", params),
    )
    return render_html("calculator/_models" if is_partial else "calculator/models", vars(context))
