"""The first prices and the price editors' group. As a migration, this runs only once."""

import json
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.db import migrations
from django.utils import timezone

from pricing.models import compute_digest

DEFAULT_MODEL = "openai/gpt-6.1-sol"
SOURCE = "genai-prices 0.4.2 and LiteLLM 1.116.0 (public compilations)"
CHECKED_ON = "2026-12-28"


def add_presets(apps: Any, schema_editor: Any) -> None:
    for preset in json.loads(Path(__file__).with_name("initial_prices.json").read_bytes()):
        prices = preset.pop("prices")
        made_default_at = timezone.now() if preset["slug"] == DEFAULT_MODEL else None
        model = apps.get_model("pricing.PricedModel").objects.create(
            **preset, made_default_at=made_default_at
        )
        for price in prices:
            model.prices.create(
                **price,
                digest=compute_digest(model.slug, price["starts_on"], price),
                source=SOURCE,
                checked_on=CHECKED_ON,
                entered_by="initial list",
            )
    apps.get_model("pricing.Revision").objects.create(pk=1, token=uuid4())


def add_price_editors(apps: Any, schema_editor: Any) -> None:
    # Django makes permissions only after the last migration, and keeps any that it finds.
    group = apps.get_model("auth.Group").objects.create(name="Price editors")
    for model, label in (("pricedmodel", "model"), ("price", "price")):
        content_type = apps.get_model("contenttypes.ContentType").objects.create(
            app_label="pricing", model=model
        )
        for action in ("add", "change", "view"):
            group.permissions.create(
                content_type=content_type,
                codename=f"{action}_{model}",
                name=f"Can {action} {label}",
            )


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("contenttypes", "0002_remove_content_type_name"),
        ("pricing", "0001_initial"),
    ]
    operations = [migrations.RunPython(add_presets), migrations.RunPython(add_price_editors)]
