"""Spectral bisection, the paper's baseline: split at the median of the Fiedler vector."""

from collections.abc import Callable
from typing import Any

import numpy as np

from populace.arrays import Array
from populace.budget import Budget
from populace.partitioning.coarsening.hierarchy import coarsen
from populace.partitioning.csr import Csr
from populace.partitioning.draft import Draft
from populace.partitioning.published.dissection import dissection_order
from populace.partitioning.published.recursion import Request, split_at_median
from populace.partitioning.refinement.two_way import refine_two_way

_DENSE_UP_TO = 200
_FACTORISE_UP_TO = 1500  # the widest breadth-first level of a graph whose LU factors stay sparse
_FLAT = 8  # or that many times the root of its size, as in a mesh of a surface
_DISSECT_FROM = 200_000  # vertices; SuperLU's own ordering is then slower, and deaf to Ctrl-C
_TOLERANCE = 1e-8
_PASSES = 20
_PATIENCE = 400


class _OutOfTime(Exception):
    pass


def bisect_spectrally(request: Request, budget: Budget) -> Array:
    return split_at_median(request, _fiedler_vector(request, budget))


def bisect_with_refinement(request: Request, budget: Budget, *, multilevel: bool) -> Array:
    """Spectral bisection, of a coarsened graph if `multilevel`, with Kernighan-Lin by level."""
    total = int(request.graph.vertex_weights.sum())
    levels, coarsest = coarsen(
        request.graph, total, _DENSE_UP_TO if multilevel else request.graph.n, budget
    )
    sides = bisect_spectrally(request._replace(graph=coarsest), budget)
    draft = Draft(coarsest, sides, np.ones(2, np.int64))
    while True:
        leeway = max(request.leeway, total / draft.graph.n if levels else 0.5)
        for side, share in enumerate((request.wanted, total - request.wanted)):
            draft.state.caps[side] = min(total, int(share + leeway))
        if not budget.spent():
            draft.survey(budget)
            refine_two_way(draft.graph, draft.state, _PASSES, _PATIENCE)
        if not levels:
            return draft.state.parts
        draft.project(*levels.pop(), budget)


def _inverse(graph: Csr, matrix: Any, budget: Budget) -> Callable[[Array], Array] | None:
    """None if the budget runs out."""
    from scipy.sparse.linalg import splu

    large = graph.n >= _DISSECT_FROM
    order = dissection_order(graph, budget) if large else np.arange(graph.n)
    if budget.spent():
        return None
    arguments = matrix[order][:, order].tocsc(), "NATURAL" if large else "MMD_AT_PLUS_A"
    options = {"diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
    factors, back = budget.unless_spent(lambda: splu(*arguments, **options)), np.argsort(order)
    return None if factors is None else lambda x: factors.solve(x[order])[back]


def _fiedler_vector(request: Request, budget: Budget) -> Array:
    """The Laplacian's second eigenvector. If time runs out, distances from a vertex stand in."""
    from scipy import sparse
    from scipy.sparse.csgraph import dijkstra
    from scipy.sparse.linalg import LinearOperator, eigsh

    n, adjacency = request.graph.n, request.graph.to_scipy()
    adjacency /= adjacency.sum(axis=1).max()
    laplacian = sparse.diags_array(adjacency.sum(axis=1)) - adjacency  # eigenvalues up to 2
    if n <= _DENSE_UP_TO:
        return np.linalg.eigh(laplacian.toarray())[1][:, 1]
    distances: Array = dijkstra(adjacency, indices=0, unweighted=True)
    if budget.spent():
        return distances
    # Either operator has the Fiedler vector on top, once constant vectors are projected out.
    if np.bincount(distances.astype(int)).max() <= max(_FACTORISE_UP_TO, _FLAT * n**0.5):
        apply = _inverse(request.graph, laplacian + 1e-13 * sparse.eye_array(n), budget)
    else:
        apply = (2 * sparse.eye_array(n) - laplacian).tocsr().dot

    def operator(x: Array) -> Array:
        if apply is None or budget.spent():
            raise _OutOfTime
        y: Array = apply(x - x.mean())
        y -= y.mean()
        return y

    try:
        top = LinearOperator((n, n), operator, dtype=float)
        vectors: Array = eigsh(top, 1, which="LA", v0=request.rng.random(n), tol=_TOLERANCE)[1]
    except _OutOfTime:
        return distances
    return vectors[:, 0]
