"""The maximum cut of a graph."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from populace.arrays import Array
from populace.graphs.convert import convert
from populace.problems.coefficients import Terms, check_size, is_networkx, terms_of
from populace.problems.quadratic import Quadratic, SpinForm


class MaxCut(Quadratic):
    """Put each vertex on side 0 or 1 so that the edges between the sides weigh the most.

    `graph` is anything that `as_graph` takes, a dictionary from pairs of labels to weights, or a
    NetworkX graph. Weights may be negative. Each edge counts once, whether it is given in one
    direction or in both. `offset` is added to the value.
    """

    symmetric = True

    def __init__(self, graph: Any, offset: float = 0, *, weight: str = "weight") -> None:
        from scipy.sparse import coo_array

        labels = None
        if isinstance(graph, Mapping | Terms) or is_networkx(graph):
            labels, rows, columns, values = terms_of("the graph", graph, weight)
            graph = coo_array((values, (rows, columns)), (len(labels), len(labels)))
        graph = convert(graph, "values", None, copy=False)
        check_size(graph.n_vertices, graph.n_edges)
        rows = np.arange(graph.n_vertices, dtype=np.int32).repeat(np.diff(graph._starts))
        upper, weights = rows < graph._neighbours, graph._edge_weights
        values = np.ones(graph.n_edges, np.int64) if weights is None else weights[upper]
        labels = range(graph.n_vertices) if labels is None else labels
        super().__init__(Terms(labels, rows[upper], graph._neighbours[upper], values), offset, True)

    def _active(self, x: Array) -> Array:
        _, rows, columns, values = self._terms
        sides = x.astype(bool)
        return values.compress(sides.take(rows) != sides.take(columns))

    def _spin_form(self) -> SpinForm:
        # An edge adds w (1 - s_u s_v) / 2.
        half = float(self._terms.values.sum(dtype=float)) / 2
        return SpinForm(-0.5, np.zeros(self.n_variables), half)
