"""What a problem offers to the engines, which know no particular one.

An engine holds a population of bit strings, each a row of int64 words with variable `k` in bit
`k % 64` of word `k // 64`. A problem supplies a *model*: a named tuple of arrays, with whatever
it wants to remember about each agent, and the two methods declared here. Costs are minimised.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from populace.arrays import Array, numeric
from populace.errors import InputError
from populace.jit.extend import method
from populace.result import Stop


@method
def assess(model: Any, strings: Array, agent: int) -> Any:
    """The cost of the agent's string, worked out from nothing."""


@method
def reassess(model: Any, strings: Array, agent: int, variable: int, bit: int, cost: Any) -> Any:
    """The cost of the agent's string, which was `cost` before `variable` flipped to `bit`."""


class Answer(NamedTuple):
    """What a method hands back to `solve`."""

    x: Array
    stop: Stop
    stats: dict[str, Any]
    others: Sequence[Array] = ()  # further solutions, if several were asked for


class Problem(ABC):
    """A cost over strings of `n_variables` bits."""

    levels: ClassVar[tuple[int, int]] = (0, 1)  # what x holds for a clear bit and for a set one
    cost_type: Any = np.int64
    lowest_cost: float = -np.inf  # reaching this proves a string optimal
    resolution = 0.0  # how far rounding may put a cost from its true value
    maximize = False
    symmetric = False  # whether the opposite of every string is the same solution
    n_variables: int

    @property
    def variables(self) -> Sequence[Hashable]:
        """The label of each entry of x."""
        return range(self.n_variables)

    @abstractmethod
    def _value(self, x: Array) -> float:
        """The exact value of a checked assignment."""

    @abstractmethod
    def model(self, agents: int) -> Any:
        """The compiled form of the problem, with room for that many agents."""

    def bytes_per_agent(self) -> int:
        return 0

    def work_per_flip(self) -> int:
        """Roughly, in nanoseconds."""
        return 8 + self.bytes_per_agent() // 32

    def to_cost(self, value: float) -> float:
        """The cost, in the engines' terms, of a string with this value."""
        return value

    def to_value(self, cost: float) -> float:
        return cost

    def evaluate(self, x: ArrayLike | Mapping[Any, int]) -> float:
        """The value of an assignment, given in order or by label, in the problem's own sense."""
        return self._value(self.checked(x))

    def checked(self, x: ArrayLike | Mapping[Any, int]) -> Array:
        if isinstance(x, Mapping):
            if x.keys() != set(self.variables):
                odd = next(iter(x.keys() ^ set(self.variables)))
                raise InputError(f"x must name exactly the variables, but differs in {odd!r}")
            x = [x[label] for label in self.variables]
        array = numeric("x", x)
        if array.shape != (self.n_variables,):
            raise InputError(f"x must hold {self.n_variables} values, not shape {array.shape}")
        low, high = self.levels
        if ((array != low) & (array != high)).any():
            raise InputError(f"x must hold only {low} and {high}")
        return array.astype(np.int64)

    def decode(self, string: Array) -> Array:
        """The assignment that a row of words stands for."""
        octets = string.astype("<i8").view(np.uint8)
        bits = np.unpackbits(octets, count=self.n_variables, bitorder="little")
        return np.array(self.levels)[bits]


def words_for(n_variables: int) -> int:
    return max(1, -(-n_variables // 64))
