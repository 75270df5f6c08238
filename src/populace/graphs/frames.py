"""pandas objects, whose labels count for more than their order."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from populace.arrays import Array, numeric


def is_indexed(values: Any) -> bool:
    return hasattr(values, "index") and hasattr(values, "to_numpy")


def by_label(values: Any, labels: Iterable[Hashable] | None = None) -> Any:
    """A series, or a frame's rows, as a dictionary, unless the index has more than these labels."""
    if not is_indexed(values) or not (labels is None or set(values.index) <= set(labels)):
        return values
    rows = dict(zip(values.index, values.to_numpy().tolist(), strict=True))
    return rows if len(rows) == len(values) else values


def labelled_matrix(frame: Any) -> tuple[list[Hashable], Array] | None:
    """A frame whose rows and columns have the same labels, with both in the rows' order."""
    labels = list(getattr(frame, "index", ()))
    # Reading a CSV file turns the names of the columns into text, but not those of the rows.
    places = {str(name): place for place, name in enumerate(frame.columns)}
    if not 0 < len(labels) == len(frame.columns) == len(places) or places.keys() != set(
        map(str, labels)
    ):
        return None
    table = numeric("matrix entries", np.asarray(frame))
    return labels, table[:, [places[str(label)] for label in labels]]
