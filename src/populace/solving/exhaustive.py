"""Exact search over every string, in Gray-code order so that each step is one flip."""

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
_BLOCK = 2**16  # costs are worked out afresh for each block, so rounding errors cannot build up
_MAX_TASKS = 64


def search_exhaustively(problem: Problem, budget: Budget, goal: float) -> Answer:
    if problem.n_variables > MAX_VARIABLES:
        raise InputError(
            f"exhaustive search takes at most {MAX_VARIABLES} variables; "
            f"this problem has {problem.n_variables:,}"
        )
    strings = 2**problem.n_variables
    tasks = max(1, min(_MAX_TASKS, strings // (16 * _BLOCK)))
    share, race = strings // tasks, Race(budget, tasks, goal, problem.to_value)

    def search(task: int) -> tuple[float, int]:
        model, string = problem.model(1), np.zeros((1, 1), np.int64)
        step, end = task * share, (task + 1) * share
        best = _visit(model, string, step, step + 1, goal)
        for blocks in budget.slices():
            until = min(end, step + blocks * _BLOCK)
            found = _visit(model, string, step, until, goal)
            best, step = found if found[0] < best[0] else best, until
            race.report(task, best[0], 1 - (end - step) / share)
            if step == end or best[0] <= goal or not race.matters(task):
                break
        return best

    cost, word = min(race.run(search), key=lambda best: best[0])
    return Answer(problem.decode(np.array([word])), "target" if cost <= goal else "optimal", {})


@kernel
def _visit(model: Any, string: Array, first: int, end: int, goal: float) -> tuple[Any, int]:
    """The lowest cost among steps `first` to `end` of the Gray code, and its string."""
    word = best_word = string[0, 0] = first ^ first >> 1
    cost = best_cost = assess(model, string, 0)
    for step in range(first + 1, end):
        if best_cost <= goal:
            break
        variable = lowest_bit(step)
        word ^= 1 << variable
        string[0, 0] = word
        if step % _BLOCK:
            cost = reassess(model, string, 0, variable, word >> variable & 1, cost)
        else:
            cost = assess(model, string, 0)
        if cost < best_cost:
            best_cost, best_word = cost, word
    return best_cost, best_word
