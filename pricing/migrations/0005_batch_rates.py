"""Three initial prices lack the batch rates that genai-prices 0.4.2 lists from 2026-10-14."""

from datetime import date
from typing import Any
from uuid import uuid4

from django.db import migrations

from pricing.models import TARIFF_FIELDS, compute_digest

STARTS_ON = date(2026, 10, 14)
INITIAL_USERNAME = "initial list"
BATCH_RATES = {
    "openai/gpt-5.6-sol": {
        "batch_input": "2",
        "batch_output": "10",
        "batch_cache_read": "0.2",
        "batch_cache_write": "2.5",
        "long_batch_input": "4",
        "long_batch_output": "15",
        "long_batch_cache_read": "0.4",
        "long_batch_cache_write": "5",
    },
    "google/gemini-3.8-flash": {
        "batch_input": "0.375",
        "batch_output": "1.875",
        "batch_cache_read": "0.0375",
    },
    "groq/gpt-oss-120b": {
        "batch_input": "0.075",
        "batch_output": "0.3",
        "batch_cache_read": "0.075",
    },
}


def add_batch_rates(apps: Any, schema_editor: Any) -> None:
    """Only where an admin has not changed the price of that date."""
    prices = apps.get_model("pricing.Price").objects
    for slug, rates in BATCH_RATES.items():
        started = prices.filter(model__slug=slug, withdrawn_at=None, starts_on__lte=STARTS_ON)
        initial = started.order_by("-starts_on").first()
        if not initial or initial.entered_by != INITIAL_USERNAME:
            continue
        values = {name: getattr(initial, name) for name in TARIFF_FIELDS} | rates
        initial.model.prices.create(
            **values,
            starts_on=STARTS_ON,
            digest=compute_digest(slug, STARTS_ON, values),
            source="genai-prices 0.4.2 (a public compilation)",
            checked_on="2026-12-28",
            entered_by=INITIAL_USERNAME,
        )
        initial.model.history_entries.create(
            starts_on=STARTS_ON, username=INITIAL_USERNAME, message="Added: batch rates."
        )
    apps.get_model("pricing.Revision").objects.update(token=uuid4())


class Migration(migrations.Migration):
    dependencies = [("pricing", "0004_backfill_history")]
    operations = [migrations.RunPython(add_batch_rates)]
