"""Renaming, listing and deleting a run. Each action is idempotent, so a double click is safe."""

from dataclasses import dataclass

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from calculator.forms.upload import RenameForm
from calculator.models import Run
from calculator.presentation.run_list import RunRow, build_run_row
from calculator.views.run_ownership import is_owner

LISTED_MESSAGE = "Listed. Everyone who can reach this server can now find and open this run."
UNLISTED_MESSAGE = "Unlisted. Only those who have this run’s link can open it."


@dataclass(frozen=True)
class ManagePage:
    run: RunRow
    manage_link: str
    form: RenameForm
    is_confirming_deletion: bool


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def manage_run(request: HttpRequest, run_id: str) -> HttpResponse:
    run = Run.objects.filter(pk=run_id).first()
    if run and not (_has_manage_key(request, run) or is_owner(request, run)):
        raise PermissionDenied(
            "Only the browser that uploaded this run, or its private manage link, can change it."
        )
    if "delete" in request.POST:
        Run.objects.filter(pk=run_id).delete()
        messages.success(request, f"Deleted “{run.name}”." if run else "The run is deleted.")
        return redirect("runs")
    if not run:
        raise Http404
    if "listed" in request.POST:
        is_listed = request.POST["listed"] == "1"
        message = LISTED_MESSAGE if is_listed else UNLISTED_MESSAGE
        return _update_run(request, run, message, is_listed=is_listed)
    form = RenameForm(request.POST if "name" in request.POST else None, initial={"name": run.name})
    if form.is_valid():
        name = form.cleaned_data["name"]
        return _update_run(request, run, f"The run is now named “{name}”.", name=name)
    page = ManagePage(build_run_row(run), run.manage_link, form, "ask_to_delete" in request.POST)
    return render(request, "calculator/manage.html", vars(page))


def _has_manage_key(request: HttpRequest, run: Run) -> bool:
    return constant_time_compare(request.GET.get("key", ""), run.manage_key)


def _update_run(request: HttpRequest, run: Run, message: str, **changes: object) -> HttpResponse:
    Run.objects.filter(pk=run.pk).update(**changes)  # `save` would recreate a deleted run
    messages.success(request, message)
    return redirect(request.get_full_path())
