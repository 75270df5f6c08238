"""The ground state of an Ising model."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from populace.arrays import Array, exact_sum
from populace.errors import InputError
from populace.graphs.convert import is_networkx
from populace.graphs.frames import by_label, is_indexed
from populace.problems.coefficients import (
    added,
    coefficients,
    terms_of,
    with_diagonal,
)
from populace.problems.quadratic import Quadratic, SpinForm


class Ising(Quadratic):
    """Minimise the sum of h_i s_i, plus s'Js, plus offset, over spins of -1 and +1.

    The signs are dimod's: a positive coupling favours opposite spins. `J` is given as a `QUBO`'s
    matrix is, and again every entry counts once; its diagonal only adds a constant. `h` is a
    vector, a dictionary by label, or None for no fields (or those of a NetworkX graph's nodes).
    """

    levels = (-1, 1)

    def __init__(self, h: Any, J: Any, offset: float = 0, *, weight: str = "weight") -> None:
        if h is None:
            h = dict(J.nodes(data=weight, default=0)) if is_networkx(J) else {}
        if is_indexed(h) and list(h.index) != list(range(len(h))):
            labelled = isinstance(J, Mapping) or is_networkx(J) or is_indexed(J)
            h = by_label(h, None if labelled else range(len(h)))
        if not isinstance(h, Mapping):
            h = coefficients("the entries of h", h)
            if h.ndim != 1:
                raise InputError(f"h must be a vector, not shape {h.shape}; the order is (h, J)")
        named = isinstance(h, Mapping)
        terms = terms_of("J", J, weight, h if named else range(len(h) * isinstance(J, Mapping)))
        loops = terms.rows == terms.columns
        # From here on the diagonal holds the fields.
        couplings = terms._replace(
            rows=terms.rows[~loops], columns=terms.columns[~loops], values=terms.values[~loops]
        )
        if named:
            both = with_diagonal(couplings, "h", h)
        elif len(h) != len(terms.labels):
            raise InputError(f"h has {len(h)} entries, but there are {len(terms.labels)} variables")
        else:
            every = np.arange(len(h), dtype=np.int32)
            both = added(couplings, terms._replace(rows=every, columns=every, values=h))
        super().__init__(both, offset, maximize=False)
        self.offset += exact_sum(terms.values[loops]) if loops.any() else 0

    def _active(self, x: Array) -> Array:
        _, rows, columns, values = self.terms
        active: Array = values * x[rows] * np.where(rows == columns, 1, x[columns])
        return active

    def _spin_form(self) -> SpinForm:
        _, rows, columns, values = self.posed
        linear = rows == columns
        return SpinForm(1.0, np.bincount(rows[linear], values[linear], self.n_variables), 0.0)
