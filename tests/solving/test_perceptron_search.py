import numpy as np
import pytest
from oracles import misclassified

from populace import InputError, Perceptron, solve


@pytest.mark.parametrize("method", ["auto", "replicator"])
def test_finds_the_teacher_and_predicts_as_it_does(method):
    problem = Perceptron.teacher(301, 602, seed=2)
    result = solve(problem, method)
    assert (result.x == problem.teacher_weights).all() and result.stop == "optimal"
    unseen = Perceptron.random(301, 50, seed=9).patterns
    assert (result.predict(unseen) == np.sign(unseen @ problem.teacher_weights)).all()


def test_learns_random_labels():
    assert solve(Perceptron.random(401, 260)).value == 0


@pytest.mark.parametrize("inputs", [23, 24])
def test_without_a_perfect_fit_it_matches_exhaustive_search(inputs):
    problem = Perceptron.random(inputs, 60)
    results = [solve(problem, threads=threads) for threads in (1, 3)]
    assert results[0].value == solve(problem, "exhaustive").value > 0
    assert results[0].value == misclassified(problem.patterns, problem.labels, results[0].x)
    assert (results[0].x == results[1].x).all()


def test_degenerate_patterns_do_not_upset_the_messages():
    assert solve(Perceptron(np.ones((90, 41)), np.arange(90) % 3 > 0)).value == 30


def test_labels_come_back_as_they_were_written():
    result = solve(Perceptron([[1, 1, 1], [0, 0, 0]], [1, 0]))
    assert result.predict([[0, 0, 0], [1, 1, 1]]).tolist() == [0, 1]
    with pytest.raises(InputError, match="3 columns"):
        result.predict([[1, 1]])
