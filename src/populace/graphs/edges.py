"""Edge lists, adjacency lists, data frames and NetworkX graphs, as graphs."""

import itertools
import numbers
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from populace.arrays import Array, numeric
from populace.errors import InputError, whole_number
from populace.graphs.columns import chosen_columns, named_ends
from populace.graphs.frames import labelled_matrix
from populace.graphs.graph import WEIGHTS, Graph, edge_weights_of
from populace.graphs.labels import numbered
from populace.graphs.pairs import check_order, joined

_SAMPLE = 300  # rows of a frame


def of_pairs(
    vertices: int | Sequence[Hashable],
    first: Array,
    second: Array,
    values: Any,
    weights: str = "values",
) -> Graph:
    """`first` and `second` are places among `vertices`: their number, or their labels."""
    n, labels = (vertices, None) if isinstance(vertices, int) else (len(vertices), vertices)
    if values is not None and weights != "pattern":
        values = edge_weights_of(numeric("edge weights", values), "values", ones=True)
        if values.shape != first.shape:
            raise InputError(f"there are {len(first):,} edges, but weights of shape {values.shape}")
    starts, neighbours, sums = joined(n, first, second, None if weights == "pattern" else values)
    sums = (
        edge_weights_of(sums, weights)
        if sums is not None and (weights == "abs" or sums.dtype.kind == "f")
        else sums
    )
    return Graph._of(starts, neighbours, sums, labels=labels)


def of_positions(ends: Any, values: Any, n: int | None, weights: str = "values") -> Graph:
    """`ends` has two rows of vertex numbers."""
    ends = numeric("vertex numbers", ends)
    if ends.size and (ends.min() < 0 or (ends.dtype.kind == "f" and (ends % 1).any())):
        raise InputError(
            "vertex numbers must be whole, and count from 0; for other ids, "
            "use Graph.from_edges(..., labelled=True)"
        )
    needed = int(ends.max()) + 1 if ends.size else 0
    try:
        check_order(needed if n is None else whole_number("n", n, needed), ends.size)
    except InputError as error:
        raise InputError(
            f"{error}; for sparse ids, use Graph.from_edges(..., labelled=True)"
        ) from None
    return of_pairs(needed if n is None else int(n), ends[0], ends[1], values, weights)


def of_labels(ends: Any, values: Any, first: Any = (), weights: str = "values") -> Graph:
    """`ends` has the two labels of each edge in turn."""
    labels, places = numbered(ends, first)
    return of_pairs(labels, places[::2], places[1::2], values, weights)


def of_rows(
    edges: Any, values: Any, n: int | None, labelled: bool, weights: str = "values"
) -> Graph:
    """Each row is two vertices, and perhaps a weight. Unless `labelled`, numbers are positions."""
    ends: Any
    own: Any
    if isinstance(edges, np.ndarray) and edges.dtype.kind in "iuf" and edges.ndim == 2:
        widths, ends = {edges.shape[1]}, edges[:, :2]
        own = edges[:, 2] if edges.shape[1] == 3 else None
        if labelled and not (ends % 1).any() and np.abs(ends).max(initial=0) < 2**63:
            ends = ends.astype(np.int64)
    else:
        try:
            rows = [(row,) if isinstance(row, str) else tuple(row) for row in edges]
        except TypeError:
            rows = [()]
        widths, ends = set(map(len, rows)), [label for row in rows for label in row[:2]]
        own = [_weight_in(row[2]) for row in rows] if widths == {3} else None
        labelled = labelled or not all(isinstance(end, int | numbers.Real) for end in ends)
    if len(widths) > 1 or widths - {2, 3}:
        raise InputError("every edge must be two vertices, or every edge two vertices and a weight")
    if own is not None and values is not None:
        raise InputError("the edges have weights of their own, so weights cannot be given too")
    values = own if values is None else values
    if not labelled:
        return of_positions(np.reshape(ends, (-1, 2)).T, values, n, weights)
    if n is not None:
        raise InputError("n applies only to vertices that are numbered from 0")
    return of_labels(ends if isinstance(ends, list) else ends.ravel(), values, (), weights)


def _weight_in(data: Any) -> Any:
    """A number, NetworkX's attributes of an edge, or those of each of several edges."""
    if not isinstance(data, Mapping):
        return data
    several = data and all(isinstance(value, Mapping) for value in data.values())
    return sum(map(_weight_in, data.values())) if several else data.get("weight", 1)


