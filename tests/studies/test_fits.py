from types import SimpleNamespace

import numpy as np
import pytest

from populace.studies import fits


def cells_of(probability):
    rng, cells = np.random.default_rng(0), []
    for size in (20, 30, 45, 70, 100):
        for agents in (100, 400, 1600, 6400):
            p, time = (
                probability(size, agents) + rng.normal(0, 0.005),
                0.3 * agents**0.9 * size**2.4,
            )
            timing = {
                "relaxation_mean": time * rng.normal(1, 0.01),
                "relaxation_error": 0.01 * time,
            }
            cells.append(
                SimpleNamespace(
                    size=size,
                    agents=agents,
                    probability=p,
                    low=p - 0.0098,
                    high=p + 0.0098,
                    **timing,
                )
            )
    return cells


def near(estimate, value):
    return abs(estimate.value - value) < 3 * estimate.error < 0.1 * abs(value)


def test_exponents_are_found_not_assumed():
    cells = cells_of(lambda size, agents: 1 / (1 + (size / agents**0.4 / 4) ** 3))
    collapsed, relaxed = fits.collapse(cells), fits.relaxation(cells)
    assert near(collapsed.parameters[0], 0.4) and near(
        fits.cost_exponent(collapsed, relaxed), 0.9 / 0.4 + 2.4
    )
    assert collapsed.misfit < 2 < 20 < fits.collapse(cells, exponential=True).misfit


def test_decay_and_failure():
    assert near(fits.decay(cells_of(lambda size, _: 2 * np.exp(-0.05 * size))).parameters[0], 0.05)
    failing = cells_of(lambda _, agents: 1 - 2 * np.exp(-0.3 * agents**0.25))
    assert near(fits.failure(failing, 0.25).parameters[0], 0.3)
    assert fits.failure(failing).parameters[2].value == pytest.approx(0.25, abs=0.03)
    assert str(fits.decay(failing[:2]).parameters[0]) == "too few data"
