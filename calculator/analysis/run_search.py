"""Finds the runs that a visitor may list: the browser's own, and those listed for the team."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from django.db.models import Prefetch, Q

from calculator.models import Run, Series
from pricing.search import compile_search

MAX_QUERY_LENGTH = 200


@dataclass(frozen=True)
class RunSearch:
    query: str = ""
    browser: str | None = None  # None finds only listed runs
    is_own_only: bool = False

    def find_ids(self) -> Sequence[str]:
        """Return the ids, newest first. Without a query they are fetched only when sliced."""
        is_own = Q(browser=self.browser)
        runs = Run.objects.filter(is_own if self.is_own_only else is_own | Q(is_listed=True))
        runs = runs.order_by("-uploaded_at", "pk")
        if not self.query.strip():
            return cast(Sequence[str], runs.values_list("pk", flat=True))
        # Matched in Python, because SQL ignores neither separators nor, in SQLite, Unicode case.
        is_match = compile_search(self.query[:MAX_QUERY_LENGTH])
        names_by_id = {run_id: [name] for run_id, name in runs.values_list("pk", "name")}
        # Reading every series and skipping other runs' is faster than a join.
        for run_id, *names in Series.objects.values_list("run", "name", "model", "task"):
            names_by_id.get(run_id, []).extend(names)
        return [run_id for run_id, names in names_by_id.items() if is_match("|".join(names))]


def load_runs(run_ids: Sequence[str]) -> list[Run]:
    """Load only the columns that lists show. Unknown and repeated ids are skipped."""
    unique_ids = list(dict.fromkeys(run_ids))
    series = Series.objects.only("run", "name", "model", "scorer", "task", "item_count", "score")
    runs = Run.objects.defer("files", "notes").prefetch_related(Prefetch("series", series))
    # A run has no series if it is deleted between the two queries.
    runs_by_id = {run.id: run for run in runs.filter(pk__in=unique_ids) if run.all_series}
    return [runs_by_id[run_id] for run_id in unique_ids if run_id in runs_by_id]
