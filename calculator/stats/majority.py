"""Exact maj@k: the probability that the most common answer among k of n samples is correct.

Keep each sample independently with probability k/n, and condition on k being kept. Answers then
get independent binomial vote counts, and an answer wins with j votes with probability

    P(j votes) · ∫₀¹ [x^(k−j)] ∏ (Σ_{i<j} P(i votes)·x^i + u·P(j votes)·x^j) du / P(k kept)

where the product is over its rivals. The integral gives a tie with t rivals the weight 1/(1 + t).
The coefficient comes from a discrete Fourier transform, and the integral from Gauss–Legendre
quadrature. Only terms too small to affect a float64 sum are left out.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, xlog1py, xlogy

from calculator.stats.estimator import Floats, Ints

# In complex multiplications, as `exceeds_work_limit` estimates them: about five seconds.
MAX_OPERATION_COUNT = 500_000_000
# The interpreter's overhead for one vote level, in the same unit.
LEVEL_OPERATION_COUNT = 20_000
# Rival rows that are evaluated together. It bounds the size of the temporary arrays.
BATCH_ROW_COUNT = 2048

LOG_NEGLIGIBLE_PROBABILITY = -32.0
# An estimate this close to 0 or 1 differs from it only by the rounding of log-gamma.
ROUNDING_TOLERANCE = 1e-10


@dataclass(frozen=True, eq=False)
class _Contests:
    """Each contest is one correct answer against the other answers to its item.

    A rival row stands for `multiplicity` answers that each have `rival_size` samples.
    """

    n: Ints
    answer_size: Ints  # the number of samples that gave the correct answer
    rival_contest: Ints  # the index of each rival row's contest, ascending
    rival_size: Ints
    multiplicity: Ints

    def select(self, indexes: Ints) -> _Contests:
        row_contest, rows = _find_rows(self.rival_contest, indexes)
        return _Contests(
            self.n[indexes],
            self.answer_size[indexes],
            row_contest,
            self.rival_size[rows],
            self.multiplicity[rows],
        )


@dataclass(frozen=True, eq=False)
class VoteCounts:
    """A series' votes, reduced to its distinct contests.

    Row i says that item `item_index[i]` has `answer_count[i]` correct answers, each of which is in
    contest `contest_index[i]`. Contests are numbered across `batches`.
    """

    n: Ints  # of each item, abstentions included
    item_index: Ints
    answer_count: Ints
    contest_index: Ints
    batches: list[_Contests]

    @classmethod
    def from_samples(
        cls,
        item_index: NDArray[np.integer],
        answer_code: NDArray[np.integer],
        is_correct: NDArray[np.bool_],
        repeat_count: NDArray[np.integer],
        item_count: int,
    ) -> VoteCounts:
        """Samples vote together if code and verdict are equal. A negative code abstains."""
        n = np.bincount(item_index, repeat_count, item_count).astype(np.int64)
        has_answer = answer_code >= 0
        keys = _pack_keys(item_index, answer_code, is_correct)[has_answer]
        answer_keys, answer_index = np.unique(keys, return_inverse=True)
        items, _, verdicts = _unpack_keys(answer_keys)
        sizes = np.bincount(answer_index, repeat_count[has_answer]).astype(np.int64)
        # A group is the answers to one item that have the same size and verdict.
        group_keys, group_counts = np.unique(_pack_keys(items, sizes, verdicts), return_counts=True)
        items, sizes, verdicts = _unpack_keys(group_keys)
        correct = np.flatnonzero(verdicts)

        row_contest, rows = _find_rows(items, items[correct])
        is_own_group = rows == correct[row_contest]
        multiplicity = np.where(is_own_group, group_counts[rows] - 1, group_counts[rows])
        is_rival = multiplicity > 0
        rivals = row_contest[is_rival], sizes[rows[is_rival]], multiplicity[is_rival]
        contests = _Contests(n[items[correct]], sizes[correct], *rivals)
        distinct, contest_index = _deduplicate_contests(contests)
        row_counts = np.bincount(contests.rival_contest, minlength=len(correct))[distinct]
        splits = np.flatnonzero(np.diff(row_counts.cumsum() // BATCH_ROW_COUNT)) + 1
        batches = [contests.select(batch) for batch in np.split(distinct, splits) if batch.size]
        return cls(n, items[correct], group_counts[correct], contest_index, batches)


def estimate_majority(votes: VoteCounts, k: int) -> Floats:
    """Return each item's maj@k. A tie is split evenly, and a draw with no votes scores 0."""
    if not 1 <= k <= votes.n.min(initial=k):
        raise ValueError(f"k must be from 1 to the smallest n, not {k}")
    wins = np.concatenate([[], *(_Draw(batch, k).compute_wins() for batch in votes.batches)])
    scores = np.zeros(len(votes.n))
    np.add.at(scores, votes.item_index, votes.answer_count * wins[votes.contest_index])
    is_certain = np.minimum(scores, 1 - scores) < ROUNDING_TOLERANCE
    return np.where(is_certain, scores > 0.5, scores)


