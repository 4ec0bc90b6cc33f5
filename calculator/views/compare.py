from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from calculator.analysis.changes import count_changes, list_changes
from calculator.analysis.comparison import Comparison
from calculator.forms.compare import CompareForm
from calculator.presentation import spreadsheet
from calculator.presentation.compare_page import build_compare_page
from calculator.presentation.items import list_change_columns
from calculator.presentation.names import name_series
from calculator.presentation.tables import get_page
from calculator.serializers.compare import serialize_comparison
from calculator.views.paired_series import render_paired_series
from calculator.views.responses import (
    is_csv_request,
    is_json_request,
    render_csv,
    render_json,
    render_live_page,
)
from calculator.views.run_picker import is_picker_request, render_compare_picker

CHANGE_PAGE_SIZE = 25


@require_safe
def show_comparison(request: HttpRequest) -> HttpResponse:
    form = CompareForm(request.GET)
    if is_picker_request(request, has_runs=all(form.runs)):
        return render_compare_picker(request, form)
    return render_paired_series(request, form, _render_comparison, "Compare two runs")


def _render_comparison(request: HttpRequest, form: CompareForm) -> HttpResponse:
    comparison = Comparison(form.inputs)
    if is_csv_request(request):
        columns = list_change_columns(comparison, list_changes(comparison))
        name = " vs ".join(name_series(comparison.entries))
        return render_csv(name, spreadsheet.encode_columns(columns))
    page, rows = get_page(count_changes(comparison), CHANGE_PAGE_SIZE, request.GET.get("page"))
    changes = list_changes(comparison, rows)
    if is_json_request(request):
        return render_json(serialize_comparison(form, comparison, changes, page))
    context = build_compare_page(form, comparison, changes, page)
    return render_live_page(request, "compare", form, **vars(context))
