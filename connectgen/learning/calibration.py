"""Fitting `master`'s calibration to what follows its values, when it plays on against itself."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from connectgen.analysis.variety import varied_opening
from connectgen.core.batch import Array, Batch, concatenate
from connectgen.core.rows import rows_of_plies
from connectgen.core.stop import Stop
from connectgen.games.spec import Rules
from connectgen.parallel.threads import Threads
from connectgen.players.model_file import SUREST, Calibration
from connectgen.players.spec import make_spec
from connectgen.selfplay.driver import SelfPlay
from connectgen.selfplay.settings import Settings, make_settings

STAGES = 4
LEAST_SLOPE = 0.05
CAUTION = 20.0  # pulls each curve toward the plain values, as strongly as so many rows would


def self_play(settings: Settings, games: range, workers: int) -> Batch:
    """Each worker plays an equal share, so that a network's batches are as full as can be."""

    @contextmanager
    def job(stop: Stop) -> Iterator[Callable[[range], Batch]]:
        with SelfPlay(settings, stop) as table:
            yield table.play

    size = -(-len(games) // workers)
    with Threads(job, workers) as pool:
        return concatenate(pool.map(games[at : at + size] for at in range(0, len(games), size)))


def calibrate(rules: Rules, path: Path, games: int, seed: int, workers: int) -> Calibration:
    """For a file that has none yet. Half of the games begin more randomly than by default."""
    master, usual = make_spec("master", {"path": str(path)}), max(varied_opening(rules), 2)
    settings = make_settings(rules, master, seed=seed, targets=True)
    batch = concatenate(
        self_play(
            replace(settings, opening=opening),
            range(nth * games // 4, (nth + 1) * games // 4),
            workers,
        )
        for nth, opening in enumerate((usual, usual + 1, usual + 3, usual + 4))
    )
    assert batch.targets
    rows, plies = rows_of_plies(np.zeros(len(batch), np.int64), batch.plies)
    mover, unproven = 1 - 2 * (plies & 1), abs(batch.targets.value) < 1
    columns = batch.targets.value, mover, plies / rules.cells, batch.result[rows] * mover
    return _fit(*(column[unproven] for column in columns))


def _fit(values: Array, mover: Array, stage: Array, outcomes: Array) -> Calibration:
    """Logistic regression by Newton's method, in which a draw is half a win."""
    if not len(values):
        return Calibration()
    stages = np.unique(np.quantile(stage, np.linspace(0, 0.95, STAGES)))
    shares = np.stack([np.interp(stage, stages, one) for one in np.eye(len(stages))], axis=1)
    odds = np.arctanh(values.clip(-SUREST, SUREST))
    features = np.hstack([shares * odds[:, None], shares * mover[:, None]])
    plain = np.repeat([1.0, 0.0], len(stages))
    weights = np.zeros_like(plain)
    for _ in range(30):
        expected = np.tanh(features @ weights)
        gradient = features.T @ (outcomes - expected) - CAUTION * (weights - plain)
        curvature = features.T * (1 - expected**2) @ features + CAUTION * np.eye(len(plain))
        weights += np.linalg.solve(curvature, gradient)
    slopes, leads = np.split(weights, 2)
    found = stages, np.maximum(slopes, LEAST_SLOPE), leads
    return Calibration(*(tuple(each.round(4).tolist()) for each in found))
