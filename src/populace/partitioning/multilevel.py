"""The multilevel scheme: coarsen, then on the way back split the parts and refine them.

Parts are bisected as soon as a level has enough vertices for it ("deep" multilevel partitioning,
Gottesbüren et al. 2021). So every bisection is of a tiny graph, whatever k is.
"""

import numpy as np

from populace.arrays import Array
from populace.budget import Budget
from populace.jit import kernel
from populace.jit.random import stream
from populace.partitioning.balance import Balance
from populace.partitioning.coarsening.hierarchy import coarsen
from populace.partitioning.csr import Csr
from populace.partitioning.draft import Draft
from populace.partitioning.initial.splitting import Plan, split_parts
from populace.partitioning.presets import Preset
from populace.partitioning.refinement.rebalancing import rebalance
from populace.partitioning.refinement.repair import part_giants, repair


class Multilevel:
    def __init__(
        self, graph: Csr, irregular: bool, balance: Balance, preset: Preset, budget: Budget
    ) -> None:
        self.graph, self.balance, self.preset, self.budget = graph, balance, preset, budget
        self.irregular = irregular
        self.steps = preset.on_networks if irregular else preset.on_meshes

    def run(self) -> Draft:
        balance, budget = self.balance, self.budget
        salt = int(stream(budget.seed)[0])
        levels, coarsest = coarsen(
            self.graph, balance.total, 4 * self.preset.vertices_per_part, budget
        )
        shares = np.zeros(balance.k, np.int64)
        shares[0] = balance.k
        draft = Draft(coarsest, np.zeros(coarsest.n, np.int32), shares, self.irregular)
        self._split(draft, salt)
        self._refine(draft)
        while levels:
            budget.report(fraction=0.5 + 0.5 * (draft.graph.n / self.graph.n) ** 0.5)
            draft.project(*levels.pop(), budget)
            self._refine(draft)
            if self._split(draft, salt):
                self._refine(draft)
        repair(draft, balance, budget)  # refinement may empty a part of weightless vertices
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
            slack = balance.cap * 2 / balance.total - 1 if balance.k == 2 else 0.0
            split_parts(draft, Plan(rounds, self.preset.tries, slack, salt), self.budget)
        return rounds > 0

    def _refine(self, draft: Draft) -> None:
        balance, final = self.balance, draft.graph is self.graph and draft.complete
        if final:
            draft.state.caps.fill(balance.cap)
        else:
            grain = balance.total / draft.graph.n
            _loose_caps(
                draft.shares, balance.total / balance.k, balance.cap, grain, draft.state.caps
            )
        draft.survey(self.budget)
        if final:
            repair(draft, balance, self.budget)
        else:
            draft.cut -= rebalance(draft.graph, draft.state)
            if draft.complete:
                part_giants(draft, balance, self.budget)
        for step in self.steps:
            if not self.budget.spent():
                step(draft, self.budget)


@kernel
def _loose_caps(shares: Array, mean: float, cap: int, grain: float, caps: Array) -> None:
    """Before the last level, leave room to move at least one vertex of average weight."""
    for part, share in enumerate(shares):
        slack = (cap - mean) * (1 if share == 1 else share / 2)
        caps[part] = min(share * mean + max(slack, grain), 9e18) if share else 0
