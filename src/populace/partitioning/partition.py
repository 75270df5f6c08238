"""The public entry point of partitioning."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from populace.budget import Budget, Callback
from populace.errors import InputError, one_of, real_number, whole_number
from populace.graphs.convert import convert
from populace.partitioning.balance import balance_for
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
    vertex_weights: ArrayLike | None = None,
    initial: ArrayLike | None = None,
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
    budget = Budget(seed, threads, time_limit, callback)
    graph = convert(graph, weights, vertex_weights, copy=False)
    balance = balance_for(graph, k, imbalance)
    working = working_graph(graph, balance.vertex_weights)
    start = None if initial is None else checked_parts("initial", initial, graph.n_vertices, k)
    unit = edge_unit(graph, working) if callback else 1

    def report(cut: int, fraction: float) -> None:
        budget.report(cut * unit, fraction)

    def job() -> Partition:
        stats: dict[str, Any] = {}
        optimal = False
        if k == 1:
            state = finished(working, np.zeros(working.n, np.int32), balance, budget).state
        elif method in _MULTILEVEL:
            effort = (
                PRESETS[preset]
                if method == "auto"
                else replace(PRESETS[preset], steps=STRONG.steps)
            )
            state, optimal = run_preset(working, balance, effort, start, budget, report)
        else:
            from populace.partitioning.published.methods import run_published

            parts, stats = run_published(graph, working, balance, method, budget)
            draft = finished(working, parts, balance, budget)
            repair(draft, balance, budget)
            state = draft.state
        # Weightless edges count towards the volume, but the marks know nothing of them.
        marks = state.marks if working.neighbours is graph._neighbours else None
        known = state.weights if graph._vertex_weights is None else None
        quality = measure(graph, state.parts, k, budget, marks, known)
        budget.finish(quality.cut)
        stop = budget.stop or ("optimal" if optimal or quality.cut == 0 else "converged")
        return Partition(
            **vars(quality), stop=stop, seconds=budget.seconds, seed=budget.seed, stats=stats
        )

    # Such a call is over in a blink, and catching Ctrl-C would be a tenth of its time.
    brief = (
        (preset, method) == ("fast", "auto")
        and working.size < _BRIEF
        and time_limit is None
        and callback is None
    )
    return job() if brief else budget.run(job)