def exceeds_work_limit(jobs: Iterable[tuple[VoteCounts, int]]) -> bool:
    """Whether maj@k of all `jobs`, each with k at most its n, exceeds `MAX_OPERATION_COUNT`."""
    total = 0.0
    for votes, k in jobs:
        for batch in votes.batches:
            total += _Draw(batch, k).estimate_operation_count()
            if total > MAX_OPERATION_COUNT:
                return True
    return False


class _Draw:
    """Contests at one k. A level is a number of votes for the correct answer.

    Below `first_level` the answer loses, and above `last_level` it wins outright.
    """

    def __init__(self, contests: _Contests, k: int) -> None:
        self.contests, self.k = contests, k
        self.keep_rate = k / contests.n
        row_contest = contests.rival_contest
        self.min_votes, self.max_votes = _bound_binomial(contests.answer_size, self.keep_rate)
        self.rival_min, self.rival_max = _bound_binomial(
            contests.rival_size, self.keep_rate[row_contest]
        )
        self.first_level, max_rival_votes = np.maximum(self.min_votes, 1), np.zeros_like(contests.n)
        np.maximum.at(self.first_level, row_contest, self.rival_min)
        np.maximum.at(max_rival_votes, row_contest, self.rival_max)
        self.last_level = np.minimum(np.minimum(self.max_votes, max_rival_votes), k // 2)
        # The transform aliases totals of k ± its length, so those must be negligible. An odd
        # length avoids x = −1, where the generating function of one sample can be 0.
        min_total, max_total = _bound_binomial(contests.n, self.keep_rate)
        self.transform_length = int(np.maximum(k - min_total, max_total - k).max() + 1) | 1

    def estimate_operation_count(self) -> float:
        row_contest = self.contests.rival_contest
        first = self.first_level[row_contest]
        last = np.minimum(self.last_level[row_contest], self.rival_max)
        # A rival costs about one operation for each level, frequency and quadrature node.
        tying_counts = np.where(first <= last, self.contests.multiplicity, 0)
        rival_counts = np.bincount(row_contest, tying_counts)[row_contest]
        node_counts = _count_nodes(np.minimum(rival_counts, 2 * self.k // (first + last)))
        level_counts = np.maximum(last - first + 1, 0)
        products = float(level_counts @ node_counts) * self.transform_length / 2
        return products + LEVEL_OPERATION_COUNT * (len(self._list_levels()) + 10)

    def compute_wins(self) -> Floats:
        """Return the probability that each contest's correct answer wins."""
        wins = self._sum_outright_wins() + self._sum_contested_wins()
        return wins / _compute_binomial_pmf(self.k, self.contests.n, self.keep_rate)

    def _list_levels(self) -> range:
        """The levels at which some rival's polynomial or some contest's sum has a term."""
        is_contested = self.first_level <= self.last_level
        start = self.rival_min[is_contested[self.contests.rival_contest]].min(initial=self.k)
        return range(start, self.last_level[is_contested].max(initial=-1) + 1)

    def _sum_outright_wins(self) -> Floats:
        n, size = self.contests.n, self.contests.answer_size
        first = np.maximum(self.first_level, self.last_level + 1)
        row_contest, levels = _expand_ranges(first, np.minimum(self.max_votes, self.k) + 1)
        rate = self.keep_rate[row_contest]
        terms = _compute_binomial_pmf(levels, size[row_contest], rate)
        terms *= _compute_binomial_pmf(self.k - levels, (n - size)[row_contest], rate)
        return np.bincount(row_contest, terms, len(n))

    def _sum_contested_wins(self) -> Floats:
        contests, row_contest = self.contests, self.contests.rival_contest
        contest_count = len(contests.n)
        angles = 2j * np.pi * np.arange(self.transform_length // 2 + 1) / self.transform_length
        # The coefficients are real, so each frequency but 0 also stands for its conjugate.
        frequency_weights = np.where(angles == 0, 1, 2) / self.transform_length
        log_sample_polynomial = np.log(1 + np.outer(self.keep_rate, np.expm1(angles)))

        # Rivals with the same n, size and multiplicity share one polynomial.
        shared, polynomial_index = _deduplicate_rows(
            contests.n[row_contest], contests.rival_size, contests.multiplicity
        )
        sizes, rates = contests.rival_size[shared], self.keep_rate[row_contest[shared]]
        min_votes, max_votes = self.rival_min[shared], self.rival_max[shared]
        lower_terms = np.zeros((len(shared), len(angles)), np.complex128)

        wins = np.zeros(contest_count)
        for level in self._list_levels():
            can_tie = (min_votes <= level) & (level <= max_votes)
            tie_pmf = np.zeros(len(shared))
            tie_pmf[can_tie] = _compute_binomial_pmf(level, sizes[can_tie], rates[can_tie])
            monomial = np.exp(level * angles)
            # At frequency 0 a polynomial is the probability that its rival is not ahead.
            cdf = np.where(level <= max_votes, lower_terms[:, 0].real + tie_pmf, 1)
            log_cdf = xlogy(contests.multiplicity, cdf[polynomial_index])
            pmf = _compute_binomial_pmf(level, contests.answer_size, self.keep_rate)
            upper_bound = pmf * np.exp(np.bincount(row_contest, log_cdf, contest_count))
            is_contested = (self.first_level <= level) & (level <= self.last_level)
            is_contested &= upper_bound > np.exp(LOG_NEGLIGIBLE_PROBABILITY)

            rows = np.flatnonzero(is_contested[row_contest] & can_tie[polynomial_index])
            if rows.size:
                indexes, starts = np.unique(row_contest[rows], return_index=True)
                multiplicity = contests.multiplicity[rows]
                max_ties = np.minimum(np.add.reduceat(multiplicity, starts), self.k // level - 1)
                nodes, node_weights = _compute_quadrature(int(_count_nodes(max_ties).max()))
                used, factor_index = np.unique(polynomial_index[rows], return_inverse=True)
                ties = np.outer(tie_pmf[used], nodes)[:, :, np.newaxis] * monomial
                factors = lower_terms[used, np.newaxis] + ties
                factors **= contests.multiplicity[shared[used], np.newaxis, np.newaxis]
                integral = node_weights @ np.multiply.reduceat(factors[factor_index], starts)
                # Abstentions, and rivals that cannot reach this level, merge into one binomial.
                other_counts = (contests.n - contests.answer_size)[indexes]
                other_counts -= np.add.reduceat(multiplicity * contests.rival_size[rows], starts)
                exponent = other_counts[:, np.newaxis] * log_sample_polynomial[indexes]
                spectrum = integral * np.exp(exponent - (self.k - level) * angles)
                wins[indexes] += pmf[indexes] * (spectrum.real @ frequency_weights)
            lower_terms[can_tie] += np.outer(tie_pmf[can_tie], monomial)
        return wins


def _pack_keys(item_index: NDArray[Any], value: NDArray[Any], is_correct: NDArray[Any]) -> Ints:
    """Return sortable bit fields: the item, then 32 bits of `value`, then one of the verdict."""
    keys: Ints = (item_index.astype(np.int64) << 32 | value) << 1 | is_correct
    return keys


def _unpack_keys(keys: Ints) -> tuple[Ints, Ints, Ints]:
    return keys >> 33, keys >> 1 & 0xFFFFFFFF, keys & 1


def _compute_binomial_pmf(successes: Ints | int, trials: Ints, rate: Floats) -> Floats:
    failures = np.maximum(trials - successes, 0)
    log_ways = gammaln(trials + 1) - gammaln(successes + 1) - gammaln(failures + 1)
    log_pmf = log_ways + xlogy(successes, rate) + xlog1py(failures, -rate)
    pmf: Floats = np.exp(np.where(successes <= trials, log_pmf, -np.inf))
    return pmf


def _bound_binomial(trials: Ints, rate: Floats) -> tuple[Ints, Ints]:
    """Return the range outside which a binomial is negligible, by Bernstein's inequality."""
    # The radius t solves t² = 2L·(variance + t/3), where exp(−L) is negligible.
    mean, offset = trials * rate, -LOG_NEGLIGIBLE_PROBABILITY / 3
    radius = offset + np.sqrt(offset**2 + 6 * offset * mean * (1 - rate))
    low, high = np.ceil(np.maximum(mean - radius, 0)), np.minimum(mean + radius, trials)
    return low.astype(np.int64), high.astype(np.int64)


def _count_nodes(degree: Ints | Floats) -> Ints:
    """q Gauss–Legendre nodes integrate u^t exactly if t < 2q, and within exp(−4q²/t) otherwise."""
    sufficient = np.sqrt(degree * -LOG_NEGLIGIBLE_PROBABILITY / 4)
    node_counts: Ints = np.minimum(degree / 2, sufficient).astype(np.int64) + 1
    return node_counts


@cache
def _compute_quadrature(node_count: int) -> tuple[Floats, Floats]:
    """Return the Gauss–Legendre nodes and weights on [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(node_count)
    return (nodes + 1) / 2, weights / 2


def _expand_ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Return (i, value) for every value in every `range(starts[i], stops[i])`."""
    lengths = np.maximum(stops - starts, 0)
    range_index = np.repeat(np.arange(len(starts)), lengths)
    offsets = starts + lengths - lengths.cumsum()
    return range_index, np.arange(len(range_index)) + offsets[range_index]


def _find_rows(sorted_column: Ints, values: Ints) -> tuple[Ints, Ints]:
    """Return (i, row) for every row at which `sorted_column` equals `values[i]`."""
    return _expand_ranges(*(sorted_column.searchsorted(values, side) for side in ("left", "right")))


def _deduplicate_rows(*columns: Ints) -> tuple[Ints, Ints]:
    """Return one row index for each distinct row, and each row's index among those."""
    keys = np.ravel_multi_index(columns, [column.max(initial=0) + 1 for column in columns])
    _, distinct, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return distinct, inverse


def _deduplicate_contests(contests: _Contests) -> tuple[Ints, Ints]:
    """As `_deduplicate_rows`. Contests are split by their first rival, then by their second…"""
    _, labels = _deduplicate_rows(contests.n, contests.answer_size)
    row_contest = contests.rival_contest
    ranks = np.arange(len(row_contest)) - row_contest.searchsorted(row_contest)
    for rank in range(ranks.max(initial=-1) + 1):
        rows = np.flatnonzero(ranks == rank)
        columns = labels[row_contest[rows]], contests.rival_size[rows], contests.multiplicity[rows]
        labels[row_contest[rows]] = labels.max() + 1 + _deduplicate_rows(*columns)[1]
    return _deduplicate_rows(labels)
