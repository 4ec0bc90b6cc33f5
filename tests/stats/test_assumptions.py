import numpy as np
import pytest
from scipy.stats import beta

from calculator.stats.assumptions import assume_beta, estimate_assumptions
from calculator.stats.counts import Counts
from tests.stats.power_simulation import list_pass_probabilities


def make_counts(passes, n):
    return Counts(np.zeros(len(passes), np.int64) + n, np.array(passes))


def sample_pilot(n):
    probabilities = list_pass_probabilities(0.3, 0.4, 20_000)
    return make_counts(np.random.default_rng(0).binomial(n, probabilities), n)


def test_stated_assumptions_follow_the_beta():
    failing = beta(0.7 * 1.5, 0.3 * 1.5)
    assumed = assume_beta(0.3, 0.4, k=2)
    assert assumed.failure_moments == pytest.approx([failing.moment(j) for j in (2, 3, 4)])
    assert assumed.between_variance == pytest.approx(failing.moment(4) - failing.moment(2) ** 2)
    mean, mean_square = (failing.expect(lambda q, j=j: ((1 - q) * q**3) ** j) for j in (1, 2))
    assert assumed.within_variance_cv == pytest.approx((mean_square / mean**2 - 1) ** 0.5)


def test_the_ends_of_the_spread_are_equal_items_and_all_or_nothing_items():
    assert assume_beta(0.3, 0, k=2).failure_moments == pytest.approx([0.7**2, 0.7**3, 0.7**4])
    assert assume_beta(0.3, 1, k=2).failure_moments.tolist() == [0.7] * 3


@pytest.mark.parametrize("n", [6, np.where(np.arange(20_000) == 0, 6, 60)], ids=["even", "uneven"])
def test_a_full_pilot_recovers_the_items_that_it_sampled(n):
    measured, expected = estimate_assumptions(sample_pilot(n), 3, 0.7), assume_beta(0.3, 0.4, k=3)
    assert measured.pass_at_k == pytest.approx(sample_pilot(n).estimate_scores(3).mean())
    assert measured.failure_moments == pytest.approx(expected.failure_moments, abs=0.01)
    assert measured.between_variance == pytest.approx(expected.between_variance, abs=0.003)


def test_a_short_pilot_gives_the_pass_rate_and_spread():
    measured = estimate_assumptions(sample_pilot(5), 3, 0.7)
    assert (measured.pass_rate, measured.spread) == pytest.approx((0.3, 0.4), abs=0.01)
    expected = assume_beta(measured.pass_rate, measured.spread, 3)
    assert measured.between_variance == expected.between_variance


def test_a_single_sample_pilot_keeps_the_stated_spread():
    measured = estimate_assumptions(make_counts([0, 0, 0, 1] * 5, 1), 1, 0.9)
    assert (measured.pass_rate, measured.spread) == (0.25, 0.9)


def test_items_closer_than_chance_have_no_spread():
    measured = estimate_assumptions(make_counts([4, 5] * 10, 10), 1, 0.7)
    assert (measured.spread, measured.between_variance) == (0, 0)
