"""Adjacency matrices as graphs."""

from typing import Any

import numpy as np

from populace.arrays import MAX_INDEX, Array, numeric
from populace.errors import InputError
from populace.graphs.graph import Graph, edge_weights_of
from populace.graphs.inspection import Flaw, find_flaws
from populace.graphs.lists import masked, owners_of
from populace.graphs.pairs import joined


def from_matrix(source: Any, weights: str, *, copy: bool) -> Graph:
    """Without `copy`, the graph may share the matrix's arrays, and must not outlive the call."""
    return Graph._of(*_adjacency(_square_csr(source), weights, copy))


def _square_csr(source: Any) -> Any:
    from scipy import sparse

    if not sparse.issparse(source):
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
    edge_weights = edge_weights_of(values, weights)
    flaws = find_flaws(starts, neighbours, edge_weights)
    if Flaw.OUT_OF_RANGE in flaws:
        raise malformed
    if Flaw.REPEAT in flaws:
        matrix = matrix.astype(_wide(matrix.dtype))
        matrix.sum_duplicates()
        return _adjacency(matrix, weights, copy=False)
    all_ones = edge_weights is None and weights != "pattern"
    if Flaw.LOOP in flaws or not (all_ones or values.all()):
        keep = (neighbours != owners_of(starts)) & (values != 0)
        starts, neighbours = masked(starts, neighbours, keep)
        edge_weights = edge_weights_of(values[keep], weights)
        flaws = find_flaws(starts, neighbours, edge_weights)
    if Flaw.ONE_SIDED in flaws:
        return joined(n, owners_of(starts), neighbours, edge_weights)
    return starts, neighbours, edge_weights
