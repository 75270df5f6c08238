"""The graph whose vertices are another graph's clusters."""

import numpy as np

from populace.arrays import Array
from populace.budget import Budget
from populace.jit import kernel
from populace.jit.bits import prefetch
from populace.partitioning.coarsening.clustering import END, Clusters
from populace.partitioning.csr import Csr, arcs_of, spans, weight_of

_MAX_PIECES = 16  # each reserves address space for the whole graph


def contract(graph: Csr, clusters: Clusters, heads: Array, budget: Budget) -> Csr:
    n, arcs, dtype = len(heads), len(graph.neighbours), graph.edge_weights.dtype
    starts, vertex_weights = np.zeros(n + 1, np.int32), np.empty(n, dtype)

    def merge(span: tuple[int, int]) -> tuple[Csr, int]:
        # Room for every arc of the finer graph: pages that are never written cost nothing.
        rows = Csr(starts, np.empty(arcs + 1, np.int32), np.empty(arcs, dtype), -1, vertex_weights)
        return rows, _merge_rows(graph, clusters, heads, *span, np.zeros(n, dtype), rows)

    pieces = spans(n, graph.size, min(budget.threads, _MAX_PIECES), per_thread=1)
    (whole, size), *others = budget.map(merge, pieces)
    copies = []
    for (first, end), (rows, length) in zip(pieces[1:], others, strict=True):
        starts[first + 1 : end + 1] += size
        copies.append((whole.neighbours[size : size + length], rows.neighbours[:length]))
        copies.append((whole.edge_weights[size : size + length], rows.edge_weights[:length]))
        size += length
    if copies:
        budget.map(lambda pair: np.copyto(*pair), copies)
    return Csr(starts, whole.neighbours[:size], whole.edge_weights[:size], -1, vertex_weights)


@kernel
def _merge_rows(
    graph: Csr, clusters: Clusters, heads: Array, first: int, end: int, ties: Array, rows: Csr
) -> int:
    """Write the rows of clusters `first` to `end`, from arc 0 on. Returns the number of arcs."""
    size = 0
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
