"""Many runs of the published heuristic in one kernel, since a small one is over in microseconds."""

from typing import Any, Self

import numpy as np

from populace.arrays import Array
from populace.culture.active_list import ActiveList
from populace.culture.engine import check_agents, flip_limit, is_published
from populace.culture.population import Population, new_population, populate
from populace.culture.published import (
    ACTIVE_PICKS,
    COUNTED,
    FLIPS,
    PAIRS,
    SAMPLED,
    Run,
    advance,
    is_unanimous,
    new_run,
    restart,
)
from populace.culture.settings import Culture
from populace.jit import kernel
from populace.jit.bits import wrapping_add
from populace.jit.random import STEP, scramble
from populace.problems.base import Problem
from populace.problems.strings import Alphabet
from populace.pulse import Pulse, beat

_PICKS = 2**16  # between beats


class Ensemble:
    """Room for one lattice, which serves run after run and problem after problem."""

    def __init__(self, problem: Problem, settings: Culture) -> None:
        check_agents(problem, settings, 1)
        self._kind, self._alphabet, self._agents = (
            type(problem),
            problem.alphabet,
            settings.n_agents,
        )
        population = new_population(problem, self._agents)
        lattice = population, self._alphabet, *new_run(settings.side, problem.n_variables)
        timing = COUNTED if settings.relaxation_time else SAMPLED
        self._state = *lattice, np.zeros(1, np.int64), timing, flip_limit(problem, settings)

    @classmethod
    def of(cls, problem: Problem, method: object) -> Self | None:
        plain = (
            problem.stands_for_itself
            and isinstance(method, Culture)
            and is_published(problem, method)
        )
        return cls(problem, method) if plain and isinstance(method, Culture) else None

    def suits(self, problem: Problem) -> bool:
        alike = type(problem) is self._kind and problem.n_variables == len(self._alphabet.counts)
        return alike and problem.stands_for_itself

    def run(
        self,
        problem: Problem,
        low: Any,
        high: Any,
        key: int,
        index: int,
        outcomes: Array,
        pulse: Pulse,
    ) -> None:
        """Fill a column of `outcomes` for each run: success, freezing, flips and relaxation time.

        Success is 1 for a cost from `low` to `high`, and 2 for one below.
        """
        _run(problem.model(self._agents), *self._state, low, high, key, index, outcomes, pulse)


@kernel
def _run(
    model: Any,
    population: Population,
    alphabet: Alphabet,
    active: ActiveList,
    run: Run,
    rng: Array,
    timing: int,
    max_flips: int,
    low: Any,
    high: Any,
    key: int,
    index: int,
    outcomes: Array,
    pulse: Pulse,
) -> None:
    counters = run.counters
    for number in range(outcomes.shape[1]):
        rng[0] = scramble(wrapping_add(scramble(wrapping_add(key ^ index, STEP)) ^ number, STEP))
        populate(model, population, alphabet, rng, 0, len(population.costs))
        restart(population, active, run, rng)
        while counters[PAIRS] and counters[FLIPS] < max_flips:
            flips = counters[FLIPS]
            advance(model, population, active, run, timing, _PICKS, max_flips, -np.inf)
            if not beat(pulse, 1 + counters[FLIPS] - flips):
                return
        cost = population.best_cost[0]
        outcomes[0, number], outcomes[1, number] = (
            (cost <= high) + (cost < low),
            is_unanimous(population.strings),
        )
        outcomes[2, number], outcomes[3, number] = counters[FLIPS], counters[ACTIVE_PICKS]
