"""A way for a kernel to look at the clock without returning.

A search with much state in local variables is simpler if it need not be resumable. It reports its
work to `beat` instead, which every few milliseconds calls back into Python.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from populace.arrays import Array
from populace.budget import Budget
from populace.jit import kernel
from populace.jit.foreign import Callback, call

_LEFT, _NEXT_CALL = range(2)


class Pulse(NamedTuple):
    address: int
    work: Array  # what is left, and what will be left at the next call into Python

    @property
    def left(self) -> int:
        """Negative once the work was stopped."""
        return int(self.work[_LEFT])


@kernel(inline=True)
def beat(pulse: Pulse, work: int) -> bool:
    """Count some work, and say whether to do it."""
    pulse.work[_LEFT] -= work
    if 0 <= pulse.work[_LEFT] < pulse.work[_NEXT_CALL]:
        call(pulse.address, ())
    return beating(pulse)


@kernel(inline=True)
def work_left(pulse: Pulse) -> int:
    return int(pulse.work[_LEFT])


@kernel(inline=True)
def beating(pulse: Pulse) -> bool:
    return work_left(pulse) >= 0


@contextmanager
def pulsing(budget: Budget, work: int, first: int, carry_on: Callable[[], bool]) -> Iterator[Pulse]:
    """Allow `work`, until the budget is spent or `carry_on` says no. It is asked after `first`."""
    counters, slices = np.empty(2, np.int64), budget.slices(first)
    failures: list[BaseException] = []

    def allow(left: int) -> None:
        size = next(slices, None)
        counters[:] = (-1, -1) if size is None else (left, max(0, left - size))

    def look() -> float:
        try:
            allow(int(counters[_LEFT]) if carry_on() else -1)
        except BaseException as failure:  # it cannot pass through compiled code
            failures.append(failure)
            counters[:] = -1
        return 0.0

    allow(work)
    callback = Callback(look, 0)
    yield Pulse(callback.address, counters)
    for failure in failures:
        raise failure
