"""A parsed upload as database rows."""

import json
from typing import Any

import numpy as np
from django.db import transaction

from calculator.models import encoding
from calculator.models.runs import ItemSet, Run, Series
from calculator.models.server import Storage
from calculator.series import Items, ParsedRun, ParsedSeries

SERIES_OVERHEAD_BYTES = 1_000  # so that tiny runs count against the storage cap too


def save_run(
    parsed: ParsedRun, name: str, browser: str, is_listed: bool = False, run_id: str | None = None
) -> Run:
    """Save all of the run, or raise LimitExceededError and save none of it."""
    files = [{"name": f.name, "format": f.format, "series": f.series_names} for f in parsed.files]
    run = Run(name=name, notes=parsed.notes, files=files, browser=browser, is_listed=is_listed)
    run.id = run_id or run.id
    item_sets: dict[tuple[str, bytes], ItemSet] = {}
    item_set_by_items = {}
    for items in dict.fromkeys(series.items for series in parsed.series):
        new = ItemSet(run=run, **build_item_set_fields(items))
        item_set_by_items[items] = item_sets.setdefault((new.digest, bytes(new.labels)), new)
    rows = [
        Series(run=run, item_set=item_set_by_items[series.items], **build_series_fields(series))
        for series in parsed.series
    ]
    run.size = (
        len(json.dumps(files))
        + sum(len(item_set.ids) + len(item_set.labels) for item_set in item_sets.values())
        + sum(SERIES_OVERHEAD_BYTES + len(row.samples) + len(row.item_usage) for row in rows)
    )
    with transaction.atomic():
        Storage.check_quota(run.size)
        run.save(force_insert=True)
        ItemSet.objects.bulk_create(item_sets.values())
        Series.objects.bulk_create(rows)
    return run


def build_item_set_fields(items: Items) -> dict[str, Any]:
    ids, labels = encoding.encode_ids(items.ids), encoding.encode_labels(items)
    return {"digest": encoding.compute_digest(ids), "ids": ids, "labels": labels}


def build_series_fields(series: ParsedSeries) -> dict[str, Any]:
    metadata, samples = series.metadata, series.samples
    n = np.bincount(samples.item_index, samples.repeat_count)
    score_sums = np.bincount(
        samples.item_index, samples.repeat_count * metadata.scale.normalize(samples.score)
    )
    cost = metadata.usage.cost if metadata.usage else None
    return {
        "name": series.name,
        "format_version": encoding.FORMAT_VERSION,
        "model": metadata.model,
        "scorer": metadata.scorer,
        "task": metadata.task,
        "item_count": len(series.items.ids),
        "sample_count": int(n.sum()),
        "error_count": int(samples.repeat_count[samples.errored].sum()),
        "row_count": len(samples.item_index),
        "score": float((score_sums / n).mean()),
        "cost": None if cost is None else float(cost),
        "details": encoding.encode_details(series),
        "samples": encoding.encode_samples(samples),
        "item_usage": encoding.encode_item_usage(series.item_usage),
    }
