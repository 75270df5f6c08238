"""Nested dissection: an order of the vertices in which a mesh's LU factors stay sparse."""

import numpy as np

from populace.arrays import Array
from populace.budget import Budget
from populace.graphs.lists import owners_of
from populace.partitioning.balance import Balance
from populace.partitioning.csr import Csr
from populace.partitioning.multilevel import Multilevel
from populace.partitioning.presets import FAST

_LEAF_BITS = 7  # a part has from 64 to 128 vertices
_SLACK = 1.1


def dissection_order(graph: Csr, budget: Budget) -> Array:
    """Each bit of a part's number is one bisection, whose separator follows both its halves."""
    n, k = graph.n, 1 << max(1, graph.n.bit_length() - _LEAF_BITS)
    caps, dues = np.full(k, int(_SLACK * n / k) + 1), np.arange(k + 1) * (n / k)
    plain = graph._replace(vertex_weights=np.ones_like(graph.vertex_weights))
    parts = (
        Multilevel(plain, False, Balance(None, n, caps, dues, True), FAST, budget).fresh(0).parts
    )
    own, others = parts[owners_of(graph.starts)], parts[graph.neighbours]
    heights = np.frexp(np.maximum.reduceat((own ^ others) * (own < others), graph.starts[:-1]))[1]
    return np.lexsort((heights, parts | (1 << heights) - 1))
