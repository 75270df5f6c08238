"""Quadratic unconstrained binary optimisation."""

from typing import Any

import numpy as np

from populace.arrays import Array
from populace.errors import InputError
from populace.jit import kernel
from populace.problems.coefficients import is_networkx, terms_of, with_diagonal
from populace.problems.quadratic import Quadratic, SpinForm


class QUBO(Quadratic):
    """Minimise (or `maximize`) x'Qx + offset over vectors of 0 and 1.

    `Q` is a dense or sparse matrix, a dictionary keyed by pairs of any labels, or a NetworkX graph
    whose edges and nodes carry the attribute `weight`. Every entry counts once, so a symmetric
    matrix counts each pair twice, and a triangular one once. The diagonal is linear.
    """

    def __init__(
        self, Q: Any, offset: float = 0, *, maximize: bool = False, weight: str = "weight"
    ) -> None:
        if not isinstance(maximize, bool):
            raise InputError(f"maximize must be True or False, not {maximize!r}")
        terms = terms_of("Q", Q, weight)
        if is_networkx(Q):
            terms = with_diagonal(terms, "Q", dict(Q.nodes(data=weight, default=0)))
        super().__init__(terms, offset, maximize)

    def _active(self, x: Array) -> Array:
        _, rows, columns, values = self._terms
        chosen = x.astype(bool)
        return values.compress(chosen.take(rows) & chosen.take(columns))

    def _spin_form(self) -> SpinForm:
        # With x = (1 + s) / 2, q x_u x_v is q (1 + s_u + s_v + s_u s_v) / 4, and s_u s_u is 1.
        fields = np.zeros(self.n_variables)
        return SpinForm(0.25, fields, _spread(*self._terms[1:], fields))


@kernel
def _spread(rows: Array, columns: Array, values: Array, fields: Array) -> float:
    constant = 0.0
    for entry, value in enumerate(values):
        fields[rows[entry]] += value / 4
        fields[columns[entry]] += value / 4
        constant += value / (2 if rows[entry] == columns[entry] else 4)
    return constant
