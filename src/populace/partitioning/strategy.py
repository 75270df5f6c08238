"""The default method: a first partition, and whatever the preset and the time allow after it."""

import math
from collections.abc import Callable

import numpy as np

from populace.arrays import Array
from populace.budget import Budget
from populace.jit.random import numpy_stream, stream
from populace.partitioning import exact
from populace.partitioning.balance import Balance
from populace.partitioning.coarsening.locality import is_scattered, renumbered
from populace.partitioning.csr import Csr, is_irregular
from populace.partitioning.draft import Draft
from populace.partitioning.evolution import evolve
from populace.partitioning.multilevel import Multilevel
from populace.partitioning.presets import Preset
from populace.partitioning.refinement.repair import finished
from populace.partitioning.refinement.state import State, overload
from populace.partitioning.regrouping import regroup

_FINISHING_SECONDS_PER_ARC = 3e-8  # to end the run in hand, and measure the best


def run_preset(
    graph: Csr,
    balance: Balance,
    preset: Preset,
    initial: Array | None,
    budget: Budget,
    report: Callable[[int, float], None],
) -> tuple[State, bool]:
    """Returns the partition, and whether it is proven optimal."""
    irregular, number, start = is_irregular(graph), None, initial
    if not irregular and is_scattered(graph):
        graph, number = renumbered(graph, budget)
        if initial is not None:
            start = np.empty_like(initial)
            start[number] = initial
    multilevel = Multilevel(graph, irregular, balance, preset, budget)
    salt = int(stream(budget.seed)[0])
    draft = multilevel.fresh(salt) if start is None else _from_start(multilevel, start, salt)
    draft = _polish(multilevel, draft, report)
    optimal = (
        preset.exact and graph.n <= exact.MAX_VERTICES and exact.improve_exactly(draft, budget)
    )
    if not optimal and (preset.steps or budget.time_limit < math.inf):
        budget.reserve(_FINISHING_SECONDS_PER_ARC * graph.size)
        steps = preset.steps if budget.time_limit == math.inf else None
        draft = evolve(multilevel, draft, steps, report)
    if start is not None:
        draft = finished(
            graph, _with_numbers_of(start, draft.state.parts, balance.k), balance, budget
        )
    if number is not None:
        draft.project(graph, number, budget)
    return draft.state, optimal


def _from_start(multilevel: Multilevel, start: Array, salt: int) -> Draft:
    given = finished(multilevel.graph, start.copy(), multilevel.balance, multilevel.budget)
    valid = (
        not overload(given.state.weights, given.state.caps)
        and np.bincount(start, minlength=len(given.shares)).all()
    )
    improved = multilevel.cycle(start, salt)
    return given if valid and given.cut <= improved.cut else improved


def _polish(multilevel: Multilevel, draft: Draft, report: Callable[[int, float], None]) -> Draft:
    preset, budget = multilevel.preset, multilevel.budget
    passes = preset.regroups + preset.cycles
    for index in range(passes):
        report(draft.cut, (1 + index) / (1 + passes + preset.steps))
        if budget.spent() or not draft.cut:
            break
        rng = numpy_stream(budget.seed, 0, index)
        if index < preset.regroups:
            if multilevel.balance.k > 3:
                regroup(draft, multilevel, rng)
        else:
            again = multilevel.cycle(draft.state.parts, int(rng.integers(1, 2**62)))
            draft = again if again.cut <= draft.cut else draft
    return draft


def _with_numbers_of(start: Array, parts: Array, k: int) -> Array:
    """Renumber the parts so that as many vertices as possible keep the number that they had."""
    from scipy.sparse import coo_array, eye_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    overlaps = coo_array((np.ones(len(parts)), (parts, start)), (k, k)) + eye_array(k) / (2 * k)
    numbers: Array = min_weight_full_bipartite_matching(overlaps.tocsr(), maximize=True)[1]
    return numbers.astype(np.int32)[parts]
