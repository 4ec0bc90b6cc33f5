"""A regression gate: whether candidate B is at most `max_drop` below baseline A."""

from dataclasses import replace
from enum import StrEnum

import numpy as np

from calculator.analysis.shared_items import SharedItems
from calculator.models import Series
from calculator.stats.item_results import ErrorPolicy

MAX_CANDIDATE_ERROR_RATE = 0.1


class Gate(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"


def decide_gate(shared: SharedItems, max_drop: float) -> Gate:
    if shared.gaps is None or shared.find_size_obstacle():
        return Gate.INCONCLUSIVE
    if shared.gaps.low[0, 1] >= -max_drop:
        return Gate.PASS
    return Gate.FAIL if shared.gaps.high[0, 1] < 0 else Gate.INCONCLUSIVE


def explain_incomplete_run(a: Series, b: Series, shared: SharedItems) -> str | None:
    if missing_count := a.item_count - shared.item_count:
        return f"B lacks {missing_count:,} of A’s {a.item_count:,} items."
    for letter, series in (("B", b), ("A", a)):
        if series.metadata.is_unfinished:
            return f"{letter}’s file says that it did not finish."
    a_counts, b_counts = (results.sample_counts for results in shared.results)
    # A smaller n on every item is a choice, but on only some it means that samples were lost.
    if np.ptp(a_counts) == 0 and b_counts.min() < min(a_counts[0], b_counts.max()):
        counts = f"{b_counts.min():,} to {b_counts.max():,}"
        return f"B has {counts} samples of an item and A has {a_counts[0]:,}, so B lost some."
    return None


def depends_on_errors(shared: SharedItems, max_drop: float) -> bool:
    """Whether the gate differs with errors left out, or passes a run that was barely tested."""
    if not shared.has_errors:
        return False
    gate = decide_gate(shared, max_drop)
    if gate is not decide_gate(shared.drop_errors(), max_drop):
        return True
    _, b = shared.results
    if gate is not Gate.PASS or not b.error_count:
        return False
    if b.error_count > MAX_CANDIDATE_ERROR_RATE * b.sample_counts.sum():
        return True
    # One outage can hit both runs, which then agree on those items without being tested on them.
    a_failing, b_scores = shared.scores
    a_passing, _ = shared.apply_policy(ErrorPolicy.PASS).scores
    worst_case = replace(shared)
    worst_case.scores = [np.where(b.error_counts > 0, a_passing, a_failing), b_scores]
    return decide_gate(worst_case, max_drop) is not Gate.PASS
