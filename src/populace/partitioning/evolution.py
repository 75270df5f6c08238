"""Culture for partitions: a lattice on which the worse of two neighbours imitates the better.

Imitating is a V-cycle that starts from the better partition and merges only what neither cuts,
so every region of either is a possible move. An agent with no better neighbour mutates instead.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from populace.arrays import Array
from populace.errors import InputError
from populace.jit.random import numpy_stream
from populace.partitioning.draft import Draft
from populace.partitioning.multilevel import Multilevel
from populace.partitioning.refinement.repair import finished
from populace.partitioning.regrouping import regroup

_RUNS_PER_AGENT = 12  # the time allowed, in runs from nothing, for each agent on the lattice
_MAX_AGENTS = 64
_MAX_BYTES = 2**31
_AT_ONCE = 2  # without a time limit, where threads must not affect the answer
_MUTATION = 0.3
_REGROUP = 0.7


class _Agent(NamedTuple):
    cut: int
    parts: Array


def evolve(
    multilevel: Multilevel, first: Draft, steps: int | None, report: Callable[[int, float], None]
) -> Draft:
    """Take `steps` steps, or with None as many as time allows. No worse than `first`."""
    graph, budget = multilevel.graph, multilevel.budget
    at_once = budget.threads if steps is None else _AT_ONCE
    runs = steps or budget.threads * budget.seconds_left / max(
        budget.seconds / (1 + multilevel.preset.regroups + multilevel.preset.cycles), 1e-4
    )
    size = int(max(2, min(runs / _RUNS_PER_AGENT, _MAX_AGENTS, _MAX_BYTES / (4 * graph.n))))
    rows = math.isqrt(size)
    sites = np.arange(size // rows * rows).reshape(rows, -1)
    neighbours = np.stack([np.roll(sites, s, axis).ravel() for axis in (0, 1) for s in (-1, 1)], 1)
    best = _Agent(first.cut, first.state.parts)
    agents: list[_Agent | None] = [best] + [None] * (sites.size - 1)

    def step(number: int) -> _Agent | None:
        site, rng = (number + 1) % len(agents), numpy_stream(budget.seed, number)
        others = [agents[other] for other in neighbours[site] if other != site]
        try:
            return (
                None
                if budget.spent()
                else _step(multilevel, agents[site], others[rng.integers(len(others))], rng)
            )
        except InputError:  # this run found no packing of the weights
            return None

    done = 0
    while done < (steps or math.inf) and best.cut and not budget.spent():
        for agent in budget.map(step, range(done, done + at_once)):
            done += 1
            if agent is not None:
                agents[done % len(agents)] = agent
                best = agent if agent.cut < best.cut else best
        report(best.cut, done / (steps or math.inf))
    return (
        first if best.cut == first.cut else finished(graph, best.parts, multilevel.balance, budget)
    )


def _step(
    multilevel: Multilevel, own: _Agent | None, other: _Agent | None, rng: np.random.Generator
) -> _Agent:
    salt = int(rng.integers(1, 2**62))
    if own is None:
        child = multilevel.fresh(salt, noisy=True)
    elif other is not None and other.cut < own.cut and rng.random() > _MUTATION:
        child = multilevel.cycle(other.parts, salt, own.parts)
    elif multilevel.balance.k > 3 and rng.random() < _REGROUP:
        child = finished(multilevel.graph, own.parts.copy(), multilevel.balance, multilevel.budget)
        regroup(child, multilevel, rng)
    else:
        stranger = multilevel.fresh(salt, noisy=True)
        # A mere copy of its neighbour gives way to the stranger, so that the lattice stays varied.
        if stranger.cut < own.cut or (other is not None and other.cut == own.cut):
            child = multilevel.cycle(stranger.state.parts, salt, own.parts)
            return _Agent(child.cut, child.state.parts)
        child = multilevel.cycle(own.parts, salt, stranger.state.parts)
    return own if own is not None and own.cut < child.cut else _Agent(child.cut, child.state.parts)
