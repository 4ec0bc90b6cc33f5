"""Converts 1.0.0's series, each in a transaction that deletes its old row, so a restart resumes."""

import json
import re
from typing import Any

import msgspec
import numpy as np
from django.db import migrations, transaction
from django.db.models import F

from calculator.models.encoding import decode_usage
from calculator.models.saving import build_item_set_fields, build_series_fields
from calculator.series import Items, ParsedSeries, Samples, SeriesMetadata, StatedScore

FORMATS_WITH_SCORERS = ("EvalPlus", "Inspect AI", "lm-evaluation-harness")
SELECT_NEXT = """
    SELECT id, run_id, name, CAST(details AS text), item_ids, item_counts
    FROM calculator_series_v1 ORDER BY id LIMIT 1
"""


def convert_series(apps: Any, schema_editor: Any) -> None:
    connection = schema_editor.connection
    run_model, item_set_model, series_model = (
        apps.get_model("calculator", name).objects.using(connection.alias)
        for name in ("Run", "ItemSet", "Series")
    )
    while True:
        with transaction.atomic(connection.alias), connection.cursor() as cursor:
            cursor.execute(SELECT_NEXT)
            if not (row := cursor.fetchone()):
                break
            pk, run_id, name, details, ids, counts = row
            series = ParsedSeries(
                name,
                convert_metadata(name, json.loads(details)),
                Items(msgspec.json.decode(ids)),
                convert_counts(counts),
            )
            item_fields, fields = build_item_set_fields(series.items), build_series_fields(series)
            item_set, is_new = item_set_model.only("id").get_or_create(
                run_id=run_id, digest=item_fields["digest"], defaults=item_fields
            )
            series_model.create(run_id=run_id, item_set=item_set, **fields)
            added_bytes = len(fields["samples"]) + is_new * len(item_fields["ids"])
            run_model.filter(pk=run_id).update(
                size=F("size") + added_bytes - len(ids) - len(counts)
            )
            cursor.execute("DELETE FROM calculator_series_v1 WHERE id = %s", [pk])
    # This note was false once errors were excluded.
    for run in run_model.filter(notes__icontains="The score is over all"):
        run.notes = [note.replace("The score is over all", "The report has") for note in run.notes]
        run.save(update_fields=["notes"])


def convert_metadata(name: str, details: dict[str, Any]) -> SeriesMetadata:
    has_scorer = details["format"] in FORMATS_WITH_SCORERS
    return SeriesMetadata(
        format=details["format"],
        task=details["task"],
        model=details["model"],
        # A name may have had a file's name before it, and a copy number after it.
        scorer=re.sub(r"^.*: | \(\d+\)$", "", name) if has_scorer else "",
        is_harness_scorer=has_scorer,
        positional_ids=details["positional_ids"],
        partial_count=details["partial"],
        has_scores=not details["partial"],
        stated=tuple(
            StatedScore(s["k"], s["value"], s["why_different"]) for s in details["stated"]
        ),
        usage=decode_usage(details["usage"]),
    )


def convert_counts(blob: bytes) -> Samples:
    """The blob holds every item's n, then every c, then every count of errors."""
    n, c, errored = np.frombuffer(blob, "<i4").reshape(3, -1)
    counts = np.stack([c, n - c - errored, errored])
    outcome, item_index = counts.nonzero()
    return Samples(
        item_index=item_index.astype(np.int32),
        score=(outcome == 0).astype(np.float64),
        repeat_count=counts[outcome, item_index],
        errored=outcome == 2,
    )


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("calculator", "0002_item_sets")]
    operations = [migrations.RunPython(convert_series)]
