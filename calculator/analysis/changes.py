"""The items whose score differs between two runs, worst drop first."""

from dataclasses import dataclass

import numpy as np
lazy import pyarrow as pa

from calculator.analysis.comparison import Comparison
from calculator.stats.estimator import Floats, Ints
from calculator.stats.intervals import FLOAT_TOLERANCE


@dataclass(frozen=True, eq=False)
class Changes:
    better_count: int
    worse_count: int
    positions: Ints  # among the shared items; this and the columns below hold only the `rows` asked
    ids: pa.StringArray
    a: Floats
    b: Floats

    def list_rows(self) -> list[tuple[str, float, float]]:
        return list(zip(self.ids.to_pylist(), self.a.tolist(), self.b.tolist(), strict=True))


def count_changes(comparison: Comparison) -> int:
    a, b = _get_scores(comparison)
    return int(np.count_nonzero(np.abs(b - a) > FLOAT_TOLERANCE))


def list_changes(comparison: Comparison, rows: slice = slice(None)) -> Changes:
    a, b = _get_scores(comparison)
    differences = b - a
    changed = np.flatnonzero(np.abs(differences) > FLOAT_TOLERANCE)
    change_count, worse_count = len(changed), int((differences < -FLOAT_TOLERANCE).sum())
    if rows.stop and rows.stop < change_count:  # sort only what the page can hold
        cutoff = np.partition(differences[changed], rows.stop)[rows.stop]
        changed = changed[differences[changed] <= cutoff]
    positions = changed[np.argsort(differences[changed], kind="stable")][rows]
    ids = comparison.inputs.a.load_ids().take(comparison.shared.results[0].indexes[positions])
    better_count = change_count - worse_count
    return Changes(better_count, worse_count, positions, ids, a[positions], b[positions])


def _get_scores(comparison: Comparison) -> list[Floats]:
    return [np.empty(0)] * 2 if comparison.gap.value is None else comparison.shared.scores
