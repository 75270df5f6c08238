"""A dense matrix as a spreadsheet, NumPy or pandas saves it, perhaps with labels."""

from collections.abc import Hashable, Sequence
from typing import IO

import numpy as np

from populace.arrays import Array
from populace.errors import InputError
from populace.formats.cells import NUMBER, numbers_in, whole_labels
from populace.formats.tables import table_of
from populace.graphs.columns import named_ends
from populace.graphs.labels import numbered

_TITLES = 20  # rows above the matrix, with its header


def read_square(file: IO[str]) -> tuple[Sequence[Hashable], Array]:
    """The labels, if there are any, and the entries in their order."""
    table = table_of(file.read())
    if not len(table):
        raise InputError("it holds no matrix")
    width, rows = table.commonest_width(), table.rows(_TITLES)
    skip = int(_has_labels([cells for _, cells in rows], table.texts[table.columns([0])[-1, 0]]))
    n = width - skip
    first = len(table) - n
    above = [cells for _, cells in rows[: max(first, 0)]]
    names = above[-1][skip:] if above and len(above[-1]) == width else []
    counting = skip or names == list(map(str, range(n)))  # as pandas does by default
    titles = above[:-1] if counting else above
    if (
        n < 1
        or not 0 <= first < _TITLES
        or named_ends(names)
        or any(NUMBER.fullmatch(cells[-1]) and len(cells) >= n for cells in titles)
    ):
        raise InputError(
            f"expected a square matrix, but there are {len(table):,} rows of {width:,} cells; "
            "a list of a QUBO's entries needs a first line `p qubo 0 variables diagonals couplers`"
        )
    for row in first + np.flatnonzero(table.widths[first:] != width)[:1]:
        raise InputError(
            f"line {table.lines[row]}: it has {table.widths[row]} values, but others have {width}"
        )
    entries = numbers_in(table, range(skip, width), first)
    own = [table.texts[code] for code in table.columns([0], first).ravel()] if skip else names
    if len(set(own)) < len(own) or set(names or own) != set(own):
        raise InputError("the rows and columns must have the same labels, once each")
    if own in ([], list(map(str, range(n)))) and names in ([], own):
        return (), entries
    labels, places = numbered(whole_labels(own) or own)
    order, column = np.argsort(places), {name: place for place, name in enumerate(names or own)}
    return labels, entries[order][:, [column[own[row]] for row in order]]


def _has_labels(opening: list[list[str]], last_label: str) -> bool:
    """Numbers are labels only under a header with an empty corner."""
    return not NUMBER.fullmatch(last_label) or any(
        len(cells) > 1 and not cells[0] for cells in opening
    )
