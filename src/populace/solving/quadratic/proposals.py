"""Spin states from replicator dynamics."""

from collections.abc import Callable
from typing import Any

import numpy as np

from populace.arrays import Array
from populace.budget import Budget
from populace.jit import kernel
from populace.jit.random import numpy_stream
from populace.problems.base import Answer
from populace.problems.couplings import Couplings, field_at
from populace.problems.quadratic import Quadratic
from populace.race import Race
from populace.replicator.binary import LANES, select
from populace.replicator.settings import Replicator
from populace.solving.quadratic.annealing import quench
from populace.solving.quadratic.glass import Glass

GENERATIONS = 1000


def _odds(
    glass: Glass,
    states: Array,
    generations: int,
    rng: np.random.Generator,
    budget: Budget,
    carry_on: Callable[[float], bool],
) -> Array:
    rounded, work = glass.rounded, glass.sweep_work
    return select(rounded, glass.strengths, states, generations, work, rng, budget, carry_on)


def propose(
    glass: Glass,
    generations: int,
    rng: np.random.Generator,
    budget: Budget,
    carry_on: Callable[[float], bool] = lambda _: True,
) -> Array:
    """A local minimum in each lane."""
    states = glass.lanes()
    np.copysign(np.float32(1), _odds(glass, states, generations, rng, budget, carry_on), out=states)
    quench(glass, states, rng, budget)
    return states


def run_replicators(
    problem: Quadratic, settings: Replicator, budget: Budget, goal: float
) -> Answer:
    """Replicators alone, each rounded at its best dividing point, with no local search."""
    glass, firsts = Glass(problem.glass), range(0, settings.starts, LANES)
    generations = GENERATIONS if settings.generations is None else settings.generations
    race = Race(budget, len(firsts), goal, problem.to_value)
    budget.reserve(2e-8 * glass.sweep_work)

    def batch(index: int) -> tuple[list[float], Array]:
        def carry_on(fraction: float) -> bool:
            race.report(index, np.inf, fraction)
            return race.matters(index)

        rng = numpy_stream(budget.seed, index)
        odds = _odds(glass, glass.lanes(), generations, rng, budget, carry_on)
        energies: list[float] = []
        for lane in range(min(LANES, settings.starts - firsts[index])):
            spins = np.ones(glass.n, np.int8)
            energy = _divide(glass.exact, np.argsort(odds[: glass.n, lane]), spins)
            if energy < min(energies, default=np.inf):
                best = spins
            energies.append(energy)
            if budget.spent():
                break
        race.report(index, min(energies), 1.0)
        return energies, best

    batches = race.run(batch)
    energies, spins = min(batches, key=lambda outcome: min(outcome[0]))
    values = [problem.to_value(energy) for outcome in batches for energy in outcome[0]]
    stats: dict[str, Any] = {"starts": len(values), "start_values": values}
    return Answer(
        problem.from_spins(spins), "target" if min(energies) <= goal else "converged", stats
    )


@kernel
def _divide(glass: Couplings, order: Array, spins: Array) -> float:
    """From all +1, flip spins in `order` as far as is best. Returns that energy."""
    energy = 0.0
    for value in glass.values:
        energy += value / 2
    lowest, flipped = energy, 0
    for index, v in enumerate(order):
        energy -= 2 * field_at(glass, spins, v)
        spins[v] = -1
        if energy < lowest:
            lowest, flipped = energy, index + 1
    for v in order[flipped:]:
        spins[v] = 1
    return lowest
