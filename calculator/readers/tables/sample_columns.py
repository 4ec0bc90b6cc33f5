"""The columns that describe a sample besides its result: errors, answers, truncation and usage."""

from typing import Any

import numpy as np

from calculator.readers.column import Floats, Ints
from calculator.readers.tables import names
from calculator.readers.tables.state import ColumnRole, TableState
from calculator.series import Role

# Anthropic's input_tokens leaves these out. Other providers' prompt tokens include cached ones.
EXTRA_PROMPT_TOKENS = names.Names("cache_read_input_tokens cache_creation_input_tokens")


def select_sample_columns(state: TableState, lengths: Ints | None = None) -> dict[str, Any]:
    """Return fields of a SampleBatch, from columns of scalars or else of lists with `lengths`."""
    table = state.table
    available = [
        name
        for name, numbers in table.numbers.items()
        if np.array_equal(table.lengths.get(name), lengths) and not np.isnan(numbers).all()  # type: ignore[arg-type]
    ]

    def assign_first_column(found: list[str], role: ColumnRole) -> Floats | None:
        state.roles |= dict.fromkeys(found[:1], role)
        return table.numbers[found[0]] if found else None

    named_answer = state.mapping.answer_column
    answers = [named_answer] if named_answer in available else names.ANSWER.select_best(available)
    available = [name for name in available if name != named_answer]
    own = [name for name in available if not names.is_judge_column(name)]
    error_kinds = None
    for name in (name for name in available if name in names.ERROR):
        state.roles[name] = ColumnRole.ERROR
        kinds = np.nan_to_num(table.numbers[name]).astype(np.int8)
        error_kinds = kinds if error_kinds is None else np.maximum(error_kinds, kinds)
    return {
        "error_kinds": error_kinds,
        "answers": assign_first_column(answers, ColumnRole.ANSWER),
        "truncated": assign_first_column(
            names.FINISH_REASON.select_best(own), ColumnRole.FINISH_REASON
        ),
        "usage": _select_usage(state, available),
    }


def _select_usage(state: TableState, available: list[str]) -> dict[Role, dict[str, Floats]]:
    usage_by_role: dict[Role, dict[str, Floats]] = {"model": {}, "judge": {}}
    for role, usage in usage_by_role.items():
        own = {
            names.get_usage_name(name): name
            for name in available
            if names.is_judge_column(name) == (role == "judge")
        }
        extra_prompt_tokens = []
        for usage_name, accepted in names.USAGE.items():
            found = [own[name] for name in accepted.select_best(own)]
            # Columns such as a.cost and b.cost belong to different systems or steps.
            if len(found) == 1 or (found and not names.get_depth(found[0])):
                state.roles[found[0]] = ColumnRole.USAGE
                usage[usage_name] = state.table.numbers[found[0]]
                if found[0] in EXTRA_PROMPT_TOKENS:
                    extra_prompt_tokens.append(np.nan_to_num(usage[usage_name]))
        if extra_prompt_tokens and "prompt_tokens" in usage:
            usage["prompt_tokens"] = usage["prompt_tokens"] + sum(extra_prompt_tokens)
        if {"output_tokens", "reasoning_tokens"} <= usage.keys():
            # Most providers count reasoning in the output, unless some row rules that out.
            visible = usage["output_tokens"] - np.nan_to_num(usage["reasoning_tokens"])
            if not (visible < 0).any():
                usage["output_tokens"] = visible
    return {role: usage for role, usage in usage_by_role.items() if usage}
