"""Targets, several weights, contiguity and the volume objective, beside METIS with each."""

import ctypes
from collections import defaultdict

import numpy as np
from common import geometric_mean, header, parser, row, timed
from scipy.sparse.csgraph import connected_components

import populace

_OBJECTIVE, _SEED, _CONTIGUOUS, _UFACTOR = 1, 8, 11, 16  # places among METIS's options


def metis(adjacency, k, seed, vertex_weights=None, targets=None, contiguous=False, objective="cut"):
    """The call that gpmetis makes."""
    n, options = adjacency.shape[0], np.full(40, -1, np.int32)
    options[[_OBJECTIVE, _SEED, _CONTIGUOUS, _UFACTOR]] = (
        objective == "volume",
        seed + 1,
        contiguous,
        30,
    )
    parts = np.empty(n, np.int32)
    n_weights = 1 if vertex_weights is None else vertex_weights.shape[1]
    starts, neighbours, weights, shares = (
        None if array is None else np.ascontiguousarray(array, dtype).ctypes
        for array, dtype in zip(
            (adjacency.indptr, adjacency.indices, vertex_weights, targets),
            (np.int32, np.int32, np.int32, np.float32),
            strict=True,
        )
    )
    order, count, n_parts, score = (ctypes.byref(ctypes.c_int32(v)) for v in (n, n_weights, k, 0))
    ctypes.CDLL("libmetis.so.5").METIS_PartGraphKway(
        order, count, starts, neighbours, weights, None, None, n_parts, shares, None,
        options.ctypes, score, parts.ctypes,
    )  # fmt: skip
    return parts


def cases(adjacency, k):
    """The two kinds of several weights are those of Karypis and Kumar (1998), on 16 regions."""
    rng, regions = np.random.default_rng(k), metis(adjacency, 16, 9)
    shares = rng.uniform(1, 4, k)
    phases = (rng.permuted(np.tile(np.arange(16), (3, 1)), axis=1).T < [16, 12, 8]).astype(int)
    yield "targets", {"targets": shares / shares.sum()}
    yield "three weights", {"vertex_weights": rng.integers(20, size=(16, 3))[regions]}
    yield "three phases", {"vertex_weights": phases[regions]}
    if connected_components(adjacency)[0] == 1:
        yield "contiguous", {"contiguous": True}
    yield "volume", {"objective": "volume"}


def judged(adjacency, k, parts, options):
    """The score, and whether the partition is valid."""
    graph = populace.as_graph(adjacency, vertex_weights=options.get("vertex_weights"))
    quality = populace.evaluate(graph, parts, k, targets=options.get("targets"))
    inner = adjacency.multiply(1).tocoo()
    inner.data = inner.data * (parts[inner.row] == parts[inner.col])
    inner.eliminate_zeros()
    whole = "contiguous" not in options or connected_components(inner)[0] == k
    valid = quality.imbalance <= 0.03 + 1e-9 and len(set(parts)) == k and whole
    return quality.volume if "objective" in options else quality.cut, valid


def compare(graphs, presets, only=None):
    """By case and preset: a name, the score and time relative to METIS, and its validity."""
    table = defaultdict(list)
    for name, adjacency in graphs.items():
        graph = populace.as_graph(adjacency)
        for k in (2, 8, 64):
            for case, options in cases(adjacency, k):
                if only and case not in only:
                    continue
                parts, seconds = timed(metis, adjacency, k, 0, **options)
                theirs, valid = judged(adjacency, k, parts, options)
                for preset in presets:
                    try:
                        result = populace.partition(graph, k, preset=preset, threads=1, **options)
                    except populace.InputError:
                        table[case, preset].append((f"{name}, k = {k}", None, None, valid))
                        continue
                    ours, ours_valid = judged(adjacency, k, result.parts, options)
                    assert ours_valid
                    ratios = max(ours, 1) / max(theirs, 1), result.seconds / seconds
                    table[case, preset].append((f"{name}, k = {k}", *ratios, valid))
    return table


def summarise(table):
    header(
        "Option",
        "Preset",
        "Runs",
        "METIS invalid",
        "We refuse",
        "Score",
        "Time",
        "Worse on",
        "Worst",
    )
    for (case, preset), runs in table.items():
        both = [run for run in runs if run[1] and run[3]]
        worst = max(both, key=lambda run: run[1])
        refused = [run[3] for run in runs if not run[1]]
        row(
            case, preset, len(runs), sum(not run[3] for run in runs),
            f"{len(refused)} ({sum(refused)} that METIS solves)" if refused else 0,
            *(geometric_mean(run[column] for run in both) for column in (1, 2)),
            sum(run[1] > 1 for run in both), f"{worst[1]:.2f} ({worst[0]})",
        )  # fmt: skip


if __name__ == "__main__":
    paths = sorted((parser(__doc__).parse_args().data / "graphs").iterdir())
    graphs = {
        p.name.split(".")[0]: populace.read_graph(p, weights="pattern").to_scipy() for p in paths
    }
    graphs = {
        name: adjacency for name, adjacency in graphs.items() if 1000 <= adjacency.shape[0] < 60_000
    }
    summarise(compare(graphs, ("fast", "default")))
