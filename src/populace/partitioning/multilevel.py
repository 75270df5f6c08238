"""The multilevel scheme: coarsen, then on the way back split the parts and refine them.

Parts are bisected as soon as a level has enough vertices for it ("deep" multilevel
partitioning). So every bisection is of a tiny graph, whatever k is.
"""

from dataclasses import dataclass

import numpy as np

from populace.arrays import Array
from populace.budget import Budget
from populace.jit import kernel
from populace.partitioning.balance import Balance
from populace.partitioning.coarsening.hierarchy import NO_LABELS, Level, coarsen, overlay
from populace.partitioning.csr import Csr
from populace.partitioning.draft import Draft
from populace.partitioning.initial.bisection import Tries
from populace.partitioning.initial.splitting import Plan, split_parts
from populace.partitioning.presets import TIGHT_STEP, Preset
from populace.partitioning.refinement.rebalancing import rebalance
from populace.partitioning.refinement.repair import finished, part_giants, repair

_TINY = 200  # vertices; up to here, extra tries and steps would take longer than all the rest
_FEW_TRIES = Tries(relaxed=1, grown=1)
_TIGHT = 0.005  # an imbalance below which single moves are mostly blocked
_CYCLE_UNTIL = 8  # vertices for each part
_CYCLE_SLACK = 0.02  # what a V-cycle may borrow on coarse levels


@dataclass(frozen=True)
class Multilevel:
    """Each `salt` takes another way to a valid partition."""

    graph: Csr
    irregular: bool
    balance: Balance
    preset: Preset
    budget: Budget

    @property
    def regroups(self) -> bool:
        """Whether there are enough parts for some to be partitioned afresh."""
        return self.balance.k >= 4

    @property
    def interchangeable(self) -> bool:
        """Whether the parts may be renumbered."""
        return self.balance.equal

    def fresh(self, salt: int, *, noisy: bool = True) -> Draft:
        """Partition from nothing. Unless `noisy`, coarsening does not depend on the salt."""
        levels, coarsest = self._coarsen(4 * self.preset.vertices_per_part, salt * noisy)
        shares = np.zeros(self.balance.k, np.int64)
        shares[0] = self.balance.k
        draft = Draft(coarsest, np.zeros(coarsest.n, np.int32), shares, self.irregular)
        self._split(draft, salt)
        self._refine(draft)
        return self._uncoarsen(draft, levels, salt)

    def cycle(self, parts: Array, salt: int, other: Array | None = None) -> Draft:
        """A V-cycle from `parts`, which merges no vertices that it or `other` separates."""
        k = self.balance.k
        labels = parts if other is None else overlay(parts, other)
        levels, coarsest = self._coarsen(_CYCLE_UNTIL * k, salt, labels)
        for level in levels:
            parts = level.restrict(parts)
        draft = Draft(coarsest, parts.copy(), np.ones(k, np.int64), self.irregular)
        self._refine(draft, _CYCLE_SLACK)
        return self._uncoarsen(draft, levels, salt, _CYCLE_SLACK)

    def draft_of(self, parts: Array) -> Draft:
        """A copy of a complete partition."""
        return finished(self.graph, parts.copy(), self.balance, self.budget)

    def is_valid(self, parts: Array) -> bool:
        filled = np.bincount(parts, minlength=self.balance.k).all()
        return bool(filled) and not self.draft_of(parts).rank()[0]

    def _coarsen(self, until: int, salt: int, labels: Array = NO_LABELS) -> tuple[list[Level], Csr]:
        total, growth = self.balance.total, self.preset.growth
        return coarsen(self.graph, total, until, self.budget, salt, labels, growth)

    def _uncoarsen(self, draft: Draft, levels: list[Level], salt: int, slack: float = 1) -> Draft:
        while levels:
            draft.project(*levels.pop(), self.budget)
            self._refine(draft, slack)
            if self._split(draft, salt):
                self._refine(draft)
        repair(draft, self.balance, self.budget)  # refinement may have emptied a part
        return draft

    def _split(self, draft: Draft, salt: int) -> bool:
        """Bisect parts for as long as the level is large enough. Returns whether it was."""
        balance, n_parts, rounds = self.balance, draft.n_parts, 0
        while n_parts < balance.k and (
            n_parts == 1
            or draft.graph is self.graph
            or draft.graph.n >= 2 * self.preset.vertices_per_part * n_parts
        ):
            n_parts, rounds = 2 * n_parts, rounds + 1
        if rounds:
            # With more parts to come, an even split leaves the slack to k-way refinement.
            slack = balance.slack if balance.k == 2 else 0.0
            tries = self.preset.tries if rounds < 3 or self.graph.n > _TINY else _FEW_TRIES
            split_parts(draft, Plan(rounds, tries, slack, salt, balance.dues), self.budget)
        return rounds > 0

    def _refine(self, draft: Draft, slack: float = 1) -> None:
        """Before the last level, a part may take a vertex more, up to the share `slack`."""
        balance, budget = self.balance, self.budget
        final = draft.graph is self.graph and draft.complete
        if final:
            draft.state.caps[:] = balance.caps
        else:
            grain = min(balance.total / draft.graph.n, slack * balance.total / draft.n_parts)
            _loose_caps(draft.shares, balance.dues, balance.caps, grain, draft.state.caps)
        draft.survey(budget)
        if final:
            repair(draft, balance, budget)
        else:
            draft.cut -= rebalance(draft.graph, draft.state)
            if draft.complete:
                part_giants(draft, balance, budget)
        steps = self.preset.on_networks if self.irregular else self.preset.on_meshes
        if final and not self.irregular:
            steps += self.preset.on_finest_meshes
        if balance.k > 2 and self.graph.n > _TINY and balance.slack < _TIGHT:
            steps += (TIGHT_STEP,)
        for step in steps:
            if not budget.spent():
                step(draft, budget)


@kernel
def _loose_caps(shares: Array, dues: Array, finals: Array, grain: float, caps: Array) -> None:
    for part, share in enumerate(shares):
        due = dues[part + share] - dues[part]
        slack = -due
        for final in finals[part : part + share]:
            slack += final
        caps[part] = min(due + max(slack / min(share, 2), grain) + 1e-6, 9e18) if share else 0
