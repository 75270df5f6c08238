"""What QUBO, Ising and Max-Cut share: all three are one spin glass.

Its energy is the sum of J_uv s_u s_v over pairs of spins, each -1 or +1. Linear terms are
couplings to one extra spin, the last, which is held at +1. Flipping every spin changes nothing,
so a search may move that spin like any other.
"""

import math
import numbers
from abc import abstractmethod
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from populace.arrays import Array, exact_sum
from populace.errors import real_number
from populace.jit import kernel
from populace.problems.base import Problem
from populace.problems.coefficients import Terms


class SpinModel(NamedTuple):
    starts: Array
    neighbours: Array
    couplings: Array
    fields: Array  # the couplings to the extra spin, which is in no string

    def assess(self, strings: Array, agent: int) -> Any:
        energy = 0.0
        for v in range(len(self.fields)):
            field = _field(self, strings, agent, v) + self.fields[v]
            energy += _spin(strings, agent, v) * field / 2
        return energy

    def reassess(self, strings: Array, agent: int, variable: int, bit: int, cost: Any) -> Any:
        return cost + (4 * bit - 2) * _field(self, strings, agent, variable)


@kernel(inline=True)
def _spin(strings: Array, agent: int, v: int) -> int:
    return 2 * int(strings[agent, v >> 6] >> (v & 63) & 1) - 1


@kernel(inline=True)
def _field(model: SpinModel, strings: Array, agent: int, v: int) -> float:
    field: float = model.fields[v]
    for arc in range(model.starts[v], model.starts[v + 1]):
        field += model.couplings[arc] * _spin(strings, agent, model.neighbours[arc])
    return field


class SpinForm(NamedTuple):
    """The problem's value is `constant` plus or minus the energy."""

    rows: Array
    columns: Array
    couplings: Array
    fields: Array
    constant: float


class Quadratic(Problem):
    cost_type = np.float64

    def __init__(self, terms: Terms, offset: float, maximize: bool) -> None:
        self._terms, self.n_variables = terms, len(terms.labels)
        real_number("offset", offset)
        self.offset = int(offset) if isinstance(offset, numbers.Integral) else float(offset)
        self.maximize = maximize

    @property
    def variables(self) -> Sequence[Hashable]:
        return self._terms.labels

    def __repr__(self) -> str:
        sizes = f"{self.n_variables:,} variables, {len(self._terms.values):,} coefficients"
        return f"{type(self).__name__}({sizes})"

    @abstractmethod
    def _active(self, x: Array) -> Array:
        """What the terms add to the value under this assignment."""

    @abstractmethod
    def _spin_form(self) -> SpinForm:
        """The same value as a function of spins, with bit 0 as -1."""

    def _value(self, x: Array) -> float:
        active = self._active(x)
        if active.dtype.kind == "f":
            return math.fsum([*active.tolist(), self.offset])
        return exact_sum(active) + self.offset

    @cached_property
    def _glass(self) -> tuple[Any, float]:
        from scipy.sparse import coo_array

        rows, columns, couplings, fields, constant = self._spin_form()
        n, biased = self.n_variables, np.flatnonzero(fields).astype(np.int32)
        rows = np.concatenate([rows, biased])
        columns = np.concatenate([columns, np.full_like(biased, n)])
        values = np.concatenate([couplings, fields[biased]]) * (-1.0 if self.maximize else 1.0)
        half = coo_array((values, (rows, columns)), (n + 1, n + 1)).tocsr()
        return half + half.T, constant + self.offset

    @property
    def glass(self) -> Any:
        """The couplings, as a symmetric CSR array with an empty diagonal. Lower energy is better."""
        return self._glass[0]

    def to_cost(self, value: float) -> float:
        return (self._glass[1] - value) if self.maximize else (value - self._glass[1])

    def to_value(self, cost: float) -> float:
        value = (self._glass[1] - cost) if self.maximize else (self._glass[1] + cost)
        whole = self._terms.values.dtype.kind == "i" and isinstance(self.offset, int)
        return round(value) if whole else float(value)

    @cached_property
    def resolution(self) -> float:  # type: ignore[override]
        """Sums of small whole numbers are exact in floats. Other sums are a little out."""
        magnitude = float(np.abs(self.glass.data).sum()) + abs(self._glass[1])
        return 0.0 if self._terms.values.dtype.kind == "i" and magnitude < 2**50 else 1e-15 * magnitude

    @cached_property
    def _model(self) -> SpinModel:
        n = self.n_variables
        inner, fields = self.glass[:n, :n], self.glass[[n], :n].toarray().ravel()
        return SpinModel(inner.indptr.astype(np.int32), inner.indices.astype(np.int32), inner.data, fields)

    def model(self, agents: int) -> SpinModel:
        return self._model

    def work_per_flip(self) -> int:
        return 8 + int(self.glass.nnz) // (self.n_variables + 1)

    def from_spins(self, spins: Array) -> Array:
        """The assignments that rows of spins, each with the extra one last, stand for."""
        reference = -spins[..., :1] if self.symmetric else spins[..., -1:]
        x: Array = np.array(self.levels)[(spins[..., :-1] == reference).view(np.uint8)]
        return x

    def to_spins(self, x: Array) -> Array:
        return np.append(np.where(x == self.levels[1], 1, -1), 1).astype(np.int8)
