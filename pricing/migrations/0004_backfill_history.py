"""Fills the fields that 0003 added, from what version 1.0.0 stored."""

import re
from datetime import timedelta
from typing import Any

from django.db import migrations
lazy from genai_prices.data_snapshot import get_snapshot

PRICE_MESSAGE = re.compile(r"Price from (\d{4}-\d\d-\d\d): (.*)", re.DOTALL)
FIELD_LABELS = {
    "pricing_page": "pricing page",
    "genai_prices_id": "genai-prices id",
    "hidden": "retired",
    "off_peak": "off-peak rates",
}
# A correction withdrew one row and entered the next within a single request.
MAX_CORRECTION_GAP = timedelta(seconds=1)


def copy_admin_log(apps: Any, schema_editor: Any) -> None:
    """1.0.0 logged a price's events on its model too, so the models' log entries are complete."""
    HistoryEntry = apps.get_model("pricing.HistoryEntry")
    model_ids = set(apps.get_model("pricing.PricedModel").objects.values_list("pk", flat=True))
    log_entries = apps.get_model("admin.LogEntry").objects.filter(
        content_type__app_label="pricing", content_type__model="pricedmodel"
    )
    entries = [
        HistoryEntry(
            model_id=int(logged.object_id),
            created_at=logged.action_time,
            username=logged.user.username,
            **parse_log_entry(logged),
        )
        for logged in log_entries.select_related("user").order_by("id")
        if int(logged.object_id) in model_ids
    ]
    HistoryEntry.objects.bulk_create(entries, batch_size=500)


def parse_log_entry(logged: Any) -> dict[str, Any]:
    message = logged.change_message
    if match := PRICE_MESSAGE.fullmatch(message):
        return {"starts_on": match[1], "message": match[2]}
    if message.startswith("Imported"):
        return {"starts_on": logged.action_time.date(), "message": message}
    for name, label in FIELD_LABELS.items():
        message = message.replace(f"{name} “", f"{label} “")
    return {"message": message.replace("“True”", "yes").replace("“False”", "no")}


def recover_unlogged_events(apps: Any, schema_editor: Any) -> None:
    """The initial list, shell imports and deleted accounts left their names only on the prices."""
    HistoryEntry = apps.get_model("pricing.HistoryEntry")
    logged_usernames = set(HistoryEntry.objects.values_list("username", flat=True))
    entries = [
        HistoryEntry(
            model_id=price.model_id,
            starts_on=price.starts_on,
            created_at=time,
            username=username,
            message=message,
        )
        for price in apps.get_model("pricing.Price").objects.order_by("id").iterator()
        for time, username, message in (
            (price.entered_at, price.entered_by, "Added."),
            (price.withdrawn_at, price.withdrawn_by, "Withdrawn."),
        )
        if time and username not in logged_usernames
    ]
    HistoryEntry.objects.bulk_create(entries, batch_size=500)


def link_replaced_prices(apps: Any, schema_editor: Any) -> None:
    prices = apps.get_model("pricing.Price").objects
    for price in prices.exclude(withdrawn_at=None):
        time = price.withdrawn_at
        candidates = prices.filter(
            model=price.model_id,
            id__gt=price.id,
            entered_by=price.withdrawn_by,
            entered_at__range=(time - MAX_CORRECTION_GAP, time + MAX_CORRECTION_GAP),
        )
        prices.filter(pk=price.pk).update(replaced_by=candidates.order_by("id").first())


def set_genai_prices_providers(apps: Any, schema_editor: Any) -> None:
    """A provider that was renamed is still the prefix of the slug."""
    models = apps.get_model("pricing.PricedModel").objects
    for model in models.exclude(genai_prices_id=""):
        provider, prefix = model.provider.lower(), model.slug.partition("/")[0]
        if provider != prefix and provider not in {each.id for each in get_snapshot().providers}:
            provider = prefix[:60]
        models.filter(pk=model.pk).update(genai_prices_provider=provider)


class Migration(migrations.Migration):
    dependencies = [("admin", "0003_logentry_add_action_flag_choices"), ("pricing", "0003_history")]
    operations = [
        migrations.RunPython(copy_admin_log),
        migrations.RunPython(recover_unlogged_events),
        migrations.RunPython(link_replaced_prices),
        migrations.RunPython(set_genai_prices_providers),
    ]
