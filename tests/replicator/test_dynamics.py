import numpy as np
import pytest
from scipy.integrate import solve_ivp

from populace import InputError, replicator

HAWK_DOVE = np.array([[-1.0, 2], [0, 1]])  # a prize of 2, and fights that cost 4
ROCK_PAPER_SCISSORS = np.array([[0.0, -1, 1], [1, 0, -1], [-1, 1, 0]])
SYMMETRIC = np.array([[1.0, 4, 2], [4, 0, 3], [2, 3, 1]])
START = [0.5, 0.3, 0.2]


def test_constant_fitness_follows_the_closed_form():
    f = np.array([1.0, 2, 3])
    path = replicator.evolve(lambda _: f, START, 40)
    expected = START * np.exp(np.outer(path.times, f))
    assert np.allclose(path.proportions, expected / expected.sum(1)[:, None], rtol=1e-7, atol=0)
    final = replicator.iterate(lambda _: f, START, 5).final
    assert final == pytest.approx(START * f**5 / (START @ f**5))


def test_hawk_dove_settles_while_mean_fitness_falls():
    path = replicator.evolve(HAWK_DOVE, [0.1, 0.9], 60)
    assert path.final == pytest.approx([0.5, 0.5])
    assert path.mean_fitness == pytest.approx(1 - 2 * path.proportions[:, 0] ** 2)
    assert (np.diff([replicator.potential(HAWK_DOVE, p) for p in path.proportions]) > -1e-12).all()
    assert replicator.iterate(HAWK_DOVE, [0.1, 0.9], 300, background=2).final == pytest.approx(0.5)
    assert replicator.equilibrium(HAWK_DOVE)[0] == pytest.approx([0.5, 0.5])


def test_rock_paper_scissors_conserves_the_product():
    path = replicator.evolve(ROCK_PAPER_SCISSORS, START, 100)
    assert path.proportions.prod(axis=1) == pytest.approx(0.03, rel=1e-7)
    assert np.ptp(path.proportions[:, 0]) > 0.3


def test_the_extinct_stay_extinct():
    assert replicator.evolve(SYMMETRIC, [0, 0.5, 0.5], 10).proportions[:, 0].max() == 0


@pytest.mark.parametrize(
    ("matrix", "has_potential", "is_lyapunov"),
    [
        (SYMMETRIC, True, True),
        (HAWK_DOVE, True, False),
        (SYMMETRIC + np.array([0, 0.05, 0]), True, False),
        (ROCK_PAPER_SCISSORS, False, True),  # mean fitness is always 0
        (ROCK_PAPER_SCISSORS + 0.3 * np.diag([1, 0, 0]), False, False),
        (np.array([[2.0, 2], [1, 1]]), True, True),
    ],
)
def test_potential_and_lyapunov_are_different_questions(matrix, has_potential, is_lyapunov):
    for fitness in (matrix, matrix.dot):
        assert replicator.has_potential(fitness, len(matrix)) == has_potential
        assert replicator.mean_fitness_is_lyapunov(fitness, len(matrix)) == is_lyapunov


@pytest.mark.parametrize("fitness", [SYMMETRIC + np.array([1, 5, 2]), lambda p: -np.exp(p)])
def test_the_flow_is_the_shahshahani_gradient_of_the_potential(fitness):
    p, direction = np.array(START), np.array([1.0, -3, 2])
    ahead, behind = (replicator.potential(fitness, p + h * direction) for h in (1e-5, -1e-5))
    product = replicator.shahshahani(replicator.velocity(fitness, p), direction, p)
    assert product == pytest.approx((ahead - behind) / 2e-5, rel=1e-6)


def test_lotka_volterra_has_the_same_orbits_in_rescaled_time():
    a = np.random.default_rng(0).normal(size=(3, 3))
    b, c = replicator.to_lotka_volterra(a)
    start = replicator.to_densities(START)
    z = solve_ivp(
        lambda _, z: z * (c + b @ z) / (1 + z.sum()), (0, 3), start, rtol=1e-9, atol=1e-12
    )
    for fitness in (a, replicator.from_lotka_volterra(b, c)):
        final = replicator.evolve(fitness, START, 3).final
        assert final == pytest.approx(replicator.to_proportions(z.y[:, -1]), rel=1e-6)


def test_mutation_alone_follows_the_closed_form():
    path = replicator.evolve(np.zeros((2, 2)), [1, 0], 5, mutation=[[0.7, 0.3], [0.1, 0.9]])
    assert path.proportions[:, 0] == pytest.approx(0.25 + 0.75 * np.exp(-0.4 * path.times))


def test_selection_and_mutation_reach_the_quasispecies():
    f = np.array([3.0, 1, 1, 1])
    flips = np.kron(*[[[0.9, 0.1], [0.1, 0.9]]] * 2)
    values, vectors = np.linalg.eig(flips.T * f)
    leading = vectors[:, values.argmax()]
    for mutation in (flips, replicator.bit_flip_mutation(2, 0.1)):
        path = replicator.iterate(lambda _: f, [0.25] * 4, 100, mutation=mutation)
        assert path.final == pytest.approx(leading / leading.sum())
    assert replicator.uniform_mutation(0.5)(np.array([1.0, 0])).tolist() == [0.75, 0.25]


def test_crossover_wears_linkage_away_geometrically():
    table = np.zeros((4, 4, 4))
    for i, j in np.ndindex(4, 4):
        table[i, j, i] += 0.8
        table[i, j, i & 2 | j & 1] += 0.2
    for crossover in (table, replicator.one_point_crossover(2, 0.2)):
        p = replicator.iterate(
            np.ones((4, 4)), [0.5, 0, 0, 0.5], 9, crossover=crossover
        ).proportions
        assert p[:, 0] * p[:, 3] - p[:, 1] * p[:, 2] == pytest.approx(0.25 * 0.8 ** np.arange(10))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: replicator.evolve(SYMMETRIC, [0.5, 0.5], 1), "2 x 2"),
        (lambda: replicator.evolve(SYMMETRIC, [1, 1, 1], 1), "add up to 1"),
        (lambda: replicator.evolve(lambda p: p * np.nan, START, 1), "finite"),
        (lambda: replicator.iterate(HAWK_DOVE, [0.9, 0.1], 1), "background"),
        (lambda: replicator.iterate(SYMMETRIC, START, 1, mutation=SYMMETRIC), "chances"),
        (lambda: replicator.potential(ROCK_PAPER_SCISSORS, START), "no potential"),
        (lambda: replicator.has_potential(np.exp), "needs n"),
        (lambda: replicator.to_densities([1, 0]), "last proportion"),
        (lambda: replicator.equilibrium(np.eye(2)), "evolve"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
