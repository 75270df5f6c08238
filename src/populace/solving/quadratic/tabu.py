"""Tabu search: always flip the best spin, but not one that was flipped just now.

It walks over barriers of any height, so it suits penalty terms, where annealing freezes.
"""

from typing import NamedTuple

import numpy as np

from populace.arrays import Array
from populace.jit import kernel
from populace.jit.bits import choose
from populace.jit.lanes import load, splat, store, where
from populace.jit.random import below
from populace.solving.quadratic.glass import ROW_MULTIPLE, Exact, Glass

MAX_WORK = 3_000_000  # nanoseconds in one call
_WIDTH = ROW_MULTIPLE
_TENURES = (0.0, 0.01, 0.02, 0.06)  # shares of the spins; no one value suits all problems
_RANDOM_TENURE = 10


class _Walk(NamedTuple):
    spins: Array
    fields: Array
    free_at: Array  # the move from which each spin may flip again
    lanes: Array  # scratch space


def move_work(glass: Glass) -> int:
    """Roughly, in nanoseconds."""
    return 30 + glass.n // 3 + min(glass.n // 4, int(glass.density * glass.n))


def search(
    glass: Glass,
    spins: Array,
    moves: int,
    rng: np.random.Generator,
    stream: Array,
    goal: float = -np.inf,
) -> float:
    """Walk from `spins`, and leave there the best state that was met. Returns its energy."""
    tenure = int(glass.n * _TENURES[rng.integers(len(_TENURES))])
    return _search(glass.exact, glass.dense_rows, spins, moves, tenure, goal, stream)


@kernel(allocates=True)
def _search(
    glass: Exact, rows: Array, best: Array, moves: int, tenure: int, goal: float, rng: Array
) -> float:
    n, width = len(best), rows.shape[1]
    walk = _Walk(np.zeros(width), np.zeros(width), np.zeros(width), np.empty(2 * _WIDTH))
    energy = 0.0
    for v in range(n):
        walk.spins[v] = best[v]
        _add_row(glass, rows, v, float(best[v]), walk.fields)
    for v in range(n):
        energy += walk.spins[v] * walk.fields[v] / 2
    for v in range(n, width):
        walk.spins[v], walk.fields[v] = 1, -np.inf
    lowest, unsaved = energy, False
    for move in range(moves + 1):
        last = move == moves or lowest <= goal
        v = -1 if last else _best_flip(walk, move, (energy - lowest) / 2, rng)
        delta = -2 * walk.spins[v] * walk.fields[v] if v >= 0 else 0.0
        if unsaved and delta >= 0:
            unsaved = False
            for u in range(n):
                best[u] = walk.spins[u]
        if last:
            break
        if v >= 0:
            walk.spins[v] = -walk.spins[v]
            _add_row(glass, rows, v, 2 * walk.spins[v], walk.fields)
            walk.free_at[v] = move + 2 + tenure + below(rng, min(_RANDOM_TENURE, n // 3 + 1))
            energy += delta
            if energy < lowest:
                lowest, unsaved = energy, True
    return lowest


@kernel(inline=True)
def _add_row(glass: Exact, rows: Array, v: int, factor: float, fields: Array) -> None:
    if len(rows):
        for u in range(0, len(fields), _WIDTH):
            row = load(rows, v * len(fields) + u, _WIDTH)
            store(fields, u, load(fields, u, _WIDTH) + row * factor)
    else:
        for arc in range(glass.starts[v], glass.starts[v + 1]):
            fields[glass.neighbours[arc]] += glass.values[arc] * factor


@kernel(inline=True)
def _best_flip(walk: _Walk, move: int, record: float, rng: Array) -> int:
    """The spin most against its field, or -1. A tabu one counts if it would set a `record`."""
    width = len(walk.spins)
    best, place = splat(-np.inf, _WIDTH), splat(-1.0, _WIDTH)
    at = below(rng, width // _WIDTH) * _WIDTH  # starting anywhere breaks ties at random
    for _ in range(width // _WIDTH):
        strain = load(walk.spins, at, _WIDTH) * load(walk.fields, at, _WIDTH)
        allowed = (load(walk.free_at, at, _WIDTH) < move + 1) | (strain > record)
        strain = where(allowed, strain, -np.inf)
        best, place = max(strain, best), where(strain > best, at, place)
        at = at + _WIDTH if at + _WIDTH < width else 0
    store(walk.lanes, 0, best)
    store(walk.lanes, _WIDTH, place)
    winner = first = below(rng, _WIDTH)
    for turn in range(1, _WIDTH):
        lane = (first + turn) % _WIDTH
        winner = choose(walk.lanes[lane] > walk.lanes[winner], lane, winner)
    return int(walk.lanes[_WIDTH + winner]) + winner if walk.lanes[winner] > -np.inf else -1
