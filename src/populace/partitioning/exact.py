"""Branch and bound, for graphs so small that the optimum is within reach."""

from typing import NamedTuple

import numpy as np

from populace.arrays import Array
from populace.graphs.lists import owners_of
from populace.jit import kernel
from populace.jit.bits import lowest_bit
from populace.partitioning.constrained.rules import FREE, Rules
from populace.partitioning.csr import Csr

MAX_VERTICES = 32
_MAX_WORK = 30_000_000  # about a tenth of a second
NO_BOUND = 2**63 - 1


class _Tree(NamedTuple):
    weights: Array  # [vertex, vertex]
    neighbours: Array  # as bit sets
    twins: Array  # the last earlier part that is interchangeable with each, or -1
    ties: Array  # [vertex, part], to the vertices placed so far; the last column is the total
    filled: Array
    members: Array  # as bit sets


def search(graph: Csr, rules: Rules, to_beat: int) -> tuple[Array | None, bool]:
    """The best valid partition found that scores below `to_beat`, and whether the search ended."""
    n, k = graph.n, len(rules.caps)
    weights = np.zeros((n, n), np.int64)
    weights[owners_of(graph.starts), graph.neighbours] = graph.edge_weights
    order = _most_tied_first(weights)
    weights = np.ascontiguousarray(weights[order][:, order])
    kinds = [(*caps, part if part in rules.fixed else FREE) for part, caps in enumerate(rules.caps)]
    twins = [
        max((p for p in range(part) if kinds[p] == kinds[part]), default=-1) for part in range(k)
    ]
    tree = _Tree(
        weights,
        (weights > 0) @ (1 << np.arange(n)),
        np.array(twins),
        np.zeros((n, k + 1), np.int64),
        np.zeros_like(rules.caps),
        np.zeros(k, np.int64),
    )
    best = np.full(n, FREE, np.int32)
    ended = _search(tree, rules.of(order), to_beat, best)
    return None if best[0] == FREE else best[np.argsort(order)], ended


def _most_tied_first(weights: Array) -> Array:
    """Each vertex is tied to those before it as strongly as possible, so bounds bite early."""
    order, ties = [], weights.sum(axis=1) / (1.0 + weights.sum())
    for _ in range(len(weights)):
        order.append(int(ties.argmax()))
        ties += weights[order[-1]]
        ties[order[-1]] = -np.inf
    return np.array(order)


@kernel(allocates=True)
def _search(tree: _Tree, rules: Rules, to_beat: int, best: Array) -> bool:
    n, k = len(best), len(rules.caps)
    parts, cuts = np.zeros(n + 1, np.int64), np.zeros(n + 1, np.int64)
    v = work = 0
    while work < _MAX_WORK:
        if parts[v] < k:
            part = parts[v]
            cuts[v + 1] = cuts[v] + tree.ties[v, k] - tree.ties[v, part]
            if not _may_take(tree, rules, v, part) or (
                cuts[v + 1] >= to_beat and not len(rules.sizes)
            ):
                parts[v] += 1
                continue
            _place(tree, rules, v, part, 1)
            v, work = v + 1, work + (n - v) * (2 + k)
            bound = (
                _volume(tree, rules, parts, v)
                if len(rules.sizes)
                else cuts[v] + _still_to_cut(tree, rules, v)
            )
            promising = bound < to_beat and _may_complete(tree, rules, v)
            parts[v] = 0 if promising and v < n else k
            if promising and v == n:
                to_beat = bound
                for u in range(n):
                    best[u] = parts[u]
        elif v == 0:
            return True
        else:
            v -= 1
            _place(tree, rules, v, parts[v], -1)
            parts[v] += 1
    return False


@kernel(inline=True)
def _fits(tree: _Tree, rules: Rules, v: int, part: int) -> bool:
    fits = True
    for index, load in enumerate(rules.loads[v]):
        fits &= tree.filled[part, index] + load <= rules.caps[part, index]
    return fits


@kernel(inline=True)
def _may_take(tree: _Tree, rules: Rules, v: int, part: int) -> bool:
    """A part opens only after its twin, so that no relabelling recurs."""
    early = tree.twins[part] >= 0 and tree.members[tree.twins[part]] == 0
    return not early and rules.fixed[v] in (FREE, part) and _fits(tree, rules, v, part)


@kernel(inline=True)
def _place(tree: _Tree, rules: Rules, v: int, part: int, sign: int) -> None:
    tree.members[part] ^= 1 << v
    for index, load in enumerate(rules.loads[v]):
        tree.filled[part, index] += sign * load
    for u in range(v + 1, len(tree.weights)):
        tree.ties[u, part] += sign * tree.weights[v, u]
        tree.ties[u, len(tree.members)] += sign * tree.weights[v, u]


@kernel(inline=True)
def _still_to_cut(tree: _Tree, rules: Rules, placed: int) -> int:
    """Each vertex still to place loses its ties to all parts but one that has room for it."""
    bound, k = 0, len(tree.members)
    for u in range(placed, len(tree.weights)):
        kept = 0
        for part in range(k):
            if tree.ties[u, part] > kept and _fits(tree, rules, u, part):
                kept = tree.ties[u, part]
        bound += tree.ties[u, k] - kept
    return bound


@kernel(inline=True)
def _volume(tree: _Tree, rules: Rules, parts: Array, placed: int) -> int:
    """A vertex still to place can join only one of the parts that it touches."""
    volume = 0
    for v, neighbours in enumerate(tree.neighbours):
        touched = 0
        for part, members in enumerate(tree.members):
            touched += neighbours & members != 0 and (v >= placed or part != parts[v])
        volume += rules.sizes[v] * max(0, touched - (v >= placed))
    return volume


@kernel(inline=True)
def _may_complete(tree: _Tree, rules: Rules, placed: int) -> bool:
    """Whether the vertices still to place could fill the empty parts and join up the others."""
    spare, unplaced = len(tree.weights) - placed, (1 << len(tree.weights)) - (1 << placed)
    for members in tree.members:
        spare -= members == 0
        reached = frontier = members & -members if rules.contiguous else members
        while frontier and members & ~reached:
            v = lowest_bit(frontier)
            found = tree.neighbours[v] & (members | unplaced) & ~reached
            reached, frontier = reached | found, frontier ^ 1 << v | found
        if members & ~reached:
            return False
    return spare >= 0
