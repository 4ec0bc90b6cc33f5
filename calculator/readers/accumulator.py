"""Takes every reader's batches, applies scoring.py, and holds the samples within the limits."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calculator.readers import limits
from calculator.readers.batch import SampleBatch, SeriesSpec
from calculator.readers.cells import format_label, has_comma_group, normalize_ids
from calculator.readers.column import (
    Bools,
    Column,
    Encoder,
    Floats,
    Ints,
    combine_codes,
    sort_distinct,
)
from calculator.readers.errors import MissingOptionError, OptionName, ParseError, locate_errors
from calculator.readers.id_registry import IdRegistry
from calculator.readers.scoring import UNIT_SCALE, ErrorKind, ParsedResults, find_out_of_scale
from calculator.readers.text import quote_value
from calculator.readers.usage import sum_usage_by_item
from calculator.series import Role, Scale

NO_LABEL = -1
CHUNK_OVERHEAD_BYTES = 2048
ASSEMBLED_ROW_BYTES = 20  # a row of the Samples that the chunk will be copied into

type DeferredError = Callable[[], ParseError]  # finding a line number can mean rereading a file


@dataclass(eq=False)
class Chunk:
    """One batch, with its ids and labels replaced by the accumulator's codes."""

    items: Ints  # hashes, until `Accumulator.resolve_ids` makes them indexes
    sample_items: Ints  # indexes into `items`
    scores: NDArray[np.floating[Any]]  # NaN where errored
    repeat_counts: Ints | None
    answers: Floats | None
    truncated: Floats | None
    fail_with_error_count: int  # fails with an error message that names no outage
    # These have a row for each of `items`.
    groupings: dict[str, Ints]
    usage: dict[Role, dict[str, Floats]]
    min_first_prompt_tokens: dict[Role, float]
    content_hashes: NDArray[np.uint64] | None = None

    def count_bytes(self) -> int:
        usage = [amounts for columns in self.usage.values() for amounts in columns.values()]
        arrays = [*vars(self).values(), *self.groupings.values(), *usage]
        overhead = CHUNK_OVERHEAD_BYTES + ASSEMBLED_ROW_BYTES * len(self.scores)
        return overhead + sum(getattr(array, "nbytes", 0) for array in arrays)


@dataclass(eq=False)
class SeriesBuffer:
    spec: SeriesSpec
    file_indexes: list[int]
    chunks: list[Chunk] = field(default_factory=list)
    scale: Scale = UNIT_SCALE
    has_results: bool = False
    accepts_scale: bool = False
    # The first value that is no result at all, and the first that does not fit each scale.
    invalid_value_error: DeferredError | None = None
    scale_errors: dict[Scale, DeferredError] = field(default_factory=dict)

    def get_item_codes(self) -> Ints:
        return sort_distinct(np.concatenate([chunk.items for chunk in self.chunks]))


