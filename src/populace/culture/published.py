"""The dynamics of Fontanari's section III: pick an agent and a neighbour, and let it imitate.

Whether a pick leads to a flip is a coin toss that no processor can predict. So picks are
filtered without a branch into a batch of independent imitations, which are then applied side
by side. The outcome is exactly that of taking the picks one at a time.
"""

from typing import Any, NamedTuple

import numpy as np

from populace.arrays import Array
from populace.culture.active_list import (
    ActiveList,
    full_list,
    is_active,
    list_neighbours,
    prune,
    unpack,
)
from populace.culture.population import Population, record_best
from populace.culture.settings import Culture
from populace.culture.torus import PENDING, Torus, new_torus
from populace.jit import kernel
from populace.jit.bits import multiply
from populace.jit.random import quick_next, scramble
from populace.problems.base import Problem, reassess
from populace.problems.strings import differing_variable

_PICKS_PER_PAIR = 16  # between prunings of the active list

# Entries of `Run.counters`. A pick is a state of the quick generator: its high bits choose the
# pair, and the scrambled whole chooses the variable.
PICK, PAIRS, PICKS_UNTIL_PRUNING, FLIPS, ACTIVE_PICKS = range(5)


class Run(NamedTuple):
    torus: Torus
    counters: Array
    batch: Array  # pairs from the active list
    changes: Array  # for each, first its pick and then 2 * variable + its new bit


class PublishedRun:
    def __init__(
        self, problem: Problem, settings: Culture, model: Any, population: Population, rng: Array
    ) -> None:
        torus = new_torus(settings.side, population.strings, problem.n_variables, rng)
        active, counters = full_list(torus), np.zeros(5, np.int64)
        counters[PICK], counters[PAIRS] = rng[0] | 1, len(active.pairs)
        run = Run(torus, counters, *np.empty((2, len(active.listed) + 1), np.int64))
        self._counters, self._strings = counters, population.strings
        self._state = model, population, active, run, settings.relaxation_time

    def advance(self, picks: int, max_flips: int, goal: float) -> tuple[int, int, bool]:
        """Returns the flips and picks of active agents so far, and whether it has frozen."""
        _advance(*self._state, picks, max_flips, goal)
        flips, strings = int(self._counters[FLIPS]), self._strings
        ended = self._counters[PAIRS] == 0 or flips == max_flips
        frozen = bool(ended and (strings == strings[0]).all())
        # Only two equal fingerprints of unequal strings can end a run in another way.
        return (
            max_flips if ended and not frozen else flips,
            int(self._counters[ACTIVE_PICKS]),
            frozen,
        )


@kernel(inline=True)
def _gather(population: Population, active: ActiveList, run: Run, picks: int) -> tuple[int, int]:
    """Collect imitations until a pick involves an agent that is already due to change.

    Returns their number, and how many picks were not used.
    """
    costs, fingerprints = population.costs, run.torus.fingerprints
    pick, pairs, size = run.counters[PICK], run.counters[PAIRS], 0
    while picks > 0:
        pair = active.pairs[multiply(pick, pairs)[0]]
        agent, other = unpack(pair)
        own, others = fingerprints[agent], fingerprints[other]
        if (own | others) & PENDING:
            break
        imitates = (costs[agent] >= costs[other]) & (own != others)
        fingerprints[agent] = own | imitates
        run.batch[size], run.changes[size] = pair, pick
        size += imitates
        if imitates & active.exposed[agent]:
            pairs = list_neighbours(active, run.torus, agent, pairs)
        pick = quick_next(pick)
        picks -= 1
    run.counters[PICK], run.counters[PAIRS] = pick, pairs
    return size, picks


@kernel(inline=True)
def _copy_bits(population: Population, run: Run, size: int, words: int) -> None:
    for entry in range(size):
        agent, other = unpack(run.batch[entry])
        own, chance = population.strings[agent], scramble(run.changes[entry])
        variable = differing_variable(own, population.strings[other], words, 0, chance)
        word = own[variable >> 6] ^ 1 << (variable & 63)
        own[variable >> 6] = word
        run.torus.fingerprints[agent] ^= run.torus.keys[variable] | PENDING
        run.changes[entry] = 2 * variable + (word >> (variable & 63) & 1)


@kernel(inline=True)
def _apply(model: Any, population: Population, run: Run, size: int, goal: float) -> int:
    """Carry out a batch, as far as the first flip that reaches the goal. Returns the flips."""
    words = population.strings.shape[1]
    if words == 1:  # a constant length unrolls the loops over words
        _copy_bits(population, run, size, 1)
    elif words == 2:
        _copy_bits(population, run, size, 2)
    elif words == 3:
        _copy_bits(population, run, size, 3)
    else:
        _copy_bits(population, run, size, words)
    costs, best = population.costs, population.best_cost[0]
    for entry in range(size):
        agent, _ = unpack(run.batch[entry])
        variable, bit = run.changes[entry] >> 1, run.changes[entry] & 1
        cost = costs[agent] = reassess(
            model, population.strings, agent, variable, bit, costs[agent]
        )
        if cost < best:
            best = cost
            record_best(population, agent)
            if cost <= goal:
                return entry + 1
    return size


@kernel
def _advance(
    model: Any,
    population: Population,
    active: ActiveList,
    run: Run,
    count_active_picks: bool,
    work: int,
    max_flips: int,
    goal: float,
) -> None:
    """Make `work` picks, unless the lattice freezes or the flip limit or the goal is reached."""
    counters = run.counters
    while work > 0 and counters[FLIPS] < max_flips and population.best_cost[0] > goal:
        if counters[PICKS_UNTIL_PRUNING] == 0:
            counters[PAIRS] = prune(active, run.torus, counters[PAIRS])
            counters[PICKS_UNTIL_PRUNING] = _PICKS_PER_PAIR * counters[PAIRS]
            if counters[PAIRS] == 0:
                return
        picks = min(work, counters[PICKS_UNTIL_PRUNING], max_flips - counters[FLIPS])
        if count_active_picks:
            agent, _ = unpack(active.pairs[multiply(counters[PICK], counters[PAIRS])[0]])
            counters[ACTIVE_PICKS] += is_active(run.torus, agent)
            picks = 1
        size, unused = _gather(population, active, run, picks)
        counters[FLIPS] += _apply(model, population, run, size, goal)
        counters[PICKS_UNTIL_PRUNING] -= picks - unused
        work -= picks - unused
