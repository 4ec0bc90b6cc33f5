"""What the admin pages for models and for prices share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.auth.views import redirect_to_login
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Model, Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.template.response import TemplateResponse
from django.urls import URLPattern, reverse
from django.utils.html import format_html

from pricing.edits import mark_checked
from pricing.lookup import get_price_list
from pricing.models import HistoryEntry, Price, PricedModel, PriceQuerySet, Revision
from pricing.search import search_models

type View = Callable[..., HttpResponse]

DRAFT_PARAMETER = "draft"
HISTORY_PAGE_SIZE = 100


class PriceListAdmin[Row: Model](admin.ModelAdmin[Row]):
    empty_value_display = ""
    list_per_page = 50
    object_history_template = "admin/pricing/history.html"
    model_lookup: str  # from this admin's rows to their PricedModel

    def has_view_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        """Models and prices link to each other, and /prices/ shows both to everyone."""
        return request.user.has_module_perms("pricing")

    def has_delete_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return False

    def get_extra_urls(self) -> list[URLPattern]:
        raise NotImplementedError

    def get_history_entries(self, row: Row) -> QuerySet[HistoryEntry]:
        raise NotImplementedError

    def get_urls(self) -> list[URLPattern]:
        patterns = [*self.get_extra_urls(), *super().get_urls()]
        for pattern in patterns:
            pattern.callback = _guard_writes(pattern.callback)
        return patterns

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Row], search_term: str
    ) -> tuple[QuerySet[Row], bool]:
        if search_term:
            models = search_models(get_price_list().models.values(), search_term)
            queryset = queryset.filter(**{f"{self.model_lookup}__in": [each.pk for each in models]})
        return queryset, False

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        response = super().history_view(request, object_id, extra_context)
        if isinstance(response, TemplateResponse) and (context := response.context_data):
            paginator = Paginator(self.get_history_entries(context["object"]), HISTORY_PAGE_SIZE)
            context["page"] = paginator.get_page(request.GET.get("page"))
        return response


def prefetch_active_prices[Row: Model](rows: QuerySet[Row], lookup: str) -> QuerySet[Row]:
    """Sets `active_prices` on each row's PricedModel."""
    prices = Price.objects.filter_active()
    return rows.prefetch_related(Prefetch(lookup, prices, to_attr="active_prices"))


def render_admin_page(
    request: HttpRequest, template_name: str, title: str, **context: Any
) -> HttpResponse:
    context |= admin.site.each_context(request) | {"title": title}
    return TemplateResponse(request, f"admin/pricing/{template_name}.html", context)


def format_link(url: str, text: str) -> str:
    return format_html('<a href="{}">{}</a>', url, text)


def get_change_url(row: Model) -> str:
    return reverse(f"admin:pricing_{row._meta.model_name}_change", args=[row.pk])


def get_new_price_url(model: PricedModel) -> str:
    return reverse("admin:pricing_price_add", query={"model": model.pk})


def add_recent_action(request: HttpRequest, model: PricedModel, message: str) -> None:
    """For the sidebar of the admin's index. The lasting record is a HistoryEntry."""
    user_id: Any = request.user.pk
    LogEntry.objects.log_actions(user_id, [model], CHANGE, message)


def report_count(request: HttpRequest, count: int, label: str, reason_for_none: str) -> None:
    if count:
        messages.success(request, f"{label}: {count:,}.")
    else:
        messages.warning(request, f"Nothing changed: {reason_for_none}.")


def mark_prices_checked(request: HttpRequest, prices: PriceQuerySet) -> None:
    count = mark_checked(prices, request.user.get_username())
    report_count(request, count, "Prices marked as checked today", "there is no price to check")


def get_draft(request: HttpRequest) -> QueryDict | None:
    """The form data of a POST that was interrupted by an expired session."""
    if request.method == "POST" or DRAFT_PARAMETER not in request.GET:
        return None
    return QueryDict(request.GET[DRAFT_PARAMETER])


def _guard_writes(view: View) -> View:
    """Serialize POSTs, keep their input across a login, and report a new default model."""

    @wraps(view)
    def guarded_view(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if request.method != "POST":
            return view(request, **arguments)
        if not admin.site.has_permission(request):
            return _redirect_to_login(request)
        old_default = get_price_list().default_model
        with transaction.atomic():
            Revision.acquire_lock()
            response = view(request, **arguments)
        default = get_price_list().default_model
        if default != old_default:
            name = default.qualified_name if default else "no model"
            messages.info(request, f"The calculator now opens on {name}.")
        return response

    return guarded_view


def _redirect_to_login(request: HttpRequest) -> HttpResponse:
    messages.warning(request, "Your session expired, so nothing was saved. Log in to continue.")
    query, draft = request.GET.copy(), request.POST.copy()
    if "action" not in draft:  # a changelist would take the parameter for a filter
        draft.pop("csrfmiddlewaretoken", None)
        query[DRAFT_PARAMETER] = draft.urlencode()
    return redirect_to_login(f"{request.path}?{query.urlencode()}", reverse("admin:login"))
