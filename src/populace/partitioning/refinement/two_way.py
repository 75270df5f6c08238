"""Fiduccia and Mattheyses' form of Kernighan-Lin refinement, for two parts.

Each side has a queue. A move may overload a side, which must then give the next vertex, so
the search also swaps vertices under a tight balance, and mends a start that is unbalanced.
"""

import numpy as np

from populace.arrays import Array
from populace.jit import kernel
from populace.partitioning.csr import Csr, arcs_of, degree_of, weight_of
from populace.partitioning.refinement.queue import (
    LOCKED,
    Queues,
    clear,
    new_queues,
    push,
    room,
    top,
)
from populace.partitioning.refinement.state import BOUNDARY, State, reassign


@kernel(allocates=True)
def refine_two_way(graph: Csr, state: State, passes: int, patience: int) -> int:
    """A pass ends after `patience` fruitless moves. Returns how much the cut fell."""
    n = len(state.parts)
    queues = new_queues(n + min(len(graph.neighbours), 4 * n + 4096))
    moves = np.empty(n, np.int32)
    fall = 0
    for _ in range(passes):
        before = excess(state)
        gain = _pass(graph, state, queues, moves, patience)
        fall += gain
        if gain == 0 and excess(state) == before:
            break
    return fall


@kernel(inline=True)
def excess(state: State) -> int:
    return int(max(0, state.weights[0] - state.caps[0], state.weights[1] - state.caps[1]))


@kernel(inline=True)
def _fuller_side(state: State) -> int:
    return int(state.weights[1] - state.caps[1] > state.weights[0] - state.caps[0])


@kernel(inline=True)
def _pass(graph: Csr, state: State, queues: Queues, moves: Array, patience: int) -> int:
    parts, gains, marks = state.parts, state.gains, state.marks
    clear(queues)
    least_excess = excess(state)
    for v in range(len(parts)):
        if marks[v]:
            push(queues, parts[v], v, gains[v])
    gain = best_gain = made = kept = 0
    while made - kept < patience:
        side = _fuller_side(state)
        v = top(queues, side, gains, marks)
        if not excess(state):
            rival = top(queues, 1 - side, gains, marks)
            if rival >= 0 and (v < 0 or gains[rival] > gains[v]):
                v = rival
        if v < 0 or room(queues) < degree_of(graph, v):
            break
        marks[v] = BOUNDARY | LOCKED
        if graph.vertex_weights[v] >= state.weights[parts[v]] > 0:
            moves[made] = ~v  # it is all that its side has left
            made += 1
            continue
        gain += gains[v]
        _switch(graph, state, queues, v, True)
        moves[made] = v
        made += 1
        if (excess(state), best_gain) <= (least_excess, gain):
            least_excess, best_gain, kept = excess(state), gain, made
    for index in range(made - 1, -1, -1):
        v = moves[index]
        marks[max(v, ~v)] = BOUNDARY
        if index >= kept and v >= 0:
            _switch(graph, state, queues, v, False)
    return best_gain


@kernel(inline=True)
def _switch(graph: Csr, state: State, queues: Queues, v: int, enqueue: bool) -> None:
    source = state.parts[v]
    reassign(graph, state, v, 1 - source)
    state.gains[v] = -state.gains[v]
    for arc in arcs_of(graph, v):
        u = graph.neighbours[arc]
        left_behind = state.parts[u] == source
        state.gains[u] += (4 * left_behind - 2) * weight_of(graph, arc)
        state.marks[u] |= BOUNDARY
        if enqueue:
            push(queues, state.parts[u], u, state.gains[u])
