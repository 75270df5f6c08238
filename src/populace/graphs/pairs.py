"""Pairs of vertices as a graph, by the one rule that every source follows.

Loops are dropped. Repeats of a pair add up, unless there are no weights. An edge that is given in
both directions takes the weight of larger magnitude.
"""

from typing import NamedTuple

import numpy as np

from populace.arrays import MAX_INDEX, Array
from populace.errors import InputError
from populace.jit import kernel
from populace.jit.bits import choose, prefetch

MAX_UNMENTIONED = 10**7  # vertices that exist only because some number is that large
_AHEAD = 16


class Lists(NamedTuple):
    starts: Array
    neighbours: Array
    weights: Array  # empty for all ones


def check_order(n: int, mentions: int) -> None:
    """A few bytes must not be able to claim gigabytes."""
    if n > min(MAX_INDEX, mentions + MAX_UNMENTIONED):
        raise InputError(
            f"it claims {n:,} vertices or variables, but can mention only {mentions:,}; "
            f"the limit is {MAX_UNMENTIONED:,} more than that"
        )


def joined(
    n: int, first: Array, second: Array, weights: Array | None
) -> tuple[Array, Array, Array | None]:
    """Sorted adjacency lists, from vertices below `n` and int64 or float64 weights."""
    if 2 * len(first) > MAX_INDEX:
        raise InputError(f"the limit is {MAX_INDEX // 2:,} edges")
    first, second = (np.ascontiguousarray(ends, np.int32) for ends in (first, second))
    given = np.empty(0, np.int64) if weights is None else np.ascontiguousarray(weights)
    starts, arcs = np.zeros(n + 2, np.int32), 2 * len(first)
    lists = Lists(starts, np.empty(arcs, np.int32), np.empty(2 * len(given), given.dtype))
    _distribute(first, second, given, lists)
    lists = lists._replace(starts=starts[: n + 1])
    if not _is_sorted(lists):
        unsorted, lists = lists, Lists(lists.starts, *map(np.empty_like, lists[1:]))
        _transpose(unsorted, lists._replace(starts=lists.starts.copy()))
    size = _merge(lists, 2.0**63 if given.dtype.kind == "i" else np.inf)
    if size < 0:
        raise InputError("the weights of a repeated edge add up to 2**63 or more; scale them down")
    sums = lists.weights[:size]
    return lists.starts, lists.neighbours[:size], sums if (sums != 1).any() else None


@kernel
def _distribute(first: Array, second: Array, weights: Array, lists: Lists) -> None:
    """An arc that runs against its pair holds ~neighbour."""
    starts = lists.starts
    for pair in range(len(first)):
        starts[first[pair] + 2] += 1
        starts[second[pair] + 2] += 1
    for v in range(2, len(starts)):
        starts[v] += starts[v - 1]
    for pair in range(len(first)):
        v, u, later = first[pair], second[pair], min(pair + _AHEAD, len(first) - 1)
        _prefetch_row(lists, first[later] + 1)
        _prefetch_row(lists, second[later] + 1)
        there = starts[v + 1]
        starts[v + 1] = there + 1
        back = starts[u + 1]
        starts[u + 1], lists.neighbours[there], lists.neighbours[back] = back + 1, u, ~v
        if len(weights):
            lists.weights[there] = lists.weights[back] = weights[pair]


@kernel(inline=True)
def _prefetch_row(lists: Lists, v: int) -> None:
    prefetch(lists.neighbours, lists.starts[v])
    if len(lists.weights):
        prefetch(lists.weights, lists.starts[v])


@kernel(inline=True)
def _end_of(lists: Lists, arc: int) -> int:
    return int(lists.neighbours[arc] ^ lists.neighbours[arc] >> 31)


@kernel
def _is_sorted(lists: Lists) -> bool:
    for v in range(len(lists.starts) - 1):
        for arc in range(lists.starts[v] + 1, lists.starts[v + 1]):
            if _end_of(lists, arc) < _end_of(lists, arc - 1):
                return False
    return True


@kernel
def _transpose(lists: Lists, result: Lists) -> None:
    """The graph is symmetric, so this only sorts each list."""
    last = len(lists.neighbours) - 1
    for v in range(len(lists.starts) - 1):
        for arc in range(lists.starts[v], lists.starts[v + 1]):
            _prefetch_row(result, _end_of(lists, min(arc + _AHEAD, last)))
            u = _end_of(lists, arc)
            place = result.starts[u]
            result.neighbours[place], result.starts[u] = v ^ lists.neighbours[arc] >> 31, place + 1
            if len(lists.weights):
                result.weights[place] = lists.weights[arc]


@kernel
def _merge(lists: Lists, limit: float) -> int:
    """Apply the rule to sorted lists. Returns the arcs left, or -1 if a sum reaches `limit`."""
    starts, neighbours, weights = lists
    size = arc = 0
    for v in range(len(starts) - 1):
        while arc < starts[v + 1]:
            u, onward, back = _end_of(lists, arc), 0, 0
            while arc < starts[v + 1] and _end_of(lists, arc) == u:
                if len(weights) and u != v:
                    backwards = neighbours[arc] < 0
                    before = choose(backwards, back, onward)
                    if before != 0 and abs(float(before) + weights[arc]) >= limit:
                        return -1
                    back += weights[arc] * backwards
                    onward += weights[arc] * (not backwards)
                arc += 1
            neighbours[size] = u
            if len(weights):
                high, low = max(onward, back), min(onward, back)
                weights[size] = low if -low > high else high
            size += u != v
        starts[v + 1] = size
    return size


def masked(starts: Array, neighbours: Array, keep: Array) -> tuple[Array, Array]:
    """Adjacency lists with only the entries that `keep` marks."""
    return np.concatenate([[0], np.cumsum(keep)]).astype(np.int32)[starts], neighbours[keep]


def owners_of(starts: Array) -> Array:
    """The vertex whose list each entry is in."""
    return np.arange(len(starts) - 1, dtype=np.int32).repeat(np.diff(starts))
