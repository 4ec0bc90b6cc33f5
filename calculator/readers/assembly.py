"""Turns the accumulator's chunks into the series that are stored."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from calculator.readers import limits
from calculator.readers.accumulator import NO_LABEL, Chunk, SeriesBuffer
from calculator.readers.batch import SeriesSpec
from calculator.readers.column import Column, Floats, Ints, sort_distinct
from calculator.readers.scoring import has_only_half_steps, normalize_scores
from calculator.readers.text import format_count, shorten_text
from calculator.readers.usage import ALL_OR_NONE_USAGE
from calculator.series import (
    NO_ANSWER,
    USAGE_COLUMNS,
    Grouping,
    Items,
    ParsedSeries,
    Role,
    Samples,
    Scale,
    StatedScore,
    Usage,
    sum_usage,
)

ROLES: tuple[Role, ...] = ("model", "judge")
BLANK_LABEL = "(none)"
MAX_STATED_SCORES = 20


class SeriesAssembler:
    def __init__(self, ids: list[str], labels: list[str]) -> None:
        self.ids = ids
        self.labels = labels
        self.items_by_digest: dict[bytes, Items] = {}

    def build_series(self, name: str, buffer: SeriesBuffer) -> ParsedSeries:
        """Build the series, and release the buffer's chunks."""
        spec, scale, codes = buffer.spec, buffer.scale, buffer.get_item_codes()
        chunks, buffer.chunks = buffer.chunks, []
        index_by_code = np.zeros(codes[-1] + 1, np.int32)
        index_by_code[codes] = np.arange(len(codes), dtype=np.int32)
        for chunk in chunks:
            chunk.items = index_by_code[chunk.items]
        items = self._build_items(codes, chunks)
        samples = _build_samples(chunks, scale)
        limits.check_sample_count(np.bincount(samples.item_index, samples.repeat_count).max())
        usage = {role: _sum_item_usage(chunks, role, len(codes)) for role in ROLES}
        metadata = spec.metadata
        is_partial = (samples.score > scale.minimum) & (samples.score < scale.maximum)
        has_passes = spec.passes_at_max_score or has_only_half_steps(samples.score, scale)
        has_cluster = metadata.default_cluster in items.groupings
        metadata = replace(
            metadata,
            task=shorten_text(metadata.task),
            model=shorten_text(metadata.model),
            scorer=shorten_text(metadata.scorer),
            positional_ids=metadata.positional_ids or _are_positions(items.ids, spec),
            scale=scale,
            pass_threshold=scale.maximum if has_passes and not metadata.scores_are_means else None,
            partial_count=int(samples.repeat_count[is_partial].sum()),
            default_cluster=metadata.default_cluster if has_cluster else "",
            stated=_explain_stated_scores(metadata.stated, samples) if scale == Scale() else (),
            usage=_sum_series_usage(chunks, "model", usage["model"]),
            judge_model=shorten_text(metadata.judge_model) if usage["judge"] else "",
            judge_usage=_sum_series_usage(chunks, "judge", usage["judge"]),
            notes=(
                *metadata.notes,
                *_describe_fails_with_errors(chunks),
                *_describe_family_mean(spec, items, samples, scale),
            ),
        )
        item_usage = {role: usage[role] for role in ROLES if usage[role] and spec.has_item_usage}
        return ParsedSeries(name, metadata, items, samples, item_usage)

    def _build_items(self, codes: Ints, chunks: list[Chunk]) -> Items:
        """Return the same instance for series that have the same items."""
        digest = hashlib.sha256(codes.tobytes())
        groupings = {}
        for name in dict.fromkeys(name for chunk in chunks for name in chunk.groupings):
            label_codes = np.full(len(codes), NO_LABEL, np.int32)
            for chunk in chunks:
                np.maximum.at(label_codes, chunk.items, chunk.groupings.get(name, NO_LABEL))
            if label_codes.max() != NO_LABEL:
                digest.update(name.encode() + label_codes.tobytes())
                groupings[name] = self._build_grouping(label_codes)
        hashes = _collect_content_hashes(chunks, len(codes))
        digest.update(b"" if hashes is None else hashes.tobytes())
        if (key := digest.digest()) not in self.items_by_digest:
            has_all_ids = len(codes) == len(self.ids)
            ids = self.ids if has_all_ids else [self.ids[code] for code in codes.tolist()]
            self.items_by_digest[key] = Items(ids, groupings, hashes)
        return self.items_by_digest[key]

    def _build_grouping(self, label_codes: Ints) -> Grouping:
        used, codes = np.unique(label_codes, return_inverse=True)
        labels = [BLANK_LABEL if code == NO_LABEL else self.labels[code] for code in used.tolist()]
        return Grouping(labels, codes.astype(np.int32))


def _collect_content_hashes(chunks: list[Chunk], item_count: int) -> NDArray[np.uint64] | None:
    hashes = np.zeros(item_count, np.uint64)
    for chunk in chunks:
        if chunk.content_hashes is None:
            return None
        hashes[chunk.items] = chunk.content_hashes
    return hashes if len(sort_distinct(hashes)) == item_count else None


