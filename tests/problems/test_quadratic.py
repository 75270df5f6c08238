"""The conventions of QUBO, Ising and MaxCut, and every method against brute force."""

import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from populace import QUBO, Culture, InputError, Ising, MaxCut, Replicator, solve

entries = st.sampled_from([0, 0, 0, -7, -2, -1, 1, 3, 50])
squares = st.integers(0, 7).flatmap(lambda n: arrays(int, (n, n), elements=entries))


def problem_and_oracle(kind, q):
    upper = np.triu(q, 1)
    if kind == "ising":
        return Ising(q.sum(0), q, 3), lambda s: q.sum(0) @ s + s @ q @ s + 3
    if kind == "maxcut":
        return MaxCut(upper + upper.T, 3), lambda x: (upper * (x[:, None] != x)).sum() + 3
    return QUBO(q, 3, maximize=kind == "max"), lambda x: x @ q @ x + 3


@given(squares, st.sampled_from(["min", "max", "ising", "maxcut"]), st.sampled_from([1, 0.125]))
def test_every_method_against_brute_force(q, kind, scale):
    problem, oracle = problem_and_oracle(kind, q * scale)
    every = [np.array(x, int) for x in itertools.product(problem.levels, repeat=len(q))]
    if kind == "maxcut":
        every = every[: max(1, len(every) // 2)]
    ranked = sorted(map(oracle, every), reverse=kind in ("max", "maxcut"))
    for method in ("auto", "exhaustive"):
        result = solve(problem, method)
        assert (result.value, oracle(result.x), result.stop) == (ranked[0], ranked[0], "optimal")
        several = solve(problem, method, n_solutions=9).solutions
        assert [value for _, value in several] == [oracle(x) for x, _ in several] == ranked[:9]
        assert len({tuple(x) for x, _ in several}) == len(several)
    culture, replicator = solve(problem, Culture(3)), solve(problem, Replicator(generations=30))
    assert culture.value == oracle(culture.x) == culture.stats["best_value"]
    assert replicator.value == oracle(replicator.x)
    assert replicator.value in replicator.stats["start_values"]


def test_a_symmetric_matrix_counts_twice_except_as_a_graph():
    symmetric, triangular = [[0, 5], [5, 0]], [[0, 5], [0, 0]]
    assert [QUBO(q).evaluate([1, 1]) for q in (symmetric, triangular)] == [10, 5]
    assert [Ising(None, j).evaluate([1, -1]) for j in (symmetric, triangular)] == [-10, -5]
    assert [MaxCut(w).evaluate([0, 1]) for w in (symmetric, triangular)] == [5, 5]
    assert MaxCut({("a", "b"): 5, ("b", "a"): 5}).evaluate([0, 1]) == 5


def test_labels_come_back():
    q = {("a", "a"): -1, ((1, 2), (1, 2)): -2, ("a", (1, 2)): 4, (None, "a"): 1, (None, None): -1}
    result = solve(QUBO(q))
    assert result.assignment == {"a": 0, (1, 2): 1, None: 1}
    assert QUBO(q).evaluate(result.assignment) == result.value == -3
    assert solve(QUBO({(2, 2): -1, (0, 1): 1, (0, 0): 1, (1, 1): 1})).x.tolist() == [0, 0, 1]
    assert solve(Ising({"alone": -1, "a": 1}, {("a", "b"): 1})).assignment == {
        "alone": 1,
        "a": -1,
        "b": 1,
    }
    assert solve(Ising([1, 0], {(0, 1): -1})).x.tolist() == [-1, -1]


def test_networkx_graphs():
    graph = nx.Graph([("a", "b", {"weight": -3, "w": 1}), ("b", "c")])
    graph.add_node("d", weight=-2)
    assert solve(QUBO(graph)).value == -5
    assert solve(Ising(None, graph)).value == -6
    assert (solve(MaxCut(graph)).value, solve(MaxCut(graph, weight="w")).value) == (1, 2)
    assert solve(MaxCut(nx.MultiGraph([(0, 1), (1, 0)]))).value == 2
    assert solve(MaxCut(nx.petersen_graph())).value == 12


def test_values_are_exact_and_inputs_untouched():
    q = np.array([[2**62 + 1, 2**62], [2**62, 0]])
    problem = QUBO(sparse.csr_array(q), offset=1)
    assert problem.evaluate([1, 1]) == 3 * 2**62 + 2
    assert QUBO([[1e16, 0.5], [0, -1e16]]).evaluate([1, 1]) == 0.5
    dense = np.array([[-1.5]])
    problem, dense[0, 0] = QUBO(dense), 7
    assert solve(problem).value == -1.5


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: QUBO([[np.nan]]), "finite"),
        (lambda: QUBO({(0, 1): np.inf}), "finite"),
        (lambda: QUBO([[1]], np.inf), "offset"),
        (lambda: QUBO([[1e300]]), "too large"),
        (lambda: QUBO([[1, 2]]), "square"),
        (lambda: QUBO({"a": 1}), "pairs"),
        (lambda: QUBO({(0, 1): "x"}), "numbers"),
        (lambda: QUBO(sparse.coo_array((10**9, 10**9))), "limits"),
        (lambda: Ising([np.nan], [[0]]), "finite"),
        (lambda: Ising([1], np.eye(2)), "1 entries"),
        (lambda: Ising(np.eye(2), [1, 1]), "order"),
        (lambda: Ising({"a": 1}, np.eye(2)), "'a'"),
        (lambda: MaxCut({(0, 1): np.nan}), "finite"),
        (lambda: solve(QUBO([[1]]), initial=[2]), "only 0 and 1"),
        (lambda: solve(QUBO([[1]]), initial={"a": 1}), "variables"),
        (lambda: solve(QUBO([[1]]), "culture", initial=[1]), "initial"),
        (lambda: solve(QUBO([[1]]), "replicator", n_solutions=2), "n_solutions"),
        (lambda: solve(QUBO([[1]]), Replicator(omega=1.5)), "omega"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
