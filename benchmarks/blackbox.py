"""Black boxes: ranks on ioh's pseudo-Boolean suite, evaluations a second, and deceptive traps."""

import json
from pathlib import Path

import ioh
import numba
import numpy as np
from blackbox_peers import PEERS
from common import header, parser, row, timed
from scipy.stats import rankdata

import populace

N = 100
BUDGETS = (500, 1000, 2000, 5000)
INSTANCES = (1, 2, 51)  # as defined, with bits inverted, and with variables shuffled


def ours(cost, n, evaluations, seed):
    populace.solve(populace.BlackBox(cost, n), max_evaluations=evaluations, seed=seed, threads=1)


def best_values(optimiser, seed):
    """For each of the 25 functions, the best value after each budget. ioh maximises."""
    table = []
    for number in range(1, 26):
        function = ioh.get_problem(number, INSTANCES[number % 3], N, ioh.ProblemClass.PBO)
        seen = []

        def cost(x, function=function, seen=seen):
            seen.append(function(x.tolist()))
            return -seen[-1]

        optimiser(cost, N, BUDGETS[-1], seed)
        table.append([round(max(seen[:budget]), 6) for budget in BUDGETS])
    return table


def ranks(store):
    """The peers take twenty minutes, so their values are kept in `store`."""
    peers = json.loads(store.read_text()) if store.exists() else {}
    for name in (name for name in PEERS if name not in peers):
        peers[name] = best_values(PEERS[name], 0)
        store.write_text(json.dumps(peers))
    tables = [[best_values(ours, seed), *peers.values()] for seed in range(5)]
    means = rankdata(-np.array(tables), axis=1).mean(axis=(0, 2))
    header("Mean rank after evaluations:", *BUDGETS)
    for name, values in zip(["Populace", *peers], means, strict=True):
        row(name, *(f"{value:.2f}" for value in values))


@numba.njit
def traps(x, order):
    """Blocks of four bits, each best at all ones, but sloping towards all zeros."""
    cost = 0
    for first in range(0, len(order), 4):
        ones = 0
        for place in range(first, first + 4):
            ones += x[order[place]]
        cost += 0 if ones == 4 else 1 + ones
    return cost


def rates():
    order = np.random.default_rng(0).permutation(N)
    problem = populace.BlackBox(traps, N, args=(order,))
    header("Optimiser", "Evaluations a second")
    for name, box, evaluations in (
        ("Populace, compiled cost", problem, 10**6),
        ("Populace, called from Python", populace.BlackBox(lambda x: traps(x, order), N), 10**5),
    ):
        populace.solve(box, max_evaluations=10**4)
        result, seconds = timed(populace.solve, box, max_evaluations=evaluations, threads=1)
        row(name, f"{result.stats['evaluations'] / seconds:,.0f}")
    for name, peer in PEERS.items():
        peer(lambda x: traps(x, order), N, 100, 0)
        row(name, f"{2000 / timed(peer, lambda x: traps(x, order), N, 2000, 0)[1]:,.0f}")


def deception():
    header("Traps", "Solved of 20", "Median seconds", "Slowest", "Median evaluations")
    for blocks in (15, 60):
        results = []
        for seed in range(20):
            order = np.random.default_rng(seed).permutation(4 * blocks)
            problem = populace.BlackBox(traps, len(order), args=(order,))
            results.append(populace.solve(problem, seed=seed, threads=1, target=0, time_limit=5))
        seconds = [result.seconds for result in results]
        evaluations = np.median([result.stats["evaluations"] for result in results])
        solved = sum(result.value == 0 for result in results)
        row(blocks, solved, float(np.median(seconds)), max(seconds), f"{evaluations:,.0f}")


if __name__ == "__main__":
    arguments = parser(__doc__, data=False)
    arguments.add_argument("store", type=Path, help="a JSON file for the peers' values")
    ranks(arguments.parse_args().store)
    rates()
    deception()
