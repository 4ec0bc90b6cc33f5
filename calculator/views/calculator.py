from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from calculator.analysis.calculator import CalculatorResult, CostEstimate, calculate_figures
from calculator.forms.calculator import CalculatorForm
from calculator.forms.query import build_url
from calculator.presentation.calculator import (
    FigureCard,
    build_title,
    list_bill_notices,
    list_figure_cards,
    list_preset_notices,
)
from calculator.presentation.charts.calculator import draw_item_curves, draw_margin_curve
from calculator.presentation.charts.svg import Chart
from calculator.presentation.notices import Notice, list_price_notices
from calculator.serializers.calculator import serialize_calculation
from calculator.stats.margin import find_item_count_for_margin
from calculator.views.responses import (
    is_json_request,
    render_json,
    render_json_errors,
    render_live_page,
)

ITEMS_NEEDED = "A margin of ±5 points needs {:,} items, ±2 needs {:,}, and ±1 needs {:,}.".format(
    *map(find_item_count_for_margin, (0.05, 0.02, 0.01))
)


@dataclass(frozen=True)
class CalculatorContext:
    title: str
    headline: str
    cards: list[FigureCard]
    k: str
    result: CalculatorResult
    cost: CostEstimate | None  # None unless it has a total
    price_notices: list[Notice]
    preset_notices: list[Notice]
    bill_notices: list[Notice]
    pass_chart: Chart | None
    margin_chart: Chart | None
    plan_link: str
    items_needed: str = ITEMS_NEEDED


@require_safe
def show_calculator(request: HttpRequest) -> HttpResponse:
    form = CalculatorForm(request.GET)
    inputs = form.inputs
    result = calculate_figures(inputs, form.prices)
    cost = result.cost
    price_notices = list_price_notices(form, cost.price_status if cost else None)
    preset_notices = list_preset_notices(form)
    if is_json_request(request):
        if form.errors or not cost:
            return render_json_errors(form)
        notes = [
            cost.run.costing.no_price_reason,
            *cost.notes,
            *(notice.text for notice in price_notices + preset_notices),
        ]
        return render_json(serialize_calculation(result, list(filter(None, notes)), form.link))
    plan_size = {name: form.params.get(name) for name in ("items", "k")}
    context = CalculatorContext(
        title=build_title(form, result),
        headline=build_title(form, result, is_verbose=True),
        cards=list_figure_cards(form, result),
        k=form.params["k"],
        result=result,
        cost=cost if result.total is not None else None,
        price_notices=price_notices,
        preset_notices=preset_notices,
        bill_notices=list_bill_notices(form, cost) if cost else [],
        pass_chart=draw_item_curves(result.curves) if result.curves else None,
        margin_chart=draw_margin_curve(inputs.item_count) if inputs.item_count else None,
        plan_link=build_url("plan", plan_size | form.get_cost_params()),
    )
    return render_live_page(request, "calculator", form, **vars(context))
