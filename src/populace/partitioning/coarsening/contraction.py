"""The graph whose vertices are another graph's clusters."""

import numpy as np

from populace.arrays import Array
from populace.budget import Budget
from populace.jit import kernel
from populace.jit.bits import prefetch
from populace.partitioning.coarsening.clustering import END, Clusters
from populace.partitioning.csr import Csr, arcs_of, degree_of, spans, weight_of

_MAX_PIECES = 16  # each has scratch space for all clusters
_RUN_BITS = 10  # pieces are made of runs of so many clusters


def contract(graph: Csr, clusters: Clusters, heads: Array, budget: Budget) -> Csr:
    """Each thread writes a piece where the finer graph's arcs would fit, and the gaps then close.

    All memory is allocated here: what a helper thread frees goes back to the system, and would have
    to be faulted in afresh on every level.
    """
    n, dtype = len(heads), graph.edge_weights.dtype
    firsts, places = _pieces(graph, clusters, n, budget)
    starts, ties = np.zeros(n + 1, np.int32), np.zeros((len(firsts) - 1, n), dtype)
    neighbours, weights = np.empty(places[-1], np.int32), np.empty(places[-1], dtype)
    rows = Csr(starts, neighbours, weights, -1, np.empty(n, dtype))

    def merge(piece: int) -> int:
        span = firsts[piece], firsts[piece + 1]
        return _merge_rows(graph, clusters, heads, *span, places[piece], ties[piece], rows)

    size, *ends = budget.map(merge, range(len(ties)))
    moves = []
    for piece, end in enumerate(ends, 1):
        starts[firsts[piece] + 1 : firsts[piece + 1] + 1] -= places[piece] - size
        moves.append((slice(size, size + end - places[piece]), slice(places[piece], end)))
        size += end - places[piece]

    def close_gaps(array: Array) -> None:
        for target, source in moves:
            array[target] = array[source]

    budget.map(close_gaps, (neighbours, weights) if moves else ())
    return Csr(starts, neighbours[:size], weights[:size], -1, rows.vertex_weights)


def _pieces(graph: Csr, clusters: Clusters, n: int, budget: Budget) -> tuple[list[int], list[int]]:
    """The first cluster of each piece, and its first arc. Each has room for one arc more."""
    pieces = spans(graph.n, graph.size, min(budget.threads, _MAX_PIECES), per_thread=1)
    count = len(pieces)
    if count == 1:
        return [0, n], [0, len(graph.neighbours) + 1]
    arcs = np.zeros((count, (n >> _RUN_BITS) + 2), np.int64)
    budget.map(lambda i: _count_arcs(graph, clusters.of, *pieces[i], arcs[i, 1:]), range(count))
    before = arcs.sum(axis=0).cumsum()
    runs = [*before.searchsorted(np.arange(count) * (before[-1] / count)).tolist(), len(before) - 1]
    places: list[int] = (before[runs] + np.arange(count + 1)).tolist()
    return [min(n, run << _RUN_BITS) for run in runs], places


@kernel
def _count_arcs(graph: Csr, cluster_of: Array, first: int, end: int, arcs: Array) -> None:
    for v in range(first, end):
        arcs[cluster_of[v] >> _RUN_BITS] += degree_of(graph, v)


@kernel
def _merge_rows(
    graph: Csr,
    clusters: Clusters,
    heads: Array,
    first: int,
    end: int,
    size: int,
    ties: Array,
    rows: Csr,
) -> int:
    """Write the rows of clusters `first` to `end`, from arc `size` on. Returns their end."""
    for cluster in range(first, end):
        v, row, weight = heads[cluster], size, 0
        _prefetch_members(graph, clusters, heads, cluster)
        ties[cluster] = 1  # as if already listed, so that it makes no loop
        while v != END:
            weight += graph.vertex_weights[v]
            for arc in arcs_of(graph, v):
                other = clusters.of[graph.neighbours[arc]]
                tie = ties[other]
                rows.neighbours[size], ties[other] = other, tie + weight_of(graph, arc)
                size += tie == 0
            v = clusters.following[v]
        for arc in range(row, size):
            other = rows.neighbours[arc]
            rows.edge_weights[arc], ties[other] = ties[other], 0
        ties[cluster] = 0
        rows.starts[cluster + 1], rows.vertex_weights[cluster] = size, weight
    return size


@kernel(inline=True)
def _prefetch_members(graph: Csr, clusters: Clusters, heads: Array, cluster: int) -> None:
    """Leading vertices come in order, but their followers could be anywhere."""
    if cluster + 8 < len(heads):
        later, soon = clusters.following[heads[cluster + 8]], clusters.following[heads[cluster + 4]]
        prefetch(graph.starts, later)
        prefetch(graph.vertex_weights, later)
        prefetch(clusters.following, later)
        prefetch(graph.neighbours, graph.starts[max(soon, 0)])
