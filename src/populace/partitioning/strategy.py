"""The default method: a first partition, and whatever the preset and the time allow after it."""

import math
from collections.abc import Callable

import numpy as np

from populace.arrays import Array
from populace.budget import Budget
from populace.errors import InputError
from populace.jit.random import numpy_stream, stream
from populace.partitioning import exact
from populace.partitioning.balance import Balance
from populace.partitioning.coarsening.locality import is_scattered, renumbered
from populace.partitioning.csr import Csr, is_irregular
from populace.partitioning.draft import Draft
from populace.partitioning.evolution import evolve
from populace.partitioning.multilevel import Multilevel
from populace.partitioning.presets import Preset
from populace.partitioning.refinement.state import State
from populace.partitioning.regrouping import MIN_PARTS, regroup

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
    budget.reserve(_FINISHING_SECONDS_PER_ARC * graph.size)
    began, salt = budget.seconds, int(stream(budget.seed)[0])
    if start is None:
        draft = multilevel.fresh(salt, noisy=False)
    else:
        draft = _from_start(multilevel, start, salt)
    run_seconds = max(budget.seconds - began, 1e-4)
    report(draft.cut, 1 / (3 + preset.steps))
    if preset.polish and start is None:
        draft = _polish(multilevel, draft)
        report(draft.cut, 3 / (3 + preset.steps))
    timed = budget.time_limit < math.inf
    tiny = (preset.exact or timed) and graph.n <= exact.MAX_VERTICES and not budget.spent()
    optimal = tiny and exact.improve_exactly(draft, budget)
    # A start is to be improved, not replaced, unless there is time set aside for that.
    if not optimal and (timed or (preset.steps and start is None)):
        draft = evolve(multilevel, draft, run_seconds, report)
    if start is not None:
        draft = multilevel.draft_of(_with_numbers_of(start, draft.state.parts, balance.k))
    if number is not None:
        draft.project(graph, number, budget)
    return draft.state, optimal


def _from_start(multilevel: Multilevel, start: Array, salt: int) -> Draft:
    """V-cycles only, which keep the partition recognisable."""
    best = multilevel.draft_of(start)
    if best.rank()[0] or not np.bincount(start, minlength=len(best.shares)).all():
        best = multilevel.cycle(start, salt)
    for index in range(1 + multilevel.preset.steps // 2):
        if not multilevel.budget.spent():
            best = _cycled(multilevel, best, numpy_stream(multilevel.budget.seed, 1, index))
    return best


def _cycled(multilevel: Multilevel, draft: Draft, rng: np.random.Generator) -> Draft:
    try:
        again = multilevel.cycle(draft.state.parts, int(rng.integers(1, 2**62)))
    except InputError:  # it found no way back to a packing of the weights
        return draft
    return again if again.cut <= draft.cut else draft


def _polish(multilevel: Multilevel, draft: Draft) -> Draft:
    budget, rng = multilevel.budget, numpy_stream(multilevel.budget.seed, 0, 0)
    if draft.cut and multilevel.balance.k >= MIN_PARTS and not budget.spent():
        regroup(draft, multilevel, rng)
    return _cycled(multilevel, draft, rng) if draft.cut and not budget.spent() else draft


def _with_numbers_of(start: Array, parts: Array, k: int) -> Array:
    """Renumber the parts so that as many vertices as possible keep the number that they had."""
    from scipy.sparse import coo_array, eye_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    overlaps = coo_array((np.ones(len(parts)), (parts, start)), (k, k)) + eye_array(k) / (2 * k)
    numbers: Array = min_weight_full_bipartite_matching(overlaps.tocsr(), maximize=True)[1]
    return numbers.astype(np.int32)[parts]
