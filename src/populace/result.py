"""What `solve` returns, and what callbacks are told."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from populace.arrays import Array

Stop: TypeAlias = Literal[
    "frozen", "converged", "optimal", "target", "time_limit", "step_limit", "interrupted"
]


@dataclass(frozen=True)
class Progress:
    """The argument of a callback, which may return True or raise StopIteration to end the run.

    `value` is the best value or cut so far, or None while there is none. `fraction` estimates
    how much of the run is done, from 0 to 1.
    """

    seconds: float
    value: float | None
    fraction: float


@dataclass(frozen=True, eq=False)
class Solution:
    """An answer of `solve`.

    `value` is recomputed from `x`, in the problem's own sense. `stop` says why the run ended,
    `seconds` leaves out compilation, and `stats` holds what the method counted. `variables` has
    the label of each entry of `x`. `solutions` lists distinct pairs of x and value, best first.
    `history` has the seconds at which the best value was seen to change, and that value.
    """

    x: Array = field(repr=False)
    value: float
    stop: Stop
    seconds: float
    seed: int
    stats: dict[str, Any] = field(repr=False)
    solutions: list[tuple[Array, float]] = field(repr=False)
    variables: Sequence[Hashable] = field(repr=False)
    history: list[tuple[float, float]] = field(repr=False)

    @property
    def feasible(self) -> bool:
        """False if x breaks a hard constraint, in which case `value` is infinite."""
        return self.value != math.inf

    @property
    def assignment(self) -> dict[Hashable, int]:
        """`x` as a dictionary from each variable's label."""
        return dict(zip(self.variables, self.x.tolist(), strict=True))
