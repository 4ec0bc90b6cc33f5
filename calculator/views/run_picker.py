"""The pages on which runs are chosen for Compare and Rank."""

import re
from dataclasses import dataclass

from django.conf import settings
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from calculator.analysis.options import (
    validate_options,
)
from calculator.analysis.run_search import RunSearch, load_runs
from calculator.forms.compare import SIDES, CompareForm
from calculator.forms.query import build_url
from calculator.forms.rank import MAX_RUN_COUNT, RankForm
from calculator.forms.upload import UploadForm
from calculator.models import generate_token
from calculator.presentation.run_list import RunRow, build_run_row
from calculator.views.responses import is_export_request, is_htmx_request, render_html
from calculator.views.run_ownership import parse_run_search, set_browser_cookie

MAX_ROW_COUNT = 50
# Not same_items and same_scorer, which vouch only for the runs that were chosen before.
KEPT_OPTIONS = (
    *("k", "b_k", "metric", "threshold", "scorer"),
    *("cluster", "group_by", "errors", "scope", "max_drop"),
)


@dataclass(frozen=True)
class RunPickerPage:
    form: CompareForm | RankForm
    options: dict[str, str]
    search: RunSearch
    rows: list[RunRow]  # the chosen runs, then the latest matches
    matches: Page[str]
    nonce: str


@dataclass(frozen=True)
class SideChoice:
    name: str
    role: str
    run_id: str
    value: str  # of the chosen run's radio button
    pasted_link: str
    upload_form: UploadForm


def is_picker_request(request: HttpRequest, has_runs: bool) -> bool:
    if is_export_request(request):
        return False
    return "choose" in request.GET or not (has_runs or is_htmx_request(request))


def render_compare_picker(request: HttpRequest, form: CompareForm) -> HttpResponse:
    if form.is_form_submission and all(form.runs):
        return _redirect_to_result(form)
    if not (form.is_form_submission and "choose" in request.GET):
        form.clear_required_run_errors()
        if form.is_form_submission:
            return HttpResponseRedirect(form.link)
    sides = []
    for side, role, run in zip(SIDES, ("the baseline", "the challenger"), form.runs, strict=True):
        run_id = value = run.id if run else ""
        # The series is part of the run's value, so choosing another run cannot send a stale one.
        if run and run.all_series[1:] and (series := form.cleaned_data.get(f"{side}_series")):
            value = build_url("run", {"series": series}, run.id)
        link = "" if run else request.GET.get(f"{side}_link", "")
        sides.append(SideChoice(side, role, run_id, value, link, UploadForm(auto_id=f"{side}_%s")))
    return _render_picker(request, form, [side.run_id for side in sides], sides=sides)


def render_rank_picker(request: HttpRequest, form: RankForm) -> HttpResponse:
    if form.is_form_submission and form.chosen_runs:
        if (form := _drop_invalid_options(form)).selected_series[1:]:
            return _redirect_to_result(form)
        form.add_error("runs", "Choose at least one more run: a ranking needs two models.")
    elif not form.is_form_submission and form.has_error("runs", "required"):
        del form.errors["runs"]
        form.cleaned_data["runs"] = ""
    # Read from the text, so that one unknown id does not clear the other choices.
    run_ids = re.findall(r"\b[A-Za-z0-9]{24}\b", form.data["runs"] or "")[:MAX_RUN_COUNT]
    upload_form = UploadForm(auto_id="%s")
    return _render_picker(request, form, run_ids, chosen_ids=run_ids, upload_form=upload_form)


def _render_picker(
    request: HttpRequest, form: CompareForm | RankForm, run_ids: list[str], **context: object
) -> HttpResponse:
    search = parse_run_search(request)
    matches = Paginator(search.find_ids(), MAX_ROW_COUNT).page(1)
    page = RunPickerPage(
        form=form,
        options=form.get_chosen_params(*KEPT_OPTIONS),
        search=search,
        rows=[build_run_row(run, search.browser) for run in load_runs([*run_ids, *matches])],
        matches=matches,
        nonce=generate_token(),
    )
    response = render_html(f"calculator/{form.route}_picker", vars(page) | context)
    return set_browser_cookie(request, response)


def _redirect_to_result(form: CompareForm | RankForm) -> HttpResponse:
    link = _drop_invalid_options(form).link
    return HttpResponseRedirect(link, max_length=settings.MAX_QUERY_BYTES)


def _drop_invalid_options[Form: CompareForm | RankForm](form: Form) -> Form:
    """Return the form without the options that its runs cannot support."""
    with form.capture_option_errors():
        validate_options(form.selected_series, form.options)
    invalid_names = set(form.errors)
    n = [series.sample_count / series.item_count for series in form.selected_series]
    b_k = form.cleaned_data.get("b_k")
    for name, sample_counts in (("k", n[:1] if b_k else n), ("b_k", n[1:])):
        if sample_counts and (form.cleaned_data.get(name) or 1) > min(sample_counts):
            invalid_names.add(name)
    if not (invalid_names := invalid_names.intersection(KEPT_OPTIONS, form.explicit_params)):
        return form
    params = {name: v for name, v in form.explicit_params.items() if name not in invalid_names}
    return _drop_invalid_options(type(form)(params | {"go": "1"}))
