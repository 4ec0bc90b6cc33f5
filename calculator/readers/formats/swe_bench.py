"""SWE-bench's run report, or its reports on single instances. Every instance counts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from calculator.readers import limits
from calculator.readers.batch import ERROR_RESULT, SampleBatch, SeriesSpec
from calculator.readers.column import Cell, Column
from calculator.readers.decoding.json_blocks import decode_array, decode_object, locate_item
from calculator.readers.decoding.json_text import Schema, decode_members, starts_with
from calculator.readers.decoding.source import Source
from calculator.readers.errors import ParseError
from calculator.readers.scoring import mark_outages
from calculator.readers.text import format_count
from calculator.series import SeriesMetadata

SPEC = SeriesSpec("resolved", SeriesMetadata("SWE-bench", scorer="resolved"))
# An instance may be in several lists, and the last one here decides.
RESULTS_BY_LIST: dict[str, Cell] = {
    "completed_ids": False,
    "incomplete_ids": False,
    "empty_patch_ids": False,
    "unresolved_ids": False,
    "error_ids": ERROR_RESULT,
    "infra_failure_ids": ERROR_RESULT,
    "resolved_ids": True,
}


class Instance(Schema):
    resolved: bool
    infra_failure: Cell = None


def matches(source: Source) -> bool:
    first = decode_members(next(iter(source.members.values()), None))
    return "resolved_ids" in source.members or starts_with(first.get("resolved"), rb"true|false")


def read_samples(source: Source) -> Iterator[SampleBatch]:
    if "resolved_ids" in source.members:
        yield _read_run_report(source)
        return
    source.notes.append("Instances with no report are absent here. The run report lists them too.")
    for ids, records in decode_object(source.document, Instance):
        outages = mark_outages([row.infra_failure is True for row in records.rows])
        resolved = records.get_cells("resolved")
        yield SampleBatch.from_cells(SPEC, ids, resolved, records.locate, error_kinds=outages)


def _read_run_report(source: Source) -> SampleBatch:
    results: dict[str, Cell] = {}
    list_sizes = dict.fromkeys(RESULTS_BY_LIST, 0)
    # error_ids include patches that did not apply, so they are only a fallback.
    has_outages = "infra_failure_ids" in source.members
    for name, result in (RESULTS_BY_LIST | ({"error_ids": False} if has_outages else {})).items():
        for records in decode_array(source.members.get(name, b"[]"), str, f"“{name}” entry"):
            results |= dict.fromkeys(records.rows, result)
            list_sizes[name] += len(records.rows)
            limits.check_count(len(results), limits.MAX_ITEM_ROWS // 4, "instances in a report")
    total = source.decode_member("total_instances", int)
    if total is None and "unresolved_ids" not in source.members:
        raise ParseError("the report lists only resolved instances, so the total is unknown.")
    if total is not None and total > len(results):
        raise ParseError(
            f"the report counts {total:,} instances but names only {len(results):,}, "
            "so its score would be too high. Upload a report that lists them all."
        )
    if list_sizes["incomplete_ids"] or list_sizes["empty_patch_ids"]:
        source.notes.append(
            f"The report lists {format_count(len(results), 'instance')}. The "
            f"{list_sizes['incomplete_ids']:,} not submitted and the "
            f"{list_sizes['empty_patch_ids']:,} with an empty patch are fails."
        )
    ids = sorted(results)
    metadata = replace(SPEC.metadata, is_unfinished=bool(list_sizes["incomplete_ids"]))
    return SampleBatch(
        replace(SPEC, metadata=metadata),
        Column.from_values(ids),
        Column.from_cells(list(map(results.get, ids))),
        partial(locate_item, ids),
    )
