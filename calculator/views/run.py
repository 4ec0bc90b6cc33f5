from functools import partial

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from calculator.analysis.judge_correction import correct_score
from calculator.analysis.options import validate_options
from calculator.analysis.scoring import ScoredSeries
from calculator.forms.run import RunForm
from calculator.models import Run
from calculator.presentation import spreadsheet
from calculator.presentation.items import list_item_columns
from calculator.presentation.run_page import build_run_page
from calculator.serializers.run import serialize_run
from calculator.views import run_ownership
from calculator.views.concurrency import limit_concurrency
from calculator.views.responses import (
    is_export_request,
    is_json_request,
    join_repeated,
    render_csv,
    render_json,
    render_json_errors,
    render_live_page,
)


@require_safe
def show_run(request: HttpRequest, run_id: str) -> HttpResponse:
    form = RunForm(join_repeated(request, "k"), get_object_or_404(Run, pk=run_id))
    series_list = form.requested_series if is_json_request(request) else form.selected_series
    respond = partial(_render_export if is_export_request(request) else _render_page, request, form)
    return limit_concurrency(request, series_list, respond, form.options.is_slow)


def _render_export(request: HttpRequest, form: RunForm) -> HttpResponse:
    if not form.errors:
        with form.capture_option_errors():
            if is_json_request(request):
                return render_json(serialize_run(form))
            scored = _score_series(form)
            columns = list_item_columns(scored, form.cleaned_data["k"])
            return render_csv(scored.series.title, spreadsheet.encode_columns(columns))
    return render_json_errors(form)


def _render_page(request: HttpRequest, form: RunForm) -> HttpResponse:
    context: dict[str, object] = {"title": form.run.name}
    if not form.input_error:
        with form.capture_option_errors():
            scored, correction = _score_series(form), None
            if form.judge_checks:
                with form.capture_option_errors():
                    correction = correct_score(scored, form.judge_checks)
            context = vars(build_run_page(form, scored, correction, request.GET.get("page")))
    is_owner = run_ownership.is_owner(request, form.run)
    return render_live_page(request, "run", form, is_owner=is_owner, **context)


def _score_series(form: RunForm) -> ScoredSeries:
    validate_options(form.selected_series, form.options)
    return ScoredSeries(form.selected_series[0], form.options)
