import random

import numpy as np
import pytest
from oracles import matrix_of

from populace import BlackBox, Culture, InputError, Perceptron, solve

COUNTS = [3, 2, 5, 3]
STAR_AND_TAIL = [(0, 1, 1), (0, 2, 1), (0, 3, 1), (3, 4, 1)]
NETWORKS = {
    "ring": [[(a - 1) % 5, (a + 1) % 5] for a in range(5)],
    "complete": [[b for b in range(5) if b != a] for a in range(5)],
    "graph": [[1, 2, 3], [0], [0], [0, 4], [3]],
}


def cost(x):
    return (x[0] * 7 + x[1] * 3 + x[2] * x[3]) % 5 + x[2]


def literally(near, similarity, rng):
    """Returns the lowest cost, the flips and the picks of active agents."""
    strings = [[rng.randrange(count) for count in COUNTS] for _ in near]

    def differences(a, b):
        return [k for k in range(4) if strings[a][k] != strings[b][k]]

    def open_to(a, b):
        return 0 < len(differences(a, b)) < 5 - similarity

    flips = picks = 0
    while active := [a for a in range(5) if any(open_to(a, b) for b in near[a])]:
        a, picks = rng.choice(active), picks + 1
        b = rng.choice(near[a])
        meets = not similarity or rng.random() < 1 - len(differences(a, b)) / 4
        if differences(a, b) and meets and cost(strings[a]) >= cost(strings[b]):
            k = rng.choice(differences(a, b))
            strings[a][k], flips = strings[b][k], flips + 1
    return min(map(cost, strings)), flips, picks


@pytest.mark.parametrize("similarity", [False, True])
@pytest.mark.parametrize("name", NETWORKS)
def test_statistics_match_a_literal_implementation(name, similarity):
    rng = random.Random(0)
    expected = np.array([literally(NETWORKS[name], similarity, rng) for _ in range(1500)]).T
    network = (
        {"topology": matrix_of(5, STAR_AND_TAIL)}
        if name == "graph"
        else {"topology": name, "agents": 5}
    )
    settings = Culture(20, 10**6, 1500, True, similarity=similarity, **network)
    stats = solve(BlackBox(cost, 4, COUNTS), settings).stats
    assert set(stats["run_stops"]) == {"frozen"}
    names = ("run_values", "run_flips", "run_relaxation_times")
    for statistic, reference in zip(names, expected, strict=True):
        error = np.sqrt((np.var(reference) + np.var(stats[statistic])) / 1500)
        assert abs(np.mean(stats[statistic]) - reference.mean()) < 4 * error, statistic


@pytest.mark.parametrize("mutation", [0.05, 1e-15])
def test_mutation_runs_to_the_step_limit_and_beats_freezing(mutation):
    problem = Perceptron.teacher(15, 30)
    frozen, mutated = (
        solve(problem, Culture(side=2, runs=20, max_flips=5000, mutation=rate)).stats
        for rate in (0, mutation)
    )
    assert mutated["run_flips"] == [5000] * 20
    assert np.mean(mutated["run_values"]) < np.mean(frozen["run_values"]) - 1


@pytest.mark.parametrize(
    "bad",
    [{"agents": 9}, {"topology": "star"}, {"mutation": 2}, {"side": 3, "topology": np.eye(2)}],
)
def test_bad_settings(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        Culture(**bad)
