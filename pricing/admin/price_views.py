"""Adding, correcting, withdrawing and restoring prices: each previews an edit, then applies it."""

from collections.abc import Callable, Sequence

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html

from pricing import operations
from pricing.admin.common import (
    add_recent_action,
    get_change_url,
    get_draft,
    render_admin_page,
)
from pricing.admin.forms import PriceForm
from pricing.changes import describe_changes
from pricing.edits import Edit, load_timeline, mark_checked
from pricing.models import Price, PricedModel, PriceQuerySet, get_today

MAX_ID_DIGITS = 18
MAX_REPORTED_EFFECTS = 5
MAX_REPORTED_FIELDS = 4


def add_price(request: HttpRequest) -> HttpResponse:
    _require_permission(request, "add")
    model_ids = _parse_ids(request.POST.getlist("model") or request.GET.getlist("model"))
    if not (model := PricedModel.objects.filter(pk__in=model_ids).first()):
        messages.info(request, "Choose “New price” beside the model.")
        return redirect("admin:pricing_pricedmodel_changelist")
    return _handle_price_form(request, model, None)


def change_price(request: HttpRequest, opened: Price | None) -> HttpResponse:
    if request.method == "POST" or not request.user.has_module_perms("pricing"):
        _require_permission(request, "change")
    if not opened:
        raise Http404
    return _handle_price_form(request, opened.model, opened)


def withdraw_prices(request: HttpRequest) -> HttpResponse:
    prices = Price.objects.filter_active()
    return _confirm_edit(request, prices, operations.prepare_withdrawal, "Withdraw", "withdrawn")


def restore_prices(request: HttpRequest) -> HttpResponse:
    prices = Price.objects.filter_withdrawn()
    return _confirm_edit(request, prices, operations.prepare_restoration, "Restore", "restored")


def _handle_price_form(
    request: HttpRequest, model: PricedModel, opened: Price | None
) -> HttpResponse:
    timeline = load_timeline(model)
    copied = opened or timeline.get_price(get_today())
    initial = copied.get_tariff_values() if copied else {}
    if opened:
        initial |= {"starts_on": opened.starts_on, "source": opened.source}
    data = request.POST if request.method == "POST" else get_draft(request)
    form = PriceForm(data, initial=initial, instance=Price(model=model))
    outcome = _save_price(request, form, opened) if request.POST and form.is_valid() else []
    if isinstance(outcome, HttpResponse):
        return outcome
    can_save = not opened or (
        not opened.withdrawn_at and request.user.has_perm("pricing.change_price")
    )
    return render_admin_page(
        request,
        "price_form",
        f"Price from {opened.starts_on}" if opened else "New price",
        subtitle=model.qualified_name,
        model=model,
        price=opened,
        status=timeline.get_status(opened) if opened else None,
        dates=timeline.get_date_range(opened.starts_on) if opened else None,
        form=form,
        can_save=can_save,
        edits=outcome,
    )


def _save_price(
    request: HttpRequest, form: PriceForm, opened: Price | None
) -> HttpResponse | list[Edit]:
    """Returns a redirect once the price is saved, and otherwise the edits to confirm."""
    new = form.instance
    corrected = opened if opened and operations.is_correction(opened, new.starts_on) else None
    if opened and not corrected and new.source == opened.source:
        new.source = ""  # it described the old rates
    saved = load_timeline(new.model).get_price(new.starts_on)
    is_move = corrected and not corrected.withdrawn_at and corrected != saved
    if saved and _is_duplicate(saved, new) and not is_move:
        return _report_duplicate(request, saved)
    if opened and opened.withdrawn_at:
        form.add_error(
            None,
            f"{opened.withdrawn_by} corrected or withdrew this price while you had it open, so "
            "yours is not saved. Open the model’s prices in another tab, and correct the one "
            "that applies now.",
        )
        return []
    edits = operations.prepare_save(new, corrected)
    edit = _get_confirmed_edit(request, edits) if edits[0].warnings else edits[0]
    if not edit:
        return edits
    _apply_edit(request, edit, "Saved.")
    return _redirect_to_models([new.model])


def _is_duplicate(saved: Price, new: Price) -> bool:
    is_same_price = (saved.starts_on, saved.tariff) == (new.starts_on, new.tariff)
    return is_same_price and new.source in ("", saved.source)


def _report_duplicate(request: HttpRequest, saved: Price) -> HttpResponse:
    """For an untouched form, and for the second request of a double click."""
    mark_checked(Price.objects.filter(pk=saved.pk), request.user.get_username())
    messages.success(
        request,
        f"The price from {saved.starts_on} is already saved with these rates. "
        "It is marked as checked today.",
    )
    return _redirect_to_models([saved.model])


def _confirm_edit(
    request: HttpRequest,
    eligible_prices: PriceQuerySet,
    prepare_edits: Callable[[Sequence[Price]], list[Edit]],
    verb: str,
    participle: str,
) -> HttpResponse:
    _require_permission(request, "change")
    price_ids = _parse_ids(request.GET.getlist("price"))
    models = list(PricedModel.objects.filter(prices__in=price_ids).distinct())
    prices = list(eligible_prices.filter(pk__in=price_ids).select_related("model"))
    if not prices:
        messages.warning(request, f"Nothing changed: the selected prices are already {participle}.")
        return _redirect_to_models(models)
    edits = prepare_edits(prices)
    if edit := _get_confirmed_edit(request, edits):
        summary = f"Prices {participle}: {len(prices)}."
        if withdrawn_ids := [step.price.pk for step in edit.steps if not step.new]:
            undo_url = reverse("admin:restore_prices", query={"price": withdrawn_ids})
            summary = format_html('{} <a href="{}">Undo</a>', summary, undo_url)
        _apply_edit(request, edit, summary)
        return _redirect_to_models(models)
    return render_admin_page(
        request,
        "confirmation",
        f"{verb} this price?" if len(prices) == 1 else f"{verb} {len(prices)} prices?",
        model=models[0] if len(models) == 1 else None,
        prices=prices,
        edits=edits,
    )


def _get_confirmed_edit(request: HttpRequest, edits: list[Edit]) -> Edit | None:
    token = request.POST.get("confirmed")
    edit = next((edit for edit in edits if edit.token == token), None)
    if token and not edit:
        messages.warning(request, "Nothing is saved yet: the preview has changed. Check it again.")
    return edit


def _apply_edit(request: HttpRequest, edit: Edit, summary: str) -> None:
    effects = [
        f"{model.qualified_name}, {change.dates}: "
        f"{describe_changes(change.before, change.after, MAX_REPORTED_FIELDS)}."
        for model, change in edit.changes
    ] or ["Every date pays the same as before."]
    if len(effects) > MAX_REPORTED_EFFECTS:
        effects = [f"{len(effects)} date ranges changed, as previewed."]
    edit.apply(request.user.get_username())
    for step in edit.steps:
        add_recent_action(request, step.price.model, step.message)
    messages.success(request, format_html("{} {}", summary, " ".join(effects)))


def _redirect_to_models(models: list[PricedModel]) -> HttpResponse:
    if len(models) == 1:
        return redirect(get_change_url(models[0]))
    return redirect("admin:pricing_price_changelist")


def _require_permission(request: HttpRequest, action: str) -> None:
    if not request.user.has_perm(f"pricing.{action}_price"):
        raise PermissionDenied


def _parse_ids(texts: list[str]) -> list[int]:
    return [int(text) for text in texts if text.isdecimal() and len(text) <= MAX_ID_DIGITS]
