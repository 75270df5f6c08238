import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import nnls

from populace import InputError, replicator


@given(
    st.integers(1, 8),
    st.integers(0, 99),
    st.sampled_from([0.7, 1.0, 1.2, 1.8]),
    st.sampled_from([np.array, sparse.coo_array]),
    st.sampled_from([1e-9, 1, 1e9]),
)
def test_matches_non_negative_least_squares(n, seed, omega, form, scale):
    rng = np.random.default_rng(seed)
    design, data = rng.normal(size=(3 * n, n)), rng.normal(size=3 * n)
    a, c = scale * design.T @ design, -scale * design.T @ data
    solution = replicator.solve_lcp(form(a), c, omega=omega)
    assert solution.converged
    assert solution.z == pytest.approx(nnls(design, data)[0], abs=1e-7)
    assert solution.residual == pytest.approx(np.abs(np.minimum(solution.z, solution.y)).max())


def test_failure_is_reported():
    assert not replicator.solve_lcp([[1, -2], [-2, 1]], [-1, -1]).converged
    slow = replicator.solve_lcp([[1, -0.99], [-0.99, 1]], [-1, -1], max_iterations=3)
    assert (slow.converged, slow.iterations, slow.residual > 1) == (False, 3, True)
    assert not replicator.solve_ncp(lambda z: -1 - z, [1.0]).converged


def test_the_equilibrium_is_where_the_flow_ends():
    a = -np.array([[2.0, 0, 3, 0], [0, 3, 3, 0], [3, 3, 9, 1], [0, 0, 1, 1]])
    p, solution = replicator.equilibrium(a)
    assert solution.converged
    assert p == pytest.approx(replicator.evolve(a, [0.25] * 4, 200).final, abs=1e-7)


@pytest.mark.parametrize("start", [[0.0, 0, 0], [5.0, 5, 5]])
def test_a_nonlinear_problem(start):
    def function(z):
        return np.array([z[0] ** 3 - 8 + z[1], np.exp(z[1]) + z[0], np.arctan(z[2] - z[0])])

    solution = replicator.solve_ncp(function, start)
    assert solution.converged
    assert solution.z == pytest.approx([2, 0, 2], abs=1e-8)


def test_bad_input():
    with pytest.raises(InputError, match="positive diagonal"):
        replicator.solve_lcp([[0]], [1])
    with pytest.raises(InputError, match="omega"):
        replicator.solve_lcp([[1]], [1], omega=2)
    with pytest.raises(InputError, match="c must be 1 numbers"):
        replicator.solve_lcp([[1]], [1, 2])
