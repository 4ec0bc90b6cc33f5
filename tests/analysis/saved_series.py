"""Series saved straight to the database, for tests that are not about reading files."""

import numpy as np

from calculator.models import save_run
from calculator.series import Grouping, Items, ParsedRun, ParsedSeries, Samples, SeriesMetadata


def build_series(c, n=1, errored=0, ids=None, groupings=None, name="passed", **metadata):
    """Item i has `c[i]` passes and `errored[i]` errors in `n[i]` samples."""
    c = np.array(c, np.int32)
    counts = np.stack([c, n - c - errored, np.zeros_like(c) + errored]).astype(np.int32)
    outcome, item_index = counts.nonzero()
    samples = Samples(
        item_index.astype(np.int32), 1.0 * (outcome == 0), counts[outcome, item_index], outcome == 2
    )
    content_hashes = metadata.pop("content_hashes", None)
    items = Items(
        [f"q{index}" for index in range(len(c))] if ids is None else list(ids),
        {name: build_grouping(labels) for name, labels in (groupings or {}).items()},
        None if content_hashes is None else np.array(content_hashes, np.uint64),
    )
    return ParsedSeries(name, SeriesMetadata("Table", **metadata), items, samples)


def build_grouping(item_labels):
    labels, codes = np.unique(np.array(item_labels, str), return_inverse=True)
    return Grouping(labels.tolist(), codes.astype(np.int32))


def save_parsed(*series, name="run"):
    return save_run(ParsedRun(list(series), [], []), name, browser="test")


def save_series(*args, **options):
    return save_parsed(build_series(*args, **options)).all_series[0]


def save_run_pair(item_count, win_count, loss_count, n=1):
    """B passes every sample of `win_count` items that A fails, and the reverse on `loss_count`."""
    indexes = np.arange(item_count)
    a_passes, b_passes = n * (indexes >= item_count - loss_count), n * (indexes < win_count)
    return save_series(a_passes, n), save_series(b_passes, n)


def list_cluster_items(sizes, totals):
    """Return each item's cluster, and 0/1 scores that give each cluster its total."""
    clusters = np.repeat(np.arange(len(sizes)), sizes)
    pairs = zip(sizes, totals, strict=True)
    return clusters, np.concatenate([np.arange(size) < total for size, total in pairs]).astype(int)
