"""Every write to prices is an Edit, which can be previewed before it is applied."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

from django.db import transaction
from django.utils import timezone

from pricing.models import Price, PricedModel, PriceQuerySet, get_today
from pricing.timeline import RangeChange, Timeline, diff_timelines


@dataclass(frozen=True)
class Step:
    """Withdraws `old` and activates `new`, which is an unsaved price or a withdrawn one.

    Activating a price also withdraws the one that starts on the same day.
    """

    message: str
    old: Price | None = None
    new: Price | None = None

    @property
    def price(self) -> Price:
        price = self.new or self.old
        assert price
        return price


@dataclass(frozen=True)
class Edit:
    steps: list[Step]
    button_label: str = ""
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def changes(self) -> list[tuple[PricedModel, RangeChange]]:
        """What each date would pay. Read it before `apply`: it is computed from the database."""
        models = dict.fromkeys(step.price.model for step in self.steps)
        return [(model, change) for model in models for change in self._simulate(model)]

    @property
    def token(self) -> str:
        """Identifies the preview, so that a confirmation applies only what the admin saw."""
        steps = [(step.price.model_id, step.price.starts_on, step.message) for step in self.steps]
        changes = [(change.dates, change.field_changes) for _, change in self.changes]
        content = repr((steps, changes, self.warnings))
        return hashlib.sha256(content.encode()).hexdigest()[:16]

    @transaction.atomic
    def apply(self, username: str) -> None:
        for step in self.steps:
            _apply_step(step, username)

    def _simulate(self, model: PricedModel) -> list[RangeChange]:
        before = load_timeline(model)
        prices_by_start = {price.starts_on: price for price in before.prices}
        for step in (step for step in self.steps if step.price.model == model):
            if step.old:
                prices_by_start.pop(step.old.starts_on, None)
            if step.new:
                prices_by_start[step.new.starts_on] = step.new
        return diff_timelines(before, Timeline(prices_by_start.values()))


def load_timeline(model: PricedModel) -> Timeline:
    return Timeline(Price.objects.filter_active().filter(model=model))


def record_history(subject: PricedModel | Price, username: str, message: str) -> None:
    if isinstance(subject, Price):
        entries, starts_on = subject.model.history_entries, subject.starts_on
    else:
        entries, starts_on = subject.history_entries, None
    entries.create(starts_on=starts_on, username=username, message=message)


def mark_checked(prices: PriceQuerySet, username: str) -> int:
    """Returns the count of active `prices`, including those that were already checked today."""
    active_prices = prices.filter_active()
    unchecked_prices = active_prices.exclude(checked_on=get_today())
    for price in unchecked_prices.select_related("model"):
        record_history(price, username, "Checked, and still correct.")
    price_count = active_prices.count()
    unchecked_prices.update(checked_on=get_today())
    return price_count


def _apply_step(step: Step, username: str) -> None:
    price, old, new = step.price, step.old, step.new
    start_dates = {each.starts_on for each in (old, new) if each}
    replaced = Price.objects.filter_active().filter(model=price.model, starts_on__in=start_dates)
    # By id, because the rows no longer match that filter once they are withdrawn.
    replaced = Price.objects.filter(pk__in=list(replaced.values_list("pk", flat=True)))
    replaced.update(withdrawn_at=timezone.now(), withdrawn_by=username)
    if new and new.pk:
        Price.objects.filter(pk=new.pk).update(withdrawn_at=None, withdrawn_by="")
    elif new:
        new.entered_by = username
        new.save()
    replaced.update(replaced_by=new)
    if old and old.starts_on != price.starts_on:
        record_history(old, username, f"Moved to {price.starts_on}.")
    record_history(price, username, step.message)