class Accumulator:
    """One for each upload, so that all its series share one copy of each id and label."""

    def __init__(self, scale: Scale | None) -> None:
        self.given_scale = scale
        self.budget = limits.MemoryBudget()
        self.ids = IdRegistry(self.budget)
        self.labels = Encoder()
        self.row_count = 0
        # The series of one file often share one list of ids, which is then encoded once.
        self._last_ids: tuple[list[Any], Ints] | None = None

    def add_file(
        self, batches: Iterable[SampleBatch], file_index: int, notes: list[str]
    ) -> list[SeriesBuffer]:
        """Consume one file's batches and return its series. Append to `notes` any left out."""
        buffers: dict[tuple[str, ...], SeriesBuffer] = {}
        for batch in batches:
            if not len(batch.ids):
                continue
            spec = batch.spec
            key = spec.name, spec.metadata.model, spec.metadata.task, spec.metadata.scorer
            if key not in buffers:
                buffers[key] = SeriesBuffer(spec, [file_index])
                limits.check_series_count(len(buffers))
            if not buffers[key].invalid_value_error:
                self._add_batch(buffers[key], batch)
        self._last_ids = None
        if not buffers:
            raise ParseError("there are no results in it.")
        return self._select_usable(list(buffers.values()), notes)

    def resolve_ids(self, buffers: Iterable[SeriesBuffer]) -> list[str]:
        """Return all ids, and make each chunk's items indexes into them."""
        hashes = codes = None
        for chunk in (chunk for buffer in buffers for chunk in buffer.chunks):
            if codes is None or chunk.items is not hashes:
                hashes, codes = chunk.items, self.ids.get_codes(chunk.items)
            chunk.items = codes
        ids, self.ids = self.ids.ids, IdRegistry(self.budget)
        return ids

    def _add_batch(self, buffer: SeriesBuffer, batch: SampleBatch) -> None:
        items = self._encode_ids(batch)
        parsed = ParsedResults(batch.results)
        self._check_results(buffer, batch, parsed)
        # The appended NaN is the score of a zero that an outage caused.
        scores, score_codes = np.append(parsed.scores, np.nan), batch.results.codes
        fail_with_error_count = 0
        if batch.error_kinds is not None:
            is_zero = (scores == 0)[score_codes]
            is_outage = is_zero & (batch.error_kinds == ErrorKind.OUTAGE)
            fail_with_error_count = int((is_zero & (batch.error_kinds == ErrorKind.UNKNOWN)).sum())
            score_codes = np.where(is_outage, np.int32(len(parsed.scores)), score_codes)
        rows, repeat_counts = _collapse_rows(batch, score_codes)
        if repeat_counts is not None:
            repeat_counts = repeat_counts.astype(np.min_scalar_type(repeat_counts.max()))
        chunk = Chunk(
            items,
            sample_items=batch.ids.codes[rows],
            scores=_narrow_floats(scores)[score_codes[rows]],
            repeat_counts=repeat_counts,
            answers=batch.answers,
            truncated=None if batch.truncated is None else batch.truncated[rows],
            groupings={
                name: _compute_max_by_item(batch.ids, self.encode_labels(labels), NO_LABEL)
                for name, labels in batch.groupings.items()
            },
            fail_with_error_count=fail_with_error_count,
            usage={
                role: sum_usage_by_item(batch.ids, usage) for role, usage in batch.usage.items()
            },
            min_first_prompt_tokens={
                role: float(np.fmin.reduce(usage["first_prompt_tokens"]))
                for role, usage in batch.usage.items()
                if "first_prompt_tokens" in usage
            },
        )
        if batch.content_hashes is not None:
            chunk.content_hashes = _compute_max_by_item(batch.ids, batch.content_hashes, 0)
        self.row_count += len(chunk.scores)
        limits.check_count(
            self.row_count, limits.MAX_ROW_COUNT, "distinct samples", limits.SPLIT_ADVICE
        )
        self.budget.reserve_bytes(chunk.count_bytes())
        buffer.chunks.append(chunk)

    def _encode_ids(self, batch: SampleBatch) -> Ints:
        """Return the hash of each of the batch's distinct ids."""
        values = batch.ids.values
        if self._last_ids is None or self._last_ids[0] is not values:
            with locate_errors(lambda code: batch.locate(batch.ids.find_row(code))):
                normalized = normalize_ids(Column.from_values(values))
            self._last_ids = values, self.ids.register_ids(normalized.values)[normalized.codes]
        return self._last_ids[1]

    def encode_labels(self, labels: Column) -> Ints:
        texts = list(map(format_label, labels.values))
        known_count = len(self.labels.codes)
        codes = self.labels.encode(texts)
        self.budget.reserve_labels(self.labels.get_values_since(known_count))
        codes[[not text for text in texts]] = NO_LABEL
        return codes[labels.codes]

    def _check_results(
        self, buffer: SeriesBuffer, batch: SampleBatch, parsed: ParsedResults
    ) -> None:
        results, cells = batch.results, batch.results.values

        def defer_error(is_invalid: Bools, reason: str, option: OptionName | None) -> DeferredError:
            row = int(np.argmax(is_invalid[results.codes]))
            value, locate = quote_value(results.get_cell(row)), batch.locate
            return lambda: MissingOptionError(f"{locate(row)}: {value} {reason}", option)

        buffer.has_results |= not parsed.is_blank.all()
        buffer.accepts_scale |= parsed.accepts_scale
        if parsed.is_invalid.any():
            reason = "is not a pass, a fail or a score."
            if batch.spec.requires_results:
                reason += " Correct it, or give the value that means a pass."
            buffer.invalid_value_error = defer_error(parsed.is_invalid, reason, "pass_value")
            if not batch.spec.is_optional:
                raise buffer.invalid_value_error()
        if batch.spec.requires_results and parsed.is_blank.any():
            is_missing = parsed.is_blank[results.codes]
            if batch.error_kinds is not None:
                is_missing &= batch.error_kinds == ErrorKind.NONE
            if is_missing.any():
                raise ParseError(
                    f"{batch.locate(int(is_missing.argmax()))}: the result is missing. "
                    "Grade this sample, or write “error” for it."
                )
        default_scale = batch.spec.metadata.scale
        for scale in {default_scale, self.given_scale or default_scale} - set(buffer.scale_errors):
            is_outside = find_out_of_scale(parsed.scores, scale)
            if scale != default_scale:
                is_outside |= parsed.is_word
            if is_outside.any():
                reason = f"is outside the scale of {scale.minimum:g} to {scale.maximum:g}."
                reason += " Give the scale of the scores, such as 1-5."
                buffer.scale_errors[scale] = defer_error(is_outside, reason, "scale")
            elif scale.maximum >= 1000 and any(is_grouped := list(map(has_comma_group, cells))):
                reason = "could mean two things. Write the score without a comma."
                buffer.scale_errors[scale] = defer_error(np.array(is_grouped), reason, None)

    def _select_usable(self, buffers: list[SeriesBuffer], notes: list[str]) -> list[SeriesBuffer]:
        """Give each series its scale, and leave out the scorers that do not fit theirs."""
        scaled_scorers = {
            buffer.spec.metadata.scorer
            for buffer in buffers
            if buffer.spec.metadata.scale in buffer.scale_errors
        }
        errors: dict[str, ParseError] = {}
        for buffer in buffers:
            scorer, buffer.scale = buffer.spec.metadata.scorer, buffer.spec.metadata.scale
            # Beside a scorer that needs the given scale, one that fits 0 to 1 keeps that range.
            needs_scale = scorer in scaled_scorers or not scaled_scorers
            if self.given_scale and buffer.accepts_scale and needs_scale:
                buffer.scale = self.given_scale
            build_error = buffer.invalid_value_error or buffer.scale_errors.get(buffer.scale)
            buffer.invalid_value_error, buffer.scale_errors = None, {}
            if build_error and not buffer.spec.is_optional:
                raise build_error()
            if build_error and scorer not in errors:
                errors[scorer] = build_error()
        usable = [
            buffer
            for buffer in buffers
            if buffer.spec.metadata.scorer not in errors
            and (buffer.has_results or not buffer.spec.is_optional)
        ]
        if not any(buffer.has_results for buffer in usable):
            ungraded = ParseError("these samples are ungraded: none of them has a result.")
            raise next(iter(errors.values()), ungraded)
        notes += [f"Left out {quote_value(name)}. At {error}" for name, error in errors.items()]
        return usable


def _collapse_rows(batch: SampleBatch, score_codes: Ints) -> tuple[Ints | slice, Ints | None]:
    """Return one row of each set of identical samples, with its count, where that saves memory."""
    has_few_repeats = len(batch.ids) < 2 * len(batch.ids.values)
    if has_few_repeats or batch.answers is not None or batch.repeat_counts is not None:
        return slice(None), batch.repeat_counts
    if batch.truncated is not None:
        score_codes = 2 * score_codes.astype(np.int32) + (batch.truncated == 1)
    codes, rows = combine_codes(batch.ids.codes, score_codes)
    return rows, np.bincount(codes).astype(np.int32)


def _narrow_floats(values: Floats) -> NDArray[np.floating[Any]]:
    """Return float16 if that is lossless, as it is for passes, fails and small integers."""
    narrowed = values.clip(-1000, 1000).astype(np.float16)
    return narrowed if np.array_equal(narrowed, values, equal_nan=True) else values


def _compute_max_by_item(ids: Column, values: NDArray[Any], initial: int) -> NDArray[Any]:
    reduced = np.full(len(ids.values), initial, values.dtype)
    np.maximum.at(reduced, ids.codes, values)
    return reduced
