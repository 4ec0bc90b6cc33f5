"""The header of an Inspect log: what ran, and the scores that it states."""

import re
from typing import Any, Self

import msgspec
from msgspec import Raw, field

from calculator.readers.column import Cell
from calculator.readers.decoding.json_text import Schema, decode_value
from calculator.readers.formats.inspect_usage import UsageFields
from calculator.series import StatedScore

REDUCER = re.compile(r"mean|pass_at_([1-9][0-9]{0,5})")


class Dataset(Schema):
    samples: int | None = None


class RoleModel(Schema):
    model: str = ""


class Eval(Schema):
    task: str = ""
    model: str = ""
    dataset: Dataset = field(default_factory=Dataset)
    model_roles: dict[str, RoleModel | list[RoleModel] | str] | None = None
    scorers: Any = None
    metrics: Any = None


class Metric(Schema):
    value: Cell = None
    params: Any = None


class ScoreSummary(Schema):
    name: str = ""
    scorer: str = ""
    reducer: str | None = None
    metrics: dict[str, Metric] = {}


class Results(Schema):
    scores: list[ScoreSummary] = []


class Header(Schema):
    eval: Eval
    status: str = "started"
    results: Results | None = None
    stats: UsageFields | None = None

    @classmethod
    def from_members(cls, members: dict[str, Raw]) -> Self:
        """Decode the header alone: in a `.json` log the samples are beside it."""
        own_members = {name: members[name] for name in cls.__struct_fields__ if name in members}
        return decode_value(msgspec.json.encode(own_members), cls, "the log’s header")

    def get_own_roles(self) -> list[str]:
        roles = self.eval.model_roles or {}
        return [role for role, model in roles.items() if model == RoleModel(self.eval.model)]

    def find_cluster_key(self) -> str:
        """Return the metadata key of `stderr(cluster=…)`, wherever the header records it."""
        text = msgspec.json.encode([self.results, self.eval.scorers, self.eval.metrics])
        match = re.search(rb'"cluster":"([^"\\]{1,80})"', text)
        return match[1].decode() if match else ""

    def get_stated_scores(self, series_name: str) -> tuple[StatedScore, ...]:
        stated: dict[tuple[int, bool], StatedScore] = {}
        for summary in self.results.scores if self.results else []:
            is_key = summary.scorer not in ("", summary.name)
            name = f"{summary.scorer}.{summary.name}" if is_key else summary.name
            reducer = REDUCER.fullmatch(summary.reducer or "mean")
            metric = summary.metrics.get("accuracy") or summary.metrics.get("mean") or Metric()
            if name != series_name or not reducer or not isinstance(metric.value, int | float):
                continue
            if 0 <= (value := metric.value) <= 100:
                k, is_mean = int(reducer[1] or 1), not reducer[1]
                fraction = value / 100 if value > 1 else float(value)  # R's vitals logs a percent
                stated.setdefault((k, is_mean), StatedScore(k, fraction, is_mean=is_mean))
        return tuple(stated.values())
