"""Edge lists, adjacency lists, data frames and NetworkX graphs, as graphs."""

import itertools
import numbers
import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from populace.arrays import Array, numeric
from populace.errors import InputError, whole_number
from populace.graphs.graph import WEIGHTS, Graph, edge_weights_of
from populace.graphs.labels import numbered
from populace.graphs.pairs import check_order, joined

_FIRST = re.compile(
    r"(source|src|from|start|origin|tail|u|i|row|parent)(node|vertex)?(id|name)?|(node|vertex|id|protein|gene)[1a]"
)
_SECOND = re.compile(
    r"(target|dst|dest|destination|to|end|head|v|j|col|column|child)(node|vertex)?(id|name)?|(node|vertex|id|protein|gene)[2b]"
)
_WEIGHT = re.compile(r"(edge)?(weights?|w|value|cost|capacity)")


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
        own = [row[2] for row in rows] if widths == {3} else None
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
        values = [w.get("weight", 1) if isinstance(w, Mapping) else w for w in values]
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


def of_networkx(source: Any, weights: str) -> Graph:
    attribute = "weight" if weights in WEIGHTS else weights
    edges = list(source.edges(data=attribute))
    if weights not in WEIGHTS and edges and all(edge[2] is None for edge in edges):
        raise InputError(f"no edge has the attribute {weights!r}")
    values = [1 if edge[2] is None else edge[2] for edge in edges]
    return of_labels([label for edge in edges for label in edge[:2]], values, source.nodes, weights)


def plain_name(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name)).lower()


def named_ends(names: Sequence[object]) -> tuple[int, int] | None:
    """The columns that are called something like source and target."""
    first, second = (
        [place for place, name in enumerate(names) if pattern.fullmatch(plain_name(name))]
        for pattern in (_FIRST, _SECOND)
    )
    return (first[0], second[0]) if first and second else None


def chosen_columns(
    names: Sequence[object], numeric: Sequence[bool], weights: str
) -> tuple[int, int, int | None]:
    """The columns of a table of edges that hold their two ends and their weight."""
    if len(names) < 2:
        raise InputError("a table of edges needs two columns, for their ends")
    first, second = named_ends(names) or (0, 1)
    if "weight" in (plain_name(names[first]), plain_name(names[second])):
        raise InputError("name the columns of the two ends source and target")
    others = [place for place in range(len(names)) if place not in (first, second)]
    if weights not in WEIGHTS:
        for place in others:
            if plain_name(names[place]) == plain_name(weights):
                return first, second, place
        raise InputError(
            f"weights must be one of {', '.join(WEIGHTS)} or a column's name, not {weights!r}"
        )
    named = [place for place in others if _WEIGHT.fullmatch(plain_name(names[place]))]
    if not named and list(names) == [0, 1, 2]:  # no names were given
        named = [2]
    for place in others if weights != "pattern" and not named else ():
        if numeric[place] and plain_name(names[place]) not in ("id", "index", "key"):
            raise InputError(
                f"the column {names[place]!r} may or may not hold weights; "
                "set weights (--weights) to its name, or to pattern"
            )
    named.sort(key=lambda place: "weight" not in plain_name(names[place]))
    return first, second, named[0] if named and weights != "pattern" else None


def of_frame(frame: Any, weights: str) -> Graph:
    names = list(frame.columns)
    if len(set(names)) < len(names):
        raise InputError("the data frame has two columns of the same name")
    columns = [np.asarray(frame[name]) for name in names]
    unnamed_edges = names in ([0, 1], [0, 1, 2])
    square = len(frame) == len(names) > 0 and list(getattr(frame, "index", ())) == names
    if square and not unnamed_edges:  # an adjacency matrix with labels
        rows, others = np.nonzero(table := numeric("matrix entries", np.column_stack(columns)))
        return of_pairs(names, rows, others, table[rows, others], weights)
    first, second, weight = chosen_columns(names, [c.dtype.kind in "iuf" for c in columns], weights)
    ends = np.stack([columns[first], columns[second]], axis=1).ravel()
    if ends.dtype.kind not in "iu":
        ends = ends.tolist()
        for place, end in enumerate(ends):
            if end is None or (end == end) is not True:  # as NaN and pandas's NA are not
                raise InputError(f"row {place // 2} of the data frame lacks a vertex")
    return of_labels(ends, None if weight is None else columns[weight], (), weights)
