"""The balance rule: no part weighs more than floor((1 + imbalance) * ceil(its share * total))."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from populace.arrays import Array, numeric
from populace.errors import InputError
from populace.graphs.graph import Graph
from populace.partitioning.csr import scaled

_ROUNDING = 10**12  # fractional weights may exceed the cap by one part in this many
_DENOMINATOR = 10**9  # so that a share written as 1 / 6 is one sixth

Shares = list[Fraction] | None  # None for equal ones


class Balance(NamedTuple):
    """The rule for one weight, in the integers that the kernels see."""

    vertex_weights: Array | None  # None for all ones
    total: int
    caps: Array
    dues: Array  # part p is due dues[p + 1] - dues[p] of the total
    equal: bool
    unit: float = 1  # one of those integers, in the user's own terms

    @property
    def k(self) -> int:
        return len(self.caps)

    @property
    def slack(self) -> float:
        """The share by which the caps together exceed the total."""
        return float(self.caps.sum(dtype=float)) / self.total - 1

    def stated(self, weight: int) -> float:
        return int(weight) if self.unit == 1 else float(f"{weight * self.unit:.11g}")

    def in_words(self) -> str:
        low, high = self.stated(self.caps.min()), self.stated(self.caps.max())
        return f"cap {high}" if low == high else f"caps {low} to {high}"

    def among(self, parts: Array, total: int) -> Self:
        """For some of the parts, which are to share `total`."""
        dues = np.append(0, np.diff(self.dues)[parts].cumsum())
        caps = np.minimum(self.caps[parts], total)
        return self._replace(total=total, caps=caps, dues=dues * (total / dues[-1]))


@lru_cache(maxsize=16)
def _allowance(imbalance: float) -> tuple[int, int]:
    # The decimal that the user wrote: 1.15 * 100 is 114.99... in binary floating point.
    return (1 + Fraction(repr(imbalance))).as_integer_ratio()


def columns_of(graph: Graph) -> list[Array | None]:
    """Each of the weights that are to be balanced."""
    weights = graph._vertex_weights
    return [weights] if weights is None or weights.ndim == 1 else list(weights.T.copy())


def shares_for(targets: ArrayLike | None, k: int, n_weights: int) -> list[Shares]:
    """For each weight, the parts' shares, which add up to 1."""
    if targets is None:
        return [None] * n_weights
    table = numeric("targets", targets)
    if table.shape not in ((k,), (k, n_weights)):
        raise InputError(
            f"targets must have a share for each of {k} parts, not shape {table.shape}"
        )
    if table.min() <= 0:
        raise InputError("targets must be above 0, since no part may be empty")
    every: list[Shares] = []
    for column in np.broadcast_to(table.reshape(k, -1), (k, n_weights)).T:
        written = [Fraction(str(share + 0)) for share in column]
        shares = [share.limit_denominator(_DENOMINATOR) or share for share in written]
        # Unrelated denominators would multiply without end.
        shares = shares if len({share.denominator for share in shares}) <= 32 else written
        total = sum(shares)
        every.append([share / total for share in shares] if len(set(shares)) > 1 else None)
    return every


def balances_for(
    graph: Graph, k: int, imbalance: float, targets: ArrayLike | None
) -> list[Balance]:
    """Work out the caps of each weight, and refuse requests that plainly cannot meet them."""
    if k > graph.n_vertices:
        raise InputError(f"there are more parts ({k}) than vertices ({graph.n_vertices})")
    columns = columns_of(graph)
    balances = []
    for index, shares in enumerate(shares_for(targets, k, len(columns))):
        balances.append(_balance(graph.n_vertices, columns[index], k, imbalance, shares))
        which = f" (weight {index + 1})" if len(columns) > 1 else ""
        _check_fit(graph, balances[-1], which)
    return balances


def _balance(n: int, weights: Array | None, k: int, imbalance: float, shares: Shares) -> Balance:
    above, below = _allowance(imbalance)
    weightless = weights is not None and not weights.any()  # any number of those fit in a part
    integers, total, unit = None, n, 1.0
    if weights is not None and not weightless:
        whole = weights.dtype.kind == "i" or (not (weights % 1).any() and weights.sum() < 2**62)
        integers = weights.astype(np.int64, copy=False) if whole else scaled(weights)
        total = int(integers.sum())
        unit = 1 if whole else float(weights.sum()) / total

    def cap(due: int) -> int:
        most = above * due // below
        return total if weightless else min(total, most if unit == 1 else most + most // _ROUNDING)

    if shares is None:
        return Balance(
            integers,
            total,
            np.full(k, cap(-(-total // k))),
            np.arange(k + 1) * (total / k),
            True,
            unit,
        )
    caps = np.array([cap(math.ceil(total * share)) for share in shares])
    dues = np.cumsum([0, *map(float, shares)]) * total
    return Balance(integers, total, caps, dues, False, unit)


def _check_fit(graph: Graph, balance: Balance, which: str) -> None:
    weights = balance.vertex_weights
    if weights is None:
        return
    heaviest, smallest = int(weights.argmax()), int(balance.caps.argmin())
    if weights[heaviest] > balance.caps.max():
        each = f"for each of {balance.k} parts" if balance.equal else "of the largest part"
        raise InputError(
            f"no balanced partition exists: {graph._name_of(heaviest)} weighs "
            f"{balance.stated(weights[heaviest])}{which}, above the cap "
            f"{balance.stated(balance.caps.max())} {each}; "
            "raise the imbalance or ask for fewer parts"
        )
    if weights.min() > balance.caps[smallest]:
        raise InputError(
            f"no balanced partition exists: every vertex weighs more{which} than part {smallest}'s "
            f"cap {balance.stated(balance.caps[smallest])}; raise its target"
        )
