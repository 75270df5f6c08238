"""The balance rule: no part weighs more than floor((1 + imbalance) * ceil(total / k))."""

from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from populace.arrays import Array
from populace.errors import InputError
from populace.graphs.graph import Graph
from populace.partitioning.csr import scaled

_ROUNDING = 10**12  # fractional weights may exceed the cap by one part in this many


class Balance(NamedTuple):
    """The rule in the integer weights that the kernels see."""

    k: int
    vertex_weights: Array | None  # None for all ones
    total: int
    cap: int
    stated_cap: float  # in the user's own units


@lru_cache(maxsize=16)
def _allowance(imbalance: float) -> tuple[int, int]:
    # The decimal that the user wrote: 1.15 * 100 is 114.99... in binary floating point.
    return (1 + Fraction(repr(imbalance))).as_integer_ratio()


def balance_for(graph: Graph, k: int, imbalance: float) -> Balance:
    """Work out the cap, and refuse requests that plainly cannot meet it."""
    n, weights = graph.n_vertices, graph._vertex_weights
    if k > n:
        raise InputError(f"there are more parts ({k}) than vertices ({n})")
    if weights is not None and weights.ndim > 1:
        raise InputError(f"only one weight per vertex can be balanced, not {weights.shape[1]}")
    above, below = _allowance(imbalance)
    if weights is None or not weights.any():  # any number of weightless vertices fit in a part
        cap = min(n, above * -(-n // k) // below) if weights is None else n
        return Balance(k, None, n, cap, cap)
    integers = weights if weights.dtype.kind == "i" else scaled(weights)
    total = int(integers.sum())
    stated_cap: float
    stated_cap = cap = min(total, above * -(-total // k) // below)
    if weights.dtype.kind == "f":
        cap += cap // _ROUNDING
        stated_cap = float(f"{(1 + imbalance) * weights.sum() / k:.12g}")
    heaviest = int(np.argmax(integers))
    if integers[heaviest] > cap:
        raise InputError(
            f"no balanced partition exists: vertex {heaviest + 1} (counting from 1) weighs "
            f"{weights[heaviest]}, above the cap {stated_cap} for each of {k} parts; "
            "raise the imbalance or ask for fewer parts"
        )
    return Balance(k, integers, total, cap, stated_cap)
