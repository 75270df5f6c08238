"""Replicator relaxation on a graph's Laplacian, with one start in each SIMD lane.

This is the projected SOR of Menon et al., section 3: one replicator is pinned at z = 1 and the
rest relax towards it. The partition lies in the small differences that remain, so what is stored
is the deviation u = 1 - z, which float32 resolves however close to 1 the replicators come.
"""

from typing import Any

import numpy as np

from populace.arrays import Array
from populace.jit import kernel
from populace.jit.lanes import load, splat, store, where
from populace.partitioning.csr import Csr, arcs_of, weight_of


@kernel(inline=True)
def sweep(graph: Csr, deviations: Array, pins: Any, omega: float) -> Any:
    """One generation. `pins` is a vector of each lane's pinned vertex. Returns each lane's peak."""
    lanes = deviations.shape[1]
    peak = zero = splat(np.float32(0), pins)
    for v in range(len(deviations)):
        pull, degree = zero, 0
        for arc in arcs_of(graph, v):
            weight = weight_of(graph, arc)
            pull += load(deviations, graph.neighbours[arc] * lanes, pins) * weight
            degree += weight
        if degree:
            own = load(deviations, v * lanes, pins)
            relaxed = own * (1 - omega) + pull * (np.float32(omega) / np.float32(degree))
            relaxed = where(pins != v, min(relaxed, 1), 0)  # the projection keeps z >= 0
            store(deviations, v * lanes, relaxed)
            peak = max(peak, max(relaxed, 0 - relaxed))
    return peak
