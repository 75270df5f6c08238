"""A partition in the course of being refined."""

from typing import NamedTuple

from populace.arrays import Array
from populace.jit import kernel
from populace.jit.bits import choose
from populace.partitioning.csr import Csr, arcs_of, degree_of, weight_of

BOUNDARY = 1  # in a vertex's marks: it may have a neighbour in another part, or none at all


class State(NamedTuple):
    parts: Array
    weights: Array  # of each part
    caps: Array
    # An upper bound on how much moving each vertex could lower the cut. It is exact for two
    # parts, and nearly always on meshes, so no table of ties to each part is needed.
    gains: Array
    marks: Array


@kernel(inline=True)
def outside_and_inside(graph: Csr, parts: Array, v: int) -> tuple[int, int]:
    """The weight of the vertex's edges to other parts, and to its own."""
    outside = total = 0
    for arc in arcs_of(graph, v):
        weight = weight_of(graph, arc)
        outside += choose(parts[graph.neighbours[arc]] != parts[v], weight, 0)
        total += weight
    return outside, total - outside


@kernel
def survey(graph: Csr, state: State, first: int, end: int) -> int:
    """Set the gains, and clear needless marks. Returns the weight of the cut arcs."""
    cut = 0
    for v in range(first, end):
        if state.marks[v]:
            outside, inside = outside_and_inside(graph, state.parts, v)
            state.gains[v], state.marks[v] = outside - inside, outside > 0 or inside == 0
            cut += outside
        elif graph.weight_mask:
            inside = 0
            for arc in arcs_of(graph, v):
                inside += graph.edge_weights[arc]
            state.gains[v] = -inside
        else:
            state.gains[v] = -degree_of(graph, v) * graph.edge_weights[0]
    return cut


def boundary_of(state: State) -> Array:
    return state.marks.view(bool).nonzero()[0]


@kernel
def overload(weights: Array, caps: Array) -> int:
    """By how much the parts exceed their caps, in total."""
    total = 0
    for part in range(len(weights)):
        total += max(0, weights[part] - caps[part])
    return total


@kernel
def add_weights(weights: Array, labels: Array, totals: Array) -> None:
    """Unlike `np.bincount`, exact beyond 2**53."""
    for v in range(len(labels)):
        totals[labels[v]] += weights[v]


@kernel(inline=True)
def reassign(graph: Csr, state: State, v: int, target: int) -> None:
    state.weights[state.parts[v]] -= graph.vertex_weights[v]
    state.weights[target] += graph.vertex_weights[v]
    state.parts[v] = target
