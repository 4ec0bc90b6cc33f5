"""The list of all prices, withdrawn ones included. Its other pages are in price_views.py."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse

from pricing.admin import price_views
from pricing.admin.common import PriceListAdmin, mark_prices_checked, prefetch_active_prices
from pricing.changes import summarize_price
from pricing.models import HistoryEntry, Price, PriceQuerySet
from pricing.timeline import Timeline

MAX_SELECTED_PRICES = 100  # each is previewed, and its id goes in the URL


class PriceAdmin(PriceListAdmin[Price]):
    model_lookup = "model"
    list_display = ["__str__", "format_rates", "format_status", "format_checked", "format_entered"]
    list_filter = ["model__provider"]
    list_select_related = ["model"]
    search_fields = ["model__name", "model__slug"]
    actions = ["still_correct", "withdraw", "restore"]

    def get_extra_urls(self) -> list[URLPattern]:
        protect = self.admin_site.admin_view
        return [
            path("withdraw/", protect(price_views.withdraw_prices), name="withdraw_prices"),
            path("restore/", protect(price_views.restore_prices), name="restore_prices"),
        ]

    def get_history_entries(self, row: Price) -> QuerySet[HistoryEntry]:
        """Includes the rows that it corrects and that correct it, which start on the same day."""
        return row.model.history_entries.filter(starts_on=row.starts_on)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Price]:
        return prefetch_active_prices(super().get_queryset(request), "model__prices")

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, *args: Any, **options: Any
    ) -> HttpResponse:
        if object_id is None:
            return price_views.add_price(request)
        return price_views.change_price(request, self.get_object(request, object_id))

    @admin.display(description="input / output")
    def format_rates(self, price: Price) -> str:
        return summarize_price(price)

    @admin.display(description="status")
    def format_status(self, price: Price) -> str:
        return Timeline(price.model.active_prices).get_status(price)  # type: ignore[attr-defined]

    @admin.display(description="last checked", ordering="checked_on")
    def format_checked(self, price: Price) -> str:
        return price.checked_on.isoformat()

    @admin.display(description="entered", ordering="entered_at")
    def format_entered(self, price: Price) -> str:
        return f"{price.entered_by}, {price.entered_at:%Y-%m-%d %H:%M}"

    @admin.action(description="Still correct: mark as checked today", permissions=["change"])
    def still_correct(self, request: HttpRequest, prices: PriceQuerySet) -> None:
        mark_prices_checked(request, prices)

    @admin.action(description="Withdraw (links keep their figures)", permissions=["change"])
    def withdraw(self, request: HttpRequest, prices: PriceQuerySet) -> HttpResponse | None:
        return _redirect_to_confirmation(request, "admin:withdraw_prices", prices)

    @admin.action(description="Restore withdrawn prices", permissions=["change"])
    def restore(self, request: HttpRequest, prices: PriceQuerySet) -> HttpResponse | None:
        return _redirect_to_confirmation(request, "admin:restore_prices", prices)


def _redirect_to_confirmation(
    request: HttpRequest, route: str, prices: PriceQuerySet
) -> HttpResponse | None:
    price_ids = list(prices.values_list("pk", flat=True))
    if len(price_ids) > MAX_SELECTED_PRICES:
        messages.error(request, f"Select at most {MAX_SELECTED_PRICES} prices at a time.")
        return None
    return redirect(reverse(route, query={"price": price_ids}))
