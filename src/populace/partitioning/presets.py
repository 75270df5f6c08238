"""How much effort each preset spends, and on what."""

from collections.abc import Callable
from dataclasses import dataclass

from populace.budget import Budget
from populace.partitioning.draft import Draft
from populace.partitioning.initial.bisection import Tries
from populace.partitioning.refinement.fm import FM
from populace.partitioning.refinement.pairs import Pairs
from populace.partitioning.refinement.unbalanced import Unbalanced

Step = Callable[[Draft, Budget], None]


@dataclass(frozen=True)
class Preset:
    on_meshes: tuple[Step, ...]  # the refinement of each level
    on_networks: tuple[Step, ...]
    vertices_per_part: int = 25  # a part is bisected once there are this many for each half
    tries: Tries = Tries(relaxed=2, grown=2)  # for each bisection
    growth: float = 6
    distances: int = 0
    cycle_until: int = 8
    starts: int = 1
    fork: int = 10
    start_share: float = 1.0
    regroups: int = 0
    cycles: int = 0
    steps: int = 0
    exact: bool = False


TIGHT_STEP = Pairs(share=0.3, layers=3, patience=50, rounds=2)

FAST = Preset((FM(),), (Unbalanced(), FM()))
F2 = FM(8, 0.0005, 25, 2.0, 4.0, 200)
PRESETS = {
    "fast": FAST,
    "default": Preset(
        (F2, Pairs(0.15, 6, True, top=0.9)), (Unbalanced(), F2), steps=2, regroups=1, cycles=1
    ),
    "strong": Preset((F2, Pairs(0.15, 6, True)), (Unbalanced(), F2), steps=28, exact=True),
}
