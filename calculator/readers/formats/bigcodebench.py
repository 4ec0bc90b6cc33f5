"""BigCodeBench's `eval_results.json`."""

from collections.abc import Iterator

from calculator.readers.batch import SampleBatch, SeriesSpec
from calculator.readers.decoding.json_blocks import decode_object
from calculator.readers.decoding.json_text import Schema
from calculator.readers.decoding.source import Source
from calculator.readers.formats.evalplus import find_status_key
from calculator.series import SeriesMetadata

SPEC = SeriesSpec("status", SeriesMetadata("BigCodeBench", scorer="status"))


class Sample(Schema):
    status: str | None


def matches(source: Source) -> bool:
    return find_status_key(source) == b"status"


def read_samples(source: Source) -> Iterator[SampleBatch]:
    for ids, records in decode_object(source.members["eval"], list[Sample]):
        statuses = [[sample.status for sample in item] for item in records.rows]
        yield SampleBatch.from_lists(SPEC, ids, statuses, records.locate)
