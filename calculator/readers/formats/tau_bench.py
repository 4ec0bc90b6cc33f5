"""tau-bench's results: an entry for each trial of a task."""

import math
from collections.abc import Iterator
from typing import Any

from calculator.readers.batch import SampleBatch, SeriesSpec
from calculator.readers.column import Cell
from calculator.readers.decoding.json_text import Schema
from calculator.readers.decoding.source import Source
from calculator.readers.scoring import mark_outages
from calculator.series import SeriesMetadata

FIELDS = {"task_id", "reward", "trial", "info", "traj"}


class Info(Schema):
    error: Any = None


class Trial(Schema):
    task_id: Cell
    reward: Cell
    info: Info | None = None


def build_spec(metadata: SeriesMetadata) -> SeriesSpec:
    """Numeric ids are positions in a domain, of which a split holds only some."""
    return SeriesSpec("reward", metadata, passes_at_max_score=True, dataset_size=math.inf)


def matches(source: Source) -> bool:
    """With any other field, such as a method, the file is a table that may hold several systems."""
    return source.has_fields("task_id", "reward", "trial") and source.fields.keys() <= FIELDS


def read_samples(source: Source) -> Iterator[SampleBatch]:
    spec = build_spec(SeriesMetadata("tau-bench", scorer="reward"))
    for records in source.iter_records(Trial):
        crashed = [bool(trial.info and trial.info.error is not None) for trial in records.rows]
        yield SampleBatch.from_cells(
            spec,
            records.get_cells("task_id"),
            records.get_cells("reward"),
            records.locate,
            error_kinds=mark_outages(crashed),
        )
