from dataclasses import replace

import numpy as np
import pytest

from calculator.analysis.changes import list_changes
from calculator.analysis.comparison import Comparison, ComparisonInputs
from calculator.analysis.options import ScoringOptions
from calculator.analysis.scoring import ScoredSeries
from calculator.analysis.shared_items import Outcome
from calculator.stats.estimator import Metric
from tests.analysis.saved_series import list_cluster_items, save_run_pair, save_series

pytestmark = pytest.mark.django_db

ITEMS = np.arange(800)


def compare(a, b, metric=None, exclude_errors=False, **inputs):
    options = ScoringOptions(metric, exclude_errors=exclude_errors)
    return Comparison(ComparisonInputs(a, b, options, **inputs))


def list_figures(comparison):
    gap = comparison.gap
    return gap.value, gap.low, gap.high, gap.p


def save_random_series(rng):
    ids = rng.permutation(90)[:80]
    n = rng.integers(4, 12, len(ids))
    return save_series(rng.binomial(n, ids % 5 / 5 + rng.uniform(0, 0.2)), n, ids=map(str, ids))


def save_outage():
    """The models are alike, but A could not be reached for ten items."""
    is_reached = np.arange(40) >= 10
    return save_series(4 * is_reached, 4, errored=4 * ~is_reached), save_series([4] * 40, 4)


@pytest.mark.parametrize(
    ("design", "expected", "verdict"),
    [
        ((30, 0, 0), (0, -0.086619, 0.086619, 1), None),
        ((30, 4, 0), (0.133333, -0.018641, 0.268641, 0.088082), None),
        ((164, 15, 5), (0.060976, 0.005625, 0.114857, 0.030633), "b"),
    ],
)
def test_the_gap_gives_the_known_values(design, expected, verdict):
    comparison = compare(*save_run_pair(*design))
    assert list_figures(comparison) == pytest.approx(expected, abs=5e-7)
    assert comparison.verdict == verdict
    assert comparison.finding.outcome is (Outcome.DECIDED if verdict else Outcome.CANNOT_TELL)


@pytest.mark.parametrize(
    ("sizes", "gains", "expected"),
    [
        ([5] * 20, [4] * 6 + [-2] * 4 + [0] * 10, (0.16, -0.073033, 0.363942, 0.191956)),
        (
            [20, 10] + [2] * 14,
            [8, 6, 1, 1, 1, -1] + [0] * 10,
            (0.275862, -0.175073, 0.589729, 0.287944),
        ),
    ],
)
def test_the_clustered_gap_gives_the_known_values(sizes, gains, expected):
    clusters, a_passes = list_cluster_items(sizes, -np.array(gains))
    a = save_series(a_passes)
    b_passes = list_cluster_items(sizes, gains)[1]
    b = save_series(b_passes, groupings={"passage": clusters}, default_cluster="passage")
    comparison = compare(a, b)
    assert list_figures(comparison) == pytest.approx(expected, abs=5e-7)
    assert comparison.unclustered_gap.p < 0.05 < comparison.gap.p


