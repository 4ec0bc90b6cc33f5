"""One module for each result format. The first whose signature matches a file reads it."""

from collections.abc import Iterator
from typing import Protocol

from calculator.readers.batch import SampleBatch
from calculator.readers.decoding.source import Source
from calculator.readers.formats import (
    bigcodebench,
    cruxeval,
    deepeval,
    evalplus,
    evalscope,
    harbor,
    inspect_ai,
    livecodebench,
    lm_eval,
    pasted_counts,
    promptfoo,
    swe_bench,
    tau2,
    tau_bench,
    terminal_bench,
    unscorable,
)
from calculator.readers.tables import reader as table


class Format(Protocol):
    def matches(self, source: Source) -> bool: ...

    def read_samples(self, source: Source) -> Iterator[SampleBatch]: ...


FORMATS: list[Format] = [
    unscorable,
    pasted_counts,
    inspect_ai,
    evalplus,
    bigcodebench,
    cruxeval,
    tau2,
    terminal_bench,
    harbor,
    promptfoo,
    deepeval,
    swe_bench,
    livecodebench,
    lm_eval,
    evalscope,
    tau_bench,
    table,  # matches whatever is left
]


def select_format(source: Source) -> Format:
    # A column that the uploader names is final, even in a file that a harness wrote.
    named = source.options.mapping.result_columns
    if named and source.has_fields(*(name.partition(".")[0] for name in named)):
        return table
    return next(each for each in FORMATS if each.matches(source))
