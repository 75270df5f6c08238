"""Branch and bound, for graphs so small that the optimum is within reach."""

import numpy as np

from populace.arrays import Array
from populace.budget import Budget
from populace.jit import kernel
from populace.partitioning.draft import Draft

MAX_VERTICES = 32
_MAX_WORK = 30_000_000  # about a tenth of a second


def improve_exactly(draft: Draft, budget: Budget) -> bool:
    """Returns whether the search ran to its end, so that the draft is now optimal."""
    graph, state = draft.graph, draft.state
    weights = np.zeros((graph.n, graph.n), np.int64)
    weights[np.arange(graph.n).repeat(np.diff(graph.starts)), graph.neighbours] = graph.edge_weights
    order = _most_tied_first(weights)
    parts = state.parts[order]
    loads = graph.vertex_weights[order].astype(np.int64)
    weights = np.ascontiguousarray(weights[order][:, order])
    finished = _search(weights, loads, len(state.caps), state.caps[0], draft.cut, parts)
    draft.assign(order, parts, budget)
    return finished


def _most_tied_first(weights: Array) -> Array:
    """Each vertex is tied to those before it as strongly as possible, so bounds bite early."""
    order, ties = [], weights.sum(axis=1) / (1.0 + weights.sum())
    for _ in range(len(weights)):
        order.append(int(ties.argmax()))
        ties += weights[order[-1]]
        ties[order[-1]] = -np.inf
    return np.array(order)


@kernel(allocates=True)
def _search(weights: Array, loads: Array, k: int, cap: int, best_cut: int, best: Array) -> bool:
    """A vertex opens a new part only after trying all the open ones, so no relabelling recurs."""
    n = len(loads)
    parts, opened, cuts = (
        np.zeros(n + 1, np.int64),
        np.zeros(n + 1, np.int64),
        np.zeros(n + 1, np.int64),
    )
    ties, filled = np.zeros((n, k + 1), np.int64), np.zeros(k, np.int64)  # column k is the total
    v = work = 0
    while work < _MAX_WORK:
        if v < n and parts[v] < min(opened[v] + 1, k):
            part = parts[v]
            opened[v + 1] = max(opened[v], part + 1)
            cuts[v + 1] = cuts[v] + ties[v, k] - ties[v, part]
            if (
                filled[part] + loads[v] > cap
                or k - opened[v + 1] >= n - v
                or cuts[v + 1] >= best_cut
            ):
                parts[v] += 1
                continue
            _place(weights, loads, ties, filled, v, part, 1)
            v, work = v + 1, work + (n - v) * (2 + opened[v + 1])
            parts[v] = (
                0
                if cuts[v] + _still_to_cut(loads, ties, filled, cap, v, opened[v]) < best_cut
                else k
            )
            if v == n:
                best_cut = cuts[n]
                for u in range(n):
                    best[u] = parts[u]
        elif v == 0:
            return True
        else:
            v -= 1
            _place(weights, loads, ties, filled, v, parts[v], -1)
            parts[v] += 1
    return False


@kernel(inline=True)
def _place(
    weights: Array, loads: Array, ties: Array, filled: Array, v: int, part: int, sign: int
) -> None:
    filled[part] += sign * loads[v]
    for u in range(v + 1, len(loads)):
        ties[u, part] += sign * weights[v, u]
        ties[u, len(filled)] += sign * weights[v, u]


@kernel(inline=True)
def _still_to_cut(
    loads: Array, ties: Array, filled: Array, cap: int, first: int, opened: int
) -> int:
    """Each vertex still to place loses its ties to all parts but one that has room for it."""
    bound = 0
    for u in range(first, len(loads)):
        kept = 0
        for part in range(opened):
            kept = max(kept, ties[u, part] * (filled[part] + loads[u] <= cap))
        bound += ties[u, len(filled)] - kept
    return bound
