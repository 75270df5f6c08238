"""How much effort each preset spends, and on what."""

from collections.abc import Callable
from dataclasses import dataclass

from populace.budget import Budget
from populace.partitioning.draft import Draft
from populace.partitioning.initial.bisection import Tries
from populace.partitioning.refinement.fm import FM
from populace.partitioning.refinement.unbalanced import Unbalanced

Step = Callable[[Draft, Budget], None]


@dataclass(frozen=True)
class Preset:
    vertices_per_part: int  # a part is bisected on the first level that has this many for each half
    tries: Tries  # for each bisection
    on_meshes: tuple[Step, ...]  # the refinement of each level
    on_networks: tuple[Step, ...]


FAST = Preset(25, Tries(relaxed=2, grown=2), (FM(),), (Unbalanced(), FM()))
PRESETS = {"fast": FAST, "default": FAST}
