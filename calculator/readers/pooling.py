"""Decides which files are one series. Splitting keeps every figure true, so it is the default."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from calculator.readers import limits
from calculator.readers.accumulator import Accumulator, SeriesBuffer
from calculator.readers.column import Column, sort_distinct
from calculator.readers.errors import ParseError
from calculator.readers.text import format_count, quote_value, quote_values, shorten_text

ROW_FORMATS = {"Table", "human-eval"}  # the same rows, under any column names
NUMBERED_ID = re.compile(r"(\D*)\d+")
MERGE_ADVICE = "If the files hold more samples of one run, choose to merge them."

type Buffers = list[SeriesBuffer]


class SeriesPooler:
    def __init__(
        self, accumulator: Accumulator, ids: list[str], file_names: list[str], merge: bool | None
    ) -> None:
        self.accumulator = accumulator
        self.ids = ids
        self.file_names = file_names
        self.merge = merge
        self.notes: list[str] = []

    def pool_files(self, files: list[Buffers]) -> dict[str, SeriesBuffer]:
        """Return the run's series by name, given each file's series."""
        if len(files) == 1:
            return _deduplicate_names([(buffer.spec.name, buffer) for buffer in files[0]])
        if self.merge:
            self._check_mergeable([buffer for buffers in files for buffer in buffers])
        candidates: dict[Hashable, Buffers] = defaultdict(list)
        for buffers in files:
            for buffer in buffers:
                candidates[self._get_key(buffer, is_only_series=len(buffers) == 1)].append(buffer)
        groups = [group for each in candidates.values() for group in self._split_group(each)]
        limits.check_series_count(len(groups), limits.SPLIT_ADVICE if self.merge else MERGE_ADVICE)
        if self.merge is not False and not self.notes and all(len(group) == 1 for group in groups):
            self.notes.append("Kept the files apart: they differ in format, model, task or scorer.")
        return self._name_series([self._pool_group(group) for group in groups])

    def _check_mergeable(self, buffers: Buffers) -> None:
        first = buffers[0]
        messages = {}
        for buffer in buffers:
            tasks = [each.spec.metadata.task or "not named" for each in (first, buffer)]
            if _get_format(buffer) != _get_format(first):
                formats = [each.spec.metadata.format for each in (first, buffer)]
                reason = f"their formats differ ({quote_values(formats)})"
            elif tasks[0] != tasks[1] and not all(map(self._has_task_prefix, (first, buffer))):
                reason = f"their tasks differ ({quote_values(tasks)})"
            else:
                continue
            if buffer.file_indexes != first.file_indexes:
                messages[buffer.file_indexes[0]] = (
                    f"{self.file_names[buffer.file_indexes[0]]}: this cannot be merged with "
                    f"{quote_value(self.file_names[0])}: {reason}."
                )
        # Tables with a series for each benchmark merge series by series.
        if messages and not _has_several_tasks_in_one_file(buffers):
            raise ParseError(*messages.values())

    def _has_task_prefix(self, buffer: SeriesBuffer) -> bool:
        """Ids such as gsm8k/7 keep their meaning among those of other tasks."""
        task = buffer.spec.metadata.task
        return self.ids[int(buffer.chunks[0].items[0])].startswith(f"{task}/")

    def _get_key(self, buffer: SeriesBuffer, is_only_series: bool) -> Hashable:
        """Series can be pooled only if their keys are equal."""
        if self.merge is False:
            return id(buffer)
        spec, metadata = buffer.spec, buffer.spec.metadata
        is_named_by_column = spec.name == metadata.scorer.lower()
        is_plain_table = is_only_series and is_named_by_column and metadata.format in ROW_FORMATS
        name = "" if is_plain_table else spec.name
        key = name, _get_format(buffer), buffer.scale, metadata.scores_are_means
        if self.merge:
            return key, "" if self._has_task_prefix(buffer) else metadata.task
        return key, metadata.model, spec.family or metadata.task

    def _split_group(self, group: Buffers) -> list[Buffers]:
        """Keep together only shards: files that show no sign of being different runs."""
        if self.merge or len(group) == 1:
            return [group]
        item_codes = [buffer.get_item_codes() for buffer in group]
        groups_by_prefix: dict[str | None, Buffers] = defaultdict(list)
        if not group[0].spec.family:
            for buffer, codes in zip(group, item_codes, strict=True):
                groups_by_prefix[self._find_id_prefix(codes.tolist())].append(buffer)
        if len(groups_by_prefix) > 1 and None not in groups_by_prefix:
            prefixes = quote_values(groups_by_prefix)
            self.notes.append(f"Kept files apart whose ids have different prefixes: {prefixes}.")
            return [part for each in groups_by_prefix.values() for part in self._split_group(each)]
        codes = np.concatenate(item_codes)
        if len(sort_distinct(codes)) < len(codes) or _has_shared_content(group):
            self.notes.append(
                "Kept the files as separate series, because they share items and may be "
                "different models. Merge them if they are one."
            )
            return [[buffer] for buffer in group]
        return [group]

    def _find_id_prefix(self, codes: list[int]) -> str | None:
        """Return "Mbpp/" for several ids that are all that prefix and a number."""
        prefixes = set()
        for code in codes:
            match = NUMBERED_ID.fullmatch(self.ids[code])
            prefixes.add(match[1] if match else None)
            if not match or len(prefixes) > 1:
                return None
        return prefixes.pop() if len(codes) > 1 else None

    def _pool_group(self, group: Buffers) -> SeriesBuffer:
        if len(group) == 1:
            return group[0]
        spec, parts = group[0].spec, [buffer.spec.metadata for buffer in group]
        tasks = sorted({part.task for part in parts})
        models = sorted({part.model for part in parts})
        if len(tasks) > 1:
            family_prefix = "" if self.merge else spec.family.partition("*")[0]
            subjects = [part.task.removeprefix(family_prefix) for part in parts]
            self._add_grouping(group, "subject", subjects)
        elif not self.merge and any(len(buffer.chunks[0].items) > 1 for buffer in group):
            self._add_grouping(group, "file", [self._get_file_name(buffer) for buffer in group])
        files = format_count(len(group), "file")
        if self.merge:
            self.notes.append(f"Merged {files}, pooling the samples of each item.")
        elif len(tasks) > 1:
            self.notes.append(f"Joined {files} as the subjects of {quote_value(spec.family)}.")
        else:
            self.notes.append(f"Joined {files} as shards of one run, because they share no item.")
        if len(named_models := [model for model in models if model]) > 1:
            self.notes.append(
                f"The merged files name different models: {quote_values(named_models)}."
            )
        metadata = replace(
            parts[0],
            task=", ".join(tasks),
            model=models[0] if len(models) == 1 else "",
            positional_ids=all(part.positional_ids for part in parts),
            is_unfinished=any(part.is_unfinished for part in parts),
            stated=(),  # each described only its own file
            judge_model=next((part.judge_model for part in parts if part.judge_model), ""),
            notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        )
        has_item_usage = all(buffer.spec.has_item_usage for buffer in group)
        pooled = SeriesBuffer(
            replace(spec, metadata=metadata, has_item_usage=has_item_usage),
            [index for buffer in group for index in buffer.file_indexes],
            [chunk for buffer in group for chunk in buffer.chunks],
            group[0].scale,
        )
        for buffer in group:
            buffer.chunks = []
        return pooled

    def _add_grouping(self, group: Buffers, name: str, labels: list[str]) -> None:
        short_labels = Column.from_cells([shorten_text(label, 80) for label in labels])
        codes = self.accumulator.encode_labels(short_labels)
        for buffer, code in zip(group, codes, strict=True):
            for chunk in buffer.chunks:
                chunk.groupings[name] = np.broadcast_to(code, len(chunk.items))

    def _get_file_name(self, buffer: SeriesBuffer) -> str:
        return self.file_names[buffer.file_indexes[0]]

    def _name_series(self, buffers: Buffers) -> dict[str, SeriesBuffer]:
        """Prefix a name with its origin, unless it is unique and pooled or a model's name."""
        name_counts = Counter(buffer.spec.name for buffer in buffers)
        named = []
        for buffer in buffers:
            spec, is_pooled = buffer.spec, len(buffer.file_indexes) > 1
            name = spec.name
            if name_counts[name] > 1 or not (is_pooled or name == spec.metadata.model):
                origin = self._get_file_name(buffer)
                if is_pooled:
                    origin = spec.family or spec.metadata.model.removeprefix(name) or origin
                name = f"{shorten_text(origin, 120)}: {name}"
            named.append((name, buffer))
        return _deduplicate_names(named)


