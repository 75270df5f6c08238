"""Removing the spins whose best value follows from their neighbours', at no loss.

A spin with one coupling that outweighs all its others just follows that neighbour. That covers
every spin with one or two couplings, variables that a linear term decides, and pairs tied by a
large penalty. A spin with three couplings is replaced by a triangle between its neighbours.
"""

from typing import Any, NamedTuple

import numpy as np

from populace.arrays import Array
from populace.budget import Budget
from populace.jit import kernel

_REORDER_FROM = 300  # spins
_WORTH_A_ROUND = 0.01  # the share of spins that must go


class _Round(NamedTuple):
    kept: Array
    removed: Array
    couplings: Any  # of the removed spins to all


class Reduction:
    """`glass` is the smaller problem, whose energy plus `constant` is the original's."""

    def __init__(self, glass: Any, budget: Budget, *, reorder: bool = False) -> None:
        from scipy.sparse import coo_array

        self.constant = 0.0
        self._rounds: list[_Round] = []
        while glass.shape[0] and not budget.spent():
            n, arrays = glass.shape[0], (glass.indptr, glass.indices, glass.data)
            leaders = np.empty(n, np.int64)
            n_removed, n_new = _choose(*arrays, leaders)
            if n_removed <= _WORTH_A_ROUND * n and not _has_outlier(glass, leaders):
                break
            gone = leaders != _KEPT
            kept, removed, number = np.flatnonzero(~gone), np.flatnonzero(gone), np.cumsum(~gone) - 1
            ends, values = np.empty((2, n_new), np.int64), np.empty(n_new)
            self.constant += _bridge(*arrays, leaders, ends, values)
            self._rounds.append(_Round(kept, removed, glass[removed]))
            added = coo_array((values, number[ends].astype(np.int32)), (len(kept),) * 2).tocsr()
            glass = glass[kept][:, kept] + (added + added.T)
        self.rounds = len(self._rounds)
        if reorder and _REORDER_FROM < glass.shape[0] and glass.nnz < 64 * glass.shape[0]:
            order = _sweep_order(glass)
            self._rounds.append(_Round(order, order[:0], glass[:0]))
            glass = glass[order][:, order]
        self.glass = glass

    def restrict(self, spins: Array) -> Array:
        """Rows of spins without those that were removed. Their energy can only fall."""
        for step in self._rounds:
            spins = spins.take(step.kept, axis=1)
        return spins

    def expand(self, spins: Array) -> Array:
        for kept, removed, couplings in reversed(self._rounds):
            whole = np.zeros((len(spins), couplings.shape[1]), np.int8)
            whole[:, kept] = spins
            for row in whole:
                row[removed] = np.where(couplings @ row > 0, -1, 1)
            spins = whole
        return spins


def _sweep_order(glass: Any) -> Array:
    """Sorted by degree, and otherwise mixed, within blocks that keep what locality there is.

    Loops over neighbours are then predictable, and a spin seldom waits for the one before it.
    """
    position = np.arange(glass.shape[0])
    degrees = np.minimum((np.diff(glass.indptr) + 1) // 2, 63)
    keys = (position >> 12 << 6 | degrees) << 12 | position * 1597 & 4095
    return np.argsort(keys)


def _has_outlier(glass: Any, leaders: Array) -> bool:
    """Even one removable spin is worth a round if it takes a huge coupling with it."""
    leading = np.abs(glass.data[leaders[leaders >= 0]])
    return bool(len(leading) and leading.max() > 20 * np.median(np.abs(glass.data[:: 1 + glass.nnz // 999])))


_KEPT, _ALONE, _STAR = -1, -2, -3


@kernel
def _choose(starts: Array, neighbours: Array, values: Array, leaders: Array) -> tuple[int, int]:
    """Pick spins, no two adjacent, and note each one's dominant arc or its kind.

    Returns their number, and that of the couplings that will replace them.
    """
    n_removed = n_new = 0
    for v in range(len(leaders)):
        degree, strongest, total, free = starts[v + 1] - starts[v], starts[v], 0.0, True
        for arc in range(starts[v], starts[v + 1]):
            total += abs(values[arc])
            strongest = arc if abs(values[arc]) > abs(values[strongest]) else strongest
            free &= (neighbours[arc] > v) or leaders[neighbours[arc]] == _KEPT
        if degree == 0:
            leaders[v] = _ALONE
        elif free and 2 * abs(values[strongest]) >= total:
            leaders[v], n_new = strongest, n_new + degree - 1
        elif free and degree == 3:
            leaders[v], n_new = _STAR, n_new + 3
        else:
            leaders[v] = _KEPT
        n_removed += leaders[v] != _KEPT
    return n_removed, n_new


@kernel
def _bridge(
    starts: Array, neighbours: Array, values: Array, leaders: Array, ends: Array, new: Array
) -> float:
    """List the couplings that stand in for -|field| of each removed spin. Returns the constant."""
    constant, size = 0.0, 0
    for v, leader in enumerate(leaders):
        first = starts[v]
        if leader >= 0:
            constant -= abs(values[leader])
            for arc in range(first, starts[v + 1]):
                if arc != leader:
                    ends[0, size], ends[1, size] = neighbours[leader], neighbours[arc]
                    new[size] = -values[arc] if values[leader] > 0 else values[arc]
                    size += 1
        elif leader == _STAR:
            total = abs(values[first]) + abs(values[first + 1]) + abs(values[first + 2])
            constant -= total / 2
            for turn in range(3):
                a, b, c = first + turn, first + (turn + 1) % 3, first + (turn + 2) % 3
                ends[0, size], ends[1, size] = neighbours[a], neighbours[b]
                strength = total / 2 - abs(values[c])
                new[size] = -strength if (values[a] > 0) == (values[b] > 0) else strength
                size += 1
    return constant
