"""Simulated power of plans made with no pilot: python -m tests.performance.plan_power"""

from itertools import islice, product

import numpy as np

from tests.performance.table import print_head, print_row
from tests.stats.power_simulation import PowerScenario, simulate_power

DESIGN_COUNT = 100
TRIAL_COUNT = 2000

ITEM_COUNTS = (15, 30, 100, 400)
KS = (1, 5, 20)
SAMPLES_PER_K = (1, 2, 4, 20)
PASS_RATES = (0, 0.02, 0.1, 0.3, 0.5, 0.8, 0.95, 1)
SPREADS = (0, 0.2, 0.5, 0.7, 0.85, 0.95, 1)
CORRELATIONS = (0, 0.6, 0.8, 0.95, 1)


def generate_powers(rng, is_proportional, is_fixed_scope):
    """Visit the grid in random order. The fixed scope needs n ≥ 2k."""
    grid = list(product(ITEM_COUNTS, SAMPLES_PER_K, KS, PASS_RATES, SPREADS, CORRELATIONS))
    for index in rng.permutation(len(grid)):
        item_count, samples_per_k, k, *assumptions = grid[index]
        if samples_per_k >= 2 or not is_fixed_scope:
            scenario = PowerScenario(item_count, samples_per_k * k, k, *assumptions, is_fixed_scope)
            if (power := simulate_power(scenario, rng, TRIAL_COUNT, is_proportional)) is not None:
                yield power


def main():
    rng = np.random.default_rng(0)
    print_head("How B differs", "Scope", "Lowest", "5th percentile", "Median", "Highest")
    for is_proportional, is_fixed_scope in product((False, True), repeat=2):
        powers = islice(generate_powers(rng, is_proportional, is_fixed_scope), DESIGN_COUNT)
        print_row(
            "Proportional rise" if is_proportional else "Shifted Beta",
            "these items" if is_fixed_scope else "items like these",
            *(f"{power:.1%}" for power in np.percentile(list(powers), [0, 5, 50, 100])),
        )


if __name__ == "__main__":
    main()
