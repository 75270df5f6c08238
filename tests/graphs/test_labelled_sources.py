"""Objects of NetworkX and pandas that look like something else."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import populace
from populace import InputError, as_graph


def dense(source):
    return as_graph(source).to_scipy().toarray().tolist()


def test_every_view_of_a_networkx_graph():
    graph = nx.Graph([(0, 1, {"weight": 2}), (1, 2, {"weight": 3}), (2, 3, {}), (0, 3, {})])
    pairs = {v: [(u, data.get("weight", 1)) for u, data in graph[v].items()] for v in graph}
    several = nx.to_dict_of_dicts(nx.MultiGraph(graph))
    for source in (
        graph.edges,
        graph.edges(data=True),
        graph.adj,
        pairs,
        [*pairs.values()],
        several,
    ):
        assert dense(source) == nx.to_numpy_array(graph).tolist()


def test_pairs_may_still_be_labels():
    assert as_graph(nx.to_dict_of_lists(nx.grid_2d_graph(3, 3))).n_edges == 12


def test_square_frames():
    matrix = nx.to_pandas_adjacency(nx.karate_club_graph())
    for frame in (matrix.rename(columns=str), matrix[matrix.columns[::-1]]):
        assert dense(frame) == matrix.to_numpy().tolist()
    assert as_graph(pd.DataFrame(1 - np.eye(3, dtype=int))).n_edges == 3
    with pytest.raises(InputError, match="matrix or edges"):
        as_graph([(0, 1, 5), (1, 2, 5), (2, 2, 1)])


def test_frames_of_edges():
    large = {"source": 2**60 + np.array([0, 2]), "target": 2**60 + np.array([1, 3], np.uint64)}
    assert as_graph(pd.DataFrame(large)).n_vertices == 4
    assert as_graph(pd.DataFrame({"id": [1, 2], "a": [*"xy"], "b": [*"yz"]})).labels == (*"xyz",)


@pytest.mark.parametrize("users", [[101], [101, 102, 103], [1, 1, 2]])
def test_row_numbers_are_not_taken_for_vertices(users):
    rows = [(row, user, 500 + row, 2) for row, user in enumerate(users, 1)]
    with pytest.raises(InputError, match="'id' may or may not hold vertices"):
        as_graph(pd.DataFrame(rows, columns=["id", "user", "item", "weight"]))


def test_ids_may_be_vertices():
    staff = pd.DataFrame({"id": [1, 2, 3], "boss": [4, 1, 1], "calls": [7, 8, 9]})
    assert as_graph(staff, weights="calls").to_scipy().sum() == 48


def test_vertex_weights_follow_their_index():
    weights = pd.DataFrame({"cpu": [9, 1, 2], "memory": [5, 3, 4]}, index=[*"cba"])
    graph = as_graph([("a", "b"), ("b", "c")], vertex_weights=weights)
    assert graph.vertex_weights.tolist() == [[2, 4], [1, 3], [9, 5]]


def test_partitions_as_results_and_as_sets():
    graph = nx.path_graph("abcd")
    assert populace.evaluate(graph, populace.partition(graph, 2)).cut == 1
    assert populace.evaluate(graph, [{"a", "c"}, {"b", "d"}]).cut == 3
    with pytest.raises(InputError, match="two sets"):
        populace.evaluate(graph, [{*"abc"}, {*"cd"}])


def test_quadratic_problems_follow_their_index():
    fields = pd.Series({1: 1, 0: -5})
    assert populace.solve(populace.Ising(fields, {(0, 1): 0.1})).assignment == {0: 1, 1: -1}
    frame = pd.DataFrame([[-1, 4], [0, -2]], [*"ab"], [*"ab"])
    for source in (frame, frame[[*"ba"]], frame.reset_index(drop=True), frame.stack()):
        problem = populace.QUBO(source)
        result = populace.solve(problem, initial=pd.DataFrame({"b": [0], "a": [1]}))
        assert result.assignment == {"a": 0, "b": 1}
        assert problem.evaluate(pd.Series({"b": 1, "a": 0})) == problem.evaluate(result) == -2
    with pytest.raises(InputError, match="same labels"):
        populace.QUBO(frame.rename(columns=str.upper))


def test_a_classifier_follows_the_columns():
    patterns = pd.DataFrame(np.random.default_rng(0).choice([-1, 1], (30, 3)), columns=[*"abc"])
    labels = np.sign(patterns.a - patterns.b + patterns.c)
    result = populace.solve(populace.Perceptron(patterns, labels))
    assert result.assignment == {"a": 1, "b": -1, "c": 1}
    assert (result.predict(patterns[[*"bca"]]) == labels).all()


@pytest.mark.parametrize("problem", [populace.MaxCut, populace.QUBO])
def test_a_misspelt_attribute_is_refused(problem):
    with pytest.raises(InputError, match="'W'"):
        problem(nx.Graph([(0, 1, {"w": 5})]), weight="W")
