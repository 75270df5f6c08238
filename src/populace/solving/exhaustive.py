"""Exact search over every string, in Gray-code order so that each step is one flip."""

from collections.abc import Callable
from typing import Any

import numpy as np

from populace.arrays import Array
from populace.budget import Budget
from populace.errors import InputError
from populace.jit import kernel
from populace.jit.bits import lowest_bit
from populace.problems.base import Answer, Problem, assess, reassess
from populace.race import Race

MAX_VARIABLES = 40
_BLOCK = 2**14  # costs are worked out afresh for each block, so rounding errors cannot build up
_TASK = 2**20
_MAX_TASKS = 64


def search_exhaustively(
    problem: Problem,
    budget: Budget,
    goal: float,
    count: int = 1,
    to_value: Callable[[float], float] | None = None,
) -> Answer:
    """The `count` best strings. `to_value` is for a problem that stands in for another."""
    if problem.n_variables > MAX_VARIABLES:
        raise InputError(
            f"exhaustive search takes at most {MAX_VARIABLES} variables; "
            f"this problem has {problem.n_variables:,}"
        )
    # The first half of the code leaves the last variable at 0.
    strings = 2 ** max(0, problem.n_variables - problem.symmetric)
    tasks = max(1, min(_MAX_TASKS, strings // _TASK))
    share, race = strings // tasks, Race(budget, tasks, goal, to_value or problem.to_value)

    def search(task: int) -> list[tuple[float, int]]:
        model, string = problem.model(1), np.zeros((1, 1), np.int64)
        costs, words = np.full(count, np.inf), np.full(count, -1)
        step, end = task * share, (task + 1) * share
        slices, blocks = budget.slices(), 1
        while blocks:
            until = min(end, step + blocks * _BLOCK)
            _visit(model, string, step, until, goal, costs, words)
            step, lowest = until, costs.min()
            race.report(task, lowest, 1 - (end - step) / share)
            blocks = next(slices, 0) if step < end and lowest > goal and race.matters(task) else 0
        return [pair for pair in zip(costs.tolist(), words.tolist(), strict=True) if pair[1] >= 0]

    best = sorted(pair for pairs in race.run(search) for pair in pairs)[:count]
    x, *others = (problem.decode(np.array([word])) for _, word in best)
    return Answer(x, "target" if best[0][0] <= goal else "optimal", {}, others)


@kernel
def _visit(
    model: Any, string: Array, first: int, end: int, goal: float, costs: Array, words: Array
) -> None:
    """Keep the best of steps `first` to `end` in a heap that has the highest cost on top."""
    for block in range(first, end, _BLOCK):
        word = string[0, 0] = block ^ block >> 1
        cost, bar = assess(model, string, 0), costs[0]
        for step in range(block + 1, min(end, block + _BLOCK) + 1):
            if cost < bar:
                bar = _replace_top(costs, words, cost, word)
                if cost <= goal:
                    return
            if step < end:
                variable = lowest_bit(step)
                word = string[0, 0] = word ^ 1 << variable
                cost = reassess(model, string, 0, variable, word >> variable & 1, cost)


@kernel(inner=True)
def _replace_top(costs: Array, words: Array, cost: float, word: int) -> float:
    """Returns the cost that is now the highest."""
    at = 0
    while 2 * at + 1 < len(costs):
        child = 2 * at + 1
        child += child + 1 < len(costs) and costs[child + 1] > costs[child]
        if costs[child] <= cost:
            break
        costs[at], words[at], at = costs[child], words[child], child
    costs[at], words[at] = cost, word
    return float(costs[0])
