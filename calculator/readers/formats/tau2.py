"""tau2's results: a simulation for each trial of a task, or an index of them."""

from collections.abc import Iterator

import numpy as np

from calculator.readers.batch import SampleBatch, SampleUsage
from calculator.readers.cells import parse_amounts
from calculator.readers.column import Cell
from calculator.readers.decoding.json_blocks import decode_array, peek_array
from calculator.readers.decoding.json_text import Schema
from calculator.readers.decoding.source import Source
from calculator.readers.formats.tau_bench import build_spec
from calculator.readers.scoring import mark_outages
from calculator.readers.usage import sum_calls
from calculator.series import SeriesMetadata

# Other endings, such as too_many_errors and agent_error, are the agent's own failures.
OUTAGES = {"infrastructure_error", "unexpected_error"}


class Participant(Schema):
    llm: str | None = None


class Environment(Schema):
    domain_name: str | None = None


class Info(Schema):
    agent_info: Participant | None = None
    user_info: Participant | None = None
    environment_info: Environment | None = None


class CallUsage(Schema):
    prompt_tokens: Cell = None
    completion_tokens: Cell = None


class Message(Schema):
    role: str = ""
    usage: CallUsage | None = None


class RewardInfo(Schema):
    reward: Cell = None


class Simulation(Schema):
    task_id: Cell
    reward_info: RewardInfo | None = None
    reward: Cell = None  # in the index of the directory layout
    termination_reason: str | None = None
    agent_cost: Cell = None
    user_cost: Cell = None
    messages: list[Message] | None = None


def _find_simulations_key(source: Source) -> str | None:
    for key in ("simulations", "simulation_index"):
        for first in peek_array(source.members.get(key)):
            if "task_id" in first and ("reward_info" in first or "termination_reason" in first):
                return key
    return None


def matches(source: Source) -> bool:
    return _find_simulations_key(source) is not None


def read_samples(source: Source) -> Iterator[SampleBatch]:
    info = source.decode_member("info", Info) or Info()
    metadata = SeriesMetadata(
        "tau2",
        task=(info.environment_info or Environment()).domain_name or "",
        model=(info.agent_info or Participant()).llm or "",
        scorer="reward",
        judge_model=(info.user_info or Participant()).llm or "",
    )
    simulations = source.members[_find_simulations_key(source) or ""]
    for records in decode_array(simulations, Simulation, "simulation"):
        rows = records.rows
        yield SampleBatch.from_cells(
            build_spec(metadata),
            records.get_cells("task_id"),
            [row.reward_info.reward if row.reward_info else row.reward for row in rows],
            records.locate,
            error_kinds=mark_outages([row.termination_reason in OUTAGES for row in rows]),
            usage={
                "model": _sum_usage(rows, "assistant", records.get_cells("agent_cost")),
                "judge": _sum_usage(rows, "user", records.get_cells("user_cost")),
            },
        )


def _sum_usage(simulations: list[Simulation], role: str, costs: list[Cell]) -> SampleUsage:
    calls = [
        [message.usage for message in each.messages or () if message.role == role and message.usage]
        for each in simulations
    ]
    usage = sum_calls(
        list(map(len, calls)),
        prompt_tokens=parse_amounts(
            [call.prompt_tokens for sample_calls in calls for call in sample_calls]
        ),
        output_tokens=parse_amounts(
            [call.completion_tokens for sample_calls in calls for call in sample_calls]
        ),
    )
    cost = parse_amounts(costs)
    # With no call, a cost of 0 means that the role took no part.
    return usage | {"cost": np.where(np.isnan(usage["calls"]) & (cost == 0), np.nan, cost)}
