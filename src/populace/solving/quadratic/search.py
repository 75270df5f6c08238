"""The default method for quadratic problems: reduce, search on islands, and pool what they find."""

import math
from typing import Any

import numpy as np

from populace.arrays import Array, check_memory
from populace.budget import Budget
from populace.jit.random import numpy_stream, stream
from populace.problems.base import Answer
from populace.problems.ising import Ising
from populace.problems.quadratic import Quadratic
from populace.race import Race
from populace.result import Stop
from populace.solving.exhaustive import search_exhaustively
from populace.solving.quadratic import tabu
from populace.solving.quadratic.alternatives import distinct
from populace.solving.quadratic.elite import Elite
from populace.solving.quadratic.glass import Glass
from populace.solving.quadratic.island import Island
from populace.solving.quadratic.reduction import Reduction

_EXACT_UP_TO = 22  # spins, after reduction
_OPENING_UP_TO = 1200
_ISLANDS = 2  # without a time limit, where threads must not affect the answer
_BYTES_PER_SPIN = 300  # on each island
_ISLAND_MEMORY = 2**32
_FINISHING_SWEEPS = 25


def search(problem: Quadratic, budget: Budget, goal: float, initial: list[Array], count: int) -> Answer:
    """`count` is how many distinct solutions are wanted."""
    starts = np.array([problem.to_spins(x) for x in initial], np.int8).reshape(-1, problem.n_variables + 1)
    if goal > -math.inf and problem.n_variables <= _OPENING_UP_TO and count == 1:
        spins, energy = _opening(Glass(problem.glass), starts, goal, budget)
        if energy <= goal:
            return Answer(problem.from_spins(spins), "target", {})
    reduction = Reduction(problem.glass, budget, reorder=True)
    core = Glass(reduction.glass)
    stats = {"core_variables": max(0, core.n - 1)}
    states, stop = _solve_core(
        core, reduction.restrict(starts), goal - reduction.constant, count, budget, problem, reduction.constant
    )
    rows = distinct(problem, np.concatenate([reduction.expand(states), starts]), count, lowest=stop == "optimal")
    x, *others = problem.from_spins(rows)
    return Answer(x, stop, stats, others)


def _opening(glass: Glass, starts: Array, goal: float, budget: Budget) -> tuple[Array, float]:
    """An easy target falls to a short tabu search before anything else could be set up."""
    rng = numpy_stream(budget.seed)
    spins = starts[0].copy() if len(starts) else 2 * rng.integers(0, 2, glass.n, np.int8) - 1
    moves = min(20 * glass.n, tabu.MAX_WORK // 4 // tabu.move_work(glass))
    return spins, tabu.search(glass, spins, moves, rng, stream(budget.seed), goal)


def _solve_core(
    glass: Glass, starts: Array, goal: float, count: int, budget: Budget, problem: Quadratic, constant: float
) -> tuple[Array, Stop]:
    def to_value(energy: float) -> float:
        return problem.to_value(energy + constant)

    if glass.n == 0:
        return np.ones((1, 0), np.int8), "optimal"
    if glass.n <= _EXACT_UP_TO + 1:
        upper = glass.matrix.toarray()
        small = Ising(upper[-1, :-1], np.triu(upper[:-1, :-1]))
        x, stop, _, others = search_exhaustively(small, budget, goal, count, to_value)
        return np.array([small.to_spins(row) for row in (x, *others)]), stop

    check_memory("the search", _BYTES_PER_SPIN * glass.n)
    if budget.time_limit < math.inf:
        allowance = math.inf
        islands = min(budget.threads, max(1, _ISLAND_MEMORY // (_BYTES_PER_SPIN * glass.n)))
    else:
        sweeps = min(40 * glass.n, 4000, max(300, 4e9 / glass.sweep_work))
        allowance, islands = max(sweeps * glass.sweep_work, 1e5 * min(glass.n, 300)), _ISLANDS
    budget.reserve(1e-9 * _FINISHING_SWEEPS * glass.sweep_work)
    race = Race(budget, islands, goal, to_value)

    def explore(index: int) -> Elite:
        elite = Elite(glass, count, stream(budget.seed, index))

        def carry_on(fraction: float) -> bool:
            race.report(index, elite.energy, min(1.0, fraction))
            return elite.energy > goal and race.matters(index)

        Island(glass, elite, allowance, numpy_stream(budget.seed, index), budget, carry_on).run(starts)
        carry_on(1.0)
        return elite

    first, *others = sorted(race.run(explore), key=lambda elite: elite.energy)
    for elite in others:
        first.learn_from(elite.best)
    states = np.concatenate([elite.states() for elite in (first, *others)])
    return states, "target" if first.energy <= goal else "converged"
