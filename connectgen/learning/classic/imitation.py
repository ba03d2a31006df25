"""Fitting a network to the moves that were played, with scikit-learn."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.neural_network import MLPClassifier

from connectgen.analysis.fingerprints import position_fingerprints
from connectgen.core.batch import Array
from connectgen.core.errors import DataError, log
from connectgen.core.rows import Rows, count_rows, take_rows
from connectgen.engine.positions import View
from connectgen.games.registry import PRESETS
from connectgen.games.spec import Rules
from connectgen.learning.output import ModelOutput
from connectgen.players.classic import Network, log_odds, network_inputs
from connectgen.players.model_file import Header, Model
from connectgen.rows.recipe import Recipe
from connectgen.rows.stream import RowStream
from connectgen.storage.formats.feature_table import (
    FeatureTable,
    is_feature_table,
    read_feature_table,
)
from connectgen.storage.reading.batches import read_batches, required_rules
from connectgen.storage.reading.datasets import Dataset, open_datasets
from connectgen.storage.reading.stated import Stated

FEW_ROWS = 1000
HABIT_SHARE, HABIT_BONUSES = 0.9, (200, 100)
LEAST_STEPS = 3000  # so that a small table is learned too, unless --epochs says otherwise
_ROWS_A_CALL = 20_000  # bounds the memory that float inputs take
_BATCH = 200


class Examples(NamedTuple):
    view: View
    move: Array
    held_out: Array

    def rows(self, which: Array) -> View:
        return View(*(part[which] for part in self.view))


def examples_of_table(table: Any, rules: Rules) -> tuple[Rows, Array]:
    """The usable rows of a `FeatureTable`, and a number for the game that each belongs to."""
    real = table.played.any(axis=1)  # hand-kept tables have rows of zeros after a draw
    played, move = table.played[real], table.next_move[real] - 1
    stones, row = np.count_nonzero(played, axis=1), np.arange(len(played))
    legal = rules.playable(played)

    # Such tables also give a game's last row the first move of the next game.
    leaked = np.zeros(len(played), np.bool_)
    leaked[:-1] = (stones[1:] == 1) & (played[row[1:], move[:-1]] != 0)
    opening = max((run.opening for run in table.manifest.runs), default=0) if table.manifest else 0
    keep = (move >= 0) & legal[row, move] & ~table.won[real] & ~leaked & (stones >= opening)

    rows = {
        "board": played * (1 - 2 * (stones & 1)).astype(np.int8)[:, None],
        "legal": np.pad(legal, ((0, 0), (0, 1))),
        "lines": np.stack([table.threat[real], table.win[real]], axis=1),
        "move": move,
    }
    games = np.cumsum(np.diff(stones, prepend=0) < 0)
    return {name: column[keep] for name, column in rows.items()}, games[keep]


HELD_OUT_PERCENT = 10


def gather_examples(
    names: Sequence[str], stated: Stated, max_rows: int, seed: int, workers: int
) -> tuple[Rules, Examples]:
    """The moves in datasets and feature tables. Whole games are held out, never single moves."""
    paths = [Path(name) for name in names if is_feature_table(Path(name))]
    with open_datasets([name for name in names if Path(name) not in paths], stated) as datasets:
        rules = required_rules(datasets) if datasets else stated.rules
        random, parts = np.random.default_rng(seed), list[Rows]()
        for path in paths:
            if (room := max_rows - sum(map(count_rows, parts))) <= 0:
                break
            table = read_feature_table(path, 2 * room + 10)  # some rows are no examples
            rules = _table_rules(path, table, rules)
            rows, games = examples_of_table(table, rules)
            held_out = random.permutation(games.max(initial=0) + 1) % (100 // HELD_OUT_PERCENT) == 1
            parts.append(rows | {"held_out": held_out[games]})
        assert rules is not None
        parts += _recorded_moves(datasets, rules, max_rows, workers) if datasets else []
    if not parts:
        raise DataError("the inputs hold no moves to learn from")
    rows = {name: np.concatenate([part[name] for part in parts]) for name in _COLUMNS}
    if len(rows["move"]) > max_rows:
        log.info("Learning from %s of the positions: --max-rows raises that.", f"{max_rows:,}")
        rows = take_rows(rows, random.permutation(len(rows["move"]))[:max_rows])
    view = View(rows["board"], rows["legal"], rows["lines"])
    return rules, Examples(view, rows["move"], rows["held_out"])


_COLUMNS = ("board", "legal", "lines", "move", "held_out")


def _recorded_moves(
    datasets: Sequence[Dataset], rules: Rules, most: int, workers: int
) -> list[Rows]:
    recipe = Recipe(for_imitation=True, shares=(100 - HELD_OUT_PERCENT, HELD_OUT_PERCENT))
    parts, count = [], 0
    for shares in RowStream(recipe, rules, (), workers).stream(read_batches(datasets, workers)):
        if count > most:
            break
        for held_out, rows in enumerate(shares):
            flat = rows["board"].reshape(-1, rules.cells)
            parts.append(rows | {"board": flat, "held_out": np.full(len(flat), bool(held_out))})
            count += len(flat)
    return parts


def _table_rules(path: Path, table: FeatureTable, others: Rules | None) -> Rules:
    own, cells = table.manifest.rules if table.manifest else None, table.played.shape[1]
    rules = own or others or (PRESETS["tictactoe"] if cells == 9 else None)
    if rules is None:
        raise DataError(f"{path} does not say its rules: give --game and the game's options")
    if not rules.line_length or rules.cells != cells or others not in (None, rules):
        raise DataError(f"{path} is a table of {own or f'{cells} cells'}, not of {others}")
    return rules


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
    output: ModelOutput,
    progress: Callable[[int, int], None],
) -> Report:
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
    bonuses = habits(examples, training)
    for epoch in range(epochs):
        calls = -(-len(training) // _ROWS_A_CALL)
        for rows in np.array_split(random.permutation(training), calls):
            inputs = network_inputs(examples.rows(rows)).astype(np.float32)
            _fit_or_interrupt(classifier, inputs, examples.move[rows], np.arange(rules.cells + 1))
        (first, second), (first_bias, second_bias) = classifier.coefs_, classifier.intercepts_
        network = Network(first, first_bias, second, second_bias, bonuses)
        model = Model(Header("mlp", rules), network._asdict())
        output.offer_checkpoint(model)
        progress(epoch + 1, epochs)
    output.finish(model.to_bytes())

    boards = position_fingerprints(rules, examples.view.board, symmetric=False)
    testing = testing[~np.isin(boards[testing], boards[training])]  # or it would test its memory
    if not len(testing):
        return Report(len(training), 0, None, None)
    view = examples.rows(testing)
    right = np.nanargmax(log_odds(network, view), axis=1) == examples.move[testing]
    chance = 1 / view.legal.sum(axis=1)
    return Report(len(training), len(testing), float(right.mean()), float(chance.mean()))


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
