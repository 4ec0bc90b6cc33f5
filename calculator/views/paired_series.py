"""The request flow that /compare/ and /rank/ share."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from calculator.forms.runs import ScoringForm
from calculator.views.concurrency import limit_concurrency
from calculator.views.responses import is_export_request, render_json_errors, render_live_page


def render_paired_series[Form: ScoringForm](
    request: HttpRequest,
    form: Form,
    render_result: Callable[[HttpRequest, Form], HttpResponse],
    error_title: str,
) -> HttpResponse:
    """Respond with `render_result`, or with the errors of `form` and of its analysis."""
    is_export = is_export_request(request)
    is_redirect = form.is_form_submission and not is_export

    def respond() -> HttpResponse:
        if not form.errors and not is_redirect:
            with form.capture_option_errors():
                return render_result(request, form)
        if is_export:
            return render_json_errors(form)
        return render_live_page(request, form.route, form, title=error_title)

    return limit_concurrency(request, form.selected_series, respond, form.options.is_slow)
