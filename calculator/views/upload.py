"""/runs/: the upload form with the list of runs, and the upload itself."""

import threading
import traceback
from dataclasses import dataclass

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Page, Paginator
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.datastructures import MultiValueDict
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect

from calculator.analysis.run_search import RunSearch, load_runs
from calculator.forms.query import build_url
from calculator.forms.run import RunForm
from calculator.forms.upload import UploadForm
from calculator.models import Run, generate_token, save_run
from calculator.presentation.column_picker import ColumnPicker, build_column_picker
from calculator.presentation.links.upload import build_upload_redirect
from calculator.presentation.run_list import RunRow, build_run_row
from calculator.readers import AmbiguousTableError, LimitExceededError, ParseError, limits
from calculator.serializers.run import serialize_run
from calculator.serializers.run_list import serialize_listed_run
from calculator.views.responses import (
    is_htmx_request,
    is_json_request,
    render_busy_response,
    render_html,
    render_json,
)
from calculator.views.run_ownership import get_browser_token, parse_run_search, set_browser_cookie
from calculator.views.upload_handler import spool_uploads

PAGE_SIZE = 15
JSON_PAGE_SIZE = 100

# Per worker. Parsing takes memory and the GIL, so one upload is parsed at a time, and the
# semaphore leaves half of the threads for pages.
upload_semaphore = threading.BoundedSemaphore(32)
parse_lock = threading.Lock()


@dataclass(frozen=True)
class RunsPage:
    form: UploadForm
    action: str
    nonce: str
    picker: ColumnPicker | None
    search: RunSearch
    rows: list[RunRow]
    page: Page[str]
    page_link: str  # ends where `page=` can follow
    notices: list[str]


@csrf_exempt  # scripts have no token, so the Origin header is checked instead
@require_http_methods(["GET", "HEAD", "POST"])
def handle_runs(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        if is_json_request(request):
            return _render_listed_runs(request)
        return _render_page(request, UploadForm(auto_id="%s"))
    _check_origin(request)
    if not upload_semaphore.acquire(blocking=False):
        return render_busy_response(request, "Too many uploads at once")
    try:
        with spool_uploads(request):
            return _create_run(request)
    finally:
        upload_semaphore.release()


def _check_origin(request: HttpRequest) -> None:
    origins = [f"{request.scheme}://{request.get_host()}", *settings.CSRF_TRUSTED_ORIGINS]
    if request.headers.get("Origin", origins[0]) not in origins:
        raise PermissionDenied("A page on another site cannot upload here.")


def _create_run(request: HttpRequest) -> HttpResponse:
    # Scripts put fields in the query, beside `format`, as readily as in the body.
    fields = MultiValueDict(dict(request.GET.lists()) | dict(request.POST.lists()))
    form = UploadForm(fields, request.FILES, auto_id="%s")
    if not form.is_valid():
        return _render_refusal(request, form)
    with parse_lock:
        try:
            run = _save_once(form, get_browser_token(request))
        except ParseError as error:
            traceback.clear_frames(error.__traceback__)  # they hold arrays, in reference cycles
            return _render_refusal(request, form, error)
        return set_browser_cookie(request, _render_success(request, run))


def _save_once(form: UploadForm, browser: str) -> Run:
    """A form that is submitted twice with one `nonce`, as by a double click, saves one run."""
    run_id = form.derive_run_id(browser) if form.cleaned_data["nonce"] else None
    parsed_run = form.parse_run()
    try:
        return save_run(parsed_run, form.run_name, browser, form.cleaned_data["listed"], run_id)
    except IntegrityError:
        if run_id is None:
            raise
        return Run.objects.get(pk=run_id)


def _render_success(request: HttpRequest, run: Run) -> HttpResponse:
    if is_json_request(request):
        form, content = RunForm(request.GET, run), None
        if not form.errors:
            with form.capture_option_errors():
                content = serialize_run(form)
        # The run is saved, so an invalid scoring option must not withhold its links.
        content = content or serialize_run(RunForm({}, run))
        return render_json(content | {"manage_link": run.manage_link}, 201)
    if not is_htmx_request(request):
        params = request.GET.dict() | request.POST.dict()
        return HttpResponseRedirect(build_upload_redirect(params, run), status=303)
    if "into" in request.GET:  # upload.js adds the run to the picker's current choices
        return HttpResponse(status=201, headers={"Location": run.get_absolute_url()})
    return HttpResponseClientRedirect(run.get_absolute_url())


def _render_refusal(
    request: HttpRequest, form: UploadForm, error: ParseError | None = None
) -> HttpResponse:
    is_too_large = isinstance(error, LimitExceededError)
    picker = None
    if isinstance(error, AmbiguousTableError) and not is_json_request(request):
        picker = build_column_picker(form, error)
        if error.option:
            form.add_error(error.option, picker.question)
    elif error:
        form.add_error("file" if form.uploads else "text", [*error.args, "Nothing was saved."])
    errors = {name: list(field_errors) for name, field_errors in form.errors.items()}
    if is_json_request(request):
        extra = {"columns": error.preview.columns} if isinstance(error, AmbiguousTableError) else {}
        return render_json({"errors": errors} | extra, 413 if is_too_large else 400)
    status = 413 if is_too_large else 200
    if not is_htmx_request(request):
        return _render_page(request, form, picker, status)
    template = "calculator/_upload_question" if picker else "calculator/_refusal"
    return render_html(template, {"picker": picker, "errors": errors}, status)


def _render_listed_runs(request: HttpRequest) -> HttpResponse:
    run_ids = RunSearch(request.GET.get("q", "")).find_ids()
    page = Paginator(run_ids, JSON_PAGE_SIZE).get_page(request.GET.get("page"))
    runs = [serialize_listed_run(run) for run in load_runs(page)]
    return render_json({"runs": runs, "page": page.number, "pages": page.paginator.num_pages})


def _render_page(
    request: HttpRequest, form: UploadForm, picker: ColumnPicker | None = None, status: int = 200
) -> HttpResponse:
    search = parse_run_search(request)
    page = Paginator(search.find_ids(), PAGE_SIZE).get_page(request.GET.get("page"))
    context = RunsPage(
        form=form,
        # A refused upload from a run picker keeps its way back there.
        action=request.get_full_path() if "into" in request.GET else request.path,
        nonce=generate_token(),
        picker=picker,
        search=search,
        rows=[build_run_row(run, search.browser) for run in load_runs(page)],
        page=page,
        page_link=build_url("runs", {"q": search.query, "mine": int(search.is_own_only)}) + "&",
        notices=[str(message) for message in messages.get_messages(request)],
    )
    response = render_html("calculator/runs", vars(context) | {"limits": limits}, status)
    return set_browser_cookie(request, response)
