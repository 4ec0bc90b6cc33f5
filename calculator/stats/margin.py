"""The 95% margin of a score before it is known: the normal one at a pass rate of 0.5."""

from math import ceil, sqrt

from scipy.special import ndtri

TAIL = 0.025
Z = float(ndtri(1 - TAIL))


def compute_worst_case_margin(items: int) -> float:
    return Z * sqrt(0.25 / items)


def compute_unpaired_gap_margin(items: int) -> float:
    """The margin of the gap between two scores that are not paired by item."""
    return sqrt(2) * compute_worst_case_margin(items)


def find_item_count_for_margin(margin: float) -> int:
    """The fewest items whose worst-case margin is at most `margin`."""
    items = ceil((compute_worst_case_margin(1) / margin) ** 2)
    # Squaring can land a hair above a whole number.
    return items - 1 if items > 1 and compute_worst_case_margin(items - 1) <= margin else items
