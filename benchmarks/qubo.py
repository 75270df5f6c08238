"""QUBOs: time to the best-known value, penalty problems, and a million variables."""

import itertools
import resource

import dimod
import openjij
from common import best_known, geometric_mean, header, np, parser, row, timed
from dwave.samplers import SimulatedAnnealingSampler, TabuSampler
from scipy import sparse

import populace
from populace.interop.dimod import PopulaceSampler


def model_of(matrix):
    matrix = sparse.coo_array(matrix)
    model = dimod.BQM(matrix.shape[0], "BINARY")
    model.add_linear_from_array(matrix.diagonal().astype(float))
    entries = zip(matrix.row.tolist(), matrix.col.tolist(), matrix.data.tolist(), strict=True)
    model.add_quadratic_from(entry for entry in entries if entry[0] != entry[1])
    return model


def public_instances(data):
    """Each as a matrix to be minimised, with its best-known value."""
    for (family, name), value in best_known(data).items():
        if family == "orlib":
            stem, instance = name.split("-")
            path = next(p for p in (data / family).iterdir() if p.name.split(".")[0] == stem)
            problem, sign = populace.read_problem(path, instance=int(instance)), -1
        elif family == "biqmac_qubo":
            problem, sign = populace.read_problem(next((data / family).glob(f"{name}.sp*"))), 1
        else:
            continue
        _, rows, columns, values = problem.terms
        matrix = sparse.coo_array((sign * values, (rows, columns)), (problem.n_variables,) * 2)
        yield name, matrix.tocsr(), sign * value


def time_to_best(data):
    """Medians of five seeds. Each solver starts from its own model, made afresh and not timed."""
    results = {}
    for name, matrix, best in public_instances(data):
        model, times = model_of(matrix), []
        for seed in range(5):
            options = {"seed": seed, "threads": 1, "target": best, "time_limit": 2}
            result, ours = timed(populace.solve, populace.QUBO(matrix), **options)
            assert result.x @ matrix @ result.x <= best, name
            _, adapter = timed(PopulaceSampler().sample, model, **options)
            _, theirs = timed(
                TabuSampler().sample, model, timeout=2000, energy_threshold=best, seed=seed
            )
            times.append((ours, adapter, theirs))
        family = name.split("-")[0] if name.startswith("bqp") else name[:3].rstrip("0123456789")
        results.setdefault(family, []).append((*np.median(times, 0), np.max(times, 0)[0]))
    header(
        "Family",
        "Instances",
        "ms",
        "Slowest run, ms",
        "Tabu, ms",
        "Speed-up",
        "Least",
        "Through dimod",
    )
    for family, table in {**results, "all": list(itertools.chain(*results.values()))}.items():
        ours, adapter, theirs, slowest = 1e3 * np.array(table).T
        ratios = geometric_mean(theirs / ours), min(theirs / ours), geometric_mean(theirs / adapter)
        row(family, len(table), geometric_mean(ours), max(slowest), geometric_mean(theirs), *ratios)


def with_penalty(objective, constraints, wanted, penalty):
    """Adds penalty * |constraints x - wanted|**2, less its constant."""
    squares = constraints.T @ constraints - 2 * np.diag(wanted @ constraints)
    return (
        objective + penalty * squares,
        objective,
        lambda x: np.array_equal(constraints @ x, wanted),
    )


def assignment(rng, n, penalty):
    lines = np.vstack([np.kron(np.eye(n), np.ones(n)), np.kron(np.ones(n), np.eye(n))])
    return with_penalty(np.diag(rng.integers(1, 100, n * n)), lines, np.ones(2 * n), penalty)


def colouring(rng, n, colours, degree):
    """The objective counts edges whose ends share a colour. A proper colouring exists."""
    hidden = rng.integers(colours, size=n)
    edges = np.triu(rng.random((n, n)) < degree / n) & (hidden[:, None] != hidden)
    one_each = np.kron(np.eye(n), np.ones(colours))
    return with_penalty(np.kron(edges, np.eye(colours)), one_each, np.ones(n), 2)


def knapsack(rng, n):
    weights, values = rng.integers(1, 50, (2, n))
    capacity = int(weights.sum()) // 2
    slack = 2 ** np.arange(capacity.bit_length())
    objective = np.diag(np.append(-values, 0 * slack))
    return with_penalty(objective, np.append(weights, slack)[None], np.array([capacity]), 50)


def anneal_for(seconds, sampler, model):
    """As one long anneal and as twenty short ones, of which the better counts."""
    short, long = (
        min(timed(sampler.sample, model, num_sweeps=sweeps)[1] for _ in range(3))
        for sweeps in (200, 2200)
    )
    sweep = (long - short) / 2000
    runs = [
        sampler.sample(model, num_sweeps=int(seconds / sweep / n), num_reads=n) for n in (1, 20)
    ]
    best = min((samples.first for samples in runs), key=lambda first: first.energy)
    return np.array([best.sample[v] for v in range(len(model))])


def penalties(seconds):
    rng = np.random.default_rng(1)
    problems = {
        "assignment 12 x 12": assignment(rng, 12, 200),
        "assignment 30 x 30": assignment(rng, 30, 200),
        "assignment 20 x 20, penalty 1e6": assignment(rng, 20, 10**6),
        "colouring, 100 x 4": colouring(rng, 100, 4, 11),
        "colouring, 400 x 5": colouring(rng, 400, 5, 15),
        "knapsack, 30 items": knapsack(rng, 30),
        "knapsack, 200 items": knapsack(rng, 200),
    }
    header(f"Objective after {seconds} s", "Populace", "dwave-sa", "openjij-sa")
    for name, (matrix, objective, feasible) in problems.items():
        model = model_of(matrix)
        answers = [populace.solve(populace.QUBO(matrix), time_limit=seconds, threads=1).x]
        answers += [
            anneal_for(seconds, s, model)
            for s in (SimulatedAnnealingSampler(), openjij.SASampler())
        ]
        row(name, *(int(x @ objective @ x) if feasible(x) else "infeasible" for x in answers))


def million():
    n, rng = 10**6, np.random.default_rng(0)
    entries = rng.integers(-100, 101, 4 * n), rng.integers(n, size=(2, 4 * n), dtype=np.int32)
    problem = populace.QUBO(sparse.coo_array(entries, (n, n)))
    result, seconds = timed(populace.solve, problem, time_limit=20)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"\nA million variables, 20 s allowed: {result.value} in {seconds:.2f} s and {peak:.2f} GiB"
    )


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("parts", nargs="+", choices=["best", "penalties", "million"])
    options = arguments.parse_args()
    populace.solve(populace.QUBO(np.random.default_rng(0).normal(size=(400, 400))), time_limit=0.5)
    parts = {
        "best": lambda: time_to_best(options.data),
        "penalties": lambda: penalties(0.3),
        "million": million,
    }
    for part in options.parts:
        parts[part]()
