"""Matrices as graphs."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from populace.arrays import MAX_INDEX, Array, exact, numeric
from populace.errors import InputError, one_of
from populace.graphs.graph import Graph
from populace.graphs.inspection import Flaw, find_flaws

WEIGHTS = ("values", "pattern", "abs")


def as_graph(
    source: Any, *, weights: str = "values", vertex_weights: ArrayLike | None = None
) -> Graph:
    """Make a `Graph` from a weighted adjacency matrix, sparse or dense, or from another `Graph`.

    The diagonal and zero entries are dropped. Where entries (i, j) and (j, i) differ, the edge
    takes the one of larger magnitude, so one triangle gives the same graph as both. `weights`
    says what an edge weighs: the entry ("values"), its magnitude ("abs") or 1 ("pattern").
    The source is copied, never changed.
    """
    return convert(source, weights, vertex_weights, copy=True)


def convert(source: Any, weights: str, vertex_weights: ArrayLike | None, *, copy: bool) -> Graph:
    """Without `copy`, the graph may share a matrix's arrays, and must not outlive the call."""
    weights = one_of("weights", weights, WEIGHTS)
    if not isinstance(source, Graph):
        return Graph._of(*_adjacency(_square_csr(source), weights, copy), vertex_weights)
    if weights == "values" and vertex_weights is None:
        return source
    return Graph._of(
        source._starts,
        source._neighbours,
        None if source._edge_weights is None else _edge_weights(source._edge_weights, weights),
        source._vertex_weights if vertex_weights is None else vertex_weights,
        source._vertex_sizes,
    )


def _square_csr(source: Any) -> Any:
    from scipy import sparse

    if not sparse.issparse(source):
        if not isinstance(source, np.ndarray | list | tuple):
            raise InputError(
                f"a graph must be a Graph or an adjacency matrix, not {type(source).__name__}; "
                "read files with populace.read_graph"
            )
        source = numeric("matrix entries", source)
        if source.dtype == np.float16:  # which SciPy does not store
            source = source.astype(np.float32)
    if source.ndim != 2 or source.shape[0] != source.shape[1]:
        raise InputError(f"matrix is {' x '.join(map(str, source.shape))}, not square")
    if max(source.shape[0], source.size if sparse.issparse(source) else 0) > MAX_INDEX:
        raise InputError(f"a graph may have at most {MAX_INDEX:,} vertices and stored entries")
    if getattr(source, "format", "") == "csr":
        return source
    if getattr(source, "format", "") == "coo":  # repeats are added, which could overflow a byte
        source = source.astype(_wide(source.dtype), copy=False)
    return sparse.csr_array(source)


def _wide(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(np.int64) if dtype.kind in "iu" and dtype.itemsize < 8 else dtype


def _edge_weights(values: Array, weights: str) -> Array | None:
    """None stands for all ones."""
    if weights == "pattern" or (values == 1).all():
        return None
    if weights == "abs" and values.dtype.kind == "c":
        values = np.abs(values)
    values = exact("edge weights", values)
    if values.dtype.kind == "f" and np.abs(values).max() > 1e290:
        raise InputError("edge weights must be below 1e290; scale them down")
    if values.dtype.kind == "i" and values.min() == -(2**63):
        raise InputError("edge weights must be above -2**63")
    return np.abs(values) if weights == "abs" else values


def _adjacency(matrix: Any, weights: str, copy: bool) -> tuple[Array, Array, Array | None]:
    n, entries = matrix.shape[0], matrix.indptr[-1]
    malformed = InputError("the sparse matrix is malformed: its indices are out of range")
    if len(matrix.indptr) != n + 1 or matrix.indptr[0] or entries > len(matrix.indices):
        raise malformed
    if matrix.indices.itemsize > 4 and np.bitwise_or.reduce(matrix.indices) >> 31:
        raise malformed
    starts, neighbours = (
        np.array(array, np.int32, order="C", copy=copy or not array.flags.writeable or None)
        for array in (matrix.indptr, matrix.indices[:entries])
    )
    values = matrix.data[:entries]
    edge_weights = _edge_weights(values, weights)
    flaws = find_flaws(starts, neighbours, edge_weights)
    if Flaw.OUT_OF_RANGE in flaws:
        raise malformed
    if Flaw.REPEAT in flaws:
        matrix = matrix.astype(_wide(matrix.dtype))
        matrix.sum_duplicates()
        return _adjacency(matrix, weights, copy=False)
    all_ones = edge_weights is None and weights != "pattern"
    if Flaw.LOOP in flaws or not (all_ones or values.all()):
        keep = (neighbours != np.arange(n, dtype=np.int32).repeat(np.diff(starts))) & (values != 0)
        starts, neighbours = masked(starts, neighbours, keep)
        edge_weights = _edge_weights(values[keep], weights)
        flaws = find_flaws(starts, neighbours, edge_weights)
    if Flaw.ONE_SIDED in flaws:
        return _two_way(starts, neighbours, edge_weights)
    return starts, neighbours, edge_weights


def masked(starts: Array, neighbours: Array, keep: Array) -> tuple[Array, Array]:
    """Adjacency lists with only the entries that `keep` marks."""
    return np.concatenate([[0], np.cumsum(keep)]).astype(np.int32)[starts], neighbours[keep]


def from_pairs(n: int, first: Array, second: Array, weights: None, vertex_weights: Any) -> Graph:
    from scipy.sparse import coo_array

    return convert(
        coo_array((np.ones(len(first)), (first, second)), (n, n)),
        "pattern",
        vertex_weights,
        copy=False,
    )


def _two_way(
    starts: Array, neighbours: Array, weights: Array | None
) -> tuple[Array, Array, Array | None]:
    from scipy.sparse import csr_array

    n = len(starts) - 1
    values = np.ones(len(neighbours), np.int8) if weights is None else weights
    matrix = csr_array((values, neighbours, starts), (n, n))
    both = matrix.maximum(matrix.T)
    if values.min() < 0:
        lower = matrix.minimum(matrix.T)
        negative = -lower > both
        both = both - both.multiply(negative) + lower.multiply(negative)
    return _adjacency(_square_csr(both), "values", copy=False)
