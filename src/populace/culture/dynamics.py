"""The dynamics of Fontanari's section III: pick an agent and a neighbour, and let it imitate.

Whether a pick leads to a flip is a coin toss that no processor can predict. So picks are
filtered without a branch into a batch of independent imitations, which are then applied side
by side. The outcome is exactly that of taking the picks one at a time.
"""

from typing import Any, NamedTuple

import numpy as np

from populace.arrays import Array
from populace.culture.active_list import ActiveList, is_active, list_neighbours, prune, unpack
from populace.culture.population import PENDING, Population, copy_one_bit, record_best
from populace.jit import kernel
from populace.jit.bits import multiply
from populace.jit.random import quick_next, scramble
from populace.problems.base import reassess

_PICKS_PER_PAIR = 16  # between prunings of the active list

# Entries of `Run.counters`. A pick is a state of the quick generator: its high bits choose the
# pair, and the scrambled whole chooses the variable.
PICK, PAIRS, PICKS_UNTIL_PRUNING, FLIPS, ACTIVE_PICKS = range(5)


class Run(NamedTuple):
    counters: Array
    batch: Array  # pairs from the active list
    changes: Array  # for each, first its pick and then what `copy_one_bit` made of it


def new_run(active: ActiveList, rng: Array) -> Run:
    counters = np.zeros(5, np.int64)
    counters[PICK], counters[PAIRS] = rng[0] | 1, len(active.pairs)
    return Run(counters, *np.empty((2, len(active.listed) + 1), np.int64))


@kernel(inline=True)
def _gather(population: Population, active: ActiveList, run: Run, picks: int) -> tuple[int, int]:
    """Collect imitations until a pick involves an agent that is already due to change.

    Returns their number, and how many picks were not used.
    """
    costs, fingerprints = population.costs, population.fingerprints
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
            pairs = list_neighbours(active, population, agent, pairs)
        pick = quick_next(pick)
        picks -= 1
    run.counters[PICK], run.counters[PAIRS] = pick, pairs
    return size, picks


@kernel(inline=True)
def _copy_bits(population: Population, run: Run, size: int, words: int) -> None:
    for entry in range(size):
        agent, other = unpack(run.batch[entry])
        chance = scramble(run.changes[entry])
        run.changes[entry] = copy_one_bit(population, agent, other, words, chance)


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
def advance(
    model: Any,
    population: Population,
    active: ActiveList,
    run: Run,
    work: int,
    max_flips: int,
    goal: float,
    count_active_picks: bool,
) -> None:
    """Make `work` picks, unless the lattice freezes or the flip limit or the goal is reached."""
    counters = run.counters
    while work > 0 and counters[FLIPS] < max_flips and population.best_cost[0] > goal:
        if counters[PICKS_UNTIL_PRUNING] == 0:
            counters[PAIRS] = prune(active, population, counters[PAIRS])
            counters[PICKS_UNTIL_PRUNING] = _PICKS_PER_PAIR * counters[PAIRS]
            if counters[PAIRS] == 0:
                return
        picks = min(work, counters[PICKS_UNTIL_PRUNING], max_flips - counters[FLIPS])
        if count_active_picks:
            agent, _ = unpack(active.pairs[multiply(counters[PICK], counters[PAIRS])[0]])
            counters[ACTIVE_PICKS] += is_active(population, agent)
            picks = 1
        size, unused = _gather(population, active, run, picks)
        counters[FLIPS] += _apply(model, population, run, size, goal)
        counters[PICKS_UNTIL_PRUNING] -= picks - unused
        work -= picks - unused
