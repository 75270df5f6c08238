"""The public entry point for everything but partitioning."""

import math

from populace.budget import Budget, Callback
from populace.culture.engine import run_culture
from populace.culture.settings import Culture
from populace.errors import InputError, one_of, real_number
from populace.problems.base import Answer, Problem
from populace.result import Solution
from populace.solving.exhaustive import search_exhaustively

METHODS = ("auto", "culture", "exhaustive")
_SOLVE_EXACTLY_UP_TO = 22


def solve(
    problem: Problem,
    method: str | Culture = "auto",
    *,
    seed: int | None = 0,
    threads: int | None = None,
    time_limit: float | None = None,
    target: float | None = None,
    callback: Callback | None = None,
) -> Solution:
    """Find a good assignment of the problem's variables.

    `method` is "auto", "culture", "exhaustive" or a `Culture`. The run ends early after
    `time_limit` seconds, or once a value at least as good as `target` is found. Without a time
    limit the answer depends on `seed` but not on `threads` (default: all cores); `seed=None`
    draws a fresh one. `callback` receives a `Progress`. Ctrl-C raises `Interrupted`, a
    `KeyboardInterrupt` whose `result` is the best solution so far.
    """
    if not isinstance(problem, Problem):
        raise InputError(
            f"solve takes a problem, such as a Perceptron, not {type(problem).__name__}"
        )
    if not isinstance(method, Culture):
        method = one_of("method", method, METHODS)
    budget = Budget(seed, threads, time_limit, callback)
    goal = -math.inf if target is None else problem.to_cost(real_number("target", target))

    def job() -> Solution:
        x, stop, stats = _search(problem, method, budget, goal)
        value = problem.evaluate(x)
        if stop == "target" and problem.to_cost(value) > goal:
            stop = "optimal"  # the method was aiming at the lowest possible cost
        elif stop != "target":
            stop = budget.stop or stop
        budget.finish(value)
        return Solution(x, value, stop, budget.seconds, budget.seed, stats)

    return budget.run(job)


def _search(problem: Problem, method: str | Culture, budget: Budget, goal: float) -> Answer:
    if isinstance(method, Culture):
        return run_culture(problem, method, budget, goal)
    if method == "culture":
        return run_culture(problem, Culture(), budget, goal)
    goal = float(max(goal, problem.lowest_cost))
    if method == "exhaustive" or problem.n_variables <= _SOLVE_EXACTLY_UP_TO:
        return search_exhaustively(problem, budget, goal)
    answer = run_culture(problem, Culture(side=30), budget, goal)
    return answer._replace(x=answer.stats["best_x"])
