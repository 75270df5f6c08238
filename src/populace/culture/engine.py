"""Runs the culture heuristic within a budget."""

from dataclasses import dataclass
from typing import Any

from populace.arrays import Array, check_memory
from populace.budget import Budget
from populace.culture.active_list import full_list
from populace.culture.dynamics import ACTIVE_PICKS, FLIPS, PAIRS, advance, new_run
from populace.culture.population import random_population
from populace.culture.settings import Culture
from populace.jit.random import stream
from populace.problems.base import Answer, Problem, words_for
from populace.race import Race
from populace.result import Stop

_TYPICAL_FLIPS = 0.06  # of N F**2, for the progress bar


@dataclass(frozen=True)
class _Outcome:
    string: Array
    cost: float
    best_string: Array
    best_cost: float
    stop: Stop
    flips: int
    active_picks: int


def run_culture(problem: Problem, settings: Culture, budget: Budget, goal: float) -> Answer:
    """Returns the frozen string of the best run, or its best agent if it did not freeze."""
    per_agent = problem.bytes_per_agent() + 8 * words_for(problem.n_variables) + 90
    lattices = min(budget.threads, settings.runs)
    check_memory(f"a lattice of side {settings.side}", lattices * settings.side**2 * per_agent)
    race = Race(budget, settings.runs, goal, problem.to_value)
    runs = race.run(lambda index: _run(problem, settings, budget, race, index))

    winner = min(runs, key=lambda run: run.cost)
    record = min(runs, key=lambda run: run.best_cost)
    stats: dict[str, Any] = {
        "flips": sum(run.flips for run in runs),
        "best_x": problem.decode(record.best_string),
        "best_value": problem.to_value(record.best_cost),
        "run_values": [problem.to_value(run.cost) for run in runs],
        "run_flips": [run.flips for run in runs],
        "run_stops": [run.stop for run in runs],
    }
    if settings.relaxation_time:
        stats["run_relaxation_times"] = [run.active_picks for run in runs]
        stats["relaxation_time"] = winner.active_picks
    return Answer(problem.decode(winner.string), winner.stop, stats)


def _run(problem: Problem, settings: Culture, budget: Budget, race: Race, index: int) -> _Outcome:
    agents, rng = settings.side**2, stream(budget.seed, index)
    model = problem.model(agents)
    population = random_population(problem, model, settings.side, rng)
    active = full_list(population)
    run = new_run(active, rng)
    scale = agents * max(problem.n_variables, 1) ** 2
    max_flips = min(2 * scale, 2**62) if settings.max_flips is None else settings.max_flips

    stop: Stop | None = None
    for work in budget.slices(1 + 2**21 // problem.work_per_flip()):
        advance(
            model, population, active, run, work, max_flips, race.goal, settings.relaxation_time
        )
        flips, best = int(run.counters[FLIPS]), population.best_cost[0].item()
        if best <= race.goal:
            stop = "target"
        elif run.counters[PAIRS] == 0 or flips == max_flips:
            stop = "frozen" if (population.strings == population.strings[0]).all() else "step_limit"
        race.report(index, best, 1.0 if stop else min(0.99, flips / (_TYPICAL_FLIPS * scale)))
        if stop or not race.matters(index):
            break

    best_string, best_cost = population.best_string, population.best_cost[0].item()
    string, cost = best_string, best_cost
    if stop in ("frozen", "step_limit"):
        agent = population.costs.argmin()
        string, cost = population.strings[agent].copy(), population.costs[agent].item()
    return _Outcome(
        string,
        cost,
        best_string,
        best_cost,
        stop or budget.stop or "interrupted",
        int(run.counters[FLIPS]),
        int(run.counters[ACTIVE_PICKS]),
    )
