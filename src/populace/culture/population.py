"""The agents of a culture run, and the one thing that they do: imitate."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from populace.arrays import Array
from populace.jit import kernel
from populace.jit.bits import choose, multiply, nth_bit, popcount, shift_right
from populace.jit.random import random_word
from populace.problems.base import Problem, assess, words_for

NEIGHBOURS = 4
PENDING = 1  # the low bit of a fingerprint marks an agent that is about to change


class Population(NamedTuple):
    neighbours: Array  # [agent, direction]
    strings: Array
    costs: Array
    # Strings are compared by fingerprint, the XOR of a random 63-bit key for each set bit.
    fingerprints: Array
    keys: Array
    best_string: Array  # the best that any agent has held
    best_cost: Array


@lru_cache(maxsize=1)
def _lattice(side: int) -> Array:
    sites = np.arange(side * side, dtype=np.int32).reshape(side, side)
    shifted = [np.roll(sites, step, axis) for axis in (0, 1) for step in (-1, 1)]
    return np.stack(shifted, axis=-1).reshape(-1, NEIGHBOURS)


def random_population(problem: Problem, model: Any, side: int, rng: Array) -> Population:
    agents, words = side * side, words_for(problem.n_variables)
    population = Population(
        neighbours=_lattice(side),
        strings=np.zeros((agents, words), np.int64),
        costs=np.empty(agents, problem.cost_type),
        fingerprints=np.empty(agents, np.int64),
        keys=np.empty(problem.n_variables, np.int64),
        best_string=np.empty(words, np.int64),
        best_cost=np.empty(1, problem.cost_type),
    )
    _populate(model, population, rng)
    return population


@kernel
def _populate(model: Any, population: Population, rng: Array) -> None:
    strings, keys = population.strings, population.keys
    for variable in range(len(keys)):
        keys[variable] = random_word(rng) & ~PENDING
    for agent in range(len(strings)):
        for first in range(0, len(keys), 64):
            unused = max(0, first + 64 - len(keys))
            strings[agent, first >> 6] = shift_right(random_word(rng), unused)
        fingerprint = 0
        for variable in range(len(keys)):
            fingerprint ^= keys[variable] & -(strings[agent, variable >> 6] >> (variable & 63) & 1)
        population.fingerprints[agent] = fingerprint
        population.costs[agent] = assess(model, strings, agent)
        if agent == 0 or population.costs[agent] < population.best_cost[0]:
            record_best(population, agent)


@kernel(inline=True)
def record_best(population: Population, agent: int) -> None:
    population.best_cost[0] = population.costs[agent]
    for word in range(len(population.best_string)):
        population.best_string[word] = population.strings[agent, word]


@kernel(inline=True)
def _differing_variable(own: Array, other: Array, words: int, chance: int) -> int:
    """One of the variables on which two agents differ, drawn uniformly by the word `chance`."""
    distance = 0
    for word in range(words):
        distance += popcount(own[word] ^ other[word])
    rank = rank_in_word = multiply(chance, distance)[0]
    chosen = 0
    for word in range(words - 1):
        rank -= popcount(own[word] ^ other[word])
        chosen += rank >= 0
        rank_in_word = choose(rank >= 0, rank, rank_in_word)
    return 64 * chosen + nth_bit(own[chosen] ^ other[chosen], rank_in_word)


@kernel(inline=True)
def copy_one_bit(population: Population, agent: int, other: int, words: int, chance: int) -> int:
    """Make a pending agent more like another. Returns 2 * variable + its new bit."""
    own = population.strings[agent]
    variable = _differing_variable(own, population.strings[other], words, chance)
    word = own[variable >> 6] ^ 1 << (variable & 63)
    own[variable >> 6] = word
    population.fingerprints[agent] ^= population.keys[variable] | PENDING
    change: int = 2 * variable + (word >> (variable & 63) & 1)
    return change
