"""Which of 40 correlated measurements explain an outcome? The cost is plain Python."""

import numpy as np

import populace

rng = np.random.default_rng(1)
measurements = rng.normal(size=(400, 40)) + rng.normal(size=(400, 1))
causes = [3, 11, 12, 27, 35]
outcome = measurements[:, causes] @ [2.0, -1.5, 1.0, 0.8, -0.6] + rng.normal(size=400)


def information_criterion(chosen):
    """The extended BIC of a least-squares fit to the chosen columns."""
    columns, (rows, candidates) = measurements[:, chosen == 1], measurements.shape
    residuals = outcome - columns @ np.linalg.lstsq(columns, outcome)[0]
    return rows * np.log(np.mean(residuals**2)) + chosen.sum() * np.log(rows * candidates**2)


result = populace.solve(populace.BlackBox(information_criterion, 40), max_evaluations=1000)
print("chosen:", np.flatnonzero(result.x).tolist(), "true:", causes)
