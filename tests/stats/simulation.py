"""Sample runs from items of known difficulty, and analyse them with the app's own code."""

from dataclasses import dataclass

import numpy as np

from calculator.analysis.shared_items import SharedItems
from calculator.series import Samples, Scale
from calculator.stats.clusters import Clusters
from calculator.stats.estimator import Metric
from calculator.stats.item_results import ItemResults
from tests.stats.power_simulation import POPULATION_SIZE, list_pass_probabilities


@dataclass(frozen=True)
class SimulationScenario:
    cluster_count: int  # the number of items, where `cluster_size` is 1
    n: int
    k: int
    pass_rate: float
    spread: float
    correlation: float = 0.6
    is_fixed_scope: bool = False
    grade_count: int = 1  # steps of credit: 2 allows half credit, and 4 is a scale of 1 to 5
    cluster_size: int = 1  # the median
    cluster_size_sigma: float = 0  # of the log-normal sizes
    cluster_correlation: float = 0  # the probability that an item has its cluster's difficulty

    @property
    def metric(self):
        return Metric.MEAN if self.grade_count > 1 else Metric.PASS_AT_K

    def list_probabilities(self):
        size = self.cluster_count if self.is_fixed_scope else POPULATION_SIZE
        return list_pass_probabilities(self.pass_rate, self.spread, size)

    def compute_true_score(self, probabilities):
        return float(1 - np.mean((1 - probabilities) ** self.k))

    def sample_runs(self, rng, populations):
        """Return one run for each array of item probabilities, all on the same items."""
        sizes = rng.lognormal(0, self.cluster_size_sigma, self.cluster_count) * self.cluster_size
        codes = np.repeat(np.arange(self.cluster_count), np.maximum(1, sizes.astype(int)))
        ranks = [self._sample_ranks(rng, codes)]
        for _ in populations[1:]:
            is_alike = (rng.random(self.cluster_count) < self.correlation)[codes]
            ranks.append(np.where(is_alike, ranks[0], self._sample_ranks(rng, codes)))
        results = [self._sample_results(rng, p[r]) for p, r in zip(populations, ranks, strict=True)]
        clusters = Clusters(len(codes), codes if self.cluster_size > 1 else None)
        ks = [self.k] * len(results)
        return SharedItems(results, ks, self.metric, clusters, self.is_fixed_scope)

    def _sample_ranks(self, rng, codes):
        if self.is_fixed_scope:
            return codes
        by_cluster, by_item = rng.integers(POPULATION_SIZE, size=(2, len(codes)))
        is_typical = rng.random(len(codes)) < self.cluster_correlation
        return np.where(is_typical, by_cluster[codes], by_item)

    def _sample_results(self, rng, probabilities):
        item_count = len(probabilities)
        if self.grade_count == 1:
            c = rng.binomial(self.n, probabilities)
            scores, repeats = np.repeat([1.0, 0.0], item_count), np.concatenate([c, self.n - c])
        else:
            grades = rng.binomial(self.grade_count, np.tile(probabilities, self.n))
            scores, repeats = grades / self.grade_count, np.ones_like(grades)
        items = np.arange(len(scores)) % item_count
        samples = Samples(items, scores, repeats, np.zeros(len(scores), bool))
        return ItemResults.from_samples(samples, Scale(), 1)


def simulate_score_coverage(scenario, rng, trial_count):
    """How often the interval or, on fixed items, the rerun margin reaches the true score."""
    population = scenario.list_probabilities()
    true_score, hits = scenario.compute_true_score(population), []
    for _ in range(trial_count):
        run = scenario.sample_runs(rng, [population])
        [interval] = run.intervals
        if scenario.is_fixed_scope:
            margin = run.results[0].estimate_rerun_margin(scenario.metric, scenario.k)
            hits.append(abs(interval.value - true_score) <= margin)
        else:
            hits.append(interval.low <= true_score <= interval.high)
    return np.mean(hits)


def simulate_gap_coverage(scenario, rng, trial_count):
    """B passes a quarter of the samples that A fails."""
    a = scenario.list_probabilities()
    b = a + (1 - a) / 4
    true_gap = scenario.compute_true_score(b) - scenario.compute_true_score(a)
    gaps = (scenario.sample_runs(rng, [a, b]).gaps for _ in range(trial_count))
    return np.mean([each.low[0, 1] <= true_gap <= each.high[0, 1] for each in gaps])


def simulate_false_positives(scenario, rng, trial_count, entry_count=2):
    """How often the first of equal entries is decided to differ from any other."""
    populations = [scenario.list_probabilities()] * entry_count
    runs = (scenario.sample_runs(rng, populations) for _ in range(trial_count))
    return np.mean([each.decide()[0].any() for each in runs])
