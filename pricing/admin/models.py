"""The list of models, and a model's page with its timeline."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.html import format_html

from pricing.admin.common import (
    PriceListAdmin,
    format_link,
    get_change_url,
    get_draft,
    get_new_price_url,
    mark_prices_checked,
    prefetch_active_prices,
    report_count,
)
from pricing.admin.forms import PricedModelForm
from pricing.admin.imports import show_import
from pricing.changes import describe_changes, summarize_price
from pricing.edits import load_timeline, record_history
from pricing.lookup import get_price_list
from pricing.models import HistoryEntry, Price, PricedModel, get_today
from pricing.timeline import DateRange, Status, Timeline

MAX_WITHDRAWN_ROWS = 20


@dataclass(frozen=True)
class TimelineRow:
    price: Price
    dates: DateRange
    status: Status
    changes: str  # from the price before it


class PricedModelAdmin(PriceListAdmin[PricedModel]):
    form = PricedModelForm
    model_lookup = "pk"
    list_filter = ["provider", "hidden"]
    search_fields = ["name", "slug", "provider"]
    actions = ["still_correct", "make_default", "hide", "show"]
    fieldsets = [
        (None, {"fields": ["slug", "name", "provider", "pricing_page", "hidden"]}),
        ("Imports", {"fields": ["genai_prices_id", "genai_prices_provider", "off_peak"]}),
    ]

    def get_extra_urls(self) -> list[URLPattern]:
        return [path("import/", self.admin_site.admin_view(show_import), name="import_prices")]

    def get_history_entries(self, row: PricedModel) -> QuerySet[HistoryEntry]:
        return row.history_entries.all()

    def get_queryset(self, request: HttpRequest) -> QuerySet[PricedModel]:
        return prefetch_active_prices(super().get_queryset(request), "prices")

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        columns = ["format_name", "provider", "format_current", "format_age", "format_next"]
        can_add_price = request.user.has_perm("pricing.add_price")
        return [*columns, "format_new_price_link"] if can_add_price else columns

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["slug"] if obj else []

    def get_form(self, request: HttpRequest, *args: Any, **options: Any) -> Any:
        form_class = super().get_form(request, *args, **options)
        return partial(form_class, draft) if (draft := get_draft(request)) else form_class

    def add_view(self, request: HttpRequest, *args: Any, **options: Any) -> HttpResponse:
        identity = {name: request.POST.get(name, "").strip() for name in ("slug", "name")}
        model = PricedModel.objects.filter(**identity).first()
        if model and self.has_add_permission(request):  # the second request of a double click
            messages.info(request, f"{model.qualified_name} is already on the list.")
            return HttpResponseRedirect(get_change_url(model))
        return super().add_view(request, *args, **options)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **options: Any
    ) -> HttpResponse:
        if model := context["original"]:
            withdrawn_prices = model.prices.filter_withdrawn().order_by("-withdrawn_at", "-id")
            context |= {
                "title": model.qualified_name,
                "subtitle": None,
                "show_save_and_add_another": False,
                "show_save_and_continue": False,
                "timeline_rows": _build_timeline_rows(load_timeline(model)),
                "withdrawn_prices": withdrawn_prices[:MAX_WITHDRAWN_ROWS],
                "withdrawn_count": withdrawn_prices.count(),
            }
        return super().render_change_form(request, context, *args, **options)

    def save_model(self, request: HttpRequest, obj: PricedModel, form: Any, change: bool) -> None:
        names = set(form.changed_data)
        if obj.genai_prices_id and not obj.genai_prices_provider:
            obj.genai_prices_provider = obj.provider.lower()
            names.add("genai_prices_provider")
        if not change:
            obj.save()
            record_history(obj, request.user.get_username(), f"Added as {obj.qualified_name}.")
        elif changes := _describe_model_changes(PricedModel.objects.get(pk=obj.pk), obj, names):
            obj.save(update_fields=names)
            record_history(obj, request.user.get_username(), f"Changed: {changes}.")
            messages.success(request, f"Changed {obj.qualified_name}: {changes}.")
        else:
            messages.info(request, f"{obj.qualified_name} is already saved with these values.")

    def response_change(self, request: HttpRequest, obj: PricedModel) -> HttpResponse:
        return self.response_post_save_change(request, obj)  # `save_model` has left the message

    def response_post_save_add(
        self, request: HttpRequest, obj: PricedModel
    ) -> HttpResponseRedirect:
        if request.user.has_perm("pricing.add_price"):
            return HttpResponseRedirect(get_new_price_url(obj))
        return super().response_post_save_add(request, obj)

    @admin.display(description="model", ordering="name")
    def format_name(self, model: PricedModel) -> str:
        note = "The calculator opens on this" if model == get_price_list().default_model else ""
        return format_html("{} <small>{}</small>", model.name, "Retired" if model.hidden else note)

    @admin.display(description="input / output")
    def format_current(self, model: Any) -> str:
        price = Timeline(model.active_prices).get_price(get_today())
        return _format_price(price, "from") if price else "No price"

    @admin.display(description="last checked")
    def format_age(self, model: Any) -> str:
        if not (price := Timeline(model.active_prices).get_price(get_today())):
            return ""
        day_count = max(0, (get_today() - price.checked_on).days)
        age = {0: "Today", 1: "Yesterday"}.get(day_count, f"{day_count} days ago")
        return f"{age} (stale)" if price.is_stale() else age

    @admin.display(description="next price")
    def format_next(self, model: Any) -> str:
        price = Timeline(model.active_prices).get_next_price(get_today())
        return _format_price(price, "scheduled for") if price else ""

    @admin.display(description="add")
    def format_new_price_link(self, model: PricedModel) -> str:
        return format_link(get_new_price_url(model), "New price")

    @admin.action(description="Still correct: mark as checked today", permissions=["change"])
    def still_correct(self, request: HttpRequest, models: QuerySet[PricedModel]) -> None:
        prices = Price.objects.filter_effective(get_today()).filter(model__in=models)
        mark_prices_checked(request, prices)

    @admin.action(description="Open the calculator on this model", permissions=["change"])
    def make_default(self, request: HttpRequest, models: QuerySet[PricedModel]) -> None:
        prices = get_price_list()
        if len(models) != 1:
            messages.error(request, "Choose exactly one model to open on.")
        elif not prices.get_quote(model := models[0]).price:
            messages.error(request, f"{model.qualified_name} has no price today. Add one first.")
        else:
            if model == prices.default_model:  # otherwise `_guard_writes` reports the change
                messages.info(request, f"The calculator already opens on {model.qualified_name}.")
            changes = {"made_default_at": timezone.now(), "hidden": False}
            _update_models(request, models, "The calculator opens on it.", **changes)

    @admin.action(description="Hide as retired (links keep their figures)", permissions=["change"])
    def hide(self, request: HttpRequest, models: QuerySet[PricedModel]) -> None:
        count = _update_models(request, models.filter(hidden=False), "Retired.", hidden=True)
        report_count(request, count, "Models retired", "the selected models are already retired")

    @admin.action(description="Show again", permissions=["change"])
    def show(self, request: HttpRequest, models: QuerySet[PricedModel]) -> None:
        count = _update_models(request, models.filter(hidden=True), "Shown again.", hidden=False)
        report_count(request, count, "Models shown again", "none of the selected models is retired")


def _update_models(
    request: HttpRequest, models: QuerySet[PricedModel], message: str, **changes: Any
) -> int:
    for model in models.prefetch_related(None):
        record_history(model, request.user.get_username(), message)
    return models.update(**changes)


def _describe_model_changes(old: PricedModel, new: PricedModel, names: set[str]) -> str:
    def format_field(model: PricedModel, name: str) -> str:
        value = getattr(model, name)
        if isinstance(value, bool):
            return "yes" if value else "no"
        return f"“{value}”"

    return ", ".join(
        f"{field.verbose_name} {format_field(old, field.name)} → {format_field(new, field.name)}"
        for field in PricedModel._meta.concrete_fields
        if field.name in names and getattr(old, field.name) != getattr(new, field.name)
    )


def _build_timeline_rows(timeline: Timeline) -> list[TimelineRow]:
    """Newest first."""
    rows = [
        TimelineRow(
            price,
            timeline.get_date_range(price.starts_on),
            timeline.get_status(price),
            describe_changes(previous, price, max_count=2) if previous else "first price",
        )
        for previous, price in zip([None, *timeline.prices], timeline.prices, strict=False)
    ]
    return rows[::-1]


def _format_price(price: Price, date_label: str) -> str:
    link = format_link(get_change_url(price), summarize_price(price))
    return format_html("{}<br>{} {}", link, date_label, price.starts_on.isoformat())
