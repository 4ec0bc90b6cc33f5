from fractions import Fraction
from math import comb, sqrt
from statistics import stdev

import numpy as np
import pytest
from scipy.stats import binomtest

from calculator.analysis.options import ScoringOptions
from calculator.analysis.scoring import ScoredSeries
from calculator.stats.estimator import Metric
from calculator.stats.margin import Z
from tests.analysis.saved_series import list_cluster_items, save_series
from tests.stats.item_scores import estimate_pass_all_k, estimate_pass_at_k

pytestmark = pytest.mark.django_db

AIRLINE = {"c": np.repeat(range(5), [14, 12, 10, 4, 10]), "n": 4}
MIXED = {
    "c": [0, 3, 9, 4, 20, 3],
    "n": np.array([6, 7, 9, 30, 21, 7]),
    "errored": np.eye(6, dtype=int)[1],
}


def score_series(counts, **options):
    return ScoredSeries(save_series(**counts), ScoringOptions(**options))


def estimate_score(counts, k=1, **options):
    return score_series(counts, **options).estimate_scores([k])[0]


@pytest.mark.parametrize(
    ("counts", "k", "expected"),
    [
        ({"c": [0] * 30}, 1, (0, 0.115703)),
        ({"c": [0, 1] * 82}, 1, (0.421043, 0.578957)),
        ({"c": [1] * 30, "n": 2}, 1, (0.453299, 0.546701)),
        (AIRLINE, 1, (0.314179, 0.533312)),
        (AIRLINE, 2, (0.445515, 0.681198)),
    ],
)
def test_the_interval_gives_the_known_values(counts, k, expected):
    interval = estimate_score(counts, k).interval
    assert (interval.low, interval.high) == pytest.approx(expected, abs=5e-7)


@pytest.mark.parametrize("metric", [Metric.PASS_AT_K, Metric.MEAN])
def test_the_rerun_margin_gives_the_known_value(metric):
    assert estimate_score(AIRLINE, metric=metric).rerun_margin == pytest.approx(0.054856, abs=5e-7)


@pytest.mark.parametrize("item_count", [1, 2, 15, 164, 5000])
def test_the_interval_is_clopper_pearson_on_single_samples(item_count):
    for pass_count in {0, 1, item_count // 3, item_count - 1, item_count}:
        interval = estimate_score({"c": np.arange(item_count) < pass_count}).interval
        exact = binomtest(pass_count, item_count).proportion_ci(method="exact")
        assert (interval.low, interval.high) == pytest.approx(tuple(exact), abs=1e-10)


@pytest.mark.parametrize(
    ("sizes", "totals", "expected"),
    [
        ([10] * 12, [10, 0] * 6, (0.210945, 0.789055)),
        ([20, 10, 2, 2, 2, 2], [18, 2, 1, 2, 0, 1], (0.103525, 0.942133)),
        ([1] * 164, [0, 1] * 82, (0.421043, 0.578957)),
    ],
)
def test_the_clustered_interval_gives_the_known_values(sizes, totals, expected):
    clusters, c = list_cluster_items(sizes, totals)
    counts = {"c": c, "groupings": {"passage": clusters}, "default_cluster": "passage"}
    interval = estimate_score(counts).interval
    assert (interval.low, interval.high) == pytest.approx(expected, abs=5e-7)


def test_one_cluster_has_a_score_and_no_interval():
    counts = {"c": [0, 1] * 20, "groupings": {"passage": ["a"] * 40}}
    interval = estimate_score(counts, cluster="passage").interval
    assert (interval.value, interval.low, interval.stderr) == (0.5, None, None)


@pytest.mark.parametrize("metric", [Metric.PASS_AT_K, Metric.PASS_ALL_K])
def test_each_item_counts_once_whatever_its_n(metric):
    items = list(zip(MIXED["n"].tolist(), MIXED["c"], strict=True))
    estimate = estimate_pass_at_k if metric is Metric.PASS_AT_K else estimate_pass_all_k
    values = [estimate(n, c, 3) for n, c in items]
    outcome_counts = [(n, n - c if metric is Metric.PASS_AT_K else c) for n, c in items]
    variance = sum(
        Fraction(comb(m, 3), comb(n, 3)) ** 2 - Fraction(comb(m, 6), comb(n, 6))
        for n, m in outcome_counts
    )
    score = estimate_score(MIXED, 3, metric=metric)
    assert score.interval.value == getattr(score, metric) == pytest.approx(np.mean(values))
    assert score.interval.stderr == pytest.approx(stdev(values) / sqrt(6))
    assert score.rerun_margin == pytest.approx(Z * sqrt(variance + 2 * (3 / 6) ** 2) / 6)


def test_a_score_is_one_only_when_every_item_is_certain():
    assert estimate_score({"c": [500] * 99 + [250], "n": 500}, 250).pass_at_k < 1
    assert estimate_score({"c": [500] * 99 + [251], "n": 500}, 250).pass_at_k == 1


def test_a_k_above_the_smallest_n_has_a_reason_and_no_score():
    score = estimate_score(MIXED, 7)
    assert (score.pass_at_k, score.pass_all_k, score.interval.low) == (None,) * 3
    assert "which is 6" in score.reason


def test_a_rerun_margin_needs_twice_k_samples():
    score = estimate_score(AIRLINE, 3)
    assert (score.rerun_margin, score.reason) == (None, None)


def test_one_item_has_an_interval_but_no_standard_error():
    interval = estimate_score({"c": [3], "n": 10}).interval
    assert interval.low < interval.value == 0.3 < interval.high
    assert interval.stderr is None


def test_a_run_with_every_sample_excluded_has_no_score():
    scored = score_series({"c": [0, 0], "n": 2, "errored": 2}, exclude_errors=True)
    assert "every sample errored" in scored.estimate_scores([1])[0].reason
    assert (scored.estimate_curves(1), scored.sample_count, scored.pass_count) == ({}, 0, 0)


def test_the_curve_stops_at_the_smallest_n():
    scored = score_series(MIXED, metric=Metric.PASS_ALL_K)
    expected = {score.k: score.interval for score in scored.estimate_scores(list(range(1, 7)))}
    assert scored.estimate_curves(2) == {Metric.PASS_ALL_K: expected}


def test_a_page_of_items_scores_those_with_enough_samples():
    column = score_series(MIXED).estimate_item_column(Metric.PASS_AT_K, 8, slice(1, 3))
    assert column.tolist() == pytest.approx([np.nan, 1], nan_ok=True)
