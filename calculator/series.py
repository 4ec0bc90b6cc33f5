"""What readers produce and analyses consume: ids, scores and token totals, never prompts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

import numpy as np
from numpy.typing import NDArray

NO_ANSWER = -1

type Role = Literal["model", "judge"]
# Keyed by the names in USAGE_COLUMNS, with a total for each item. An unknown column is absent.
type ItemUsage = Mapping[str, NDArray[np.float64]]

USAGE_COLUMNS = (
    "samples",
    "calls",
    "prompt_tokens",
    "output_tokens",
    "reasoning_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "first_prompt_tokens",
    "cost",
)


@dataclass(frozen=True, eq=False)
class Samples:
    """Parallel columns in any order. A row stands for `repeat_count` identical samples."""

    item_index: NDArray[np.int32]  # every item has at least one row
    score: NDArray[np.float64]  # in the file's units; the scale's minimum where errored
    repeat_count: NDArray[np.int32]  # at least 1
    errored: NDArray[np.bool_]
    truncated: NDArray[np.bool_] | None = None  # None where the file does not say
    answer_code: NDArray[np.int32] | None = None  # within an item, equal for equal answers


@dataclass(frozen=True, eq=False)
class Grouping:
    """Item i has the label `labels[codes[i]]`."""

    labels: list[str]
    codes: NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Items:
    """Series that have the same items should share one instance, which is then encoded once."""

    ids: list[str]
    groupings: Mapping[str, Grouping] = field(default_factory=dict)
    # A unique hash of each item's content, where the file has one. It pairs items whose ids differ.
    content_hashes: NDArray[np.uint64] | None = None


@dataclass(frozen=True)
class Scale:
    minimum: float = 0.0
    maximum: float = 1.0

    def normalize(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """Map `scores` linearly onto 0 to 1."""
        return (scores - self.minimum) / (self.maximum - self.minimum)

    def denormalize(self, score: float) -> float:
        return self.minimum + score * (self.maximum - self.minimum)


@dataclass(frozen=True)
class Usage:
    """One role's totals, over the `samples` that recorded any. None means not recorded."""

    samples: int
    calls: int | None
    prompt_tokens: int  # includes cache reads and writes
    output_tokens: int  # excludes reasoning
    reasoning_tokens: int = 0
    cost: Decimal | None = None  # the file's own figure, in USD
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    first_prompt_tokens: int | None = None  # summed over each sample's first call
    min_first_prompt_tokens: int | None = None


@dataclass(frozen=True)
class StatedScore:
    """A score that the file claims for itself, as a fraction."""

    k: int
    value: float
    why_different: str = ""  # only a known cause; shown if our score differs
    is_mean: bool = False  # a mean score rather than pass@k


@dataclass(frozen=True)
class SeriesMetadata:
    format: str
    task: str = ""
    model: str = ""
    # What graded the samples: a harness's scorer or a table's result column. It is empty where
    # result columns are systems. Only scorers that a harness names can differ in a comparison.
    scorer: str = ""
    is_harness_scorer: bool = False
    positional_ids: bool = False
    scale: Scale = Scale()
    # The score that passes by default, in the file's units. None leaves pass@k undefined.
    pass_threshold: float | None = 1.0
    partial_count: int = 0  # samples scored strictly inside the scale
    has_scores: bool = True  # False where partial credit was stored as a fail, so no mean exists
    scores_are_means: bool = False  # each score is an item's mean, so no threshold gives pass@k
    is_unfinished: bool = False  # the file says that its run stopped early
    default_cluster: str = ""  # the grouping whose items were drawn together
    stated: tuple[StatedScore, ...] = ()
    usage: Usage | None = None
    judge_model: str = ""
    judge_usage: Usage | None = None  # a grader's or a simulated user's
    column_roles: tuple[tuple[str, str], ...] = ()  # (column name, how it was read)
    notes: tuple[str, ...] = ()  # about the file, so true under any scoring option


@dataclass(frozen=True, eq=False)
class ParsedSeries:
    """One system under one scorer."""

    name: str
    metadata: SeriesMetadata
    items: Items
    samples: Samples
    item_usage: Mapping[Role, ItemUsage] = field(default_factory=dict)


@dataclass(frozen=True)
class FileReport:
    name: str
    format: str
    series_names: tuple[str, ...]  # the series that its samples went into


@dataclass(frozen=True)
class ParsedRun:
    series: list[ParsedSeries]  # with unique names
    files: list[FileReport]
    notes: list[str]


def sum_usage(item_usage: ItemUsage, min_first_prompt_tokens: int | None = None) -> Usage | None:
    """Return the totals over all items, or None if no sample recorded usage."""
    totals = {name: float(column.sum()) for name, column in item_usage.items()}
    counts = {name: round(total) for name, total in totals.items()}
    if not counts.get("samples"):
        return None
    return Usage(
        samples=counts["samples"],
        calls=counts.get("calls"),
        prompt_tokens=counts.get("prompt_tokens", 0),
        output_tokens=counts.get("output_tokens", 0),
        reasoning_tokens=counts.get("reasoning_tokens", 0),
        # Ten places drop the noise of the file's floats.
        cost=Decimal(f"{totals['cost']:.10f}").normalize() if "cost" in totals else None,
        cache_read_tokens=counts.get("cache_read_tokens"),
        cache_write_tokens=counts.get("cache_write_tokens"),
        first_prompt_tokens=counts.get("first_prompt_tokens"),
        min_first_prompt_tokens=min_first_prompt_tokens,
    )
