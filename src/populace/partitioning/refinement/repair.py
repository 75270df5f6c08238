"""The last word on validity: every part is within the cap, and none is empty."""

import numpy as np

from populace.arrays import Array
from populace.budget import Budget
from populace.jit.random import numpy_stream
from populace.partitioning.balance import Balance
from populace.partitioning.csr import Csr
from populace.partitioning.draft import Draft
from populace.partitioning.refinement.rebalancing import rebalance
from populace.partitioning.refinement.state import overload


def finished(graph: Csr, parts: Array, balance: Balance, budget: Budget) -> Draft:
    """The draft of a partition that has all its parts, on the finest graph."""
    draft = Draft(graph, parts, np.ones(balance.k, np.int64))
    draft.state.caps.fill(balance.cap)
    draft.survey(budget)
    return draft


def repaired(draft: Draft, balance: Balance, budget: Budget) -> Draft:
    """Returns `draft` itself unless it had to be rebuilt. Raises if no packing is found."""
    graph, state = draft.graph, draft.state
    draft.cut -= rebalance(graph, state)
    if overload(state.weights, state.caps):
        from populace.partitioning.refinement.packing import pack

        parts = pack(graph.vertex_weights, state.parts, balance, numpy_stream(budget.seed))
        draft = finished(graph, parts, balance, budget)
    if not draft.state.weights.all():
        sizes = np.bincount(draft.state.parts, minlength=balance.k)
        if not sizes.all():
            _fill_empty_parts(draft, np.flatnonzero(sizes == 0))
            draft = finished(graph, draft.state.parts, balance, budget)
    return draft


def _fill_empty_parts(draft: Draft, empty: Array) -> None:
    """Give each the vertex that is cheapest to move, but leave every other part its dearest."""
    parts = draft.state.parts
    dearest_first = np.argsort(draft.state.gains, kind="stable")
    keepers = np.unique(parts[dearest_first], return_index=True)[1]
    parts[np.delete(dearest_first, keepers)[-len(empty) :]] = empty
