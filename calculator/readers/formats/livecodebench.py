"""LiveCodeBench's `*_eval_all.json`."""

from collections.abc import Iterator

from calculator.readers.batch import SampleBatch, SeriesSpec
from calculator.readers.column import Cell, Column
from calculator.readers.decoding.json_text import Schema
from calculator.readers.decoding.source import Source
from calculator.series import SeriesMetadata

SPEC = SeriesSpec("graded_list", SeriesMetadata("LiveCodeBench", scorer="graded_list"))


class Question(Schema):
    question_id: Cell
    graded_list: list[bool]
    # A question has a row for each test in test output prediction, and in code execution.
    test_id: Cell = None
    id: Cell = None
    difficulty: Cell = None
    platform: Cell = None


def matches(source: Source) -> bool:
    return source.has_fields("question_id", "graded_list")


def read_samples(source: Source) -> Iterator[SampleBatch]:
    is_execution = source.has_fields("id") and not source.has_fields("code_list")
    for records in source.iter_records(Question):
        ids = [_get_id(question, is_execution) for question in records.rows]
        groupings = {n: Column.from_cells(records.get_cells(n)) for n in ("difficulty", "platform")}
        graded = records.get_cells("graded_list")
        yield SampleBatch.from_lists(SPEC, ids, graded, records.locate, groupings=groupings)


def _get_id(question: Question, is_execution: bool) -> Cell:
    if question.test_id is not None:
        return f"{question.question_id}/{question.test_id}"
    return question.id if is_execution else question.question_id
