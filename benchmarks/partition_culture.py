"""Partitions given time: best-known bisections, culture against restarts, and ablations."""

import csv
import itertools
import time
from dataclasses import replace
from unittest.mock import patch

from common import checked_cut, geometric_mean, header, np, parser, row, timed
from partition_quality import PARTS, load_graphs

import populace
from populace.partitioning.initial.bisection import Tries
from populace.partitioning.presets import PRESETS


def bisections(data, graphs, seconds):
    header("Graph", "Imbalance", "Best known", "Found", "Gap, %")
    gaps = []
    with (data / "best_bisections.tsv").open() as file:
        for entry in csv.DictReader(file, delimiter="\t"):
            adjacency, imbalance = graphs[entry["graph"]], float(entry["imbalance"])
            options = {"preset": "strong", "time_limit": seconds, "threads": 2}
            parts = populace.partition(adjacency, 2, imbalance, **options).parts
            cut = checked_cut(adjacency, parts, 2, imbalance)
            gaps.append(100 * (cut / int(entry["cut"]) - 1))
            row(entry["graph"], imbalance, entry["cut"], cut, gaps[-1])
    print(f"\nMean gap: {np.mean(gaps):.2f}%")


def best_restart(graph, k, seconds):
    deadline, cuts = time.perf_counter() + seconds, []
    while not cuts or time.perf_counter() < deadline:
        cuts.append(populace.partition(graph, k, seed=len(cuts), threads=1).cut)
    return min(cuts)


def restarts(graphs, seconds):
    """The last restart may run over, which favours restarts."""
    header("k", "Culture over restarts", "Better", "Equal", "Worse")
    for k in (8, 64):
        ratios = np.array(
            [
                populace.partition(graph, k, time_limit=seconds, threads=1).cut
                / best_restart(graph, k, seconds)
                for graph in map(populace.as_graph, graphs.values())
            ]
        )
        row(
            k,
            geometric_mean(ratios),
            *(int(test.sum()) for test in (ratios < 1, ratios == 1, ratios > 1)),
        )


def cuts_and_times(graphs, imbalance, preset, seeds):
    outcomes = [
        timed(populace.partition, graph, k, imbalance, preset=preset, seed=seed, threads=1)
        for graph, k, seed in itertools.product(
            map(populace.as_graph, graphs.values()), PARTS, range(seeds)
        )
    ]
    return np.array(
        [geometric_mean(r.cut for r, _ in outcomes), geometric_mean(s for _, s in outcomes)]
    )


def ablation(graphs):
    header("Preset", "Change", "Cut", "Time")
    for name, seeds in (("fast", 3), ("default", 1)):
        preset = PRESETS[name]
        reference = cuts_and_times(graphs, 0.03, name, seeds)
        with patch.dict(PRESETS, {name: replace(preset, tries=Tries(0, sum(preset.tries)))}):
            ratios = cuts_and_times(graphs, 0.03, name, seeds) / reference
        row(name, "grown starts in place of replicators", *ratios)
        row(name, "imbalance 0", *cuts_and_times(graphs, 0, name, seeds) / reference)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("parts", nargs="+", choices=["bisections", "restarts", "ablation"])
    arguments.add_argument("--seconds", type=float, default=10, help="for each bisection")
    options = arguments.parse_args()
    loaded = dict(load_graphs(options.data))
    for name, imbalance in itertools.product(("3elt", "add20"), (0, 0.03)):
        populace.partition(loaded[name], 8, imbalance, preset="strong")
    small = {name: adjacency for name, adjacency in loaded.items() if adjacency.shape[0] < 40_000}
    for part in options.parts:
        if part == "bisections":
            bisections(options.data, loaded, options.seconds)
        elif part == "restarts":
            restarts(small, 1)
        else:
            ablation(small)
