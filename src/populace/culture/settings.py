"""The settings of the culture heuristic."""

from dataclasses import dataclass

from populace.errors import InputError, whole_number

MAX_SIDE = 4096
MAX_RUNS = 10**6


@dataclass(frozen=True)
class Culture:
    """The Adaptive Culture Heuristic as published, on a periodic `side` x `side` lattice.

    A run ends when all N agents agree, or after `max_flips` flips (by default 2 N F**2, for F
    variables). Of several independent `runs`, spread over the threads, the best is returned.
    `relaxation_time` also counts picks from the list of active agents, which is the paper's T.
    That is slower, and changes nothing else.
    """

    side: int = 20
    max_flips: int | None = None
    runs: int = 1
    relaxation_time: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "side", whole_number("side", self.side, 1, MAX_SIDE))
        object.__setattr__(self, "runs", whole_number("runs", self.runs, 1, MAX_RUNS))
        if self.max_flips is not None:
            object.__setattr__(self, "max_flips", whole_number("max_flips", self.max_flips, 0))
        if not isinstance(self.relaxation_time, bool):
            raise InputError(f"relaxation_time must be True or False, not {self.relaxation_time!r}")
