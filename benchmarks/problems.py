"""Cliques beside cliquer, MaxSAT, and large perceptrons: time to the best-known value."""

import gzip
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from common import best_known, header, parser, row, timed

import populace

SEEDS = 5


def to_target(problem, target, seconds):
    """How many seeds reach it, and the median and longest time of a whole call."""
    populace.solve(problem, time_limit=0.05)
    runs = [
        timed(populace.solve, problem, target=target, time_limit=seconds, threads=1, seed=seed)
        for seed in range(SEEDS)
    ]
    times = [seconds for _, seconds in runs]
    return sum(run.stop != "time_limit" for run, _ in runs), float(np.median(times)), max(times)


def cliquer(path):
    """It is exact, so its time includes the proof."""
    if not shutil.which("cliquer"):
        return "not installed"
    with tempfile.TemporaryDirectory() as folder:
        lines = (gzip.open if path.suffix == ".gz" else open)(path, "rt").readlines()
        plain = Path(folder) / "graph.clq"
        plain.write_text("".join(line for line in lines if line[0] in "pe"))
        try:
            command = ["cliquer", "-q", "-q", "-u", plain]
            return timed(subprocess.run, command, capture_output=True, timeout=5, check=True)[1]
        except subprocess.TimeoutExpired:
            return "over 5"


def cliques(data):
    header(
        "Graph",
        "Best known",
        f"Reached of {SEEDS}",
        "Median s",
        "Longest",
        "cliquer s",
        "Replicators alone",
    )
    for (family, name), value in best_known(data).items():
        if family in ("dimacs", "bhoslib"):
            path = next((data / family).glob(f"{name}.clq*"))
            problem = populace.read_problem(path)
            alone = populace.solve(problem, "replicator").value
            row(name, int(value), *to_target(problem, value, 5), cliquer(path), alone)


def clauses(data):
    header(
        "Formula",
        "Listed",
        f"Reached of {SEEDS}",
        "Median s",
        "Longest",
        "Value after 1 s",
        "Replicators alone",
    )
    for path in sorted([*data.glob("satlib/*.cnf"), *data.glob("maxsat_random/*.cnf")]):
        problem = populace.read_problem(path)
        value = best_known(data).get(("maxsat_random", path.stem), 0)
        later = populace.solve(problem, time_limit=1, threads=1).value
        alone = populace.solve(problem, "replicator").value
        row(path.stem, int(value), *to_target(problem, value, 5 if value else 1), later, alone)


def perceptrons(_):
    header("Labels", "M / F", "Solved of 10", "Median s", "Longest")
    populace.solve(populace.Perceptron.random(1001, 2000), time_limit=0.3)
    for labels, load, seconds in (
        ("teacher", 2, 1),
        ("teacher", 1.5, 1),
        ("random", 0.7, 5),
        ("random", 0.75, 2),
    ):
        problems = [
            getattr(populace.Perceptron, labels)(1001, round(load * 1001), 100 + s)
            for s in range(10)
        ]
        runs = [
            timed(populace.solve, problem, time_limit=seconds, threads=1) for problem in problems
        ]
        times = [seconds for _, seconds in runs]
        row(
            labels,
            str(load),
            sum(run.value == 0 for run, _ in runs),
            float(np.median(times)),
            max(times),
        )


if __name__ == "__main__":
    data = parser(__doc__).parse_args().data
    for table in (cliques, clauses, perceptrons):
        table(data)
