"""The public entry point for everything but partitioning."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from populace.arrays import Array, check_memory, numeric
from populace.budget import Budget, Callback
from populace.culture.engine import run_culture
from populace.culture.settings import Culture
from populace.errors import InputError, one_of, real_number, whole_number
from populace.problems.base import Answer, Problem
from populace.problems.quadratic import Quadratic
from populace.replicator.settings import Replicator
from populace.result import Solution
from populace.solving.exhaustive import search_exhaustively

METHODS = ("auto", "replicator", "culture", "exhaustive")
MAX_SOLUTIONS = 10_000
_SOLVE_EXACTLY_UP_TO = 22

Method = str | Culture | Replicator


def solve(
    problem: Problem,
    method: Method = "auto",
    *,
    seed: int | None = 0,
    threads: int | None = None,
    time_limit: float | None = None,
    target: float | None = None,
    initial: Any = None,
    n_solutions: int = 1,
    callback: Callback | None = None,
) -> Solution:
    """Find a good assignment of the problem's variables.

    `method` is "auto", "replicator", "culture", "exhaustive", a `Replicator` or a `Culture`. The
    run ends after `time_limit` seconds, or once a value at least as good as `target` is found.
    Without a time limit the answer depends on `seed` but not on `threads` (default: all cores);
    `seed=None` draws a fresh one. `callback` receives a `Progress`. Ctrl-C raises `Interrupted`,
    a `KeyboardInterrupt` whose `result` is the best solution so far.

    On QUBO, Ising and Max-Cut problems, "auto" also takes `initial`, one or several assignments
    that the answer will be no worse than, and `n_solutions`, how many distinct ones to return.
    """
    if not isinstance(problem, Problem):
        raise InputError(f"solve takes a problem, such as a QUBO, not {type(problem).__name__}")
    count = whole_number("n_solutions", n_solutions, 1, MAX_SOLUTIONS)
    check_memory("the solutions", 32 * count * problem.n_variables)
    method, starts = _checked_method(problem, method, initial, count), _starts(problem, initial)
    target = None if target is None else real_number("target", target)
    budget = Budget(seed, threads, time_limit, callback)

    def job() -> Solution:
        goal = -math.inf if target is None else problem.to_cost(target) + problem.resolution
        answer = _search(problem, method, budget, goal, starts, count)
        found = [(x, problem._value(x)) for x in (answer.x, *answer.others)]
        found.sort(key=lambda pair: pair[1], reverse=problem.maximize)
        x, value = found[0]
        stop = answer.stop if answer.stop == "target" else budget.stop or answer.stop
        if stop == "target" and goal < problem.lowest_cost:
            stop = "optimal"  # the method was aiming at the lowest possible cost
        budget.finish(value)
        return Solution(
            x, value, stop, budget.seconds, budget.seed, answer.stats, found, problem.variables
        )

    return budget.run(job)


def _checked_method(problem: Problem, method: Method, initial: Any, count: int) -> Method:
    if not isinstance(method, Culture | Replicator):
        name = one_of("method", method, METHODS)
        method = Culture() if name == "culture" else Replicator() if name == "replicator" else name
    quadratic, kind = isinstance(problem, Quadratic), type(problem).__name__
    if isinstance(method, Replicator):
        if not quadratic:
            raise InputError(f"the replicator method does not take a {kind}")
        if method.omega != Replicator.omega:
            raise InputError("omega applies only to partitioning")
    if initial is not None and not (quadratic and method == "auto"):
        raise InputError('initial needs method="auto" and a QUBO, Ising or MaxCut problem')
    if count > 1 and not (method == "exhaustive" or (quadratic and method == "auto")):
        raise InputError('n_solutions needs method="exhaustive", or "auto" on a quadratic problem')
    return method


def _starts(problem: Problem, initial: Any) -> list[Array]:
    if initial is None:
        return []
    if isinstance(initial, Mapping):
        return [problem.checked(initial)]
    if isinstance(initial, list | tuple) and initial and isinstance(initial[0], Mapping):
        return [problem.checked(x) for x in initial]
    return [problem.checked(x) for x in np.atleast_2d(numeric("initial", initial))]


def _search(
    problem: Problem, method: Method, budget: Budget, goal: float, starts: list[Array], count: int
) -> Answer:
    if isinstance(method, Culture):
        return run_culture(problem, method, budget, goal)
    if isinstance(problem, Quadratic) and method != "exhaustive":
        from populace.solving.quadratic.proposals import run_replicators
        from populace.solving.quadratic.search import search

        if isinstance(method, Replicator):
            return run_replicators(problem, method, budget, goal)
        return search(problem, budget, goal, starts, count)
    if count == 1:
        goal = float(max(goal, problem.lowest_cost))
    if method == "exhaustive" or problem.n_variables <= _SOLVE_EXACTLY_UP_TO:
        return search_exhaustively(problem, budget, goal, count)
    return run_culture(problem, Culture(side=30), budget, goal)
