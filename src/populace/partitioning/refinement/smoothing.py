"""Two-way refinement of a band: FM, from the boundary as it is or as replicators smooth it."""

import numpy as np

from populace.arrays import Array
from populace.jit import kernel
from populace.partitioning.csr import arcs_of
from populace.partitioning.refinement.band import Band, adopt, cut_of
from populace.partitioning.refinement.state import State, outside_and_inside
from populace.partitioning.refinement.two_way import excess, refine_two_way

_PASSES = 4
_OMEGA = np.float32(1.3)
_BINS = 256


@kernel(inner=True, allocates=True)
def refine_by_fm(band: Band, sweeps: int, patience: int) -> int:
    """With `sweeps`, start from a smoothed boundary. Returns the fall in the cut."""
    graph, n = band.graph, len(band.sides)
    sides, weights = band.sides.copy(), band.weights.copy()
    if sweeps:
        _smooth(band, sweeps, sides, weights)
    state = State(
        sides, weights, band.caps, np.empty(n, graph.vertex_weights.dtype), np.empty(n, np.uint8)
    )
    for v in range(n):
        outside, inside = outside_and_inside(graph, sides, v)
        pull = band.anchors[v] * (2 * sides[v] - 1)
        state.gains[v], state.marks[v] = outside - inside + pull, outside > 0 or pull > 0
    gain = cut_of(band, band.sides) - cut_of(band, sides) if sweeps else 0
    gain += refine_two_way(graph, state, _PASSES, patience)
    if gain < 0 or excess(state):
        return 0
    adopt(band, sides)
    return gain


@kernel(inline=True, allocates=True)
def _smooth(band: Band, sweeps: int, sides: Array, weights: Array) -> None:
    """Relax from proportions 0 and 1, with the rest of both parts pinned, and split again."""
    graph, n = band.graph, len(sides)
    values = np.empty(n, np.float32)
    for v in range(n):
        values[v] = sides[v]
    for _ in range(sweeps):
        for v in range(n):
            pull, degree = np.float32(max(0, -band.anchors[v])), abs(band.anchors[v])
            for arc in arcs_of(graph, v):
                pull += np.float32(graph.edge_weights[arc]) * values[graph.neighbours[arc]]
                degree += graph.edge_weights[arc]
            if degree:
                values[v] += _OMEGA * (pull / np.float32(degree) - values[v])
    histogram, wanted = np.zeros(_BINS, np.int64), 0
    for v in range(n):
        wanted += (1 - sides[v]) * graph.vertex_weights[v]
        values[v] = min(max(values[v] * _BINS, 0), _BINS - 1)
        histogram[int(values[v])] += graph.vertex_weights[v]
    threshold = 0
    while threshold < _BINS and 2 * wanted > histogram[threshold]:
        wanted, threshold = wanted - histogram[threshold], threshold + 1
    for v in range(n):
        sides[v] = values[v] >= threshold
    weights[0] -= wanted
    weights[1] += wanted
