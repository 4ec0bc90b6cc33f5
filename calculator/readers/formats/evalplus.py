"""EvalPlus's `eval_results.json`. A sample passes plus only if it also passes base."""

import re
from collections.abc import Iterator

from calculator.readers.batch import SampleBatch, SeriesSpec
from calculator.readers.decoding.json_blocks import decode_object
from calculator.readers.decoding.json_text import Schema
from calculator.readers.decoding.source import Source
from calculator.readers.scoring import parse_stated_scores
from calculator.readers.text import format_count
from calculator.series import SeriesMetadata

# Within a string these quotation marks would be escaped, so the first match is a real key.
STATUS_KEY = re.compile(rb'"(base_status|base|status)"\s*:')
RESULTS_START = re.compile(rb'\{\s*"(?:[^"\\]|\\.)*"\s*:\s*[\[{]')
PASS_STATUSES = ("pass", "success")

type Statuses = list[str | None]


class Sample(Schema):
    base_status: str | None
    plus_status: str | None = None


class OldResult(Schema, array_like=True):
    status: str | None


class OldItem(Schema):
    base: list[OldResult]
    plus: list[OldResult | None] | None = None


def find_status_key(source: Source) -> bytes | None:
    """BigCodeBench shares the `eval` key, and differs in what it calls a sample's status."""
    results = memoryview(source.members.get("eval", b""))
    match = RESULTS_START.match(results) and STATUS_KEY.search(results)
    return bytes(match[1]) if match else None


def matches(source: Source) -> bool:
    return find_status_key(source) in (b"base_status", b"base")


def read_samples(source: Source) -> Iterator[SampleBatch]:
    stated = source.decode_member("pass_at_k", dict[str, dict[str, object] | None]) or {}
    base_spec, plus_spec = (_build_spec(name, stated.get(name)) for name in ("base", "plus"))
    plus_batches = []
    item_count = skipped_count = 0
    for ids, records in decode_object(source.members["eval"], list[Sample] | OldItem):  # type: ignore[arg-type]
        base_statuses, plus_statuses = zip(*map(_get_statuses, records.rows), strict=True)
        yield SampleBatch.from_lists(base_spec, ids, base_statuses, records.locate)
        combined = list(map(_combine_statuses, base_statuses, plus_statuses, strict=True))
        item_count += len(ids)
        skipped_count += combined.count([])
        if not skipped_count:
            plus_batches.append(SampleBatch.from_lists(plus_spec, ids, combined, records.locate))
    if skipped_count:
        scope = "" if skipped_count == item_count else f" for {format_count(skipped_count, 'item')}"
        source.notes.append(f"The plus tests were not run{scope}, so there is only a base score.")
    else:
        yield from plus_batches


def _build_spec(name: str, pass_at_k: dict[str, object] | None) -> SeriesSpec:
    stated = parse_stated_scores(pass_at_k)
    metadata = SeriesMetadata("EvalPlus", scorer=name, is_harness_scorer=True, stated=stated)
    return SeriesSpec(name, metadata)


def _get_statuses(item: list[Sample] | OldItem) -> tuple[Statuses, Statuses]:
    if isinstance(item, list):
        return [each.base_status for each in item], [each.plus_status for each in item]
    plus = [each.status if each else None for each in item.plus or []]
    return [each.status for each in item.base], plus


def _combine_statuses(base: Statuses, plus: Statuses) -> Statuses:
    """Return each sample's status over both test sets, or nothing where plus was not run."""
    if len(plus) != len(base) or not any(plus):
        return []
    return [p if b in PASS_STATUSES else b for b, p in zip(base, plus, strict=True)]
