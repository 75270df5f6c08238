"""One thread's search: replicators fill a lattice, culture improves it, and then again, longer."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from populace.arrays import Array
from populace.budget import Budget
from populace.solving.quadratic.elite import Elite
from populace.solving.quadratic.glass import Glass
from populace.solving.quadratic.lattice import Lattice
from populace.solving.quadratic.proposals import propose
import os

_FIRST_GENERATIONS = 40
_GROWTH = 8
_PROPOSING_SHARE = float(os.environ.get('PS',.15))  # of the work that is left
_REHEAT_SHARE = float(os.environ.get('RS',.1))  # of the replicators' generations
_REHEAT_RATES = eval(os.environ.get('RR','(0.006, 0.015, 0.04)'))
_TABU_UP_TO = int(os.environ.get('TU',3000))  # spins; each move looks at them all
_LEAST_SHARE = float(os.environ.get('LS',.3))  # of an equal share of the work, for a way that is not paying
_MEMORY = 0.8
_PATIENCE = 40  # steps without a better agent

Way = Callable[[int], tuple[float, float]]


class Island:
    """Work is counted in estimated nanoseconds, so that without a time limit nothing is timed."""

    def __init__(
        self,
        glass: Glass,
        elite: Elite,
        allowance: float,
        rng: np.random.Generator,
        budget: Budget,
        carry_on: Callable[[float], bool],
    ) -> None:
        self.glass, self.elite, self.rng, self.budget = glass, elite, rng, budget
        self._allowance, self._carry_on = allowance, carry_on
        self._began, self.work = budget.seconds, 0.0

    def _left(self) -> float:
        if self._allowance < math.inf:
            return self._allowance - self.work
        pace = self.work / (self.budget.seconds - self._began) if self.work else 1e9
        return self.budget.seconds_left * pace

    def _going(self, _: float = 0) -> bool:
        return self._carry_on(self.work / self._allowance) and not self.budget.spent()

    def run(self, starts: Array) -> None:
        generations, sweep = _FIRST_GENERATIONS, self.glass.sweep_work
        while True:
            most = max(_PROPOSING_SHARE * self._left(), min(0.5 * self._left(), 300 * sweep)) / sweep
            most = min(most, 100 + 20 * self.glass.n)
            final = 2 * generations > most
            generations = max(5, int(most)) if final else generations
            states = propose(self.glass, generations, self.rng, self.budget, self._going)
            self.work += (generations + 20) * sweep + 5e5
            lattice = Lattice(self.glass, states, self.rng, self.budget, self.elite.offer)
            if self._going():
                self._cultivate(lattice, starts, generations, final)
            if self._left() < 50 * sweep or not self._going():
                return
            generations *= _GROWTH

    def _ways(self, lattice: Lattice) -> dict[tuple[str, float], Way]:
        ways: dict[tuple[str, float], Way] = {("confer", 0): lattice.confer}
        if self.glass.n <= _TABU_UP_TO:
            ways["walk", 0] = lattice.walk
        return ways | {("reheat", r): partial(lattice.reheat, rate=r) for r in _REHEAT_RATES}

    def _cultivate(self, lattice: Lattice, starts: Array, generations: int, final: bool) -> None:
        """Share the work among the ways to improve, in proportion to what each has gained lately."""
        for agent, start in enumerate(starts[: len(lattice.spins) // 2]):
            lattice.adopt(agent, start)
        ways = [way for name, way in self._ways(lattice).items() if final or name[0] == "walk"]
        sweeps = max(20, int(_REHEAT_SHARE * generations))
        turns, falls, works = np.zeros((3, len(ways)))
        lowest, step, last_better = math.inf, 0, 0
        while ways and self._left() > 0 and self._going():
            way = int(turns.argmin())
            fall, work = ways[way](sweeps if final else generations)
            falls[way], works[way] = _MEMORY * falls[way] + fall, _MEMORY * works[way] + work
            yields = falls / np.maximum(works, 1)
            turns[way] += work / (_LEAST_SHARE / len(ways) + yields[way] / (yields.sum() or 1))
            self.work, step = self.work + work, step + 1
            if lattice.energies.min() < lowest:
                lowest, last_better = lattice.energies.min(), step
            if not final or step > 2 * last_better + _PATIENCE:
                break
            if step % 2 == 0:
                self.elite.learn_from(lattice.spins[self.rng.integers(len(lattice.spins))])
        for spins in lattice.spins:
            if self._going():
                self.elite.learn_from(spins)
