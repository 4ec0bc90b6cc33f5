"""The tokens in an Inspect log, split between the evaluated model and any other."""

from collections import Counter
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from calculator.readers.batch import SampleUsage
from calculator.readers.cells import parse_amounts, parse_truncation
from calculator.readers.column import Cell, Column, Floats
from calculator.readers.decoding.json_text import Schema
from calculator.readers.usage import drop_unrecorded, sum_calls
from calculator.series import Role


class ModelUsage(Schema):
    input_tokens: Cell = None
    input_tokens_cache_read: Cell = None
    input_tokens_cache_write: Cell = None
    output_tokens: Cell = None
    reasoning_tokens: Cell = None
    total_tokens: Cell = None
    total_cost: Cell = None


class Choice(Schema):
    stop_reason: Cell = None


class Output(Schema):
    choices: list[Choice] | None = None
    usage: ModelUsage | None = None


class Event(Schema):
    event: Cell = None
    type: object = None
    id: object = None
    parent_id: Cell = None
    span_id: Cell = None
    action: object = None
    model: object = None
    role: object = None
    cache: object = None
    output: Output | Cell | list[object] = None  # only a model event has an Output


class UsageFields(Schema, kw_only=True):
    """A sample, or the whole run."""

    model_usage: dict[str, ModelUsage] | None = None
    role_usage: dict[str, ModelUsage] | None = None
    turn_count: Cell = None
    events: list[Event] | None = None
    output: Output | None = None


type Calls = tuple[list[ModelUsage], list[ModelUsage]]  # the evaluated model's, and all others


class UsageReader:
    def __init__(self, model: str, own_roles: list[str]) -> None:
        """`own_roles` are the roles, such as grader, that `model` also plays."""
        self.model = model
        self.own_roles = own_roles
        self.judge_models: Counter[str] = Counter()

    def read_samples(
        self, samples: Iterable[UsageFields]
    ) -> tuple[dict[Role, SampleUsage], Floats]:
        """Return the samples' usage and truncation, holding one sample's events at a time."""
        rows = list(map(self._read_sample, samples))
        own_calls, other_calls, role_totals, has_events, turn_counts, stop_reasons = zip(
            *rows, strict=True
        )
        own, judge = _sum_entries(own_calls), _sum_entries(other_calls)
        if self.own_roles:
            for name, amounts in _sum_entries(role_totals).items():
                own[name] = np.maximum(own[name] - np.nan_to_num(amounts), 0)
                judge[name] = np.fmax(judge[name], np.nan_to_num(judge[name]) + amounts)
        # turn_count includes other models' calls.
        own_turns = np.where(np.isnan(judge["calls"]), parse_amounts(turn_counts), np.nan)
        for usage, call_counts in ((own, own_turns), (judge, np.nan)):
            usage["calls"] = np.where(has_events, usage["calls"], call_counts)
            usage["first_prompt_tokens"][~np.array(has_events) & (usage["calls"] != 1)] = np.nan
        truncated = Column.from_cells(stop_reasons).to_array(parse_truncation)
        return {"model": drop_unrecorded(own), "judge": drop_unrecorded(judge)}, truncated

    def _read_sample(self, sample: UsageFields) -> tuple[Any, ...]:
        """Prefer its model events, since its totals include a grader that has no role."""
        calls = self._split_events(sample.events) if sample.events else None
        roles = (sample.role_usage or {}) if self.own_roles and not calls else {}
        role_totals = [usage for role, usage in roles.items() if role in self.own_roles]
        choices = sample.output.choices if sample.output else None
        stop_reason = choices[0].stop_reason if choices else None
        own, others = calls or self._split_totals(sample)
        return own, others, role_totals, bool(calls), sample.turn_count or None, stop_reason

    def _split_totals(self, sample: UsageFields) -> Calls:
        usages = sample.model_usage or {}
        own = [usages[self.model]] if self.model in usages else []
        if len(usages) == len(own):
            return own, []
        others = {model: usage for model, usage in usages.items() if model != self.model}
        self.judge_models.update(others.keys())
        return own, list(others.values())

    def _split_events(self, events: list[Event]) -> Calls | None:
        """Return None if the evaluated model has no logged call."""
        own: list[ModelUsage] = []
        others: list[tuple[str, ModelUsage]] = []
        scorer_spans = set()
        is_scoring = False
        for event in events:
            if event.event == "span_begin":
                if event.type in ("scorer", "scorers") or event.parent_id in scorer_spans:
                    scorer_spans.add(str(event.id))
            elif event.event == "step" and event.type == "scorer":  # before logs had spans
                is_scoring = event.action == "begin"
            elif event.event == "model" and isinstance(event.output, Output):
                if not (usage := event.output.usage) or event.cache == "read":
                    continue
                is_judge = is_scoring or event.role or event.span_id in scorer_spans
                if is_judge or event.model != self.model:
                    others.append((str(event.model), usage))
                else:
                    own.append(usage)
        if not own:
            return None
        self.judge_models.update(model for model, _ in others)
        return own, [usage for _, usage in others]

    def get_judge_model(self) -> str:
        """Return the other model with the most calls."""
        if not self.judge_models:
            return self.model if self.own_roles else ""
        return self.judge_models.most_common(1)[0][0]


def _sum_entries(entries_by_sample: Sequence[list[ModelUsage]]) -> dict[str, Floats]:
    entries = [entry for entries in entries_by_sample for entry in entries]
    inputs, cache_reads, cache_writes, outputs, reasoning, totals, costs = (
        parse_amounts(list(map(attrgetter(name), entries))) for name in ModelUsage.__struct_fields__
    )
    cached = np.nan_to_num(cache_reads) + np.nan_to_num(cache_writes)
    reasoned = np.nan_to_num(reasoning)
    # Now, input excludes cached tokens and output includes reasoning. In older logs, OpenAI's
    # input included them and Gemini's output excluded it, which total_tokens reveals.
    excess = totals - inputs - outputs
    is_current = np.isnan(excess) | (excess == cached)
    input_has_cache = ~is_current & ((excess == 0) | (excess == reasoned)) & (inputs >= cached)
    input_has_cache &= ~(cache_writes > 0)
    output_lacks_reasoning = ~is_current & ((excess == reasoned) | (excess == reasoned + cached))
    output_lacks_reasoning |= reasoned > outputs
    return sum_calls(
        list(map(len, entries_by_sample)),
        prompt_tokens=np.where(input_has_cache, inputs, inputs + cached),
        output_tokens=np.where(output_lacks_reasoning, outputs, outputs - reasoned),
        reasoning_tokens=reasoning,
        cache_read_tokens=cache_reads,
        cache_write_tokens=cache_writes,
        cost=costs,
    )
