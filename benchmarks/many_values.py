"""Many values: the replicators' three encodings, and one-hot groups against penalties."""

import numba
import numpy as np
from common import header, parser, row, timed
from scipy import sparse

import populace
from populace.replicator import settings
from populace.replicator.encodings import ENCODINGS, Simplex


class Bits:
    """A pair of replicators for each bit of a Gray code, which is scaled to the values.

    It wins nowhere, so it is kept here and not in the package.
    """

    def __init__(self, counts, generations):
        self._counts, self._widths = counts, np.frexp(np.maximum(counts - 1, 1))[1]
        self._firsts = np.cumsum(self._widths) - self._widths
        self._places = np.arange(self._widths.sum()) - self._firsts.repeat(self._widths)
        self._bits = Simplex(np.full(len(self._places), 2), generations)

    def draw(self, rng, samples):
        codes = np.add.reduceat(self._bits.draw(rng, samples) << self._places, self._firsts, axis=1)
        for shift in (1, 2, 4, 8, 16):
            codes ^= codes >> shift
        return codes * self._counts >> self._widths

    def select(self, merits):
        self._bits.select(merits)


@numba.njit
def clashes(x, first, second):
    return (x[first] == x[second]).sum()


@numba.njit
def misfit(x, design, wanted):
    return np.abs((design * x).sum(axis=1) - wanted).sum()


@numba.njit
def rugged(x, centres):
    offsets = x - centres
    return (offsets**2 / 2000 + 1 - np.cos(offsets * np.pi / 8)).sum()


def black_boxes(rng):
    design = np.eye(20) + rng.normal(0, 0.1, (20, 20))
    for k, edges in ((3, 250), (8, 1200)):
        yield (
            f"{k}-colouring",
            populace.BlackBox(clashes, 100, k, args=tuple(rng.integers(100, size=(2, edges)))),
        )
    for k in (8, 1000):
        yield (
            f"fit, {k:,} ordered values",
            populace.BlackBox(misfit, 20, k, args=(design, design @ rng.integers(k, size=20))),
        )
    yield (
        "rugged, 256 ordered values",
        populace.BlackBox(rugged, 20, 256, args=(rng.integers(256, size=20),)),
    )


def encodings():
    ENCODINGS["bits"], settings.ENCODINGS = Bits, (*settings.ENCODINGS, "bits")
    methods = {
        name: populace.Replicator(starts=1, encoding=name)
        for name in ("simplex", "bits", "interval")
    }
    header("Mean cost after 9,600 evaluations", *methods, "auto")
    for name, problem in black_boxes(np.random.default_rng(0)):
        values = [
            [
                populace.solve(problem, method, seed=seed, max_evaluations=9600).value
                for seed in range(10)
            ]
            for method in (*methods.values(), "auto")
        ]
        row(name, *(f"{np.mean(costs):.1f}" for costs in values))


def one_hot():
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    header(
        "Colouring", "Seconds", "D-Wave's annealer, best penalty", "one_hot", "Replicators alone"
    )
    for n, degree, k in ((300, 60, 10), (3000, 10, 3)):
        graph = sparse.triu(sparse.random_array((n, n), density=degree / n, rng=7) != 0, 1)
        Q = sparse.kron(graph, sparse.eye(k), "csr").astype(int)
        problem = populace.QUBO(Q, one_hot=np.arange(n * k).reshape(n, k))
        outcomes = []
        for penalty in (1, 2, 3, 5):
            within = sparse.kron(sparse.eye(n), np.ones((k, k)) - 2 * np.eye(k))
            model = dimod.BQM((Q + penalty * within).toarray(), "BINARY")
            samples, seconds = timed(
                SimulatedAnnealingSampler().sample, model, num_sweeps=10_000, seed=0
            )
            x = np.array([samples.first.sample[v] for v in range(n * k)], int)
            outcomes.append(x @ Q @ x if (x.reshape(n, k).sum(axis=1) == 1).all() else np.inf)
        populace.solve(problem, time_limit=0.05)
        ours = populace.solve(problem, time_limit=seconds, threads=1).value
        row(
            f"{n:,} vertices, {k} colours",
            seconds,
            min(outcomes),
            ours,
            populace.solve(problem, "replicator").value,
        )


if __name__ == "__main__":
    parser(__doc__, data=False).parse_args()
    encodings()
    one_hot()
