"""The undirected graph that the rest of the package works on."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from populace.arrays import Array, exact, exact_sum
from populace.errors import InputError


class Graph:
    """An undirected graph without loops. Make one with `as_graph` or `read_graph`.

    Weights are int64 where all are whole numbers, and float64 otherwise.
    """

    # Kernels trust these arrays, so users only ever see read-only views of them.
    _starts: Array
    _neighbours: Array
    _edge_weights: Array | None
    _vertex_weights: Array | None
    _vertex_sizes: Array | None

    def __init__(self, *_: object, **__: object) -> None:
        raise TypeError("make a Graph with populace.as_graph or populace.read_graph")

    @classmethod
    def _of(
        cls,
        starts: Array,
        neighbours: Array,
        edge_weights: Array | None = None,
        vertex_weights: ArrayLike | None = None,
        vertex_sizes: ArrayLike | None = None,
    ) -> Self:
        """From int32 adjacency lists and edge weights that are known to be symmetric."""
        graph = cls.__new__(cls)
        graph._starts, graph._neighbours, graph._edge_weights = starts, neighbours, edge_weights
        graph._vertex_weights = _per_vertex("vertex weights", vertex_weights, graph.n_vertices)
        graph._vertex_sizes = _per_vertex("vertex sizes", vertex_sizes, graph.n_vertices)
        return graph

    @property
    def n_vertices(self) -> int:
        return len(self._starts) - 1

    @property
    def n_edges(self) -> int:
        return len(self._neighbours) // 2

    @property
    def labels(self) -> range:
        return range(self.n_vertices)

    @property
    def vertex_weights(self) -> Array:
        """What each vertex adds to the weight of its part: 1 unless stated."""
        weights = np.int64(1) if self._vertex_weights is None else self._vertex_weights
        return np.broadcast_to(weights, (self.n_vertices, *weights.shape[1:]))

    def to_scipy(self) -> Any:
        """A copy of the weighted adjacency matrix, as a `scipy.sparse.csr_array`."""
        from scipy.sparse import csr_array

        weights = self._edge_weights
        if weights is None:
            weights = np.ones(len(self._neighbours), np.int64)
        shape = (self.n_vertices, self.n_vertices)
        return csr_array((weights, self._neighbours, self._starts), shape, copy=True)

    def __repr__(self) -> str:
        return f"Graph({self.n_vertices:,} vertices, {self.n_edges:,} edges)"


def _per_vertex(name: str, values: ArrayLike | None, n: int) -> Array | None:
    if values is None:
        return None
    array = exact(name, values)
    if array.shape == (n, 1):
        array = array.ravel()
    if array.ndim not in (1, 2) or len(array) != n:
        raise InputError(f"there are {n:,} vertices, but the {name} have shape {array.shape}")
    if array.min(initial=0) < 0:
        raise InputError(f"{name} must not be negative, but include {array.min()}")
    if array.dtype.kind == "i" and exact_sum(array) >= 2**63:
        raise InputError(f"whole {name} must add up to less than 2**63; scale them down")
    if array.max(initial=0) > 1e290:
        raise InputError(f"{name} must be below 1e290; scale them down")
    return array
