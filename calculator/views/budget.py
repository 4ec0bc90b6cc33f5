from dataclasses import dataclass
from decimal import Decimal

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.views.decorators.http import require_safe

from calculator.analysis.budget import Budget, compute_budget
from calculator.forms.budget import MAX_MODEL_COUNT, MAX_ROW_COUNT, BudgetForm
from calculator.presentation.budget import (
    ColumnView,
    RowView,
    build_budget_title,
    build_csv_table,
    list_budget_notices,
    list_columns,
    list_rows,
    list_sums,
)
from calculator.presentation.links.budget import build_edited_link
from calculator.presentation.notices import Notice, describe_preset
from calculator.presentation.spreadsheet import encode_rows
from calculator.serializers.budget import serialize_budget
from calculator.views.responses import (
    is_csv_request,
    is_htmx_request,
    is_json_request,
    join_repeated,
    render_csv,
    render_json,
    render_json_errors,
    render_live_page,
)


@dataclass(frozen=True)
class BudgetContext:
    title: str
    budget: Budget | None
    notices: list[Notice]
    columns: list[ColumnView]
    rows: list[RowView]
    sums: list[tuple[str, Decimal | None]]
    preset_descriptions: list[str]
    max_row_count: int = MAX_ROW_COUNT
    max_model_count: int = MAX_MODEL_COUNT


@require_safe
def show_budget(request: HttpRequest) -> HttpResponse:
    form = BudgetForm(join_repeated(request, "pick"))
    if link := build_edited_link(form):  # the inputs change, so the whole page loads
        if is_htmx_request(request):
            return HttpResponse(headers={"HX-Redirect": link})
        return HttpResponseRedirect(link, max_length=settings.MAX_QUERY_BYTES)
    inputs = form.inputs
    budget = compute_budget(inputs, form.prices) if inputs else None
    if not budget and (is_json_request(request) or is_csv_request(request)):
        return render_json_errors(form)
    if budget and is_csv_request(request):
        return render_csv("budget", encode_rows(*build_csv_table(budget)))
    notices, rows = list_budget_notices(form, budget), list_rows(form, budget) if budget else []
    if budget and is_json_request(request):
        notes = [notice.text for notice in notices]
        return render_json(serialize_budget(budget, rows, notes, form.link))
    presets = dict.fromkeys(row.preset.benchmark for row in form.rows)
    context = BudgetContext(
        title=build_budget_title(budget),
        budget=budget,
        notices=notices,
        columns=list_columns(budget) if budget else [],
        rows=rows,
        sums=list_sums(budget) if budget else [],
        preset_descriptions=[describe_preset(preset) for preset in presets if preset],
    )
    return render_live_page(request, "budget", form, **vars(context))
