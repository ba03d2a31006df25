"""Fitting the curves that turn `master`'s values into expected results, from its own games."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from connectgen.core.batch import Array, Batch, concatenate
from connectgen.core.rows import rows_of_plies
from connectgen.core.stop import Stop
from connectgen.games.playing.replay import signs_at
from connectgen.games.spec import Rules
from connectgen.parallel.threads import Threads
from connectgen.players.model_file import SUREST, Calibration
from connectgen.players.spec import make_spec
from connectgen.selfplay.default_opening import varied_opening
from connectgen.selfplay.driver import SelfPlay
from connectgen.selfplay.settings import Settings, make_settings

EXTRA_OPENING_PLIES = (0, 1, 3, 4)  # for each quarter of the games, so that some begin lopsided
STAGE_QUANTILES = np.linspace(0, 0.95, 4)  # of the plies; there is a curve for each
LEAST_SLOPE = 0.05
RIDGE = 20.0  # pulls each curve toward the raw values, as strongly as so many rows would
NEWTON_STEPS = 30


def self_play(settings: Settings, games: range, workers: int) -> Batch:
    """Play these games. Each worker has an equal share, which keeps a network's batches full."""
    return timed_self_play(settings, games, workers)[0]


def timed_self_play(
    settings: Settings, games: range, workers: int
) -> tuple[Batch, Counter[str], Counter[str]]:
    """Play as `self_play` does. Also return each player's nanoseconds of thinking, and moves."""
    loops = []

    @contextmanager
    def job(stop: Stop) -> Iterator[Callable[[range], Batch]]:
        with SelfPlay(settings, stop) as driver:
            loops.append(driver.loop)
            yield driver.play

    size = -(-len(games) // workers)
    with Threads(job, workers) as pool:
        batch = concatenate(pool.map(games[at : at + size] for at in range(0, len(games), size)))
    thinking = sum((loop.thinking for loop in loops), Counter[str]())
    turns = sum((loop.turns for loop in loops), Counter[str]())
    return batch, thinking, turns


def mover_signs(rules: Rules, batch: Batch) -> Array:
    """Return a sign for each move of these games: +1 if X made it, and -1 if O did."""
    games, plies = rows_of_plies(np.zeros(len(batch), np.int64), batch.plies)
    return signs_at(rules, batch, games, plies)


def calibrate(rules: Rules, path: Path, games: int, seed: int, workers: int) -> Calibration:
    """Play the uncalibrated model in `path` against itself, and fit its values to the results."""
    master = make_spec("master", {"path": str(path)})
    opening = max(varied_opening(rules), 2)
    batch = concatenate(
        self_play(
            make_settings(rules, master, opening=opening + extra, seed=seed, targets=True),
            range(quarter * games // 4, (quarter + 1) * games // 4),
            workers,
        )
        for quarter, extra in enumerate(EXTRA_OPENING_PLIES)
    )
    assert batch.targets
    values = batch.targets.value
    game_of_move, plies = rows_of_plies(np.zeros(len(batch), np.int64), batch.plies)
    mover = mover_signs(rules, batch)
    columns = (values, mover, plies / rules.cells, batch.result[game_of_move] * mover)
    unproven = abs(values) < 1  # and not NaN, as in the opening
    return fit_curves(*(column[unproven] for column in columns))


def fit_curves(values: Array, mover: Array, stage: Array, outcomes: Array) -> Calibration:
    """Fit a slope and a lead for X at each stage, by ridge logistic regression.

    Each argument has an entry for each move: its value, its `mover_signs`, its ply as a share of
    the cells, and the game's result for the mover. A draw counts as half a win.
    """
    if not len(values):
        return Calibration()
    stages = np.unique(np.quantile(stage, STAGE_QUANTILES))
    # By move and stage: a move is shared between the two stages that it lies between.
    shares = np.stack([np.interp(stage, stages, one) for one in np.eye(len(stages))], axis=1)
    odds = np.arctanh(values.clip(-SUREST, SUREST))
    features = np.hstack([shares * odds[:, None], shares * mover[:, None]])
    identity = np.repeat([1.0, 0.0], len(stages))  # the slopes and leads that change no value
    weights = np.zeros_like(identity)
    for _ in range(NEWTON_STEPS):
        expected = np.tanh(features @ weights)
        gradient = features.T @ (outcomes - expected) - RIDGE * (weights - identity)
        hessian = features.T * (1 - expected**2) @ features + RIDGE * np.eye(len(identity))
        weights += np.linalg.solve(hessian, gradient)
    slopes, leads = np.split(weights, 2)
    curves = np.round([stages, slopes.clip(LEAST_SLOPE), leads], 4)
    return Calibration(*map(tuple, curves.tolist()))
