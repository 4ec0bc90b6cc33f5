from fractions import Fraction
from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calculator.stats.majority import VoteCounts, estimate_majority, exceeds_work_limit
from tests.stats.votes import make_votes, sample_columns


@pytest.mark.parametrize(
    ("item", "k", "expected"),
    [
        (([3], [2, 2, 1], 0), 1, 3 / 8),
        (([3], [2, 2, 1], 0), 2, 3 / 8),
        (([3], [2, 2, 1], 0), 3, 3 / 7),
        (([3], [2, 2, 1], 0), 5, 31 / 56),
        (([3], [2, 2, 1], 0), 8, 1),
        (([2], [3], 3), 3, 3 / 8),
        (([2, 2], [3], 1), 4, 17 / 35),
        (([20], [18, 10, *[1] * 12], 4), 16, 0.541329),
        (([1], [1] * 1023, 0), 512, 1 / 1024),
        (([300], [300, 300], 124), 256, 1 / 3),
    ],
)
def test_reference_values(item, k, expected):
    assert estimate_majority(make_votes(item), k) == pytest.approx([expected], abs=5e-7)


def enumerate_majority(samples, k):
    total = Fraction()
    for drawn in combinations(samples, k):
        votes = [sample for sample in drawn if sample[0] >= 0]
        top_count = max(map(votes.count, votes), default=0)
        winners = {vote for vote in votes if votes.count(vote) == top_count}
        total += Fraction(sum(is_correct for _, is_correct in winners), len(winners) or 1)
    return total / comb(len(samples), k)


SAMPLES = st.lists(st.tuples(st.integers(-1, 3), st.booleans()), min_size=1, max_size=9)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(SAMPLES, min_size=1, max_size=4), st.randoms())
def test_agrees_with_enumeration(items, random):
    rows = [(index, *sample) for index, samples in enumerate(items) for sample in samples]
    random.shuffle(rows)
    item_index, code, is_correct = np.array(rows, np.int32).T
    votes = VoteCounts.from_samples(item_index, code, is_correct > 0, code * 0 + 1, len(items))
    for k in range(1, min(map(len, items)) + 1):
        expected = [float(enumerate_majority(samples, k)) for samples in items]
        assert estimate_majority(votes, k) == pytest.approx(expected, abs=1e-13)


@pytest.mark.parametrize("k", [2, 16, 100, 256, 512, 1000, 1024])
def test_win_probabilities_of_all_answers_sum_to_one_at_large_n(k):
    sizes = [90, 85, 85, 60, 30, 14, *[5] * 20, *[2] * 80, *[1] * 400]
    rotations = [([size], sizes[:i] + sizes[i + 1 :], 0) for i, size in enumerate(sizes)]
    assert estimate_majority(make_votes(*rotations), k).sum() == pytest.approx(1, abs=1e-8)


@pytest.mark.parametrize("k", [7, 256, 900])
def test_agrees_with_integer_arithmetic_at_large_n(k):
    winning_draw_count = sum(
        comb(400, vote_count)
        * comb(380, rival)
        * comb(244, k - vote_count - rival)
        * (1 + (vote_count > rival))
        for vote_count in range(1, min(k, 400) + 1)
        for rival in range(max(0, k - vote_count - 244), min(vote_count, k - vote_count) + 1)
    )
    scores = estimate_majority(make_votes(([400], [380], 244)), k)
    assert scores == pytest.approx([winning_draw_count / (2 * comb(1024, k))], abs=1e-11)


def test_an_item_scores_the_same_alone_and_among_many():
    item_index, code, is_correct, repeat_count, item_count = sample_columns(1500, 32)
    votes = VoteCounts.from_samples(item_index, code, is_correct, repeat_count, item_count)
    assert len(votes.batches) > 1
    scores = estimate_majority(votes, 8)
    for index in range(0, item_count, 50):
        columns = (each[item_index == index] for each in (code, is_correct, repeat_count))
        single_item = VoteCounts.from_samples(np.zeros(32, np.int32), *columns, 1)
        assert estimate_majority(single_item, 8) == pytest.approx([scores[index]], abs=1e-12)


def test_certain_outcomes_are_exactly_zero_and_one():
    votes = make_votes(([60], [3], 1), ([30, 34], [], 0), ([3], [61], 0), ([], [], 64))
    assert estimate_majority(votes, 16).tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize("k", [0, 5])
def test_k_outside_one_to_the_smallest_n_is_refused(k):
    with pytest.raises(ValueError, match="smallest n"):
        estimate_majority(make_votes(([2], [2], 0), ([5], [5], 0)), k)


@pytest.mark.parametrize(("item_count", "n"), [(5000, 64), (500, 1024), (128, 10_000)])
def test_work_limit_allows_published_run_sizes(item_count, n):
    votes = VoteCounts.from_samples(*sample_columns(item_count, n))
    assert not exceeds_work_limit((votes, 1 << power) for power in range(n.bit_length()))


def test_work_limit_refuses_close_votes_among_many_samples():
    votes = make_votes(*[([9000 + i], range(8950, 9000), 0) for i in range(100)])
    assert exceeds_work_limit([(votes, 200_000)])
    assert not exceeds_work_limit([(votes, 16)])
