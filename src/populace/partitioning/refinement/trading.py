"""Balancing vertex weights that are coarser than the slack, by exchanges across the boundary.

No single vertex fits, but a few given and a few taken do. The parts settle one by one, each
trading with neighbours that have not, and the one with the most room takes what is left.
"""

from collections.abc import Callable

import numpy as np

from populace.arrays import Array, exact_sum
from populace.graphs.lists import group_by
from populace.jit import kernel
from populace.partitioning.csr import Csr, arcs_of, degree_of, weight_of
from populace.partitioning.refinement.rebalancing import furthest_from_room_first
from populace.partitioning.refinement.state import State, boundary_of
from populace.partitioning.refinement.subsets import subset_near

_SIZES = (8, 14, 20, 26, 32)  # how many vertices are on offer, until some subset fits
_HUB = 200  # edges; pricing a vertex with more, once for each of them, would take too long


def trade(graph: Csr, state: State, given_up: Callable[[], bool]) -> None:
    """It may leave some overload, and it spoils the gains and marks."""
    boundary, rooms = boundary_of(state), state.caps - state.weights
    starts, members = group_by(state.parts[boundary], len(rooms))
    members, settled = boundary[members], np.zeros(len(rooms), bool)
    spare = int(exact_sum(rooms))
    order = furthest_from_room_first(graph, state, starts, members, float(rooms.max()))
    for done, part in enumerate(order):
        if given_up():
            return
        settled[part], excess = True, int(state.weights[part] - state.caps[part])
        waste = max(0, 2 * spare // (len(rooms) - done))  # the room that it may leave unused
        if not 0 <= -excess <= waste:
            own = members[starts[part] : starts[part + 1]].astype(np.int32)
            _exchange(graph, state, part, own, settled, excess, excess + waste)
        spare -= int(state.caps[part] - state.weights[part])


def _exchange(
    graph: Csr, state: State, part: int, own: Array, settled: Array, low: int, high: int
) -> None:
    """Shed a weight from `low` to `high`, net."""
    vertices, targets, losses = _offers(graph, state.parts, part, own, settled)
    cheapest = np.argsort(losses, kind="stable")
    cheapest = cheapest[np.sort(np.unique(vertices[cheapest], return_index=True)[1])]
    leaving = targets[cheapest] != part
    # Both directions take turns, however many cheap offers one of them has.
    turns = np.where(leaving, leaving.cumsum(), (~leaving).cumsum())
    ranked = cheapest[np.argsort(turns, kind="stable")]
    for size in _SIZES:
        offers = ranked[:size]
        weights = graph.vertex_weights[vertices[offers]].astype(np.int64)
        shed = np.where(targets[offers] == part, -weights, weights)
        chosen = subset_near(shed, np.maximum(losses[offers], 0) + 0.1, low, high)
        if low <= shed[chosen].sum() <= high or size >= len(ranked):
            break
    moved, targets = vertices[offers[chosen]], targets[offers[chosen]]
    np.subtract.at(state.weights, state.parts[moved], weights[chosen])
    np.add.at(state.weights, targets, weights[chosen])
    state.parts[moved] = targets


@kernel(allocates=True)
def _offers(
    graph: Csr, parts: Array, part: int, own: Array, settled: Array
) -> tuple[Array, Array, Array]:
    """Both ends of each edge to an unsettled part, with where they would go and what it costs."""
    room = 0
    for v in own:
        room += 2 * degree_of(graph, v)
    offers, size = np.empty((3, room), np.int64), 0
    for v in own:
        for arc in arcs_of(graph, v):
            u = graph.neighbours[arc]
            if parts[v] == part and not settled[parts[u]]:
                for mover, target in (v, parts[u]), (u, parts[v]):
                    if degree_of(graph, mover) <= _HUB:
                        offers[0, size], offers[1, size] = mover, target
                        offers[2, size], size = _loss(graph, parts, mover, target), size + 1
    return offers[0, :size], offers[1, :size], offers[2, :size]


@kernel(inline=True)
def _loss(graph: Csr, parts: Array, v: int, target: int) -> int:
    loss = 0
    for arc in arcs_of(graph, v):
        part = parts[graph.neighbours[arc]]
        loss += (int(part == parts[v]) - int(part == target)) * weight_of(graph, arc)
    return loss
