"""The last word on validity: every part is within the cap, and none is empty."""

import math

import numpy as np

from populace.arrays import Array, exact_sum
from populace.budget import Budget
from populace.errors import NotFound
from populace.partitioning.balance import Balance
from populace.partitioning.csr import Csr
from populace.partitioning.draft import Draft
from populace.partitioning.refinement.packing import pack, spread
from populace.partitioning.refinement.rebalancing import Reach, drain, rebalance, rebalance_locally
from populace.partitioning.refinement.state import overload
from populace.partitioning.refinement.trading import trade

_GIANT = 4  # times the average vertex
_TRADES = 8  # rounds, while the overloaded parts are few or getting fewer
_FEW_PARTS = 8
_LEAST_SECONDS = 0.05  # for trading, however late it is


def finished(graph: Csr, parts: Array, balance: Balance, budget: Budget) -> Draft:
    """The draft of a partition that has all its parts, on the finest graph."""
    draft = Draft(graph, parts, np.ones(balance.k, np.int64))
    draft.state.caps[:] = balance.caps
    draft.survey(budget)
    return draft


def repair(draft: Draft, balance: Balance, budget: Budget) -> None:
    """Raises if no packing of the vertex weights is found."""
    graph, state = draft.graph, draft.state
    draft.cut -= rebalance_locally(graph, state)
    if overload(state.weights, state.caps):
        _force(draft, balance, budget)
    if state.weights.all():
        return
    empty = np.flatnonzero(np.bincount(state.parts, minlength=balance.k) == 0)
    if len(empty):
        draft.assign(_cheapest_to_spare(draft, empty), empty, budget)


def _force(draft: Draft, balance: Balance, budget: Budget) -> None:
    """Ever harsher ways to be rid of the overload."""
    graph, state, began = draft.graph, draft.state, budget.seconds
    allowed = max(_LEAST_SECONDS, budget.seconds_left / 4)  # packing may need the rest

    def given_up() -> bool:
        return budget.given_up(began) or budget.seconds > began + allowed

    # While a part is too heavy, some other has room for any vertex up to this weight.
    light = (exact_sum(balance.caps) - balance.total) // (balance.k - 1) + 1
    heavy = np.flatnonzero(graph.vertex_weights > light)
    before = math.inf
    for _ in range(_TRADES if len(heavy) else 0):
        over = int(np.count_nonzero(state.weights > state.caps))
        if not over or given_up() or over > max(_FEW_PARTS, 0.75 * before):
            break
        trade(graph, state, given_up)
        draft.forget_boundary()
        draft.survey(budget)
        before = over
    draft.cut -= drain(graph, state, Reach.ANYWHERE)
    if overload(state.weights, state.caps):
        places = pack(graph.vertex_weights[heavy], state.parts[heavy], balance, budget)
        draft.assign(heavy, places, budget)
        draft.cut -= rebalance(graph, state)
        if overload(state.weights, state.caps):  # it moved heavy vertices too
            draft.assign(heavy, places, budget)
            draft.cut -= drain(graph, state, Reach.ANYWHERE)


def part_giants(draft: Draft, balance: Balance, budget: Budget) -> None:
    """On a coarse level, part the vertices that are too heavy for rebalancing to move."""
    graph, state = draft.graph, draft.state
    if overload(state.weights, state.caps):
        giants = np.flatnonzero(graph.vertex_weights > _GIANT * (balance.total / graph.n))
        places = spread(graph.vertex_weights[giants], state.parts[giants], balance.caps)
        if (places != state.parts[giants]).any():
            draft.assign(giants, places, budget)
            draft.cut -= rebalance(graph, state)


def _cheapest_to_spare(draft: Draft, empty: Array) -> Array:
    """For each empty part a vertex that is cheap to move, leaving every part its dearest."""
    dearest_first = np.argsort(draft.state.gains, kind="stable")
    keepers = np.unique(draft.state.parts[dearest_first], return_index=True)[1]
    spare = np.delete(dearest_first, keepers)
    weights = draft.graph.vertex_weights
    caps = draft.state.caps[empty]
    chosen = spare[-len(empty) :]
    if (weights[chosen] > caps).any():  # the lightest go to the smallest parts
        chosen[np.argsort(caps)] = spare[np.argsort(weights[spare], kind="stable")[: len(empty)]]
    if (weights[chosen] > caps).any():
        raise NotFound("no vertex was found that fits an empty part")
    return chosen
