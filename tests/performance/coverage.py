"""Simulated coverage and false positives, on seeded designs drawn from a grid."""

from functools import partial

import numpy as np

from tests.performance import judge_coverage
from tests.performance.table import print_head, print_row
from tests.stats import simulation
from tests.stats.simulation import SimulationScenario

DESIGN_COUNT = 30
TRIAL_COUNT = 2000

GRID = {
    "cluster_count": (15, 30, 100, 400),
    "pass_rate": (0.02, 0.1, 0.3, 0.5, 0.8, 0.95),
    "spread": (0, 0.2, 0.5, 0.7, 0.85, 0.95, 1),
    "correlation": (0, 0.6, 0.8, 0.95, 1),
    "k": (1, 5, 20),
    "n": (1, 2, 4, 20),  # times k
}
GRADED = {"k": (1,), "n": (1, 2, 8), "grade_count": (2, 4, 20)}
FAMILIES = {
    "pass@k": {},
    "pass@k, these exact items": {"is_fixed_scope": (True,), "n": (2, 4, 20)},
    "graded": GRADED,
    "graded, these exact items": GRADED | {"is_fixed_scope": (True,), "n": (2, 8)},
    "clustered": {
        "cluster_count": (15, 30, 100),
        "k": (1,),
        "grade_count": (1, 1, 4),
        "n": (1, 4),
        "cluster_size": (3, 10),
        "cluster_size_sigma": (0, 0.5, 1),
        "cluster_correlation": (0.3, 0.7, 1),
    },
}
MEASURES = {
    "One run: coverage": simulation.simulate_score_coverage,
    "Two runs: coverage": simulation.simulate_gap_coverage,
    "Two runs: false positives": simulation.simulate_false_positives,
}


def print_rates(name, family, measure, rng):
    rates = []
    for _ in range(DESIGN_COUNT):
        design = {
            key: each[rng.integers(len(each))] for key, each in (GRID | FAMILIES[family]).items()
        }
        scenario = SimulationScenario(**design | {"n": design["n"] * design["k"]})
        rates.append(measure(scenario, rng, TRIAL_COUNT))
    print_row(name, family, *(f"{rate:.1%}" for rate in np.percentile(rates, [0, 5, 50, 100])))


def main():
    rng = np.random.default_rng(0)
    print_head("Measure", "Designs", "Lowest", "5th percentile", "Median", "Highest")
    for name, measure in MEASURES.items():
        for family in FAMILIES:
            print_rates(name, family, measure, rng)
    for entry_count in (6, 20):
        measure = partial(simulation.simulate_false_positives, entry_count=entry_count)
        print_rates(f"{entry_count} equal entries: a wrong range", "pass@k", measure, rng)
    judge_coverage.print_coverage_rows()
