"""Harbor's `result.json`, of a job or of one trial."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from msgspec import field

from calculator.readers.batch import ERROR_RESULT, SampleBatch, SeriesSpec
from calculator.readers.cells import parse_cost
from calculator.readers.column import Cell
from calculator.readers.decoding.json_blocks import locate_item
from calculator.readers.decoding.json_text import Schema, decode_members
from calculator.readers.decoding.source import Source
from calculator.readers.scoring import parse_stated_scores
from calculator.readers.text import format_count
from calculator.readers.usage import spread_totals
from calculator.series import SeriesMetadata

DEFAULT_REWARD = "reward"


class TokenTotals(Schema, kw_only=True):
    prompt_tokens: Cell = field(default=None, name="n_input_tokens")  # includes cached tokens
    cache_read_tokens: Cell = field(default=None, name="n_cache_tokens")
    output_tokens: Cell = field(default=None, name="n_output_tokens")
    cost: Cell = field(default=None, name="cost_usd")

    def to_amounts(self) -> dict[str, float]:
        return {name: parse_cost(getattr(self, name)) for name in TokenTotals.__struct_fields__}


class EvalStats(Schema):
    reward_stats: dict[str, dict[str, list[str]]] = {}  # trial names by reward name and value
    exception_stats: dict[str, list[str]] = {}
    metrics: list[dict[str, object]] = []
    pass_at_k: dict[str, object] = {}

    def list_trials(self) -> list[str]:
        """A trial with no reward is listed only under its exception."""
        groups = [self.exception_stats, *self.reward_stats.values()]
        return sorted({name for group in groups for names in group.values() for name in names})


class JobStats(TokenTotals):
    evals: dict[str, EvalStats]


class VerifierResult(Schema):
    rewards: dict[str, Cell] | None = None


class ModelInfo(Schema):
    name: str = ""


class AgentInfo(Schema):
    name: str = ""
    model_info: ModelInfo | None = None


class Trial(Schema):
    task_name: str
    trial_name: str = ""
    source: str | None = None
    agent_info: AgentInfo | None = None
    agent_result: TokenTotals | None = None
    verifier_result: VerifierResult | None = None


def _is_job(source: Source) -> bool:
    return "evals" in decode_members(source.members.get("stats"))


def matches(source: Source) -> bool:
    return _is_job(source) or {"task_name", "verifier_result"} <= source.members.keys()


def read_samples(source: Source) -> Iterator[SampleBatch]:
    return _read_job(source) if _is_job(source) else _read_trial(source)


def _read_trial(source: Source) -> Iterator[SampleBatch]:
    (trial,) = next(source.iter_records(Trial)).rows
    model = ((trial.agent_info or AgentInfo()).model_info or ModelInfo()).name
    metadata = SeriesMetadata("Harbor", task=trial.source or "", model=model)
    rewards = (trial.verifier_result or VerifierResult()).rewards or {DEFAULT_REWARD: ERROR_RESULT}
    for name, reward in rewards.items():
        results = {trial.trial_name or f"{trial.task_name}__": reward}
        yield _build_batch(SeriesSpec.for_scorer(name, metadata), results, trial.agent_result)


def _read_job(source: Source) -> Iterator[SampleBatch]:
    stats = source.decode_member("stats", JobStats) or JobStats(evals={})
    totals = stats if len(stats.evals) == 1 else None
    trials = {key: evaluation.list_trials() for key, evaluation in stats.evals.items()}
    planned_count = source.decode_member("n_total_trials", int) or 0
    missing_count = max(planned_count - sum(map(len, trials.values())), 0)
    if missing_count:
        missing = format_count(missing_count, "trial")
        source.notes.append(f"The file lacks {missing} of the job’s {planned_count:,}.")
    for key, evaluation in stats.evals.items():
        _, *model, dataset = key.split("__") if "__" in key else (key, "")
        metadata = SeriesMetadata(
            "Harbor", dataset, "__".join(model), is_unfinished=bool(missing_count)
        )
        if len(evaluation.reward_stats) == 1:
            mean = next((metric["mean"] for metric in evaluation.metrics if "mean" in metric), None)
            scores = parse_stated_scores({"1": mean} | evaluation.pass_at_k)
            metadata = replace(metadata, stated=tuple(replace(s, is_mean=s.k == 1) for s in scores))
        for name, trials_by_reward in (evaluation.reward_stats or {DEFAULT_REWARD: {}}).items():
            spec = SeriesSpec.for_scorer(name, metadata, has_item_usage=False)
            rewards = {trial: value for value, names in trials_by_reward.items() for trial in names}
            results = {trial: rewards.get(trial, ERROR_RESULT) for trial in trials[key]}
            yield _build_batch(
                spec if totals else replace(spec, name=f"{key}: {name}"), results, totals
            )


def _build_batch(
    spec: SeriesSpec, results: Mapping[str, Cell], totals: TokenTotals | None
) -> SampleBatch:
    ids = [trial.rpartition("__")[0] or trial for trial in results]
    usage = spread_totals(totals.to_amounts(), len(ids), len(ids)) if totals and ids else {}
    locate = partial(locate_item, ids)
    return SampleBatch.from_cells(spec, ids, list(results.values()), locate, usage={"model": usage})
