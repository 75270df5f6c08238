"""Numbering the labels of vertices and variables."""

import numbers
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from populace.arrays import Array
from populace.errors import InputError
from populace.jit import kernel


class Ids(Sequence[Hashable]):
    """Whole labels, kept as an array since there may be many millions."""

    def __init__(self, array: Array) -> None:
        self.array = array

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, index: Any) -> Any:
        return self.array[index].tolist()

    def __iter__(self) -> Iterator[int]:
        yield from self.array.tolist()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return np.array2string(self.array, separator=", ")


def numbered(ends: Any, first: Iterable[Hashable] = ()) -> tuple[Sequence[Hashable], Array]:
    """The distinct labels, and each end's place among them.

    Whole numbers are put in order, so that labels 0 to n - 1 are their own places. Others come as
    met, after `first`.
    """
    if isinstance(ends, np.ndarray) and ends.dtype.kind in "iu":
        return _numbered_ids(ends)
    try:
        labels: list[Any] = list(dict.fromkeys([*first, *ends]))
    except TypeError as error:
        raise InputError(f"labels must be hashable: {error}") from error
    if all(isinstance(label, int | numbers.Integral) for label in labels):
        labels.sort()
    index = {label: place for place, label in enumerate(labels)}
    return labels, np.fromiter(map(index.__getitem__, ends), np.int32, len(ends))


def _numbered_ids(ends: Array) -> tuple[Ids, Array]:
    low, high = (int(ends.min()), int(ends.max())) if ends.size else (-1, 0)
    if low < 0 or high > 8 * ends.size:
        ids, places = np.unique(ends, return_inverse=True)
        return Ids(ids), places
    used = np.zeros(high + 1, bool)
    _mark(ends.ravel(), used)
    ids = np.flatnonzero(used)
    if len(ids) == high + 1 - low:
        return Ids(ids), ends - low if low else ends
    return Ids(ids), (used.cumsum(dtype=np.int32) - 1).take(ends)


@kernel
def _mark(ids: Array, used: Array) -> None:
    for number in ids:
        used[number] = True
