"""Harnesses whose files are plain tables, and need only a name and a few defaults."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from calculator.readers.decoding.source import Source
from calculator.readers.options import ColumnMapping
from calculator.readers.scoring import UNIT_SCALE
from calculator.readers.tables import names
from calculator.readers.tables.table import Table
from calculator.series import Scale

GENERIC_FORMAT = "Table"


@dataclass(frozen=True)
class Dialect:
    format: str = GENERIC_FORMAT
    id_column: str | None = None
    result_columns: tuple[str, ...] = ()
    has_harness_scorers: bool = False  # each result column is one of the harness's scorers
    has_positional_ids: bool = False
    scale: Scale = UNIT_SCALE

    def fill_mapping(self, mapping: ColumnMapping) -> ColumnMapping:
        """Fill in the roles that the uploader left to detection."""
        if mapping.id_column is None:
            mapping = replace(mapping, id_column=self.id_column)
        if self.result_columns and not mapping.result_columns:
            return replace(mapping, result_columns=self.result_columns, n_column="")
        return mapping


def is_download(table: Table) -> bool:
    """Whether this is a run's own CSV download."""
    return table.names[:4] in (["id", "n", "c", "errored"], ["id", "n", "errored", "mean_score"])


def _match_download(source: Source, table: Table) -> Dialect | None:
    """A grouping's column may have a name that outranks `id`."""
    return Dialect(id_column="id") if is_download(table) else None


def _match_human_eval(source: Source, table: Table) -> Dialect | None:
    if any(name in names.MODEL or name in names.N for name in source.fields):
        return None
    return Dialect("human-eval") if source.has_fields("task_id", "passed") else None


def _match_nemo_skills(source: Source, table: Table) -> Dialect | None:
    """Each file is one attempt at every item, in the same order."""
    if not source.has_fields("symbolic_correct") or names.VERDICT.select_best(table.names):
        return None
    scorers = tuple(n for n in ("symbolic_correct", "judge_correct") if n in table.columns)
    return Dialect("NeMo-Skills", "", scorers, has_harness_scorers=True)


def _match_every_eval_ever(source: Source, table: Table) -> Dialect | None:
    is_match = source.has_fields("evaluation_id", "sample_id", "evaluation")
    return Dialect("Every Eval Ever") if is_match else None


def _match_lighteval(source: Source, table: Table) -> Dialect | None:
    """Older details have no `doc`, and hold their results under `metrics`."""
    has_doc = "doc.id" in table.columns
    prefix = "metric." if has_doc else "metrics."
    metrics = tuple(name for name in table.get_scalar_names() if name.startswith(prefix))
    if not metrics or not (has_doc or {"full_prompt", "example"} <= set(table.names)):
        return None
    id_column = "doc.id" if has_doc else "example"
    return Dialect(
        "lighteval", id_column, metrics, has_harness_scorers=True, has_positional_ids=has_doc
    )


def _match_qwen_math(source: Source, table: Table) -> Dialect | None:
    """The question is the whole prompt, so the copies in a set such as amc23x8 are samples."""
    questions = table.columns.get("question")
    if questions is None or not source.has_fields("idx", "gt_cot", "code", "pred", "score"):
        return None
    is_replicated = len(questions.values) > 1 and np.bincount(questions.codes).min() > 1
    has_row_numbers = len(table.columns.get("idx", questions).values) == table.row_count
    return Dialect(id_column="question") if is_replicated and has_row_numbers else None


def _match_verl(source: Source, table: Table) -> Dialect | None:
    has_id = names.ID.select_best(table.names)
    if has_id or not source.has_fields("input", "output", "score", "step"):
        return None
    result = "acc" if "acc" in table.get_scalar_names() else "score"
    is_signed = result in table.columns and {-1} <= set(table.columns[result].values) <= {-1, 1}
    return Dialect("verl", "input", (result,), scale=Scale(-1, 1) if is_signed else UNIT_SCALE)


def _match_ragas(source: Source, table: Table) -> Dialect | None:
    metrics = tuple(filter(names.RAGAS_METRIC.fullmatch, table.columns))
    has_question = "user_input" in table.names or "question" in table.names
    if not metrics or not has_question or names.PRIMARY_RESULT.select_best(table.names):
        return None
    return Dialect("Ragas", None, metrics, has_harness_scorers=True)


DIALECTS: list[Callable[[Source, Table], Dialect | None]] = [
    _match_download,
    _match_human_eval,
    _match_nemo_skills,
    _match_every_eval_ever,
    _match_lighteval,
    _match_qwen_math,
    _match_verl,
    _match_ragas,
]


def select_dialect(source: Source, table: Table) -> Dialect:
    return next(filter(None, (match(source, table) for match in DIALECTS)), Dialect())
