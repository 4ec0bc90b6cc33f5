"""Files that harnesses write beside their results, each with what to upload instead."""

import re
from collections.abc import Iterator

from calculator.readers.batch import SampleBatch
from calculator.readers.decoding.json_text import starts_with
from calculator.readers.decoding.source import Source
from calculator.readers.errors import ParseError
from calculator.readers.tables.names import is_result

HTML = re.compile(rb"\s*<(!doctype html|html)", re.IGNORECASE)
# LiveCodeBench's `_eval.json` is [scores, test results, metadata], and its scores end in `detail`.
LIVECODEBENCH_SUMMARY = re.compile(rb'\s*\[\s*\{(?:\s*"pass@\d+"\s*:[^,{]+,)+\s*"detail"')
LIVECODEBENCH_ADVICE = "Upload the file whose name ends in _eval_all.json."


def _is_ungraded(source: Source, *fields: str) -> bool:
    """Whether the records have `fields`, and nothing that could be or hold a result."""
    return source.has_fields(*fields) and not any(
        is_result(name) or starts_with(value, rb"\{|\[|true|false")
        for record in source.first_records
        for name, value in record.items()
    )


def _find_error_message(source: Source) -> str | None:
    if HTML.match(source.head):
        return (
            "this is an HTML report, such as simple-evals writes, and it may show only some "
            "samples. Upload a table with a row for each sample."
        )
    if source.has_fields("results", "configs"):
        return (
            "this is lm-eval’s summary, which has no result for each item. "
            "Run with --log_samples and upload the samples_*.jsonl files."
        )
    if source.has_fields("results", "config_general"):
        return (
            "this is lighteval’s summary. "
            "Run with --save-details and upload the details_*.parquet files."
        )
    if LIVECODEBENCH_SUMMARY.match(source.head):
        return f"this is LiveCodeBench’s summary. {LIVECODEBENCH_ADVICE}"
    if source.has_fields("question_id", "output_list") and not source.has_fields("graded_list"):
        return f"this is LiveCodeBench’s ungraded output. {LIVECODEBENCH_ADVICE}"
    if "no_generation" in source.members and "resolved" in source.members:
        return (
            "this is a SWE-bench leaderboard’s list of resolved instances, so the total is "
            "unknown. Upload the run report, or each instance’s report.json."
        )
    if _is_ungraded(source, "instance_id", "model_patch"):
        return (
            "these SWE-bench predictions are ungraded. "
            "Run the harness on them, and upload its run report."
        )
    if _is_ungraded(source, "task_id", "completion") or _is_ungraded(source, "task_id", "solution"):
        return (
            "these samples are ungraded: line 1 has code but no “passed”. Run the harness on them, "
            "and upload the file that it writes, such as samples.jsonl_results.jsonl."
        )
    return None


def matches(source: Source) -> bool:
    return _find_error_message(source) is not None


def read_samples(source: Source) -> Iterator[SampleBatch]:
    raise ParseError(_find_error_message(source))
