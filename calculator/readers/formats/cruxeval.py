"""CRUXEval's scored generations."""

from collections.abc import Iterator
from dataclasses import replace

from calculator.readers.batch import SampleBatch, SeriesSpec
from calculator.readers.decoding.json_blocks import decode_object
from calculator.readers.decoding.source import Source
from calculator.readers.scoring import parse_stated_scores
from calculator.series import SeriesMetadata

RESULTS_KEY = "raw_scored_generations"
TOO_FEW_SAMPLES = "CRUXEval counts an item with fewer than k samples as solved."


def matches(source: Source) -> bool:
    return RESULTS_KEY in source.members


def read_samples(source: Source) -> Iterator[SampleBatch]:
    percents = {name: source.decode_member(name, object) for name in ("pass_at_1", "pass_at_5")}
    stated = parse_stated_scores(percents, max_score=100)
    for ids, records in decode_object(source.members[RESULTS_KEY], list[bool]):
        min_n = min(map(len, records.rows))
        stated = tuple(
            replace(s, why_different=TOO_FEW_SAMPLES) if s.k > min_n else s for s in stated
        )
        spec = SeriesSpec("scored", SeriesMetadata("CRUXEval", scorer="scored", stated=stated))
        yield SampleBatch.from_lists(spec, ids, records.rows, records.locate)
