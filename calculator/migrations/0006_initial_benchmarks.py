"""The first benchmark presets, which price editors may change."""

import json
from pathlib import Path
from typing import Any

from django.db import migrations


def add_benchmarks(apps: Any, schema_editor: Any) -> None:
    presets = json.loads(
        Path(__file__).with_name("initial_benchmarks.json").read_bytes(), parse_float=str
    )
    for preset in presets:
        sources = "\n".join(preset.pop("sources"))
        apps.get_model("calculator.Benchmark").objects.create(**preset, sources=sources)


def grant_permissions(apps: Any, schema_editor: Any) -> None:
    # Django creates permissions only after the last migration, and keeps any that it finds.
    content_type, _ = apps.get_model("contenttypes.ContentType").objects.get_or_create(
        app_label="calculator", model="benchmark"
    )
    for action in ("add", "change", "delete", "view"):
        permission, _ = apps.get_model("auth.Permission").objects.get_or_create(
            content_type=content_type,
            codename=f"{action}_benchmark",
            defaults={"name": f"Can {action} benchmark preset"},
        )
        for group in apps.get_model("auth.Group").objects.filter(name="Price editors"):
            group.permissions.add(permission)


class Migration(migrations.Migration):
    dependencies = [("calculator", "0005_benchmarks"), ("pricing", "0002_presets")]
    operations = [
        migrations.RunPython(add_benchmarks, migrations.RunPython.noop),
        migrations.RunPython(grant_permissions, migrations.RunPython.noop),
    ]
