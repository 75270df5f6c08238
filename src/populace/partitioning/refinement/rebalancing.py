"""Moving weight out of parts that exceed their caps, at the least cost in cut."""

import enum
from typing import NamedTuple

import numpy as np

from populace.arrays import Array
from populace.graphs.lists import group_by
from populace.jit import kernel
from populace.partitioning.csr import Csr, arcs_of, weight_of
from populace.partitioning.refinement.moves import (
    FORBIDDEN,
    Access,
    Ties,
    best_move,
    gain_change,
    new_ties,
)
from populace.partitioning.refinement.queue import (
    LOCKED,
    Queues,
    clear,
    new_queues,
    push,
    room,
    top,
)
from populace.partitioning.refinement.state import BOUNDARY, State, boundary_of, overload, reassign

_MAX_RELAYS = 8
_NO_LIMIT = 2**63 - 1


class Reach(enum.IntEnum):
    """Where a vertex may go."""

    NEIGHBOUR = 0  # to a neighbouring part that has room
    RELAY = 1  # or to a full one that is nearer to room, which passes the weight on
    ANYWHERE = 2  # or to any part that has room


def rebalance(graph: Csr, state: State) -> int:
    """Returns the gain, which is usually negative. Awkward weights may leave some overload."""
    return rebalance_locally(graph, state) + drain(graph, state, Reach.ANYWHERE)


def rebalance_locally(graph: Csr, state: State) -> int:
    """Only across the boundary, since other moves make islands on a mesh."""
    if not overload(state.weights, state.caps):
        return 0
    gain, previous = drain(graph, state, Reach.NEIGHBOUR), _NO_LIMIT
    for _ in range(_MAX_RELAYS):
        excess = overload(state.weights, state.caps)
        if not 0 < excess < previous:
            break
        gain, previous = gain + drain(graph, state, Reach.RELAY), excess
    return gain


def drain(graph: Csr, state: State, reach: Reach) -> int:
    """Move the excess out of each part once. Returns the gain."""
    if not overload(state.weights, state.caps):
        return 0
    anywhere = reach == Reach.ANYWHERE
    vertices = (
        (state.weights > state.caps)[state.parts].nonzero()[0] if anywhere else boundary_of(state)
    )
    starts, members = group_by(state.parts[vertices], len(state.weights))
    members, limits = vertices[members], state.caps.copy()
    typical = state.weights.sum() / graph.n
    order = (state.weights > limits).nonzero()[0]
    if reach == Reach.RELAY:
        order = furthest_from_room_first(graph, state, starts, members, max(1.0, typical))
        limits[order] = _NO_LIMIT
    access = Access(limits, FORBIDDEN)
    return _drain_parts(graph, state, access, order, starts, members, typical, anywhere)


@kernel(allocates=True)
def furthest_from_room_first(
    graph: Csr, state: State, starts: Array, members: Array, enough: float
) -> Array:
    """The parts without room, in reverse order of a breadth-first search from those with it."""
    k = len(state.weights)
    order, seen = np.empty(k, np.int64), np.zeros(k, np.bool_)
    low = visit = k
    for part in range(k):
        if state.caps[part] - state.weights[part] >= enough:
            low -= 1
            order[low], seen[part] = part, True
    with_room = low
    while visit > low:
        visit -= 1
        for v in members[starts[order[visit]] : starts[order[visit] + 1]]:
            for arc in arcs_of(graph, v):
                part = state.parts[graph.neighbours[arc]]
                if not seen[part]:
                    low -= 1
                    order[low], seen[part] = part, True
    return order[low:with_room]


class _Work(NamedTuple):
    queues: Queues
    ties: Ties
    priorities: Array
    locked: Array
    spare: Array  # the part last found to have room, and the least weight that fitted nowhere
    typical: float


@kernel(allocates=True)
def _drain_parts(
    graph: Csr,
    state: State,
    access: Access,
    order: Array,
    starts: Array,
    members: Array,
    typical: float,
    anywhere: bool,
) -> int:
    n = len(state.parts)
    queues, ties = new_queues(2 * n + 4096), new_ties(len(state.weights))
    spare = np.zeros(2, np.int64)
    work = _Work(queues, ties, np.empty(n, np.int64), np.empty(n, np.int32), spare, typical)
    gain, spare[1] = 0, _NO_LIMIT
    for part in order:
        access.limits[part] = state.caps[part]
        if state.weights[part] > state.caps[part]:
            clear(queues)
            for v in members[starts[part] : starts[part + 1]]:
                push(queues, 0, v, _prioritise(graph, state, work, v))
            gain += _evict(graph, state, access, work, part, anywhere)
    return gain


@kernel(inline=True)
def _prioritise(graph: Csr, state: State, work: _Work, v: int) -> int:
    """The gain for each unit of weight shed."""
    relative = 8 * work.typical * state.gains[v] / (graph.vertex_weights[v] + 0.01)
    priority = work.priorities[v] = int(min(max(relative, -FORBIDDEN), FORBIDDEN))
    return priority


@kernel(inline=True)
def _evict(
    graph: Csr, state: State, access: Access, work: _Work, source: int, anywhere: bool
) -> int:
    parts, gains, marks = state.parts, state.gains, state.marks
    total = n_locked = 0
    while state.weights[source] > state.caps[source]:
        v = top(work.queues, 0, work.priorities, marks)
        if v < 0:
            break
        target, gain, onward = best_move(graph, state, access, work.ties, v)
        if target < 0 and anywhere:
            target = _part_with_room(state, work.spare, graph.vertex_weights[v])
        if target >= 0 and gain < gains[v]:
            gains[v] = gain
            _prioritise(graph, state, work, v)
            continue
        marks[v], work.locked[n_locked] = BOUNDARY | LOCKED, v
        n_locked += 1
        if target < 0:
            continue
        reassign(graph, state, v, target)
        total, gains[v] = total + gain, onward
        for arc in arcs_of(graph, v):
            u = graph.neighbours[arc]
            gains[u] += gain_change(state, parts[u], source, target) * weight_of(graph, arc)
            marks[u] |= BOUNDARY
            if parts[u] == source and room(work.queues):
                push(work.queues, 0, u, _prioritise(graph, state, work, u))
    for v in work.locked[:n_locked]:
        marks[v] = BOUNDARY
    return total


@kernel(inline=True)
def _part_with_room(state: State, spare: Array, weight: int) -> int:
    """Keeps to one part while it can, so that the vertices sent there stay together."""
    k = len(state.weights)
    for _ in range(k if weight < spare[1] else 0):
        if state.weights[spare[0]] + weight <= state.caps[spare[0]]:
            return int(spare[0])
        spare[0] = (spare[0] + 1) % k
    spare[1] = min(spare[1], weight)
    return -1
