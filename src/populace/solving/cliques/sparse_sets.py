"""An independent set of a large, sparse graph, which is found best as a QUBO.

Reduction then solves trees and fringes exactly, and annealing orders the graph as a whole.
"""

import numpy as np

from populace.arrays import Array
from populace.budget import Budget
from populace.graphs.lists import owners_of
from populace.problems.base import Answer
from populace.problems.coefficients import indexed
from populace.problems.max_clique import MaxClique
from populace.problems.qubo import QUBO
from populace.solving.quadratic.search import search


def search_as_qubo(problem: MaxClique, budget: Budget, goal: float, starts: list[Array]) -> Answer:
    """An edge costs what its lighter end weighs, so dropping that end never loses."""
    graph, vertices = problem.graph, np.arange(problem.n_variables, dtype=np.int32)
    owners, weights = owners_of(graph._starts), graph.vertex_weights
    once = owners < graph._neighbours
    ends, others = owners[once], graph._neighbours[once]
    rows, columns = np.append(vertices, ends), np.append(vertices, others)
    values = np.append(weights, -np.minimum(weights[ends], weights[others]))
    qubo = QUBO(indexed("weights", range(len(vertices)), rows, columns, values), maximize=True)
    answer = search(qubo, budget, qubo.to_cost(-goal) + qubo.resolution, starts, 1)
    return answer._replace(x=problem.to_x(answer.x))
