"""Kauffman's NK landscape, searched by the default method and by culture on two networks."""

import numba
import numpy as np

import populace

N, K = 60, 4
rng = np.random.default_rng(0)
inputs = np.array(
    [[gene, *rng.choice(np.delete(np.arange(N), gene), K, False)] for gene in range(N)]
)
contributions = rng.random((N, 2 ** (K + 1)))


@numba.njit
def unfitness(genes, inputs, contributions):
    total = 0.0
    for gene in range(len(genes)):
        context = 0
        for other in inputs[gene]:
            context = 2 * context + genes[other]
        total += contributions[gene, context]
    return -total / len(genes)


problem = populace.BlackBox(unfitness, N, args=(inputs, contributions))
methods = {
    "auto": "auto",
    "culture on a lattice": populace.Culture(side=10),
    "culture, all to all": populace.Culture(topology="complete", agents=100),
}
for name, method in methods.items():
    print(f"{name}: fitness {-populace.solve(problem, method, max_evaluations=100_000).value:.4f}")