def _are_weighted(listed: list[Any], vertices: Collection[Any]) -> bool:
    """Whether neighbours come in pairs with their weights, and are not labelled by pairs."""
    return all(
        isinstance(entry, tuple) and len(entry) == 2 and isinstance(entry[1], numbers.Real)
        for entry in listed
    ) and not any(isinstance(vertex, tuple) for vertex in vertices)


def of_adjacency(lists: Any, weights: str = "values") -> Graph:
    """Each vertex's neighbours, as a collection or as a dictionary of weights."""
    try:
        rows = list(lists.values() if isinstance(lists, Mapping) else lists)
        kinds = set(map(type, rows))
        if str in kinds:
            raise TypeError
        degrees, listed = list(map(len, rows)), list(itertools.chain.from_iterable(rows))
    except TypeError:
        raise InputError(
            "adjacency lists must give a collection of neighbours for each vertex"
        ) from None
    values = None
    if any(issubclass(kind, Mapping) for kind in kinds):
        values = [
            w
            for row in rows
            for w in (row.values() if isinstance(row, Mapping) else [1] * len(row))
        ]
        values = list(map(_weight_in, values))
    elif listed and _are_weighted(
        listed, lists if isinstance(lists, Mapping) else range(len(rows))
    ):
        listed, values = map(list, zip(*listed, strict=True))
    if isinstance(lists, Mapping):
        labels, places = numbered([*lists, *listed])
        return of_pairs(
            labels, places[: len(rows)].repeat(degrees), places[len(rows) :], values, weights
        )
    others = numeric("neighbours", listed)
    if others.ndim != 1 or (others.size and not 0 <= others.min() <= others.max() < len(rows)):
        raise InputError(
            f"the neighbours in {len(rows):,} lists must be numbers from 0 to {len(rows) - 1}"
        )
    return of_positions([np.arange(len(rows)).repeat(degrees), others], values, len(rows), weights)


def weighted_edges(source: Any, attribute: str) -> tuple[list[Any], list[Any]]:
    """The pairs of a NetworkX graph, and their weights."""
    edges = list(source.edges(data=attribute))
    if attribute != "weight" and edges and all(edge[2] is None for edge in edges):
        raise InputError(f"no edge has the attribute {attribute!r}")
    return [edge[:2] for edge in edges], [1 if edge[2] is None else edge[2] for edge in edges]


def of_networkx(source: Any, weights: str) -> Graph:
    pairs, values = weighted_edges(source, "weight" if weights in WEIGHTS else weights)
    return of_labels([label for pair in pairs for label in pair], values, source.nodes, weights)


def _adjacency_matrix(frame: Any, names: list[Any]) -> tuple[list[Any], Array] | None:
    """Unless its labels say so, a square frame must also look like one."""
    of_edges = named_ends(names) and list(getattr(frame, "index", ())) != names
    if len(frame) != len(names) or of_edges:
        return None
    if names not in ([0, 1], [0, 1, 2]) and (matrix := labelled_matrix(frame)):
        return matrix
    table = np.asarray(frame)
    if not names or table.dtype.kind not in "biuf" or table.diagonal().any():
        return None
    return (names, table) if names == [0, 1, 2] or (table == table.T).all() else None


def of_frame(frame: Any, weights: str) -> Graph:
    names = list(frame.columns)
    if len(set(names)) < len(names):
        raise InputError("the data frame has two columns of the same name")
    columns = [np.asarray(frame[name]) for name in names]
    if (matrix := _adjacency_matrix(frame, names)) is not None:
        labels, table = matrix
        rows, others = np.nonzero(table)
        return of_pairs(labels, rows, others, table[rows, others], weights)
    samples = [column[:_SAMPLE].tolist() for column in columns]
    numbers = [column.dtype.kind in "iuf" for column in columns]
    first, second, weight = chosen_columns(names, numbers, samples, weights)
    pair = [columns[first], columns[second]]
    exact = (
        object
        if all(end.dtype.kind in "iu" for end in pair) and np.result_type(*pair).kind == "f"
        else None
    )
    ends = np.stack(pair, axis=1, dtype=exact).ravel()
    if ends.dtype.kind not in "iu":
        ends = ends.tolist()
        for place, end in enumerate(ends):
            if end is None or (end == end) is not True:  # as NaN and pandas's NA are not
                raise InputError(f"row {place // 2} of the data frame lacks a vertex")
    return of_labels(ends, None if weight is None else columns[weight], (), weights)
