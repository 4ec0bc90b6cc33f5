"""Inspect AI's logs, as `.eval` archives or `.json`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import ValidationError
from msgspec.json import Decoder

from calculator.readers import limits
from calculator.readers.batch import SampleBatch, SampleUsage, SeriesSpec
from calculator.readers.cells import hash_answers
from calculator.readers.column import Bools, Cell, Column, Floats, Ints
from calculator.readers.decoding import json_blocks, json_text, streams
from calculator.readers.decoding.json_blocks import JsonText, Records
from calculator.readers.decoding.json_text import Schema
from calculator.readers.decoding.source import Source
from calculator.readers.errors import ParseError
from calculator.readers.formats.inspect_header import Header
from calculator.readers.formats.inspect_usage import UsageFields, UsageReader
from calculator.readers.tables.names import CLUSTER, GROUP
from calculator.readers.text import format_count, mask_prose, quote_value, shorten_text
from calculator.readers.usage import spread_totals
from calculator.series import Role, SeriesMetadata

SUMMARIES = "summaries.json"
HEADER_MEMBERS = ("header.json", "_journal/start.json")
JOURNAL_MEMBER = re.compile(r"_journal/summaries/(\d{1,9})\.json")
LETTER_SCORES = {"P": "partial", "p": "partial", "N": False}
BATCH_SIZE = 4096


class Score(Schema):
    value: Any = None
    answer: Any = None


class Sample(UsageFields):
    id: Cell
    epoch: int = 1
    scores: dict[str, Score] | None = None
    error: Any = None
    metadata: Any = None


@dataclass(frozen=True)
class _EntryBlock:
    """Some of the log's entries, with all series' results."""

    batch: SampleBatch
    keys: Ints  # a hash of each id and epoch
    results: dict[str, tuple[Column, Floats]]  # values and answers, by series
    is_unscored: Bools


def matches(source: Source) -> bool:
    if source.container == "zip":
        return any(name in source.archive.sizes for name in HEADER_MEMBERS)
    run = json_text.decode_members(source.members.get("eval"))
    return bool(
        run.keys() & {"task", "model"} and source.members.keys() & {"samples", "plan", "stats"}
    )


def read_samples(source: Source) -> Iterator[SampleBatch]:
    members = source.members
    if source.container == "zip":
        name = next(name for name in HEADER_MEMBERS if name in source.archive.sizes)
        members = json_text.decode_members(source.archive.read_member(name))
    log = _LogReader(source, Header.from_members(members))
    for records in _iter_records(source):
        for start in range(0, len(records.rows), BATCH_SIZE):
            log.add_samples(records, start)
    return log.iter_batches()


def _iter_records(source: Source) -> Iterator[Records[Sample]]:
    if source.container != "zip":
        if json_blocks.peek_array(samples := source.members.get("samples")):
            yield from json_blocks.decode_array(samples or b"", Sample, "sample")
        return
    archive = source.archive
    numbered = sorted((int(m[1]), m[0]) for m in map(JOURNAL_MEMBER.fullmatch, archive.sizes) if m)
    names = [SUMMARIES] if SUMMARIES in archive.sizes else [name for _, name in numbered]
    limits.check_unpacked_size(sum(archive.sizes[name] for name in names))
    for name in names:
        with (
            archive.open_member(name) as member,
            streams.spool_blocks(streams.iter_blocks(member)) as summaries,
        ):
            blocks = json_blocks.split_array(JsonText.from_stream(summaries), "sample")
            yield from json_blocks.decode_blocks(blocks, Sample)


class _LogReader:
    """Holds all entries, since a sample that was run again is logged again and the last counts."""

    def __init__(self, source: Source, header: Header) -> None:
        self.source = source
        self.header = header
        self.cluster_key = header.find_cluster_key()
        self.usage_reader = UsageReader(header.eval.model, header.get_own_roles())
        self.entries: list[_EntryBlock] = []
        self.series_names: dict[str, None] = {}
        self.has_usage = False
        # Only a sample's own member of an `.eval` has its events and its stop reason.
        sizes = source.archive.sizes if source.container == "zip" else {}
        sizes = {name: size for name, size in sizes.items() if name.startswith("samples/")}
        self.member_names = {name for name in sizes if sizes[name] <= limits.MAX_RECORD_BYTES}
        if sum(sizes.values()) > limits.MAX_UNPACKED_BYTES:
            self.member_names.clear()
            source.notes.append(
                "The samples are too large to unpack, so token counts come from their summaries, "
                "which include a grader that has no role."
            )

    def add_samples(self, records: Records[Sample], start: int) -> None:
        samples = records.rows[start : start + BATCH_SIZE]
        details = self._iter_details(samples) if self.member_names else samples
        usage, truncated = self.usage_reader.read_samples(details)
        ids = Column.from_cells([sample.id for sample in samples])
        self.has_usage |= bool(usage["model"])
        locate = records.locate
        batch = SampleBatch(  # `iter_batches` sets the spec and results of each series
            SeriesSpec("", SeriesMetadata("")),
            ids,
            ids,
            lambda row: f"{locate(start + row)}, item {quote_value(ids.get_cell(row))}",
            truncated=truncated,
            groupings=self._read_groupings(samples),
            usage=usage,
        )
        results = _collect_results(samples)
        self.series_names |= dict.fromkeys(results)
        limits.check_series_count(len(self.series_names))
        column_count = 4 + 2 * len(results) + sum(map(len, usage.values()))
        self.source.reserve_bytes(8 * column_count * len(samples) + 64 * len(ids.values))
        keys = np.array([hash((str(sample.id), sample.epoch)) for sample in samples])
        is_unscored = np.array([not sample.scores and not sample.error for sample in samples])
        self.entries.append(_EntryBlock(batch, keys, results, is_unscored))

    def _iter_details(self, summaries: list[Sample]) -> Iterator[UsageFields]:
        """Yield each sample's own member, or its summary if that is missing or unreadable."""
        names = [f"samples/{summary.id}_epoch_{summary.epoch}.json" for summary in summaries]
        contents = self.source.archive.iter_members(filter(self.member_names.__contains__, names))
        decode = Decoder(UsageFields).decode
        for name, summary in zip(names, summaries, strict=True):
            details: UsageFields = summary
            if name in self.member_names and not json_text.has_many_values(text := next(contents)):
                with suppress(ParseError, ValidationError):
                    details = json_text.run_decoder(text, decode)
            yield details

    def _read_groupings(self, samples: list[Sample]) -> dict[str, Column]:
        metadata = [sample.metadata if type(sample.metadata) is dict else {} for sample in samples]
        groupings = {}
        for key in sorted(set().union(*metadata)):
            if key == self.cluster_key or key in GROUP or (key in CLUSTER and key.endswith("id")):
                cells = [each.get(key) for each in metadata]
                labels = Column.from_cells([None if type(c) in (list, dict) else c for c in cells])
                groupings[shorten_text(key, 80)] = (
                    labels if key in GROUP else labels.map_values(mask_prose)
                )
        return groupings

    def iter_batches(self) -> Iterator[SampleBatch]:
        if not self.entries:
            raise ParseError(
                "this Inspect log has no samples. It may have been run without logging them."
            )
        if not self.series_names:
            raise ParseError("this Inspect log is ungraded: no sample has a score.")
        keys = np.concatenate([entries.keys for entries in self.entries])
        is_latest = np.zeros(len(keys), bool)
        is_latest[len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]] = True
        sample_count = int(is_latest.sum())
        # Older logs give only a total for the run.
        totals: dict[Role, SampleUsage] = {}
        if not self.has_usage:
            totals, _ = self.usage_reader.read_samples([self.header.stats or UsageFields()])
        specs = {name: self._build_spec(name) for name in self.series_names}
        start = unscored_count = 0
        for entries in self.entries:
            row_count = len(entries.keys)
            rows = np.flatnonzero(is_latest[start : start + row_count])
            start += row_count
            unscored_count += int(entries.is_unscored[rows].sum())
            shares = {role: spread_totals(t, sample_count, len(rows)) for role, t in totals.items()}
            batch = entries.batch.take_rows(rows)
            batch = replace(batch, usage=shares or batch.usage)
            unscored = Column.from_constant(None, row_count), np.full(row_count, np.nan)
            for name, spec in specs.items():
                values, answers = entries.results.get(name, unscored)
                yield replace(
                    batch, spec=spec, results=values.take_rows(rows), answers=answers[rows]
                )
        if unscored_count:
            count = format_count(unscored_count, "sample")
            self.source.notes.append(f"The log has {count} with no score, marked as errored.")
        if self.header.status != "success":
            logged = format_count(sample_count, "sample")
            self.source.notes.append(f"The run did not finish: the log holds {logged}.")

    def _build_spec(self, name: str) -> SeriesSpec:
        run = self.header.eval
        metadata = SeriesMetadata(
            "Inspect AI",
            task=run.task,
            model=run.model,
            is_unfinished=self.header.status != "success",
            default_cluster=self.cluster_key,
            stated=self.header.get_stated_scores(name),
            judge_model=self.usage_reader.get_judge_model(),
        )
        dataset_size = run.dataset.samples or 0
        return SeriesSpec.for_scorer(
            name, metadata, has_item_usage=self.has_usage, dataset_size=dataset_size
        )


def _collect_results(samples: list[Sample]) -> dict[str, tuple[Column, Floats]]:
    """Return each series' values and answers. A scorer that gives a dict has a series per key."""
    scores: dict[str, list[Score]] = defaultdict(lambda: [Score()] * len(samples))
    for row, sample in enumerate(samples):
        for scorer, score in (sample.scores or {}).items():
            if type(score.value) is dict:
                for key, value in score.value.items():
                    scores[f"{scorer}.{key}"][row] = Score(value, score.answer)
                    limits.check_series_count(len(scores))
            elif score.value is not None and score.value != "":
                scores[scorer][row] = score
    results = {}
    for name, series_scores in scores.items():
        values = Column.from_cells([score.value for score in series_scores])
        values = values.map_values(lambda value: LETTER_SCORES.get(value, value))
        results[name] = values, hash_answers([score.answer for score in series_scores])
    return results
