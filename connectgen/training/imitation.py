"""Fitting a network to the moves that were played, with scikit-learn."""

import logging
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn.neural_network import MLPClassifier

from connectgen.analysis.fingerprints import position_fingerprints
from connectgen.core.batch import Array
from connectgen.core.errors import DataError
from connectgen.games.spec import Rules
from connectgen.players.mlp import Network, log_odds, network_inputs
from connectgen.players.model_file import Model
from connectgen.training.examples import Examples

FEW_ROWS = 1000
HABIT_SHARE, HABIT_BONUSES = 0.9, (200, 100)
LEAST_STEPS = 3000  # so that a small table is learned too, unless --epochs says otherwise
_ROWS_A_CALL = 20_000  # bounds the memory that float inputs take
_BATCH = 200

log = logging.getLogger(__name__)


class Report(NamedTuple):
    training_rows: int
    held_out_rows: int
    accuracy: float | None  # None with nothing held out
    baseline: float | None  # what a uniformly random legal move would get


def fit(
    rules: Rules,
    examples: Examples,
    hidden: int,
    epochs: int | None,
    seed: int,
    progress: Callable[[int, int], None],
) -> tuple[Model, Report]:
    training, testing = np.flatnonzero(~examples.held_out), np.flatnonzero(examples.held_out)
    if not len(training):
        training, testing = testing, training
    if not len(training):
        raise DataError("the inputs hold no moves to learn from")
    if len(training) < FEW_ROWS:
        log.warning("only %d rows to learn from: under 1,000, expect weak play", len(training))

    random = np.random.default_rng(seed)
    classifier = MLPClassifier(
        (hidden,), alpha=1e-3, learning_rate_init=3e-3, random_state=random.integers(2**31)
    )
    epochs = epochs or max(10, min(LEAST_STEPS // -(-len(training) // _BATCH), 500))
    for epoch in range(epochs):
        calls = -(-len(training) // _ROWS_A_CALL)
        for rows in np.array_split(random.permutation(training), calls):
            inputs = network_inputs(examples.rows(rows)).astype(np.float32)
            _fit_or_interrupt(classifier, inputs, examples.move[rows], np.arange(rules.cells + 1))
        progress(epoch + 1, epochs)
    (first, second), (first_bias, second_bias) = classifier.coefs_, classifier.intercepts_
    network = Network(first, first_bias, second, second_bias, habits(examples, training))
    model = Model("mlp", rules, network._asdict())

    boards = position_fingerprints(rules, examples.view.board, symmetric=False)
    testing = testing[~np.isin(boards[testing], boards[training])]  # or it would test its memory
    if not len(testing):
        return model, Report(len(training), 0, None, None)
    view = examples.rows(testing)
    right = np.nanargmax(log_odds(network, view), axis=1) == examples.move[testing]
    chance = 1 / view.legal.sum(axis=1)
    return model, Report(len(training), len(testing), float(right.mean()), float(chance.mean()))


def habits(examples: Examples, rows: Array) -> Array:
    """Bonuses for winning and for blocking, where the teacher hardly ever passed up the chance.

    A network learns these one cell at a time, and games between experts show it too few cells.
    """
    view, move = examples.rows(rows), examples.move[rows]
    chances = np.pad(view.lines, ((0, 0), (0, 0), (0, 1))) & view.legal[:, None]
    offered, taken = chances.any(axis=2), chances[np.arange(len(rows)), :, move]
    offered[:, 1] &= ~offered[:, 0]  # nobody blocks who can win
    usual = (offered & taken).sum(axis=0) >= HABIT_SHARE * offered.sum(axis=0)
    return np.where(usual, HABIT_BONUSES, 0).astype(np.float32)


def _fit_or_interrupt(classifier: MLPClassifier, inputs: Array, moves: Array, every: Array) -> None:
    """scikit-learn turns Ctrl-C into a warning and carries on, so turn it back."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Training interrupted")
        try:
            classifier.partial_fit(inputs, moves, classes=every)
        except UserWarning as warning:
            raise warning.__context__ or warning from None
