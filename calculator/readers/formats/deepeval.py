"""DeepEval's test run. Its tokens and cost are the judge's."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
from msgspec import Raw

from calculator.readers import limits
from calculator.readers.batch import SampleBatch, SeriesSpec
from calculator.readers.cells import parse_amounts
from calculator.readers.column import Cell
from calculator.readers.decoding.json_blocks import decode_array, locate_item, peek_array
from calculator.readers.decoding.json_text import Schema, decode_members
from calculator.readers.decoding.source import Source
from calculator.readers.scoring import classify_error
from calculator.readers.text import compute_fingerprint, mask_long_text
from calculator.readers.usage import sum_calls
from calculator.series import SeriesMetadata

MAX_CASE_COUNT = 100_000  # all cases are held, to see whether their names are unique


class Metric(Schema, rename="camel"):
    name: str
    success: bool | None = None
    error: str | None = None
    evaluation_model: str | None = None
    evaluation_cost: Cell = None
    input_token_count: Cell = None
    output_token_count: Cell = None


class TestCase(Schema, rename="camel"):
    name: str
    input: Raw = Raw(b"")
    success: bool | None = None
    metrics_data: list[Metric] | None = None


def _find_arrays(source: Source) -> list[Raw]:
    run = decode_members(source.members.get("testRunData")) or source.members
    arrays = [run[key] for key in ("testCases", "conversationalTestCases") if key in run]
    return [array for array in arrays if any("metricsData" in case for case in peek_array(array))]


def matches(source: Source) -> bool:
    return bool(_find_arrays(source))


def read_samples(source: Source) -> Iterator[SampleBatch]:
    cases: list[TestCase] = []
    for array in _find_arrays(source):
        for records in decode_array(array, TestCase):
            cases += records.rows
            limits.check_count(len(cases), MAX_CASE_COUNT, "test cases", limits.SPLIT_ADVICE)
    ids = _build_ids(cases)
    is_positional = all(item.startswith(("test_case_", "conversational_test_")) for item in ids)
    metrics = [case.metrics_data or [] for case in cases]
    yield _build_batch("success", ids, [case.success for case in cases], metrics, is_positional)
    rows_by_name: dict[str, list[tuple[str, Metric]]] = defaultdict(list)
    for item, case_metrics in zip(ids, metrics, strict=True):
        for metric in case_metrics:
            rows_by_name[metric.name].append((item, metric))
    for name, rows in rows_by_name.items():
        results = [None if metric.error else metric.success for _, metric in rows]
        metric_ids = [item for item, _ in rows]
        label = "success (metric)" if name == "success" else name
        yield _build_batch(label, metric_ids, results, [[m] for _, m in rows], is_positional)


def _build_ids(cases: list[TestCase]) -> list[str]:
    """All cases of one parametrized test have its name, and differ in their input."""
    inputs = [compute_fingerprint(bytes(case.input).decode(errors="replace")) for case in cases]
    inputs_by_name = defaultdict(set)
    for case, fingerprint in zip(cases, inputs, strict=True):
        inputs_by_name[case.name].add(fingerprint)
    return [
        mask_long_text(case.name)
        + (f"/{fingerprint}" if len(inputs_by_name[case.name]) > 1 else "")
        for case, fingerprint in zip(cases, inputs, strict=True)
    ]


def _build_batch(
    name: str,
    ids: list[str],
    results: list[bool | None],
    metrics: list[list[Metric]],
    is_positional: bool,
) -> SampleBatch:
    judged = [
        [metric for metric in case_metrics if metric.evaluation_model] for case_metrics in metrics
    ]
    calls = [metric for case_metrics in judged for metric in case_metrics]
    totals = sum_calls(
        list(map(len, judged)),
        prompt_tokens=parse_amounts([call.input_token_count or None for call in calls]),
        output_tokens=parse_amounts([call.output_token_count or None for call in calls]),
        cost=parse_amounts([call.evaluation_cost for call in calls]),
    )
    # One metric can make several calls, so the number of calls is unknown.
    usage = {key: totals[key] for key in ("prompt_tokens", "output_tokens", "cost")}
    judge_model = (calls[0].evaluation_model or "") if calls else ""
    metadata = SeriesMetadata("DeepEval", positional_ids=is_positional, judge_model=judge_model)
    error_kinds = [
        max((classify_error(m.error) for m in case_metrics), default=0) for case_metrics in metrics
    ]
    return SampleBatch.from_cells(
        SeriesSpec.for_scorer(name, metadata),
        ids,
        results,
        partial(locate_item, ids),
        error_kinds=np.array(error_kinds),
        usage={"judge": usage},
    )
