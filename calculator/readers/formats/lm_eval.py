"""lm-evaluation-harness's `samples_<task>_<date>.jsonl`: a row for each document and filter."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from calculator.readers import limits
from calculator.readers.batch import SampleBatch, SeriesSpec
from calculator.readers.cells import normalize_ids
from calculator.readers.column import Column
from calculator.readers.decoding.json_fields import FieldBatch, iter_field_batches
from calculator.readers.decoding.json_text import starts_with
from calculator.readers.decoding.source import Source
from calculator.readers.errors import locate_errors
from calculator.readers.text import compute_content_hash, shorten_text
from calculator.series import SeriesMetadata

FILE_NAME = re.compile(r"samples_([^/\\]+?)_(\d{4}-\d\d-\d\d(?:T[\d.-]*\d)?|\d{4}(?=[^_]*$))")
# Tasks that start alike are one benchmark's subjects, except these, which are reported apart.
FAMILY = re.compile(r"(?!arc_|lambada_)((?:leaderboard_|global_)?(?:mmlu_pro|[^_]+))_")
NOT_METRICS = re.compile(r"doc(_id)?|target|arguments|(filtered_)?resps|filter|metrics|.*_hash")
PASS_AT_K = re.compile(r"pass(?:@|_at_)([1-9]\d{0,5})")
UNNAMED_ROW_BYTES = 250  # such rows are held until the end of the file
UNUSED_FIELDS = {"doc", "target", "arguments", "resps", "prompt_hash", "target_hash"}


@dataclass(frozen=True)
class _PassAtKRows:
    """Rows of one filter whose metrics are estimates from several responses."""

    batch: SampleBatch
    response_counts: list[int]
    values: dict[str, list[Any]]


def matches(source: Source) -> bool:
    if not source.has_fields("doc_id"):
        return False
    lists_metrics = starts_with(source.first_records[0].get("metrics"), rb"\[")
    has_responses = source.has_fields("resps") or source.has_fields("filtered_resps")
    return has_responses or (lists_metrics and source.has_fields("filter"))


def read_samples(source: Source) -> Iterator[SampleBatch]:
    reader = _Reader(source)
    has_pass_at_k = any(map(PASS_AT_K.fullmatch, source.fields))
    skipped = UNUSED_FIELDS if has_pass_at_k else UNUSED_FIELDS | {"filtered_resps"}
    if has_pass_at_k and not source.has_fields("filtered_resps"):
        skipped = skipped - {"resps"}
    batches = iter_field_batches(source.iter_blocks(), source.fields, skipped.__contains__)
    if source.has_fields("filter"):
        for fields in batches:
            yield from reader.read_batch(fields)
    else:
        # Whether a filter is called "none" or "filter 1" depends on whether any document repeats.
        unnamed = [batch for fields in batches for batch in reader.read_batch(fields)]
        yield from map(reader.rename_single_filter, unnamed)
    for filter_name, parts in reader.pass_at_k_rows.items():
        yield from map(reader.rename_single_filter, reader.read_pass_at_k(filter_name, parts))
    if reader.has_unnamed_repeats:
        source.notes.append(
            "Documents repeat with no filter named, so each repeat is its own series."
        )


class _Reader:
    def __init__(self, source: Source) -> None:
        self.task = self.family = ""
        if match := FILE_NAME.search(source.name):
            self.task, timestamp = shorten_text(match[1], 100), match[2]
            prefix = FAMILY.match(self.task)
            self.family = f"{prefix[1]}_* {timestamp}" if prefix else f"{self.task} {timestamp}"
        self.metadata = SeriesMetadata("lm-evaluation-harness", self.task, positional_ids=True)
        self.source = source
        self.unnamed_row_counts: Counter[str] = Counter()
        self.has_unnamed_repeats = False
        self.pass_at_k_rows: dict[str, list[_PassAtKRows]] = defaultdict(list)

    def _build_spec(self, name: str, **changes: Any) -> SeriesSpec:
        metadata = replace(self.metadata, **changes)
        return SeriesSpec.for_scorer(shorten_text(name), metadata, family=self.family)

    def read_batch(self, fields: FieldBatch) -> Iterator[SampleBatch]:
        cells, blanks = fields.cells, [None] * fields.row_count
        with locate_errors(fields.locate):
            doc_ids = normalize_ids(Column.from_cells(cells["doc_id"]))
        # Always prefixed, so that a task's ids are the same alone as among other tasks.
        prefix = f"{self.task}/" if self.task else ""
        ids = Column(doc_ids.codes, [prefix + doc_id for doc_id in doc_ids.values])
        batch = SampleBatch(self._build_spec(""), ids, ids, fields.locate)
        if all(doc_hashes := cells.get("doc_hash", blanks)):
            rows = np.unique(ids.codes, return_index=True)[1].tolist()
            item_hashes = [doc_hashes[row] for row in rows]
            hashes = map(compute_content_hash, doc_ids.values, item_hashes, strict=True)
            batch = replace(batch, content_hashes=np.fromiter(hashes, np.uint64)[ids.codes])
        all_metrics = tuple(key for key in cells if not NOT_METRICS.fullmatch(key))
        listed = cells.get("metrics", blanks)
        metric_lists = [tuple(map(str, m)) if type(m) is list else all_metrics for m in listed]
        filters = cells.get("filter", blanks)
        if not all(filters):
            self.source.reserve_bytes(UNNAMED_ROW_BYTES * fields.row_count)
            filters = [name or self._name_filter(ids.get_cell(r)) for r, name in enumerate(filters)]
        keys = list(zip(map(str, filters), metric_lists, strict=True))
        for (filter_name, metrics), row_array in Column.from_cells(keys).iter_groups():
            limits.check_series_count(len(metrics))
            part, rows = batch.take_rows(row_array), row_array.tolist()
            values = {m: list(map(cells.get(m, blanks).__getitem__, rows)) for m in metrics}
            if estimates := {m: values.pop(m) for m in list(values) if PASS_AT_K.fullmatch(m)}:
                responses = cells.get("filtered_resps") or cells.get("resps", blanks)
                counts = [_count_responses(responses[row]) for row in rows]
                self.source.reserve_bytes(len(rows) * (200 + 32 * len(estimates)))
                self.pass_at_k_rows[filter_name].append(_PassAtKRows(part, counts, estimates))
            for metric, results in values.items():
                spec = self._build_spec(f"{metric},{filter_name}")
                yield replace(part, spec=spec, results=Column.from_cells(results))

    def _name_filter(self, item: str) -> str:
        """Older files repeat a document for each filter, without naming it."""
        self.unnamed_row_counts[item] += 1
        self.has_unnamed_repeats |= self.unnamed_row_counts[item] > 1
        return f"filter {self.unnamed_row_counts[item]}"

    def rename_single_filter(self, batch: SampleBatch) -> SampleBatch:
        if self.has_unnamed_repeats:
            return batch
        spec = batch.spec
        name, scorer = (n.replace(",filter 1", ",none") for n in (spec.name, spec.metadata.scorer))
        metadata = replace(spec.metadata, scorer=scorer)
        return replace(batch, spec=replace(spec, name=name, metadata=metadata))

    def read_pass_at_k(self, filter_name: str, parts: list[_PassAtKRows]) -> Iterator[SampleBatch]:
        """Recover each document's c from its pass@k values, or else keep those as they are."""
        has_repeats = any(max(part.response_counts) > 1 for part in parts)
        pass_counts = [_solve_pass_counts(part) for part in parts] if has_repeats else []
        if has_repeats and not any(None in counts for counts in pass_counts):
            spec = replace(self._build_spec(f"pass@1,{filter_name}"), name=f"passed,{filter_name}")
            for part, c in zip(parts, pass_counts, strict=True):
                n = np.array(part.response_counts)
                yield replace(part.batch, spec=spec).expand_counts(n, np.array(c))
            return
        for part in parts:
            for metric, results in part.values.items():
                is_mean = has_repeats or _get_k(metric) > 1
                note = f"Each score is a document’s {metric}, from which its passes do not follow."
                notes = (note,) if is_mean else ()
                spec = self._build_spec(
                    f"{metric},{filter_name}", scores_are_means=is_mean, notes=notes
                )
                yield replace(part.batch, spec=spec, results=Column.from_cells(results))


def _count_responses(responses: Any) -> int:
    first = responses[0] if type(responses) is list and responses else None
    return max(len(first), 1) if type(first) is list else 1


def _get_k(metric: str) -> int:
    return int(re.sub(r"\D", "", metric))


def _solve_pass_counts(part: _PassAtKRows) -> list[int | None]:
    ks = tuple(map(_get_k, part.values))
    return [
        _solve_pass_count(n, ks, tuple(values))
        if all(type(v) in (int, float) for v in values)
        else None
        for n, *values in zip(part.response_counts, *part.values.values(), strict=True)
    ]


@lru_cache(maxsize=4096)
def _solve_pass_count(n: int, ks: tuple[int, ...], values: tuple[float, ...]) -> int | None:
    """Return the only c that gives these pass@k values, or None if there are several or none."""
    limits.check_sample_count(n)
    fail_counts = np.arange(n, 0, -1)
    is_possible = np.ones(n + 1, bool)
    for k, value in zip(ks, values, strict=True):
        all_fail_probabilities = np.cumprod(np.append(1, np.maximum(1 - k / fail_counts, 0)))
        is_possible &= np.abs(1 - all_fail_probabilities - value) < 1e-8
    return int(is_possible.argmax()) if is_possible.sum() == 1 else None
