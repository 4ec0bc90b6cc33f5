import numpy as np
import pytest

from tests.stats import simulation
from tests.stats.simulation import SimulationScenario

SCENARIOS = [
    SimulationScenario(15, 1, 1, 0.5, 0.7),
    SimulationScenario(30, 20, 1, 0.05, 0.85),
    SimulationScenario(200, 10, 5, 0.3, 0.5),
    SimulationScenario(100, 4, 1, 0.5, 0.5, is_fixed_scope=True),
    SimulationScenario(30, 20, 5, 0.1, 0.7, is_fixed_scope=True),
    SimulationScenario(60, 2, 1, 0.7, 0.5, grade_count=4),
    SimulationScenario(
        20, 1, 1, 0.5, 0.9, cluster_size=8, cluster_size_sigma=0.7, cluster_correlation=0.9
    ),
]


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_intervals_cover_the_truth_and_false_positives_are_rare(scenario):
    rng = np.random.default_rng(0)
    assert simulation.simulate_score_coverage(scenario, rng, 500) > 0.93
    assert simulation.simulate_gap_coverage(scenario, rng, 500) > 0.93
    assert simulation.simulate_false_positives(scenario, rng, 500) < 0.065
