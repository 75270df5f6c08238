"""What `solve` returns, and what callbacks are told."""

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
    `seconds` leaves out compilation, and `stats` holds what the method counted.
    """

    x: Array = field(repr=False)
    value: float
    stop: Stop
    seconds: float
    seed: int
    stats: dict[str, Any] = field(repr=False)
