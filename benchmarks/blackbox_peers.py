"""Nevergrad's and pymoo's optimisers for bit strings, as f(cost, n, evaluations, seed)."""

import warnings
from functools import partial

import numpy as np

NEVERGRAD = (
    "DiscreteOnePlusOne",
    "DiscreteLenglerOnePlusOne",
    "NGOpt",
    "DoubleFastGADiscreteOnePlusOne",
)


def nevergrad(name, cost, n, evaluations, seed):
    with warnings.catch_warnings(action="ignore"):
        import nevergrad as ng

        bits = ng.p.TransitionChoice([0, 1], repetitions=n, ordered=False)
        bits.random_state.seed(seed)
        optimiser = ng.optimizers.registry[name](bits, budget=evaluations)
        optimiser.minimize(lambda x: cost(np.array(x)))


def pymoo(population, cost, n, evaluations, seed):
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover.pntx import TwoPointCrossover
    from pymoo.operators.mutation.bitflip import BitflipMutation
    from pymoo.operators.sampling.rnd import BinaryRandomSampling
    from pymoo.optimize import minimize

    class Bits(Problem):
        def _evaluate(self, rows, out, **_):
            out["F"] = np.array([cost(x) for x in rows.astype(np.int64)])

    algorithm = GA(
        pop_size=population,
        sampling=BinaryRandomSampling(),
        crossover=TwoPointCrossover(),
        mutation=BitflipMutation(),
        eliminate_duplicates=True,
    )
    minimize(Bits(n_var=n, xl=0, xu=1, vtype=bool), algorithm, ("n_eval", evaluations), seed=seed)


PEERS = {f"Nevergrad {name}": partial(nevergrad, name) for name in NEVERGRAD} | {
    f"pymoo GA, population {size}": partial(pymoo, size) for size in (20, 100)
}
