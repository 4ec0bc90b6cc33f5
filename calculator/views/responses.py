"""One view serves a page, its htmx partial and its JSON. This is what they share."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from django import forms
from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.template.loader import render_to_string
from django.utils.http import content_disposition_header

from calculator.forms.query import QueryForm
from calculator.presentation.charts.svg import Chart
from pricing.numbers import format_decimal

RETRY_AFTER_SECONDS = 5
MAX_FILENAME_LENGTH = 120


class DecimalEncoder(DjangoJSONEncoder):
    """Writes money without an exponent or trailing zeros."""

    def default(self, o: Any) -> Any:
        return format_decimal(o) if isinstance(o, Decimal) else super().default(o)


def is_json_request(request: HttpRequest) -> bool:
    return request.GET.get("format") == "json"


def is_csv_request(request: HttpRequest) -> bool:
    return request.GET.get("format") == "csv"


def is_export_request(request: HttpRequest) -> bool:
    return is_json_request(request) or is_csv_request(request)


def join_repeated(request: HttpRequest, name: str) -> dict[str, Any]:
    """Return the query, with the values of the list parameter `name` joined by commas."""
    joined = {name: ",".join(request.GET.getlist(name))} if name in request.GET else {}
    return request.GET.dict() | joined


def is_htmx_request(request: HttpRequest) -> bool:
    return bool(request.htmx)  # type: ignore[attr-defined]


def render_json(content: Mapping[str, Any], status: int = 200) -> HttpResponse:
    return JsonResponse(
        content, DecimalEncoder, status=status, json_dumps_params={"allow_nan": False}
    )


def render_json_errors(form: forms.Form, status: int = 400) -> HttpResponse:
    return render_json({"errors": {name: list(each) for name, each in form.errors.items()}}, status)


def render_csv(name: str, content: bytes) -> HttpResponse:
    return _render_download(f"{name}.csv", content, "text/csv; charset=utf-8")


def render_html(template: str, context: dict[str, Any], status: int = 200) -> HttpResponse:
    response = HttpResponse(render_to_string(f"{template}.html", context), status=status)
    response["Vary"] = "HX-Request"  # or Back would show a bare partial
    return response


def render_live_page(
    request: HttpRequest, name: str, form: QueryForm, **context: Any
) -> HttpResponse:
    if form.is_form_submission:  # on to the lasting link
        return HttpResponseRedirect(form.link, max_length=settings.MAX_QUERY_BYTES)
    chart = context.get(request.GET.get("chart", ""))
    if request.GET.get("format") == "svg" and isinstance(chart, Chart):
        name = f"{name} {request.GET['chart']}.svg"
        return _render_download(name, chart.render_document().encode(), "image/svg+xml")
    template = f"calculator/_{name}" if is_htmx_request(request) else f"calculator/{name}"
    return render_html(template, {"form": form, **context})


def render_error_response(
    request: HttpRequest, status: int, title: str, advice: str, field: str = "__all__"
) -> HttpResponse:
    message = f"{title}. {advice}"
    if is_json_request(request):
        return render_json({"errors": {field: [message]}}, status)
    if is_htmx_request(request):
        return render_html("calculator/_refusal", {"errors": {field: [message]}}, status)
    return render_html("error", {"status": status, "title": title, "advice": advice}, status)


def render_busy_response(request: HttpRequest, title: str) -> HttpResponse:
    response = render_error_response(request, 503, title, "Try again in a moment.")
    response["Retry-After"] = str(RETRY_AFTER_SECONDS)
    return response


def _render_download(filename: str, content: bytes, content_type: str) -> HttpResponse:
    stem, _, extension = filename.rpartition(".")
    words = re.findall(r"\w+", stem.lower())
    filename = f"{'-'.join(words)[-MAX_FILENAME_LENGTH:] or 'results'}.{extension}"
    disposition = str(content_disposition_header(as_attachment=True, filename=filename))
    return HttpResponse(content, content_type, headers={"Content-Disposition": disposition})
