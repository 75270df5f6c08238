"""The public entry point of partitioning."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from populace.budget import Budget, Callback
from populace.errors import InputError, one_of, real_number, whole_number
from populace.graphs.convert import convert
from populace.partitioning.balance import balances_for
from populace.partitioning.constrained.rules import FREE, blend, rules_for
from populace.partitioning.csr import edge_unit, working_graph
from populace.partitioning.presets import PRESETS, STRONG
from populace.partitioning.refinement.repair import finished, repair
from populace.partitioning.result import Partition, checked_parts, measure
from populace.partitioning.strategy import run_preset
from populace.replicator.settings import Replicator

_BRIEF = 4000
_MULTILEVEL = ("auto", "culture")
METHODS = (*_MULTILEVEL, "replicator", "spectral", "spectral-kl", "multilevel-spectral")


def partition(
    graph: Any,
    k: int,
    imbalance: float = 0.03,
    *,
    preset: str = "default",
    method: str | Replicator = "auto",
    weights: str = "values",
    vertex_weights: Any = None,
    targets: ArrayLike | None = None,
    fixed: Any = None,
    contiguous: bool = False,
    objective: str = "cut",
    initial: Any = None,
    seed: int | None = 0,
    threads: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
) -> Partition:
    """Split a graph into `k` parts, cutting as little edge weight as possible.

    No part is empty, and none weighs more than floor((1 + imbalance) * ceil(total / k)); if that
    cannot be met, `InputError` says why. `graph`, `weights` and `vertex_weights` are as for
    `as_graph`. `method="auto"` is the multilevel partitioner, whose effort `preset` sets, and
    "culture" follows any preset with evolution. The others are there for comparison: "replicator"
    or a `Replicator`, "spectral", "spectral-kl" and "multilevel-spectral".

    `targets` gives each part its own share in place of 1 / k. Each of several vertex weights is
    balanced. `fixed` has each vertex's part or -1, or is a dictionary from some labels to parts.
    `contiguous` makes each part connected. `objective="volume"` minimises communication volume.

    `initial` is a partition to improve or rebalance; if it is valid, the cut will not rise.
    "auto" spends a `time_limit` in full, on evolving better partitions. `seed`, `threads`,
    `callback` and Ctrl-C work as in `solve`.
    """
    k, imbalance = whole_number("k", k, 1), real_number("imbalance", imbalance, 0)
    preset = one_of("preset", preset, PRESETS)
    if not isinstance(method, Replicator):
        method = one_of("method", method, METHODS)
    elif method.encoding != Replicator.encoding:
        raise InputError("encoding applies only to a BlackBox")
    if method not in _MULTILEVEL and (preset != "default" or initial is not None):
        raise InputError('preset and initial apply only to the methods "auto" and "culture"')
    volume = one_of("objective", objective, ("cut", "volume")) == "volume"
    if not isinstance(contiguous, bool):
        raise InputError(f"contiguous must be True or False, not {contiguous!r}")
    budget = Budget(seed, threads, time_limit, callback)
    graph = convert(graph, weights, vertex_weights, copy=False)
    balances = balances_for(graph, k, imbalance, targets)
    balance, rules = blend(balances), None
    start = None if initial is None else checked_parts("initial", initial, graph, k)
    held = None if fixed is None else checked_parts("fixed", fixed, graph, k, lowest=FREE)
    if len(balances) > 1 or contiguous or volume or (held is not None and held.max() > FREE):
        rules = rules_for(graph, balances, held, contiguous, volume)
    if method not in _MULTILEVEL and (rules is not None or not balance.equal):
        raise InputError(
            'targets, fixed, contiguous, volume and several weights need "auto" or "culture"'
        )
    shape = convert(graph, "pattern", None, copy=False) if volume else graph
    working = working_graph(shape, balance.vertex_weights, every_edge=contiguous)
    unit = edge_unit(shape, working)
    if rules is not None and volume and graph._vertex_sizes is not None and rules.sizes.any():
        unit = graph._vertex_sizes.sum() / rules.sizes.sum()

    def report(cut: int, fraction: float) -> None:
        budget.report(cut * unit, fraction)

    def job() -> Partition:
        stats: dict[str, Any] = {}
        optimal = False
        if k == 1 and not contiguous:
            state = finished(working, np.zeros(working.n, np.int32), balance, budget).state
        elif method in _MULTILEVEL:
            effort = (
                PRESETS[preset]
                if method == "auto"
                else replace(PRESETS[preset], steps=STRONG.steps)
            )
            state, optimal = run_preset(working, balance, rules, effort, start, budget, report)
        else:
            from populace.partitioning.published.methods import run_published

            parts, stats = run_published(graph, working, balance, method, budget)
            draft = finished(working, parts, balance, budget)
            repair(draft, balance, budget)
            state = draft.state
        # Weightless edges count towards the volume, but the marks know nothing of them.
        marks = state.marks if working.neighbours is graph._neighbours else None
        known = state.weights if graph._vertex_weights is None else None
        quality = measure(graph, state.parts, k, targets, budget, marks, known)
        score = quality.volume if volume else quality.cut
        budget.finish(score)
        stop = budget.stop or ("optimal" if optimal or score == 0 else "converged")
        return Partition(
            **vars(quality),
            stop=stop,
            seconds=budget.seconds,
            seed=budget.seed,
            stats=stats,
            history=budget.history,
        )

    # Such a call is over in a blink, and catching Ctrl-C would be a tenth of its time.
    brief = (
        (preset, method) == ("fast", "auto")
        and rules is None
        and working.size < _BRIEF
        and time_limit is None
        and callback is None
    )
    return job() if brief else budget.run(job)
