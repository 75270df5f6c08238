"""The public entry point for everything but partitioning."""

import math
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from populace.arrays import Array, check_memory, numeric
from populace.budget import Budget, Callback
from populace.culture.settings import Culture
from populace.errors import InputError, one_of, real_number, whole_number
from populace.graphs.frames import is_indexed
from populace.problems.base import Problem
from populace.replicator.settings import Replicator
from populace.result import Solution
from populace.solving.methods import Method, search

METHODS = ("auto", "replicator", "culture", "exhaustive")
MAX_SOLUTIONS = 10_000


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
    max_evaluations: int | None = None,
    callback: Callback | None = None,
) -> Solution:
    """Find a good assignment of the problem's variables.

    `method` is "auto", "replicator", "culture", "exhaustive", a `Replicator` or a `Culture`. The
    run ends after `time_limit` seconds, or once a value at least as good as `target` is found.
    Without a time limit the answer depends on `seed` but not on `threads` (default: all cores);
    `seed=None` draws a fresh one. `callback` receives a `Progress`. Ctrl-C raises `Interrupted`,
    a `KeyboardInterrupt` whose `result` is the best solution so far.

    "auto" also takes `initial`, one or several assignments that the answer will be no worse than.
    `n_solutions` asks "exhaustive", or "auto" on a quadratic problem, for that many distinct ones.
    A `BlackBox` is called at most `max_evaluations` times.
    """
    if not isinstance(problem, Problem):
        hint = "; for dimod's models, see populace.interop.dimod" * hasattr(problem, "vartype")
        raise InputError(
            f"solve takes a problem, such as a QUBO, not {type(problem).__name__}{hint}"
        )
    count = whole_number("n_solutions", n_solutions, 1, MAX_SOLUTIONS)
    check_memory("the solutions", 32 * count * problem.n_variables)
    method, starts = checked_method(method), _starts(problem, initial)
    if starts and method != "auto":
        raise InputError('initial needs method="auto"')
    if target is not None:
        number = real_number("target", target)
        target = int(target) if isinstance(target, numbers.Integral) else number
    if max_evaluations is not None:
        max_evaluations = whole_number("max_evaluations", max_evaluations, 1)
    budget = Budget(seed, threads, time_limit, callback)

    def job() -> Solution:
        with problem.searched(budget, max_evaluations) as posed:
            goal = -math.inf if target is None else posed.to_cost(target) + posed.resolution
            answer = search(posed, method, budget, goal, starts, count)
            found = [(x, posed._value(x)) for x in (answer.x, *answer.others)]
            if starts and posed.blurs(found[0][1]):  # the search cannot have ranked them
                seen = {x.tobytes() for x, _ in found}
                found += [(x, posed._value(x)) for x in starts if x.tobytes() not in seen]
        found = sorted(found, key=lambda pair: pair[1], reverse=problem.maximize)[:count]
        x, value = found[0]
        stop = answer.stop if answer.stop == "target" else budget.stop or answer.stop
        if stop == "target" and goal < posed.lowest_cost:
            stop = "optimal"  # the method was aiming at the lowest possible cost
        if stop in ("optimal", "target") and posed.blurs(value):
            met = target is not None and (value >= target if problem.maximize else value <= target)
            stop = "target" if met else "converged"
        budget.finish(value)
        run = stop, budget.seconds, budget.seed, answer.stats
        return posed.solution(Solution(x, value, *run, found, problem.variables, budget.history))

    return budget.run(job)


def checked_method(method: Method) -> Method:
    if not isinstance(method, Culture | Replicator):
        name = one_of("method", method, METHODS)
        method = Culture() if name == "culture" else Replicator() if name == "replicator" else name
    if isinstance(method, Replicator) and method.omega != Replicator.omega:
        raise InputError("omega applies only to partitioning")
    return method


def _starts(problem: Problem, initial: Any) -> list[Array]:
    if initial is None:
        return []
    if is_indexed(initial):
        initial = [initial] if initial.ndim == 1 else [row for _, row in initial.iterrows()]
    several = list(initial) if isinstance(initial, list | tuple) else [initial]
    if several and (isinstance(several[0], Mapping | Solution) or is_indexed(several[0])):
        return [problem.checked(x) for x in several]
    return [problem.checked(x) for x in np.atleast_2d(numeric("initial", initial))]
