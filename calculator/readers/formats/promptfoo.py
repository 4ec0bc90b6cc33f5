"""promptfoo's JSON output: a result for each test, prompt, provider and repeat."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import Raw

from calculator.readers.batch import ERROR_RESULT, SampleBatch, SampleUsage, SeriesSpec
from calculator.readers.cells import parse_amounts, parse_truncation
from calculator.readers.column import Cell, Column
from calculator.readers.decoding.json_blocks import decode_array, peek_array
from calculator.readers.decoding.json_text import Schema, decode_members
from calculator.readers.decoding.source import Source
from calculator.readers.text import MAX_LABEL_LENGTH, compute_fingerprint
from calculator.series import SeriesMetadata

ERROR_REASON = 2  # 1 is a failed assertion, which fills `error` too


class Provider(Schema):
    id: str = ""
    label: str | None = None


class Prompt(Schema):
    label: str | None = None


class TestCase(Schema):
    description: str | None = None
    vars: dict[str, Any] | None = None


class CompletionDetails(Schema):
    reasoning: Cell = None


class TokenUsage(Schema, rename="camel"):
    prompt: Cell = None
    completion: Cell = None
    completion_details: CompletionDetails | None = None


class Response(Schema, rename="camel"):
    token_usage: TokenUsage | None = None
    finish_reason: Cell = None


class Grading(Schema, rename="camel"):
    tokens_used: TokenUsage | None = None


class Result(Schema, rename="camel"):
    success: bool
    provider: Provider | None = None
    prompt: Prompt | None = None
    prompt_idx: int | None = None
    test_idx: int | None = None
    test_case: TestCase | None = None
    vars: dict[str, Any] | None = None
    failure_reason: int | None = None
    response: Response | None = None
    grading_result: Grading | None = None
    cost: Cell = None


def _find_results(source: Source) -> Raw | None:
    results = source.members.get("results")
    results = decode_members(results).get("results", results)
    is_match = any({"success", "provider", "vars"} <= row.keys() for row in peek_array(results))
    return results if is_match else None


def matches(source: Source) -> bool:
    return _find_results(source) is not None


def read_samples(source: Source) -> Iterator[SampleBatch]:
    spec = SeriesSpec("", SeriesMetadata("promptfoo", scorer="success"))
    batches = []
    for records in decode_array(_find_results(source) or b"[]", Result):
        rows = records.rows
        responses = [row.response or Response() for row in rows]
        usage = _parse_usage([response.token_usage for response in responses])
        costs = parse_amounts(records.get_cells("cost"))
        grader_tokens = [(row.grading_result or Grading()).tokens_used for row in rows]
        batch = SampleBatch.from_cells(
            spec,
            list(map(_build_id, rows)),
            [ERROR_RESULT if row.failure_reason == ERROR_REASON else row.success for row in rows],
            records.locate,
            truncated=np.array([parse_truncation(each.finish_reason) for each in responses]),
            usage={
                "model": {**usage, "cost": np.where(costs > 0, costs, np.nan)},  # 0 is unknown
                "judge": _parse_usage(grader_tokens),
            },
        )
        for system, system_rows in Column.from_cells(list(map(_get_system, rows))).iter_groups():
            batches.append((system, batch.take_rows(system_rows)))
    systems = list(dict.fromkeys(system for system, _ in batches))
    prompt_counts = Counter(name for name, _, _ in systems)
    for system, batch in batches:
        name, model, _ = system
        if prompt_counts[name] > 1:
            own_systems = sorted(each for each in systems if each[0] == name)
            name += f", prompt {own_systems.index(system) + 1}"
        yield replace(batch, spec=SeriesSpec(name, replace(spec.metadata, model=model)))


def _get_system(result: Result) -> tuple[str, str, tuple[int, str]]:
    """Return the provider's name, its model, and a key for the prompt."""
    provider = result.provider or Provider()
    label = compute_fingerprint((result.prompt or Prompt()).label or "")
    prompt = (0, label) if result.prompt_idx is None else (result.prompt_idx, "")
    return provider.label or provider.id or "success", provider.id.rpartition(":")[2], prompt


def _build_id(result: Result) -> str:
    """`--repeat` gives each repeat a new testIdx, so a test is identified by its content."""
    test = result.test_case or TestCase()
    variables = {
        name: value
        for name, value in (test.vars or result.vars or {}).items()
        if not name.startswith("_") and name != "sessionId"  # added at run time
    }
    description = test.description or ""
    if not variables and not description:
        return f"test {result.test_idx}"
    fingerprint = compute_fingerprint(json.dumps([description, variables], sort_keys=True))
    is_short = 0 < len(description) <= MAX_LABEL_LENGTH
    return f"{description} ({fingerprint[-8:]})" if is_short else fingerprint


def _parse_usage(usages: list[TokenUsage | None]) -> SampleUsage:
    """A response from promptfoo's cache, or a grader that is no model, logs no prompt tokens."""
    used = [usage if usage and usage.prompt else TokenUsage() for usage in usages]
    reasoning = parse_amounts(
        [(u.completion_details or CompletionDetails()).reasoning for u in used]
    )
    completion = parse_amounts([usage.completion for usage in used])
    return {
        "prompt_tokens": parse_amounts([usage.prompt for usage in used]),
        "output_tokens": np.where(reasoning <= completion, completion - reasoning, completion),
        "reasoning_tokens": reasoning,
    }
