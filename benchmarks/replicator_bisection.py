"""Replicator bisection on the two graphs of Menon et al. that could be found."""

from common import checked_cut, header, np, parser, row, timed

from populace import Replicator, partition, read_graph

PAPER = {"4elt": (2100, 217), "copter2": (500, 2353)}
BASELINES = ("spectral", "spectral-kl", "multilevel-spectral")


def measure(path, generations):
    graph = read_graph(path)
    adjacency = graph.to_scipy()

    def run(method, seed=0):
        result, seconds = timed(partition, graph, 2, 0, method=method, seed=seed, threads=1)
        assert checked_cut(adjacency, result.parts, 2, 0) == result.cut
        return result, seconds

    results = [run(Replicator(1.2, generations), seed)[0] for seed in range(5)]
    singles = [cut for result in results for cut in result.stats["start_cuts"]]
    one, sixteen = (min(run(Replicator(1.2, generations, n))[1] for _ in range(3)) for n in (1, 16))
    return (
        int(np.median([result.cut for result in results])),
        ", ".join(f"{cut:.0f}" for cut in np.percentile(singles, [0, 50, 100])),
        one,
        sixteen / one,
        *(run(method)[0].cut for method in BASELINES),
    )


if __name__ == "__main__":
    data = parser(__doc__).parse_args().data
    times = "One start, s", "Sixteen / one"
    header("Graph", "Paper", "Median of 5", "One start: best, median, worst", *times, *BASELINES)
    for name, (generations, cut) in PAPER.items():
        row(name, cut, *measure(data / "graphs" / f"{name}.graph.gz", generations))
