from fractions import Fraction
from math import comb

import numpy as np
import pytest

from calculator.stats.estimator import (
    Metric,
    choose_curve_ks,
    estimate_item_curves,
    estimate_items,
)
from tests.stats.item_scores import estimate_pass_all_k, estimate_pass_at_k

PASS_METRICS = Metric.PASS_AT_K, Metric.PASS_ALL_K


def compute_exact_scores(n, c, k):
    draw_count = comb(n, k)
    return 1 - Fraction(comb(n - c, k), draw_count), Fraction(comb(c, k), draw_count)


def assert_matches(actual, expected):
    assert abs(actual - float(expected)) < 1e-12
    assert (actual == 0, actual == 1) == (expected == 0, expected == 1)


def sample_with_endpoints(rng, low, high):
    values = {low, low + 1, high // 2, high - 1, high, *rng.integers(low, high + 1, 6).tolist()}
    return sorted(value for value in values if low <= value <= high)


@pytest.mark.parametrize(
    ("n", "c", "k", "expected"),
    [
        (200, 37, 10, 0.8773745674),
        (10, 3, 5, 0.9166666667),
        (200, 2, 100, 0.7512562814),
        (500, 1, 250, 0.5),
    ],
)
def test_pass_at_k_gives_the_known_values(n, c, k, expected):
    assert estimate_pass_at_k(n, c, k) == pytest.approx(expected, abs=5e-11)


def test_one_item_agrees_with_exact_fractions():
    rng = np.random.default_rng(1)
    for n in [*range(1, 9), 499, 500, *rng.integers(9, 499, 20).tolist()]:
        for c in sample_with_endpoints(rng, 0, n):
            boundary_ks = {k for k in (c, c + 1, n - c, n - c + 1) if 1 <= k <= n}
            ks = sorted(boundary_ks.union(sample_with_endpoints(rng, 1, n)))
            for k, any_pass, all_pass in zip(ks, *estimate_item_curves(n, c, ks), strict=True):
                assert (any_pass, all_pass) == (
                    estimate_pass_at_k(n, c, k),
                    estimate_pass_all_k(n, c, k),
                )
                for actual, expected in zip(
                    (any_pass, all_pass), compute_exact_scores(n, c, k), strict=True
                ):
                    assert_matches(actual, expected)


@pytest.mark.parametrize("k", [1, 2, 7, 100, 250, 499, 500])
def test_items_of_mixed_n_agree_with_exact_fractions(k):
    rng = np.random.default_rng(k)
    items = [
        (n, c) for n in sample_with_endpoints(rng, k, 500) for c in sample_with_endpoints(rng, 0, n)
    ]
    for index, metric in enumerate(PASS_METRICS):
        for actual, item in zip(estimate_items(*np.array(items).T, k, metric), items, strict=True):
            assert_matches(actual, compute_exact_scores(*item, k)[index])


@pytest.mark.parametrize("k", [2, 300, 5000])
def test_a_hundred_thousand_samples_stay_accurate(k):
    items = [(n, c) for n in (5001, 100_000) for c in (0, 1, 17, n // 2, n - 17, n - 1, n)]
    for index, metric in enumerate(PASS_METRICS):
        expected = [float(compute_exact_scores(*item, k)[index]) for item in items]
        assert estimate_items(*np.array(items).T, k, metric) == pytest.approx(expected, abs=1e-10)


def test_k_of_one_is_the_plain_pass_rate():
    assert estimate_pass_at_k(10, 3, 1) == estimate_pass_all_k(10, 3, 1) == 0.3


@pytest.mark.parametrize("estimator", [estimate_pass_at_k, estimate_pass_all_k])
@pytest.mark.parametrize("item", [(5, 0, 6), (5, 2, 0), (5, 6, 1), (5, -1, 1), (0, 0, 1)])
def test_an_impossible_item_is_refused(estimator, item):
    with pytest.raises(ValueError, match="must be from"):
        estimator(*item)


def test_a_k_above_any_items_n_is_refused():
    with pytest.raises(ValueError, match="smallest n"):
        estimate_items(np.array([9, 4]), np.array([0, 0]), 5, Metric.PASS_AT_K)


def test_a_short_curve_has_every_k():
    assert choose_curve_ks(4, including=9) == [1, 2, 3, 4]
    assert choose_curve_ks(0) == []


@pytest.mark.parametrize("max_k", [31, 500, 100_000])
def test_a_long_curve_keeps_its_ends_and_the_chosen_k(max_k):
    ks = choose_curve_ks(max_k, including=29)
    assert ks == sorted(set(ks))
    assert (ks[0], ks[-1]) == (1, max_k)
    assert 29 in ks
    assert 15 < len(ks) <= 31
    assert choose_curve_ks(max_k, including=max_k + 1)[-1] == max_k
