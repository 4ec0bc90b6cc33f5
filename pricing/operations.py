"""Turns what an admin asks for into edits. Where there are several, the admin chooses one."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from django.core.exceptions import ValidationError
from django.db.models import Q

from pricing.changes import describe_changes, get_changed_fields, summarize_price
from pricing.edits import Edit, Step, load_timeline
from pricing.models import Price, get_today
from pricing.plausibility import find_implausible_values

MIN_START_DATE = date(2018, 1, 1)  # earlier than any LLM API, so an earlier year is a typo


def is_correction(opened: Price, starts_on: date) -> bool:
    """False if `opened` has started and `starts_on` is later: that schedules its successor."""
    has_started = MIN_START_DATE <= opened.starts_on <= get_today()
    return not (has_started and starts_on > opened.starts_on)


def prepare_save(new: Price, corrected: Price | None) -> list[Edit]:
    """Add `new`, in place of `corrected` if given. An edit with warnings needs confirmation."""
    timeline = load_timeline(new.model)
    effective = timeline.get_price(new.starts_on)
    previous = corrected or effective
    step = _create_save_step(new, previous, corrected)
    warnings = find_implausible_values(new, previous)
    if corrected and corrected.starts_on != new.starts_on:
        warnings.append(f"This moves its start from {corrected.starts_on} to {new.starts_on}.")
    if effective and effective.starts_on == new.starts_on and effective != corrected:
        warnings.append(
            f"This replaces the price that {effective.entered_by} entered for the same day."
        )
    if any(change.dates.start < get_today() for _, change in Edit([step]).changes):
        warnings.append(
            "This changes what past dates pay. For a new price, use its own start date."
        )
    return _offer_copy_corrections(Edit([step], "Yes, save it", warnings), previous, new)


def prepare_withdrawal(prices: Sequence[Price]) -> list[Edit]:
    """If any of the active `prices` replaced another, the first edit restores that one."""
    steps = [Step(f"Withdrawn: {summarize_price(price)}.", old=price) for price in prices]
    remaining = Price.objects.filter_active().exclude(pk__in=[price.pk for price in prices])
    replaced = Price.objects.filter(replaced_by__in=prices).filter_withdrawn()
    restore_steps = [
        _create_restore_step(price)
        for price in _select_restorable(replaced)
        if not remaining.filter(model=price.model_id, starts_on=price.starts_on).exists()
    ]
    if not restore_steps:
        return [Edit(steps, "Yes, withdraw")]
    edits = [Edit(steps + restore_steps, "Yes, withdraw and restore what it replaced")]
    if len(steps) == len(restore_steps) == 1:
        edits = _offer_copy_corrections(edits[0], prices[0], restore_steps[0].price)
    return [*edits, Edit(steps, "Yes, withdraw without restoring")]


def prepare_restoration(prices: Sequence[Price]) -> list[Edit]:
    """Each of the withdrawn `prices` takes over from its other version, even on another date."""
    steps = []
    for price in _select_restorable(prices):
        versions = Price.objects.filter(Q(replaced_by=price) | Q(replaced_prices=price))
        steps.append(_create_restore_step(price, versions.filter_active().first()))
    edit = Edit(steps, "Yes, restore")
    if len(steps) != 1:
        return [edit]
    return _offer_copy_corrections(edit, steps[0].old, steps[0].price)


def _select_restorable(prices: Iterable[Price]) -> Iterable[Price]:
    """Of withdrawn `prices` with the same model and start, only the last to be withdrawn."""
    ordered = sorted(prices, key=lambda price: (price.withdrawn_at, price.pk))
    return {(price.model_id, price.starts_on): price for price in ordered}.values()


def _create_restore_step(price: Price, replaced: Price | None = None) -> Step:
    return Step(f"Restored: {summarize_price(price)}.", replaced, price)


def _create_save_step(new: Price, previous: Price | None, corrected: Price | None) -> Step:
    details = describe_changes(previous, new)
    if corrected and corrected.starts_on != new.starts_on:
        details += f", start {corrected.starts_on} → {new.starts_on}"
    if corrected and corrected.source != new.source:
        details += f", source “{new.source}”"
    return Step(f"{'Corrected' if corrected else 'Added'}: {details}.", corrected, new)


def _offer_copy_corrections(edit: Edit, previous: Price | None, new: Price) -> list[Edit]:
    """`edit` replaces the values of `previous` by those of `new`, but later copies keep them."""
    later_prices = load_timeline(new.model).get_later_prices(new.starts_on)
    later_prices = [price for price in later_prices if price != previous]
    steps = list(_correct_copies(previous, new, later_prices)) if previous else []
    if not steps:
        return [edit]
    start_dates = ", ".join(str(step.price.starts_on) for step in steps)
    warnings = [*edit.warnings, f"The old values come back in a later copy, from {start_dates}."]
    return [
        Edit(edit.steps + steps, f"{edit.button_label}, and correct the copy too", warnings),
        Edit(edit.steps, f"{edit.button_label}, and leave the copy", warnings),
    ]


def _correct_copies(previous: Price, new: Price, later_prices: list[Price]) -> Iterator[Step]:
    """Carry each changed value forward, through the prices that still have its old value."""
    names = get_changed_fields(previous, new)
    for copy in later_prices:
        # A rate that both lack is no evidence of copying, unless everything else is equal too.
        names = [
            name
            for name in names
            if getattr(copy, name) == getattr(previous, name)
            and (getattr(copy, name) is not None or copy.tariff == previous.tariff)
        ]
        values = copy.get_tariff_values() | {name: getattr(new, name) for name in names}
        correction = Price(model=new.model, starts_on=copy.starts_on, source=copy.source, **values)
        try:
            correction.clean()
        except ValidationError:  # such as half of a tier
            return
        if names:
            yield _create_save_step(correction, copy, copy)
