"""EvalScope's reviews: a file for each subset, with a line for each sample."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from calculator.readers.batch import SampleBatch, SeriesSpec
from calculator.readers.cells import hash_answers
from calculator.readers.column import Cell, Column
from calculator.readers.decoding.json_text import Schema, starts_with
from calculator.readers.decoding.source import Source
from calculator.readers.text import compute_content_hash
from calculator.series import SeriesMetadata


class Score(Schema):
    value: dict[str, Any] = {}
    extracted_prediction: Cell = None


class SampleScore(Schema):
    score: Score
    sample_id: Cell = None
    group_id: Cell = None  # shared by the repeats of one item


class Review(Schema):
    sample_score: SampleScore
    index: Cell = None
    input: Cell = None


def matches(source: Source) -> bool:
    records = source.first_records
    return bool(records) and starts_with(records[0].get("sample_score"), rb"\{")


def read_samples(source: Source) -> Iterator[SampleBatch]:
    # Only the file's name says which subset its positions belong to.
    task = re.sub(r"(\.jsonl?|\.gz|\.zst)+$", "", source.name)
    metadata = SeriesMetadata("EvalScope", task=task, positional_ids=True)
    names: dict[str, None] = {}
    for records in source.iter_records(Review):
        ids = list(map(_get_id, records.rows))
        scores = [row.sample_score.score for row in records.rows]
        batch = SampleBatch.from_cells(
            SeriesSpec("", metadata),
            ids,
            [None] * len(ids),
            records.locate,
            answers=hash_answers([score.extracted_prediction for score in scores]),
        )
        if source.has_fields("input"):
            hashes = map(compute_content_hash, ids, records.get_cells("input"), strict=True)
            batch = replace(batch, content_hashes=np.fromiter(hashes, np.uint64, len(ids)))
        names |= dict.fromkeys(chain.from_iterable(score.value for score in scores))
        for name in names:
            # No value at all is an error. Only other keys mean that this score does not apply.
            rows = np.flatnonzero([name in score.value or not score.value for score in scores])
            results = Column.from_cells([scores[row].value.get(name) for row in rows.tolist()])
            yield replace(
                batch.take_rows(rows, results), spec=SeriesSpec.for_scorer(name, metadata)
            )


def _get_id(review: Review) -> Cell:
    ids = review.sample_score.group_id, review.sample_score.sample_id, review.index
    return next((each for each in ids if each is not None), None)
