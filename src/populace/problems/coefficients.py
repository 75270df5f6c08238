"""The many ways to write down a quadratic form, brought to one."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from populace.arrays import MAX_INDEX, MAX_WEIGHT, Array, exact, numeric
from populace.errors import InputError
from populace.graphs.convert import is_networkx
from populace.graphs.edges import weighted_edges
from populace.graphs.frames import by_label, is_indexed, labelled_matrix
from populace.graphs.labels import numbered

MAX_VARIABLES = 10**8


class Terms(NamedTuple):
    """Entry i is `values[i]` times the variables `rows[i]` and `columns[i]`. Pairs may repeat."""

    labels: Sequence[Hashable]
    rows: Array
    columns: Array
    values: Array


def coefficients(name: str, values: Any) -> Array:
    array = exact(name, values)
    if array.size and (
        max(array.max(), -float(array.min())) > MAX_WEIGHT or array.min() == -(2**63)
    ):
        raise InputError(f"{name} are too large; scale them down")
    return array


def terms_of(name: str, source: Any, weight: str, more_labels: Iterable[Hashable] = ()) -> Terms:
    """From a square matrix, a dictionary keyed by pairs, or the edges of a NetworkX graph."""
    if isinstance(source, Terms):
        return source
    if is_networkx(source):
        pairs, weights = weighted_edges(source, weight)
        return _labelled(name, pairs, weights, [*source.nodes, *more_labels])
    if isinstance(source, Mapping):
        for key in source:
            if not isinstance(key, tuple) or len(key) != 2:
                raise InputError(f"the keys of {name} must be pairs of variables, not {key!r}")
        return _labelled(name, list(source), list(source.values()), more_labels)
    if hasattr(source, "to_numpy_vectors"):
        raise InputError(f"{name} is a dimod model; sample it with populace.interop.dimod")
    if is_indexed(source) and source.ndim == 1 and getattr(source.index, "nlevels", 1) == 2:
        return terms_of(name, by_label(source), weight, more_labels)
    if hasattr(source, "columns") and (frame := _of_frame(name, source)):
        labels, places = numbered(frame[0], more_labels)
        rows, columns = frame[1].nonzero()
        return indexed(name, labels, places[rows], places[columns], frame[1][rows, columns])
    matrix = source if hasattr(source, "tocoo") else numeric(f"the entries of {name}", source)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"{name} must be square, not shape {matrix.shape}")
    check_size(matrix.shape[0], 0)
    if isinstance(matrix, np.ndarray):
        rows, columns = matrix.nonzero()
        values = matrix[rows, columns]
    else:
        if hasattr(matrix, "check_format"):
            try:
                matrix.copy().check_format()
            except ValueError as error:
                raise InputError(f"{name} is a malformed sparse matrix: {error}") from error
        entries = matrix.tocoo()
        rows, columns, values = entries.row, entries.col, entries.data
    return indexed(name, range(matrix.shape[0]), rows, columns, values)


def _of_frame(name: str, frame: Any) -> tuple[list[Hashable], Array] | None:
    """None if it is no more than an array. Either side may be the only one with labels."""
    n, sides = len(frame), [list(getattr(frame, "index", ())), list(frame.columns)]
    named = [labels for labels in sides if labels not in ([], list(range(n)))]
    if not named or len(sides[1]) != n:
        return None
    if matrix := labelled_matrix(frame):
        return matrix
    if len(named) > 1 or len(set(named[0])) < n:
        raise InputError(f"the rows and columns of {name} must have the same labels, once each")
    return named[0], numeric(f"the entries of {name}", np.asarray(frame))


def indexed(
    name: str, labels: Sequence[Hashable], rows: Array, columns: Array, values: Any
) -> Terms:
    check_size(len(labels), len(rows))
    values = coefficients(f"the entries of {name}", values)
    if values.shape != rows.shape:
        raise InputError(f"the entries of {name} must be single numbers")
    if len(rows) and not 0 <= min(rows.min(), columns.min()) <= max(
        rows.max(), columns.max()
    ) < len(labels):
        raise InputError(f"{name} is a malformed sparse matrix: its indices are out of range")
    return Terms(labels, rows.astype(np.int32), columns.astype(np.int32), values)


def check_size(variables: int, terms: int) -> None:
    if variables > MAX_VARIABLES or 2 * (terms + variables) > MAX_INDEX:
        raise InputError(
            f"the limits are {MAX_VARIABLES:,} variables and {MAX_INDEX // 2:,} coefficients"
        )


def _labelled(name: str, pairs: list[Any], values: list[Any], first: Iterable[Hashable]) -> Terms:
    labels, positions = numbered([label for pair in pairs for label in pair], first)
    return indexed(name, labels, positions[::2], positions[1::2], values)


def with_diagonal(terms: Terms, name: str, linear: Mapping[Hashable, Any]) -> Terms:
    index = {label: position for position, label in enumerate(terms.labels)}
    for label in linear.keys() - index.keys():
        raise InputError(f"{name} names the variable {label!r}, which the matrix does not have")
    positions = np.array([index[label] for label in linear], np.int32)
    return added(terms, indexed(name, terms.labels, positions, positions, list(linear.values())))


def added(first: Terms, second: Terms) -> Terms:
    return Terms(first.labels, *map(np.concatenate, zip(first[1:], second[1:], strict=True)))