def _pop_column(chunks: list[Chunk], attribute: str, default: float, dtype: DTypeLike) -> Any:
    """Concatenate `attribute`, with `default` where it is None, and free it in each chunk."""
    arrays = [getattr(chunk, attribute) for chunk in chunks]
    filled = [
        np.broadcast_to(default, len(chunk.sample_items)) if array is None else array
        for chunk, array in zip(chunks, arrays, strict=True)
    ]
    for chunk in chunks:
        setattr(chunk, attribute, None)
    return np.concatenate(filled, dtype=dtype, casting="unsafe")


def _build_samples(chunks: list[Chunk], scale: Scale) -> Samples:
    scores = _pop_column(chunks, "scores", np.nan, np.float64)
    errored = normalize_scores(scores, scale)
    truncated = answer_codes = None
    if any(chunk.truncated is not None and not np.isnan(chunk.truncated).all() for chunk in chunks):
        truncated = _pop_column(chunks, "truncated", np.nan, np.float32) == 1
    if any(chunk.answers is not None for chunk in chunks):
        answers = _pop_column(chunks, "answers", np.nan, np.float64)
        answers[errored] = np.nan
        answer_codes = _encode_answers(answers)
    return Samples(
        item_index=np.concatenate([c.items[c.sample_items] for c in chunks], dtype=np.int32),
        score=scores,
        repeat_count=_pop_column(chunks, "repeat_counts", 1, np.int32),
        errored=errored,
        truncated=truncated,
        answer_code=answer_codes,
    )


def _encode_answers(hashes: Floats) -> NDArray[np.int32] | None:
    """Number the answers in order of appearance, since their hashes differ between processes."""
    has_answer = ~np.isnan(hashes)
    if not has_answer.any():
        return None
    distinct, first_rows = np.unique(hashes, return_index=True)
    ranks = first_rows.argsort().argsort().astype(np.int32)
    return np.where(has_answer, ranks[np.searchsorted(distinct, hashes)], np.int32(NO_ANSWER))


def _sum_item_usage(chunks: list[Chunk], role: Role, item_count: int) -> dict[str, Floats]:
    recorded = [(chunk.items, chunk.usage[role]) for chunk in chunks if chunk.usage.get(role)]
    totals = {}
    for name in USAGE_COLUMNS:
        parts = [(items, usage.pop(name)) for items, usage in recorded if name in usage]
        if parts and (name not in ALL_OR_NONE_USAGE or len(parts) == len(recorded)):
            total = np.zeros(item_count)
            for items, amounts in parts:
                np.add.at(total, items, amounts)
            if not np.isnan(total).any():
                totals[name] = total
    return totals


def _sum_series_usage(
    chunks: list[Chunk], role: Role, item_usage: dict[str, Floats]
) -> Usage | None:
    if "first_prompt_tokens" not in item_usage:
        return sum_usage(item_usage)
    minimums = [chunk.min_first_prompt_tokens.get(role, np.nan) for chunk in chunks]
    return sum_usage(item_usage, round(np.nanmin(minimums)))


def _are_positions(ids: list[str], spec: SeriesSpec) -> bool:
    """Whether ids count from 0 or 1, as in any other task. A run may cover part of its dataset."""
    if spec.dataset_size is None:
        return False
    last_position = max(spec.dataset_size, len(ids))
    return all(item.isdecimal() and int(item) <= last_position for item in ids)


def _compute_item_means(samples: Samples, weights: NDArray[Any]) -> Floats:
    totals = np.bincount(samples.item_index, weights)
    sums = np.bincount(samples.item_index, weights * samples.score)
    return np.divide(sums[totals > 0], totals[totals > 0])


def _explain_stated_scores(
    stated_scores: Sequence[StatedScore], samples: Samples
) -> tuple[StatedScore, ...]:
    """Attribute a difference to errored samples only if excluding them gives the stated score."""
    # With no partial credit, a stated mean and a stated pass@1 are the same claim.
    explained = list({(s.k, s.value): s for s in stated_scores[:MAX_STATED_SCORES]}.values())
    if explained and samples.errored.any() and not samples.errored.all():
        mean = _compute_item_means(samples, samples.repeat_count * ~samples.errored).mean()
        reason = "The file’s own score leaves out errored samples."
        for index, stated in enumerate(explained):
            if stated.k == 1 and abs(stated.value - mean) < 1e-6:
                explained[index] = replace(stated, why_different=reason)
    return tuple(explained)


def _describe_fails_with_errors(chunks: list[Chunk]) -> list[str]:
    if not (count := sum(chunk.fail_with_error_count for chunk in chunks)):
        return []
    return [
        f"Beside {format_count(count, 'fail')}, the file has an error that names no outage. "
        "Those count as wrong answers, not as errored samples."
    ]


def _describe_family_mean(
    spec: SeriesSpec, items: Items, samples: Samples, scale: Scale
) -> list[str]:
    subjects = items.groupings.get("subject")
    if not spec.family or not subjects or scale != Scale():
        return []
    means = _compute_item_means(samples, samples.repeat_count)
    groups = Column(subjects.codes, subjects.labels).iter_groups()
    mean = np.mean([means[rows].mean() for _, rows in groups])
    errors = ", with errored samples as fails" if samples.errored.any() else ""
    return [
        f"The unweighted mean of the {len(subjects.labels):,} subjects is {mean:.2%}{errors}. "
        "lm-eval reports that figure for a group that is not weighted by size."
    ]
