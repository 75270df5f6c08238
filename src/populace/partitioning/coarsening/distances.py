"""Rating edges by how close replicator relaxation brings their ends (Safro et al. 2015).

A few sweeps from random proportions even out well-connected regions, and leave the differences
on the bottlenecks between them, which clusters should not span.
"""

import numpy as np

from populace.arrays import Array, aligned_zeros
from populace.jit import kernel
from populace.jit.lanes import load, total
from populace.partitioning.csr import Csr, arcs_of, weight_of
from populace.partitioning.relaxation import LANES, relax_from_noise

import os

_SWEEPS = 4
_POWER = 1
_OMEGA = 0.7


def rated(graph: Csr, salt: int) -> Csr:
    """The same graph, with ratings for edge weights."""
    values, ratings = (
        aligned_zeros((graph.n, LANES), np.float32),
        np.empty(len(graph.neighbours), graph.edge_weights.dtype),
    )
    _rate(graph, values, np.array([salt]), ratings, _SWEEPS, _OMEGA, _POWER)
    return graph._replace(edge_weights=ratings, weight_mask=-1)


@kernel(allocates=True)
def _rate(
    graph: Csr, values: Array, rng: Array, ratings: Array, sweeps: int, omega: float, power: int
) -> None:
    relax_from_noise(graph, values, rng, sweeps, omega)
    closeness = np.empty(len(values), np.float32)
    for v in range(len(values)):
        own, best = load(values, v * LANES, LANES), np.float32(0)
        for index, arc in enumerate(arcs_of(graph, v)):
            gap = load(values, graph.neighbours[arc] * LANES, LANES) - own
            d = total(gap * gap) + np.float32(1e-12)
            d = np.sqrt(d) if power >= 1 else d
            d = np.sqrt(d) if power >= 2 else d
            closeness[index] = np.float32(weight_of(graph, arc)) / d
            best = max(best, closeness[index])
        for index, arc in enumerate(arcs_of(graph, v)):  # only one vertex's ratings are compared
            ratings[arc] = 1 + closeness[index] * (np.float32(255) / best)
