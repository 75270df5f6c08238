"""Colour a planar map with five colours. A compiled delta makes each trial cost a few steps."""

import numba

import populace
from populace.testing import check_problem


@numba.njit
def clashes(colours, starts, neighbours):
    total = 0
    for v in range(len(colours)):
        for u in neighbours[starts[v] : starts[v + 1]]:
            total += colours[u] == colours[v]
    return total // 2


@numba.njit
def recoloured(colours, v, colour, starts, neighbours):
    change = 0
    for u in neighbours[starts[v] : starts[v + 1]]:
        change += int(colours[u] == colour) - int(colours[u] == colours[v])
    return change


borders = populace.generate.mesh(500).to_scipy()
problem = populace.BlackBox(
    clashes, 500, values=5, delta=recoloured, args=(borders.indptr, borders.indices)
)
check_problem(problem)
result = populace.solve(problem, target=0)
print(f"{result.value:g} clashes after {result.stats['evaluations']:,} evaluations")
