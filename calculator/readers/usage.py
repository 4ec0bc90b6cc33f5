"""Sums tokens and cost: from calls to samples, and from samples to items."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from calculator.readers.batch import SampleUsage
from calculator.readers.column import Column, Floats

# A total of these is known only if every sample recorded it. Others count as 0 where absent.
ALL_OR_NONE_USAGE = {"calls", "first_prompt_tokens", "cost"}


def sum_calls(call_counts: Sequence[int], **call_amounts: Floats) -> dict[str, Floats]:
    """Total each sample's calls, given in order. A sample with no call gets NaN throughout."""
    counts = np.array(call_counts, np.int64)
    samples = np.repeat(np.arange(len(counts)), counts)
    usage = {"calls": np.where(counts > 0, counts, np.nan)}
    for name, amounts in call_amounts.items():
        # One call of unknown cost makes the sample's cost unknown. Absent tokens are 0.
        totals = np.bincount(
            samples, amounts if name == "cost" else np.nan_to_num(amounts), len(counts)
        )
        is_recorded = np.bincount(samples, ~np.isnan(amounts), len(counts)) > 0
        usage[name] = np.where(is_recorded, totals, np.nan)
    first_calls = np.where(counts > 0, counts.cumsum() - counts, len(samples))
    usage["first_prompt_tokens"] = np.append(call_amounts["prompt_tokens"], np.nan)[first_calls]
    return usage


def drop_unrecorded(usage: SampleUsage) -> dict[str, Floats]:
    return {name: amounts for name, amounts in usage.items() if not np.isnan(amounts).all()}


def spread_totals(
    totals: Mapping[str, Any], sample_count: int, row_count: int
) -> dict[str, Floats]:
    """Share a run's totals evenly among its samples, for a batch of `row_count` of them."""
    return {name: np.full(row_count, total / sample_count) for name, total in totals.items()}


def sum_usage_by_item(ids: Column, usage: SampleUsage) -> dict[str, Floats]:
    """Return each item's totals over the samples that recorded any usage."""
    recorded = drop_unrecorded(usage)
    has_usage = np.zeros(len(ids), bool)
    for name in recorded.keys() & {"prompt_tokens", "output_tokens", "cost"}:
        has_usage |= ~np.isnan(recorded[name])
    if not has_usage.any():
        return {}
    totals = {}
    for name, amounts in {"samples": has_usage.astype(np.float64), **recorded}.items():
        is_known = has_usage if name in ALL_OR_NONE_USAGE else has_usage & ~np.isnan(amounts)
        weights = np.where(is_known, amounts, 0.0)
        totals[name] = np.bincount(ids.codes, weights, len(ids.values)).astype(np.float64)
    return totals
