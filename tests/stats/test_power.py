from itertools import product

import numpy as np
import pytest

from calculator.stats.assumptions import assume_beta
from calculator.stats.power import PowerModel
from tests.stats.power_simulation import PowerScenario, simulate_power


@pytest.mark.parametrize(
    ("items", "n", "k", "margin", "gap", "fixed_gap"),
    [
        (164, 1, 1, 0.078727, 0.126338, None),
        (164, 20, 1, 0.058069, 0.067764, 0.024480),
        (164, 50, 10, 0.051539, 0.061412, 0.025994),
        (30, 69, 1, 0.138404, 0.179483, 0.030830),
    ],
)
def test_designs_give_the_known_values(items, n, k, margin, gap, fixed_gap):
    general, fixed = (
        PowerModel(assume_beta(0.5, 0.5, k), 0.7, np.array([n]), scope) for scope in (None, items)
    )
    assert general.compute_margin(items, n) == pytest.approx(margin, abs=5e-7)
    assert general.compute_detectable_gaps(items)[0] == pytest.approx(gap, abs=5e-7)
    if fixed_gap:
        assert fixed.compute_detectable_gaps(items)[0] == pytest.approx(fixed_gap, abs=5e-7)


def test_the_margin_for_exactly_these_items_is_sampling_noise_alone():
    fixed = PowerModel(assume_beta(0.5, 0.5, 1), 0.7, np.arange(2, 30), 164)
    assert fixed.compute_margin(164, 20) == pytest.approx(
        1.959964 * (164 / 160 + 2 / 400) ** 0.5 / 164
    )


@pytest.mark.parametrize("fixed_item_count", [None, 15])
@pytest.mark.parametrize("k", [1, 7, 250])
def test_more_items_always_detect_a_smaller_gap(k, fixed_item_count):
    items = np.array([*range(15, 400), *np.geomspace(400, 1e7, 100).round()])[:, np.newaxis]
    rates, spreads = (0, 1e-6, 0.05, 0.5, 0.9, 0.999, 1), (0, 0.3, 0.9, 1)
    for rate, spread, correlation in product(rates, spreads, (0, 0.7, 1)):
        power = PowerModel(
            assume_beta(rate, spread, k), correlation, np.array([2 * k, 500]), fixed_item_count
        )
        assert (np.diff(power.compute_detectable_gaps(items), axis=0) < 0).all()


@pytest.mark.parametrize("is_proportional", [False, True])
@pytest.mark.parametrize(
    "scenario",
    [
        PowerScenario(164, 5, 1, 0.5, 0.7),
        PowerScenario(164, 50, 10, 0.5, 0.5, 0.7),
        PowerScenario(100, 1, 1, 0.5, 1, correlation=1),
        PowerScenario(30, 20, 1, 0.3, 0.9, correlation=0.95),
        PowerScenario(400, 4, 1, 0.02, 0.7),
        PowerScenario(100, 4, 1, 0, 0.2, correlation=1),
        PowerScenario(164, 20, 1, 0.5, 0.5, is_fixed_scope=True),
        PowerScenario(100, 2, 1, 0.5, 1, is_fixed_scope=True),
        PowerScenario(30, 20, 5, 0.1, 0.95, is_fixed_scope=True),
        PowerScenario(100, 4, 1, 0.02, 0, is_fixed_scope=True),
        # A few items with a high spread, whose variance is far from the Beta's mean.
        PowerScenario(15, 100, 1, 0.9, 0.95, is_fixed_scope=True),
        PowerScenario(15, 500, 5, 0.02, 0.7, is_fixed_scope=True),
        PowerScenario(30, 100, 1, 0.02, 0.85, is_fixed_scope=True),
    ],
)
def test_a_design_detects_its_gap_about_four_times_in_five(scenario, is_proportional):
    assert simulate_power(scenario, np.random.default_rng(0), 1500, is_proportional) > 0.76


def test_the_correction_does_not_oversize_the_hardest_case():
    scenario = PowerScenario(100, 1, 1, 0.5, 1, correlation=1)
    assert simulate_power(scenario, np.random.default_rng(0), 1500) < 0.92


@pytest.mark.parametrize("fixed", [False, True])
def test_a_score_with_no_room_to_rise_is_sized_for_a_drop(fixed):
    assert (
        simulate_power(
            PowerScenario(100, 4, 1, 1, 0.5, is_fixed_scope=fixed), np.random.default_rng(0), 1500
        )
        > 0.76
    )
