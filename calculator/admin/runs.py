from datetime import timedelta
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db import DatabaseError
from django.db.models import Count, Max, Min, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.dateparse import parse_datetime

from calculator.admin.storage import delete_runs, reclaim_disk_space
from calculator.forms.runs import extract_run_id
from calculator.models import Run
from calculator.presentation.formatting import format_quantity, format_size

AGE_LABELS = {"7": "A week", "30": "30 days", "90": "90 days", "365": "A year"}
PREVIEW_RUN_COUNT = 10


class AgeFilter(admin.SimpleListFilter):
    title = "age: older than"
    parameter_name = "older_than"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return list(AGE_LABELS.items())

    def queryset(self, request: HttpRequest, queryset: QuerySet[Run]) -> QuerySet[Run]:
        if (days := self.value()) is None:
            return queryset
        if days not in AGE_LABELS:  # ignoring it would offer every run for deletion
            return queryset.none()
        return queryset.filter(uploaded_at__lt=timezone.now() - timedelta(days=int(days)))


@admin.register(Run)
class RunAdmin(admin.ModelAdmin[Run]):
    actions = ["delete_selected"]
    list_display = ["name", "uploaded_at", "format_run_size"]
    list_filter = [AgeFilter, "is_listed"]
    search_fields = ["name", "=id"]
    readonly_fields = ["id", "uploaded_at", "format_run_size"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def view_on_site(self, run: Run) -> str:
        return run.get_absolute_url()

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Run], search: str) -> Any:
        return super().get_search_results(request, queryset, extract_run_id(search))

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """List only the run: its series have no permissions or admin pages of their own."""
        return [str(run) for run in objs], {"runs": len(objs)}, set(), []

    @admin.display(description="size", ordering="size")
    def format_run_size(self, run: Run) -> str:
        return format_size(run.size)

    @admin.action(description="Delete selected runs", permissions=["delete"])
    def delete_selected(self, request: HttpRequest, runs: QuerySet[Run]) -> HttpResponse | None:
        """Replaces Django's action, whose confirmation form has one field for each run."""
        is_confirmed = "post" in request.POST
        if is_confirmed and (newest := parse_datetime(request.POST.get("newest", ""))):
            runs = runs.filter(uploaded_at__lte=newest)  # spare runs that the page did not count
        totals = runs.aggregate(
            count=Count("pk"),
            size=Sum("size"),
            oldest=Min("uploaded_at"),
            newest=Max("uploaded_at"),
        )
        if not totals["count"]:
            self.message_user(request, "These runs are deleted already.", messages.INFO)
            return None
        summary = f"{format_quantity(totals['count'], 'run')} ({format_size(totals['size'])})"
        if not is_confirmed:
            context = self.admin_site.each_context(request) | {
                "title": f"Delete {summary}?",
                "opts": self.opts,
                "totals": totals,
                "largest_runs": runs.order_by("-size")[:PREVIEW_RUN_COUNT],
                "selected_ids": request.POST.getlist(ACTION_CHECKBOX_NAME),
            }
            return TemplateResponse(request, "admin/calculator/run/delete_runs.html", context)
        self.log_deletions(request, runs.only("name"))
        delete_runs(runs)
        self.message_user(request, f"Deleted {summary}.", messages.SUCCESS)
        try:
            reclaim_disk_space(totals["size"])
        except DatabaseError as error:
            message = f"The database will reuse the space, but could not shrink its files: {error}"
            self.message_user(request, message, messages.WARNING)
        return None
