"""The data migrations, on rows as version 1.0.0 wrote them."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.auth.models import User
from django.utils import timezone

from pricing.models import HistoryEntry, Price, PricedModel
from tests.editor import get_current_price, get_model

KIMI = "together/kimi-k3"


def run_data_migration(name):
    for operation in import_module(f"pricing.migrations.{name}").Migration.operations:
        operation.code(apps, None)


@pytest.fixture
def corrected_price(site):
    """A price that was corrected by an account that has since been deleted."""
    price, now = get_current_price(KIMI), timezone.now()
    Price.objects.filter(pk=price.pk).update(withdrawn_at=now, withdrawn_by="deleted")
    values = price.get_tariff_values() | {"standard_input": 9}
    entered = {"entered_by": "deleted", "entered_at": now + timedelta(milliseconds=2)}
    Price(model=price.model, starts_on=price.starts_on, **values, **entered).save()
    HistoryEntry.objects.all().delete()
    return price


def test_existing_history_is_kept_and_outlives_its_account(corrected_price):
    user = User.objects.create_user("colleague")
    for message in ("Price from 2026-10-03: Checked, and still correct.", "Set off_peak “True”."):
        LogEntry.objects.log_actions(user.pk, [get_model(KIMI)], CHANGE, message)
    run_data_migration("0004_backfill_history")
    user.delete()
    assert {f"{each.username}: {each}" for each in get_model(KIMI).history_entries.all()} == {
        "initial list: Price from 2026-10-03: Added.",
        "deleted: Price from 2026-10-03: Withdrawn.",
        "deleted: Price from 2026-10-03: Added.",
        "colleague: Price from 2026-10-03: Checked, and still correct.",
        "colleague: Set off-peak rates yes.",
    }


def test_withdrawing_an_old_correction_restores_what_it_replaced(editor, corrected_price):
    run_data_migration("0004_backfill_history")
    editor.run_action("withdraw", get_current_price(KIMI))
    assert get_current_price(KIMI) == corrected_price


@pytest.mark.parametrize(
    ("provider", "expected"), [("Together AI", "together"), ("azure", "azure")]
)
def test_an_already_renamed_provider_gets_its_imports_back(db, provider, expected):
    PricedModel.objects.filter(slug=KIMI).update(provider=provider, genai_prices_provider="")
    run_data_migration("0004_backfill_history")
    assert get_model(KIMI).genai_prices_provider == expected


def test_batch_rates_are_not_added_over_an_admins_price(editor):
    slug = "groq/gpt-oss-120b"
    editor.run_action("withdraw", *Price.objects.filter(starts_on="2026-10-14"))
    editor.open_price(get_model(slug).prices.last())(standard_input="0.2")
    run_data_migration("0005_batch_rates")
    added = Price.objects.filter_active().filter(starts_on="2026-10-14")
    assert {price.model.slug for price in added} == {
        "openai/gpt-5.6-sol",
        "google/gemini-3.8-flash",
    }
