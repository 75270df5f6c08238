"""The default method: a first partition, and whatever the preset and the time allow after it."""

import contextlib
import math
from collections.abc import Callable

import numpy as np

from populace.arrays import Array
from populace.budget import Budget
from populace.errors import InputError, NotFound
from populace.jit.random import numpy_stream, stream
from populace.partitioning import exact
from populace.partitioning.balance import Balance
from populace.partitioning.coarsening.locality import is_scattered, renumbered
from populace.partitioning.constrained.rules import BY_CUT, FREE, Rules
from populace.partitioning.csr import Csr, is_irregular
from populace.partitioning.draft import Draft
from populace.partitioning.evolution import evolve
from populace.partitioning.multilevel import Multilevel
from populace.partitioning.presets import Preset
from populace.partitioning.refinement.packing import advice
from populace.partitioning.refinement.state import State
from populace.partitioning.regrouping import regroup
from populace.partitioning.renumbering import matching_numbers

_FINISHING_SECONDS_PER_ARC = 3e-8  # to end the run in hand, and measure the best
_TRIES, _TRYING_WORK = (6, 20), 10**6  # at a first valid partition under constraints
_RECOGNISABLE = 0.15  # the share of vertices that stay in their part, beyond chance


def run_preset(
    graph: Csr,
    balance: Balance,
    rules: Rules | None,
    preset: Preset,
    start: Array | None,
    budget: Budget,
    report: Callable[[int, float], None],
) -> tuple[State, bool]:
    """Returns the partition, and whether it is proven optimal."""
    irregular, number = is_irregular(graph), None
    if not irregular and is_scattered(graph):
        graph, number = renumbered(graph, budget)
        if start is not None or rules is not None:
            order = np.argsort(number)
            start, rules = None if start is None else start[order], rules and rules.of(order)
    multilevel = Multilevel(graph, irregular, balance, preset, budget)
    if rules is not None:
        from populace.partitioning.constrained.multilevel import Constrained

        multilevel = Constrained(graph, irregular, balance, preset, budget, rules)
    budget.reserve(_FINISHING_SECONDS_PER_ARC * graph.size)
    began, draft = budget.seconds, _first(multilevel, rules, start)
    run_seconds = max(budget.seconds - began, 1e-4)
    report(draft.cut, 1 / (3 + preset.steps))
    if preset.polish and start is None:
        draft = _polish(multilevel, draft)
        report(draft.cut, 3 / (3 + preset.steps))
    timed, optimal = budget.time_limit < math.inf, False
    if (preset.exact or timed) and graph.n <= exact.MAX_VERTICES and not budget.spent():
        parts, optimal = _search_exactly(multilevel, rules, draft.cut)
        draft = draft if parts is None else multilevel.draft_of(parts)
    # A start is to be improved, not replaced, unless there is time set aside for that.
    if not optimal and (timed or (preset.steps and start is None)):
        draft = evolve(multilevel, draft, run_seconds, report)
    if start is not None and multilevel.interchangeable:
        draft = multilevel.draft_of(matching_numbers(start, draft.parts, balance.k)[draft.parts])
    if number is not None:
        draft.project(graph, number, budget)
    return draft.state, optimal


def _search_exactly(
    multilevel: Multilevel, rules: Rules | None, to_beat: int
) -> tuple[Array | None, bool]:
    graph, caps = multilevel.graph, multilevel.balance.caps
    if rules is None:
        loads, free = graph.vertex_weights.astype(np.int64), np.full(graph.n, FREE, np.int32)
        rules = Rules(loads[:, None], caps[:, None].copy(), free, BY_CUT, False)
    return exact.search(graph, rules, to_beat)


def _first(multilevel: Multilevel, rules: Rules | None, start: Array | None) -> Draft:
    """A valid partition. Under constraints that can take several tries."""
    graph, balance, budget = multilevel.graph, multilevel.balance, multilevel.budget
    plain = rules is None and balance.equal
    tries = min(max(_TRIES[0], _TRYING_WORK // graph.size), _TRIES[1]) if rules else 2
    for attempt in range(tries):
        salt = int(stream(budget.seed)[0]) ^ attempt * 0x9E3779B97F4A7
        try:
            if start is not None and attempt == 0:
                return _from_start(multilevel, start, salt)
            return multilevel.fresh(salt, noisy=attempt > 0)
        except NotFound:
            if plain:
                raise
        if attempt == 0 and graph.n <= exact.MAX_VERTICES:
            parts, ended = _search_exactly(multilevel, rules, exact.NO_BOUND)
            if parts is not None:
                return multilevel.draft_of(parts)
            if ended:
                raise _refusal(
                    balance, rules, advice("none exists, as an exhaustive search shows", budget)
                )
        if budget.spent():
            break
    raise _refusal(balance, rules, advice("", budget))


def _refusal(balance: Balance, rules: Rules | None, verdict: str) -> InputError:
    several = rules is not None and rules.loads.shape[1] > 1
    demands = ["balanced in every weight" if several else f"balanced ({balance.in_words()})"]
    if rules is not None:
        demands += ["contiguous"] * rules.contiguous
        demands += ["true to the fixed vertices"] * bool((rules.fixed != FREE).any())
    wanted = "both " * (len(demands) == 2) + " and ".join(demands)
    return InputError(f"no partition found that is {wanted}: {verdict}")


def _from_start(multilevel: Multilevel, start: Array, salt: int) -> Draft:
    """V-cycles keep the partition recognisable. If nothing of it is left, a fresh one competes."""
    valid = multilevel.is_valid(start)
    best = multilevel.draft_of(start) if valid else multilevel.cycle(start, salt)
    for index in range(1 + multilevel.preset.steps // 2):
        if not multilevel.budget.spent():
            best = _cycled(multilevel, best, numpy_stream(multilevel.budget.seed, 1, index))
    kept = np.count_nonzero(best.parts == start) / len(start)
    if kept < 1 / multilevel.balance.k + _RECOGNISABLE and not multilevel.budget.spent():
        with contextlib.suppress(NotFound):
            best = min(best, multilevel.fresh(salt), key=lambda draft: draft.cut)
    return best


def _cycled(multilevel: Multilevel, draft: Draft, rng: np.random.Generator) -> Draft:
    try:
        again = multilevel.cycle(draft.parts, int(rng.integers(1, 2**62)))
    except NotFound:  # it found no way back to a valid partition
        return draft
    return again if again.cut <= draft.cut else draft


def _polish(multilevel: Multilevel, draft: Draft) -> Draft:
    budget, rng = multilevel.budget, numpy_stream(multilevel.budget.seed, 0, 0)
    if draft.cut and multilevel.regroups and not budget.spent():
        regroup(draft, multilevel, rng)
    return _cycled(multilevel, draft, rng) if draft.cut and not budget.spent() else draft