def test_a_verdict_needs_fifteen_clusters_unless_it_is_about_these_items():
    labels = {"groupings": {"passage": np.arange(140) // 10}, "default_cluster": "passage"}
    a, b = save_series([0] * 140, 2, **labels), save_series([2] * 140, 2, **labels)
    assert "15 clusters, and these runs have 14" in compare(a, b).finding.reason
    assert compare(a, b, is_fixed_scope=True).verdict == "b"


@pytest.mark.parametrize("is_fixed_scope", [False, True])
@pytest.mark.parametrize("metric", [Metric.PASS_AT_K, Metric.PASS_ALL_K, Metric.MEAN])
def test_swapping_the_runs_only_flips_the_sign(metric, is_fixed_scope):
    rng = np.random.default_rng(0)
    for _ in range(10):
        a, b = save_random_series(rng), save_random_series(rng)
        forward, backward = (
            compare(*runs, metric, k=2, is_fixed_scope=is_fixed_scope) for runs in ((a, b), (b, a))
        )
        gap = forward.gap
        assert backward.gap == replace(
            gap, a=gap.b, b=gap.a, value=-gap.value, low=-gap.high, high=-gap.low
        )
        assert backward.rerun_margin == forward.rerun_margin
        assert backward.verdict == {"a": "b", "b": "a", None: None}[forward.verdict]
        assert backward.correlation == forward.correlation
        assert (gap.p < 0.05) == (forward.verdict is not None)
        assert gap.value == pytest.approx(gap.b - gap.a)


def test_items_pair_by_id_and_the_rest_are_counted():
    a = save_series([0, 2, 4, 1], 4, errored=np.array([3, 1, 0, 0]), ids="wxyz")
    comparison = compare(a, save_series([2, 2, 0, 8, 8], 8, ids="zyuxv"))
    assert (comparison.gap.item_count, comparison.unshared_counts) == (3, [1, 2])
    assert (comparison.gap.a, comparison.gap.b) == pytest.approx((7 / 12, 0.5))
    assert [results.error_count for results in comparison.shared.results] == [1, 0]
    changes = list_changes(comparison)
    assert (changes.better_count, changes.worse_count) == (1, 1)
    assert (changes.ids.to_pylist(), changes.a.tolist(), changes.b.tolist()) == (
        ["y", "x"],
        [1, 0.5],
        [0.25, 1],
    )


def test_pages_of_changes_list_each_item_once_with_the_worst_drop_first():
    rng = np.random.default_rng(0)
    comparison = compare(*(save_series(rng.integers(0, 4, 200), 3) for _ in "ab"))
    changes = list_changes(comparison)
    assert (np.diff(changes.b - changes.a) >= 0).all()
    pages = [list_changes(comparison, slice(start, start + 25)) for start in range(0, 200, 25)]
    assert [item for page in pages for item in page.ids.to_pylist()] == changes.ids.to_pylist()


def test_equal_scores_from_different_counts_are_unchanged():
    assert len(list_changes(compare(save_series([1], 4), save_series([6], 21), k=2)).ids) == 0


def test_exactly_these_items_uses_the_noise_of_both_runs():
    def get_margin(series):
        return ScoredSeries(series, ScoringOptions()).estimate_scores([1])[0].rerun_margin

    a, b = save_series([1, 2, 3] * 10, 4), save_series([2, 4, 3] * 10, 4)
    comparison, padding = compare(a, b, is_fixed_scope=True), get_margin(save_series([0] * 30, 4))
    margin = comparison.rerun_margin
    assert margin**2 == pytest.approx(get_margin(a) ** 2 + get_margin(b) ** 2 - padding**2)
    assert list_figures(comparison)[1:3] == pytest.approx((0.25 - margin, 0.25 + margin))
    assert [point.k for point in comparison.estimate_curve() if point.gap.p] == [1, 2]


def test_the_interval_stays_within_what_a_gap_can_be():
    assert compare(*save_run_pair(20, 20, 0)).gap.high == 1
    assert compare(*save_run_pair(20, 0, 20, n=2), is_fixed_scope=True).gap.low == -1


@pytest.mark.parametrize(
    ("a", "b", "inputs", "outcome", "reason"),
    [
        ({"c": [1], "ids": "x"}, {"c": [1], "ids": "y"}, {}, "no_shared_items", "in common"),
        (
            {"c": [0], "errored": 1},
            {"c": [1]},
            {"exclude_errors": True},
            "no_shared_items",
            "errored",
        ),
        ({"c": [0] * 30, "n": 3}, {"c": [3] * 30, "n": 3}, {"k": 4}, "k_above_n", "which is 3"),
        (
            {"c": [0] * 30, "n": 3},
            {"c": [3] * 30, "n": 3},
            {"k": 2, "is_fixed_scope": True},
            "too_few_samples",
            "4 samples",
        ),
        ({"c": [0] * 14}, {"c": [1] * 14}, {}, "too_few_items", "have 14"),
        (
            {"c": [0], "n": 9},
            {"c": [9], "n": 9},
            {"is_fixed_scope": True},
            "too_few_items",
            "have 1",
        ),
        (
            {"c": [0] * 30, "task": "airline", "ids": map(str, range(0, 60, 2))},
            {"c": [1] * 40, "task": "retail", "ids": map(str, range(0, 80, 2))},
            {},
            "different_tasks",
            "only positions",
        ),
        (
            {"c": [0] * 30, "task": "x", "content_hashes": range(30)},
            {"c": [1] * 30, "task": "x", "content_hashes": range(30, 60)},
            {},
            "different_tasks",
            "unrelated",
        ),
        (
            {"c": [0] * 30, "scorer": "plus", "is_harness_scorer": True},
            {"c": [1] * 30, "scorer": "base", "is_harness_scorer": True},
            {},
            "different_scorers",
            "“plus”",
        ),
    ],
)
def test_no_verdict_comes_with_its_reason_and_never_passes_a_gate(a, b, inputs, outcome, reason):
    comparison = compare(save_series(**a), save_series(**b), max_drop=1, **inputs)
    assert (comparison.verdict, comparison.finding.outcome) == (None, outcome)
    assert (comparison.gate, comparison.min_passing_drop) == ("inconclusive", None)
    assert reason in comparison.finding.reason


def test_a_table_matches_any_scorer():
    a = save_series([0] * 30, scorer="plus", is_harness_scorer=True)
    assert compare(a, save_series([1] * 30, scorer="passed")).verdict == "b"


def test_items_with_other_ids_pair_by_content():
    a = save_series([0] * 20, task="gsm8k", positional_ids=True, content_hashes=range(20))
    b = save_series([1] * 20, ids=map(str, range(20)), content_hashes=range(19, -1, -1))
    assert (compare(a, b).gap.item_count, compare(a, b).verdict) == (20, "b")


def test_fifteen_items_are_enough_for_a_verdict():
    assert compare(*save_run_pair(15, 0, 15)).verdict == "a"


def test_an_outage_does_not_pick_the_winner():
    comparison = compare(*save_outage())
    assert comparison.gap.low > 0
    assert (comparison.verdict, comparison.finding.outcome) == (None, Outcome.ERRORS_MATTER)


def test_excluding_errors_drops_the_items_that_have_nothing_else():
    comparison = compare(*save_outage(), exclude_errors=True)
    assert (comparison.gap.item_count, comparison.gap.value) == (30, 0)
    assert (comparison.finding.outcome, comparison.errors_change_verdict) == ("cannot_tell", True)


def test_a_win_that_an_outage_hid_shows_once_errors_are_excluded():
    a, b = save_series([2] * 40, 4), save_series([2] * 40, 4, errored=2)
    assert compare(a, b).finding.outcome is Outcome.ERRORS_MATTER
    assert compare(a, b, exclude_errors=True).verdict == "b"


def test_one_error_at_k_equal_to_n_does_not_hide_a_clear_win():
    a = save_series([0] * 40, 4, errored=np.arange(40) == 0)
    assert compare(a, save_series([4] * 40, 4), k=4).verdict == "b"


def test_errors_against_the_leader_cannot_undo_its_lead_at_k_equal_to_n():
    items = np.arange(200)
    a = save_series(4 * (items >= 100), 5)
    b = save_series(4 * (items >= 80), 5, errored=(items >= 65) & (items < 100))
    assert compare(a, b, k=5).verdict == "b"
    assert compare(a, b, k=5, exclude_errors=True).gap.item_count == 165


def test_each_side_can_have_its_own_k():
    series = save_series([1] * 30, 4)
    comparison = compare(series, series, b_k=2)
    assert (comparison.gap.a, comparison.gap.b, comparison.verdict) == (
        0.25,
        pytest.approx(0.5),
        "b",
    )


def test_the_correlation_is_of_true_scores_not_noisy_ones():
    rng = np.random.default_rng(0)
    first = rng.random(20_000)
    second = np.where(rng.random(20_000) < 0.6, first, rng.random(20_000))
    n = rng.integers(2, 6, 20_000)
    comparison = compare(*(save_series(rng.binomial(n, p), n) for p in (first, second)))
    assert comparison.correlation == pytest.approx(0.6, abs=0.03)


def test_there_is_no_correlation_without_repeats_or_without_spread():
    assert compare(*save_run_pair(30, 9, 9)).correlation is None
    assert compare(*save_run_pair(30, 9, 0, n=4)).correlation is None


@pytest.mark.parametrize(
    ("design", "gate"),
    [
        ((800, 5, 5), "pass"),
        ((800, 0, 8), "pass"),
        ((800, 0, 60), "fail"),
        ((50, 0, 1), "inconclusive"),
    ],
)
def test_the_gate_follows_the_interval(design, gate):
    a, b = save_run_pair(*design)
    comparison = compare(a, b, max_drop=0.05)
    assert comparison.gate == gate
    assert compare(a, b, max_drop=comparison.min_passing_drop).gate == "pass"
    assert compare(a, b, max_drop=comparison.min_passing_drop - 1e-6).gate != "pass"


@pytest.mark.parametrize("exclude_errors", [False, True])
@pytest.mark.parametrize(
    ("a", "b", "outcome"),
    [
        ({"c": ITEMS % 2}, {"c": ITEMS[:100] % 2}, "missing_items"),
        ({"c": ITEMS % 2}, {"c": ITEMS % 2, "is_unfinished": True}, "missing_items"),
        ({"c": ITEMS % 2, "is_unfinished": True}, {"c": ITEMS % 2}, "missing_items"),
        ({"c": ITEMS % 2, "n": 4}, {"c": 1 + ITEMS % 2, "n": 1 + ITEMS % 2}, "missing_items"),
        ({"c": ITEMS % 2}, {"c": ITEMS % 2, "errored": ITEMS % 4 == 0}, "errors_matter"),
        (
            {"c": ITEMS % 2},
            {"c": ITEMS % 2 * (ITEMS < 100), "errored": ITEMS >= 100},
            "errors_matter",
        ),
        ({"c": ITEMS % 2 * 2, "n": 2}, {"c": ITEMS % 2, "n": 2, "errored": 1}, "errors_matter"),
        ({"c": ITEMS < 99, "errored": ITEMS >= 100},) * 2 + ("errors_matter",),
        ({"c": ITEMS % 2 * (ITEMS < 9), "errored": ITEMS >= 9}, {"c": 0 * ITEMS}, None),
    ],
)
def test_a_crashed_or_error_ridden_run_never_passes_a_gate(a, b, outcome, exclude_errors):
    comparison = compare(save_series(**a), save_series(**b), None, exclude_errors, max_drop=0.05)
    assert comparison.gate == "inconclusive"
    assert outcome in (None, comparison.finding.outcome)


def test_a_smaller_n_on_every_item_can_pass_a_gate():
    assert (
        compare(save_series(ITEMS % 2 * 4, 4), save_series(ITEMS % 2), max_drop=0.05).gate == "pass"
    )


def test_a_few_errors_do_not_block_a_gate():
    runs = (save_series(ITEMS % 2 * (ITEMS > 3), errored=ITEMS <= 3) for _ in "ab")
    assert compare(*runs, max_drop=0.05).gate == "pass"
