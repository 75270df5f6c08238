import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import misclassified

from populace import Culture, InputError, Perceptron, solve


@given(st.integers(1, 9), st.integers(0, 40), st.integers(0, 99))
def test_cost_is_the_papers(inputs, patterns, seed):
    problem = Perceptron.random(inputs, patterns, seed)
    x = np.random.default_rng(seed).choice([-1, 1], inputs).tolist()
    assert problem.evaluate(x) == misclassified(
        problem.patterns.tolist(), problem.labels.tolist(), x
    )


def test_a_zero_field_is_misclassified():
    assert Perceptron([[1, -1], [1, -1]], [1, -1]).evaluate([1, 1]) == 2


@pytest.mark.parametrize("inputs", [1, 2, 10, 91, 256])
def test_the_teacher_costs_nothing(inputs):
    problem = Perceptron.teacher(inputs, 3 * inputs, seed=4)
    assert problem.evaluate(problem.teacher_weights) == 0


@pytest.mark.parametrize("inputs", [254, 255, 256, 257, 70_000])
def test_extreme_margins_do_not_overflow(inputs):
    # An agent's own string, used as a pattern, has the largest margin that there is.
    one = Culture(side=1)
    x = solve(Perceptron.random(inputs, 1), one).x
    result = solve(Perceptron([x, x, -x], [1, -1, -1]), one)
    assert result.stats["best_value"] == result.value == 1


def test_equal_seeds_do_not_hand_an_agent_the_teacher():
    assert solve(Perceptron.teacher(101, 202, seed=0), Culture(3, max_flips=0), seed=0).value > 20


def test_zeros_and_ones_mean_the_same():
    problem = Perceptron([[0, 1], [1, 1]], [False, True])
    assert (problem.patterns.tolist(), problem.labels.tolist()) == ([[-1, 1], [1, 1]], [-1, 1])


@pytest.mark.parametrize(
    ("patterns", "labels", "cause"),
    [
        ([[0, -1], [1, 1]], [1, 1], "all -1/.1 or all 0/1"),
        ([[1, np.nan]], [1], "finite"),
        ([[1, 1], [1]], [1, 1], "rectangular"),
        ([1, 1], [1, 1], "a row for each pattern"),
        ([[1, 1]], [1, 1], "1 patterns"),
        ([["a"]], [1], "numbers"),
    ],
)
def test_bad_patterns(patterns, labels, cause):
    with pytest.raises(InputError, match=cause):
        Perceptron(patterns, labels)


def test_absurd_sizes_are_refused():
    with pytest.raises(InputError, match="limit"):
        Perceptron.teacher(10**6, 10**6)
    with pytest.raises(InputError, match="GiB"):
        solve(Perceptron.random(3, 10**5), Culture(side=4000))
