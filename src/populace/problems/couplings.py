"""A symmetric sparse matrix with an empty diagonal: the couplings of a spin glass."""

from typing import NamedTuple

import numpy as np

from populace.arrays import Array
from populace.graphs.pairs import owners_of
from populace.jit import kernel


class Couplings(NamedTuple):
    """The energy is the sum, over pairs of spins, of their coupling times their product."""

    starts: Array
    neighbours: Array
    values: Array

    @property
    def n(self) -> int:
        return len(self.starts) - 1

    def owners(self) -> Array:
        """The spin whose row each entry is in."""
        return owners_of(self.starts)


def coupled(n: int, rows: Array, columns: Array, values: Array) -> Couplings:
    """From pairs in any order. Repeats add up; loops, and sums of zero, are dropped."""
    size = 2 * len(values)
    result = Couplings(np.zeros(n + 2, np.int32), np.empty(size, np.int32), np.empty(size))
    _distribute(rows, columns, values, result)
    size = _merge_repeats(result, np.zeros(n))
    return Couplings(result.starts[: n + 1], result.neighbours[:size], result.values[:size])


@kernel
def _distribute(rows: Array, columns: Array, values: Array, result: Couplings) -> None:
    starts = result.starts
    for entry in range(len(values)):
        starts[rows[entry] + 2] += 1
        starts[columns[entry] + 2] += 1
    for v in range(2, len(starts)):
        starts[v] += starts[v - 1]
    for entry in range(len(values)):
        for v, u in (rows[entry], columns[entry]), (columns[entry], rows[entry]):
            arc = starts[v + 1]
            result.neighbours[arc], result.values[arc], starts[v + 1] = u, values[entry], arc + 1


@kernel
def _merge_repeats(result: Couplings, sums: Array) -> int:
    starts, neighbours, values = result
    size = first = 0
    for v in range(len(sums)):
        for arc in range(first, starts[v + 1]):
            sums[neighbours[arc]] += values[arc]
        sums[v] = 0
        for arc in range(first, starts[v + 1]):
            u = neighbours[size] = neighbours[arc]
            value = values[size] = sums[u]
            size += value != 0
            sums[u] = 0
        first, starts[v + 1] = starts[v + 1], size
    return size


@kernel(inline=True)
def field_at(couplings: Couplings, spins: Array, v: int) -> float:
    field = 0.0
    for arc in range(couplings.starts[v], couplings.starts[v + 1]):
        field += couplings.values[arc] * spins[couplings.neighbours[arc]]
    return field


@kernel(allocates=True)
def spin_energies(couplings: Couplings, spins: Array) -> Array:
    """Each spin times its field. The energy is half their sum, and a flip adds -2 times one."""
    energies = np.empty(len(spins))
    for v in range(len(spins)):
        energies[v] = spins[v] * field_at(couplings, spins, v)
    return energies
