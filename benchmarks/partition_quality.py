"""Cut and time on real graphs relative to METIS: warm, one thread, 3%, weights ignored."""

import json
from pathlib import Path

from common import checked_cut, geometric_mean, header, np, parser, row, timed
from partition_peers import PEERS

import populace

PARTS = (2, 8, 64)


def load_graphs(data):
    for path in sorted((data / "graphs").glob("*.graph*")):
        graph = populace.read_graph(path)
        if graph.n_vertices >= 1000:
            yield (
                path.name.split(".graph")[0],
                populace.as_graph(graph, weights="pattern").to_scipy(),
            )


def is_mesh(adjacency):
    degrees = np.diff(adjacency.indptr)
    return bool(degrees.std() < 0.5 * degrees.mean())


def measure(solver, adjacency, k, seeds):
    """The mean cut, and the median time."""
    graph, cuts, times = populace.as_graph(adjacency), [], []
    for seed in range(seeds):
        if solver in PEERS:
            parts, seconds = PEERS[solver](adjacency, k, 0.03, seed)
        else:
            result, seconds = timed(
                populace.partition, graph, k, preset=solver, seed=seed, threads=1
            )
            parts = result.parts
        cuts.append(checked_cut(adjacency, parts, k, None if solver in PEERS else 0.03))
        times.append(seconds)
    return float(np.mean(cuts)), float(np.median(times))


def summarise(records, solvers):
    header("Solver", "Graphs", "Cut", "Time", "Worst cut", "Worst time")
    groups = {
        "all": lambda r: True,
        "meshes": lambda r: r["mesh"],
        "irregular": lambda r: not r["mesh"],
    }
    groups |= {f"k = {k}": lambda r, k=k: r["k"] == k for k in PARTS}
    for solver in solvers:
        for label, belongs in groups.items():
            chosen = [record for record in records if belongs(record)]
            means, worst = [], []
            for column in (0, 1):
                ratios = [r[solver][column] / r["metis"][column] for r in chosen]
                record = chosen[np.argmax(ratios)]
                means.append(geometric_mean(ratios))
                worst.append(f"{max(ratios):.2f} ({record['graph']}, k = {record['k']})")
            row(solver, label, *means, *worst)


def conversion_and_tiny_graphs(graphs, records):
    metis = {record["graph"]: record["metis"][1] for record in records if record["k"] == 2}
    ratios = [min(timed(populace.as_graph, a)[1] for _ in range(5)) / metis[n] for n, a in graphs]
    print(f"\nas_graph / METIS, k = 2: mean {geometric_mean(ratios):.3f}, worst {max(ratios):.3f}")
    tiny = [populace.generate.mesh(100, seed=seed) for seed in range(500)]
    for k in (2, 4, 8):
        seconds = np.median(
            [timed(populace.partition, graph, k, preset="fast")[1] for graph in tiny]
        )
        theirs = np.median([PEERS["metis"](graph.to_scipy(), k, 0.03, 0)[1] for graph in tiny])
        print(f"100 vertices, k = {k}: {1e3 * seconds:.3f} ms a call (METIS {1e3 * theirs:.3f})")


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("solvers", nargs="*", default=["fast"], help="presets and peers")
    arguments.add_argument("--seeds", type=int, default=5, help="but METIS and fast get five")
    arguments.add_argument("--save", type=Path, help="write every measurement here, as JSON")
    options = arguments.parse_args()
    graphs, records = list(load_graphs(options.data)), []
    for solver in options.solvers:
        for name in ("3elt", "add20"):  # a mesh and a network, to load every kernel
            for k in PARTS:
                measure(solver, dict(graphs)[name], k, 1)
    for name, adjacency in graphs:
        for k in PARTS:
            record = {"graph": name, "k": k, "mesh": is_mesh(adjacency)}
            for solver in ("metis", *options.solvers):
                seeds = 5 if solver in ("metis", "fast") else options.seeds
                record[solver] = measure(solver, adjacency, k, seeds)
            records.append(record)
            if options.save:
                options.save.write_text(json.dumps(records))
    summarise(records, options.solvers)
    if "fast" in options.solvers:
        conversion_and_tiny_graphs(graphs, records)
