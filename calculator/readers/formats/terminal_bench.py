"""Terminal-Bench's `results.json`, of a run or of one trial."""

from collections.abc import Iterator

import numpy as np

from calculator.readers.batch import ERROR_RESULT, SampleBatch, SeriesSpec
from calculator.readers.cells import parse_amounts
from calculator.readers.column import Cell
from calculator.readers.decoding.json_blocks import decode_array, peek_array
from calculator.readers.decoding.json_text import Schema
from calculator.readers.decoding.source import Source
from calculator.readers.scoring import parse_stated_scores
from calculator.series import SeriesMetadata

SIGNATURE = {"task_id", "trial_name", "is_resolved"}


class Trial(Schema):
    task_id: Cell
    is_resolved: bool | None = None
    total_input_tokens: Cell = None
    total_output_tokens: Cell = None


def matches(source: Source) -> bool:
    first_trials = peek_array(source.members.get("results")) or [source.members]
    return first_trials[0].keys() >= SIGNATURE


def read_samples(source: Source) -> Iterator[SampleBatch]:
    # The file's accuracy is over rows, which differs from pass@1 where n varies.
    stated = {"1": source.decode_member("accuracy", object)}
    stated |= source.decode_member("pass_at_k", dict[str, object]) or {}
    metadata = SeriesMetadata(
        "Terminal-Bench", scorer="is_resolved", stated=parse_stated_scores(stated)
    )
    trials = source.members.get("results")
    for records in decode_array(trials, Trial) if trials else source.iter_records(Trial):
        prompt_tokens = parse_amounts(records.get_cells("total_input_tokens"))
        output_tokens = parse_amounts(records.get_cells("total_output_tokens"))
        is_known = prompt_tokens > 0  # agents that do not count their tokens log 0
        usage = {
            "prompt_tokens": np.where(is_known, prompt_tokens, np.nan),
            "output_tokens": np.where(is_known, output_tokens, np.nan),
        }
        yield SampleBatch.from_cells(
            SeriesSpec("is_resolved", metadata),
            records.get_cells("task_id"),
            [ERROR_RESULT if row.is_resolved is None else row.is_resolved for row in records.rows],
            records.locate,
            usage={"model": usage},
        )