def _get_format(buffer: SeriesBuffer) -> str:
    format_name = buffer.spec.metadata.format
    return "Table" if format_name in ROW_FORMATS else format_name


def _has_several_tasks_in_one_file(buffers: Buffers) -> bool:
    file_tasks = {(buffer.file_indexes[0], buffer.spec.metadata.task) for buffer in buffers}
    is_one_format = len(set(map(_get_format, buffers))) == 1
    return is_one_format and len(file_tasks) > len({index for index, _ in file_tasks})


def _has_shared_content(group: Buffers) -> bool:
    """Whether two files hold the same documents, as two variants of one task do."""
    hashes = []
    for buffer in group:
        arrays = [c.content_hashes for c in buffer.chunks if c.content_hashes is not None]
        if arrays:
            hashes.append(sort_distinct(np.concatenate(arrays)))
    return bool(hashes) and len(sort_distinct(np.concatenate(hashes))) < sum(map(len, hashes))


def _deduplicate_names(named: list[tuple[str, SeriesBuffer]]) -> dict[str, SeriesBuffer]:
    buffers: dict[str, SeriesBuffer] = {}
    for full_name, buffer in named:
        name, copy_number = shorten_text(full_name) or "unnamed", 1
        while name in buffers:
            copy_number += 1
            name = f"{shorten_text(full_name, limits.MAX_NAME_LENGTH - 8)} ({copy_number})"
        buffers[name] = buffer
    return buffers
