import pytest

from calculator.stats.margin import (
    compute_unpaired_gap_margin,
    compute_worst_case_margin,
    find_item_count_for_margin,
)


@pytest.mark.parametrize(("items", "points"), [(164, 7.65), (500, 4.38)])
def test_the_worst_case_margin_gives_the_known_values(items, points):
    assert round(100 * compute_worst_case_margin(items), 2) == points


def test_a_gap_between_independent_scores_has_a_wider_margin():
    assert round(100 * compute_unpaired_gap_margin(164), 1) == 10.8


@pytest.mark.parametrize(("margin", "items"), [(0.05, 385), (0.02, 2401), (0.01, 9604), (1, 1)])
def test_a_margin_needs_the_textbook_number_of_items(margin, items):
    assert find_item_count_for_margin(margin) == items


def test_items_for_a_margin_undoes_the_margin():
    assert all(
        find_item_count_for_margin(compute_worst_case_margin(items)) == items
        for items in range(1, 2000)
    )
