"""Elo ratings from a round robin."""

import numpy as np

from connectgen.core.batch import Array


def elo_ratings(points: Array) -> Array:
    """Bradley-Terry ratings with mean 0, where `points[i, j]` is what i scored against j.

    Each pair is credited with one extra draw, which keeps a clean sweep finite.
    """
    points = points + 0.5 * (1 - np.eye(len(points)))
    games, strength = points + points.T, np.zeros(len(points))
    for _ in range(500):  # Newton's method on the log-likelihood, in steps of at most 1
        expected = 1 / (1 + np.exp(strength - strength[:, None]))
        weights = games * expected * (1 - expected)
        curvature = np.diag(weights.sum(axis=1)) - weights + 1  # the 1 pins the mean
        step = np.linalg.solve(curvature, (points - games * expected).sum(axis=1))
        strength += step / max(abs(step).max(), 1)
        if abs(step).max() < 1e-9:
            break
    ratings: Array = (strength - strength.mean()) * 400 / np.log(10)
    return ratings
