from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from calculator.analysis.plan import Plan, create_plan, load_pilot
from calculator.forms.plan import PILOT_NAMES, PlanForm
from calculator.presentation import plan as presentation
from calculator.presentation.charts.plan import draw_frontier
from calculator.presentation.charts.svg import Chart
from calculator.presentation.notices import Notice
from calculator.presentation.tables import Table
from calculator.serializers.plan import serialize_plan
from calculator.views import run_ownership
from calculator.views.concurrency import limit_concurrency
from calculator.views.responses import (
    is_json_request,
    render_json,
    render_json_errors,
    render_live_page,
)


@dataclass(frozen=True)
class PlanContext:
    price_notices: list[Notice]
    # A callable, so that the partial makes no query for a menu that it lacks.
    list_pilot_choices: Callable[[], list[tuple[str, str]]]
    title: str = "Plan a comparison"
    plan: Plan | None = None
    advice: Sequence[Notice] = ()
    suggested_gap: str | None = None
    runs: Sequence[presentation.RunCost] = ()
    budget_note: str | None = None
    design_table: Table | None = None
    frontier_chart: Chart | None = None


@require_safe
def show_plan(request: HttpRequest) -> HttpResponse:
    form = PlanForm(request.GET)
    series_list = [form.series] if form.series else []
    return limit_concurrency(request, series_list, partial(_render_plan, request, form))


def _render_plan(request: HttpRequest, form: PlanForm) -> HttpResponse:
    if form.series and not form.get_first_error(*PILOT_NAMES):
        k, spread = form.cleaned_data["k"], float(form.cleaned_data["spread"])
        with form.capture_option_errors():
            form.loaded_pilot = load_pilot(form.series, k, spread, form.parse_options())
    inputs = form.build_inputs()
    plan = create_plan(inputs, form.loaded_pilot, form.prices) if inputs else None
    if not is_json_request(request):
        return render_live_page(request, "plan", form, **vars(_build_context(request, form, plan)))
    if form.errors or not plan:
        return render_json_errors(form)
    return render_json(serialize_plan(plan, presentation.list_notes(form, plan), form.link))


def _build_context(request: HttpRequest, form: PlanForm, plan: Plan | None) -> PlanContext:
    pilot_run = form.cleaned_data.get("pilot")
    context = PlanContext(
        price_notices=presentation.list_plan_price_notices(form, plan),
        list_pilot_choices=partial(run_ownership.list_run_choices, request, "None", pilot_run),
    )
    if not plan:
        return context
    if design := plan.designs.suggested:
        gap = presentation.format_detectable_gap(design.detectable_gap, plan)
        runs = presentation.list_run_costs(form, plan, design)
        context = replace(context, suggested_gap=gap, runs=runs)
    return replace(
        context,
        title=presentation.build_title(plan),
        plan=plan,
        advice=presentation.list_advice(form, plan),
        budget_note=form.get_first_error("budget") or presentation.describe_budget(plan),
        design_table=presentation.build_design_table(plan),
        frontier_chart=draw_frontier(plan),
    )
