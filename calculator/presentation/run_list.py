"""What tells runs apart in a list."""

from dataclasses import dataclass

from calculator.analysis.ranking import choose_entries
from calculator.models import Run
from calculator.presentation.formatting import format_percent, format_quantity, shorten

MAX_NAME_COUNT = 2
MAX_NAME_LENGTH = 40


@dataclass(frozen=True)
class RunRow:
    id: str
    name: str
    summary: str  # the models, the task and the number of items
    score: str
    uploaded_at: str
    is_listed: bool
    is_own: bool

    @property
    def label(self) -> str:
        return f"{self.name} ({self.score}, {self.uploaded_at})"


def build_run_row(run: Run, browser: str | None = None) -> RunRow:
    """Describe the series under the run's first scorer."""
    entries = choose_entries([run], None)
    models = [series.model or (series.name if entries[1:] else "") for series in entries]
    items = format_quantity(max(series.item_count for series in entries), "item")
    parts = [_join_names(models), _join_names([series.task for series in entries]), items]
    best_score = format_percent(max(series.score for series in entries))
    return RunRow(
        id=run.id,
        name=run.name,
        summary=" · ".join(filter(None, parts)),
        score=f"best {best_score}" if entries[1:] else best_score,
        uploaded_at=f"{run.uploaded_at:%Y-%m-%d %H:%M}",
        is_listed=run.is_listed,
        is_own=run.browser == browser,
    )


def _join_names(names: list[str]) -> str:
    names = [shorten(name, MAX_NAME_LENGTH) for name in dict.fromkeys(names) if name]
    extra_count = len(names) - MAX_NAME_COUNT
    suffix = f" and {extra_count} more" if extra_count > 0 else ""
    return ", ".join(names[:MAX_NAME_COUNT]) + suffix
