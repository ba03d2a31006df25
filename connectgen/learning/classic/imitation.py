"""Fitting a network to the moves that were played, with scikit-learn.

The network has one hidden layer, and is trained as a classifier of positions by their next move.
Its teacher is whoever played the games, which come from datasets or from tables of features.
"""

import math
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.neural_network import MLPClassifier

from connectgen.analysis.fingerprints import position_fingerprints
from connectgen.core.batch import Array
from connectgen.core.errors import Argument, DataError, Progress, inform, log
from connectgen.core.rows import Rows, count_rows, take_rows
from connectgen.datasets.formats.feature_table import (
    FeatureTable,
    is_feature_table,
    read_feature_table,
)
from connectgen.datasets.reading.batches import read_batches, required_rules
from connectgen.datasets.reading.datasets import Dataset, open_datasets
from connectgen.datasets.reading.stated import Stated
from connectgen.games.playing.positions import View
from connectgen.games.registry import PRESETS
from connectgen.games.spec import Rules
from connectgen.learning.output import ModelOutput
from connectgen.players.classic import Network, log_odds, network_inputs
from connectgen.players.model_file import Header, Model
from connectgen.rows.counts import Totals
from connectgen.rows.maker import RowMaker
from connectgen.rows.pipeline import stream_rows
from connectgen.rows.recipe import Recipe

COLUMNS = (*View._fields, "move", "held_out")
HELD_OUT_PERCENT = 10  # of the games
FEW_ROWS = 1000
HABIT_SHARE = 0.9  # of its chances that the teacher must take, for that to become a habit
HABIT_BONUSES = (200, 100)  # to the log-odds of a win, and of a block
LEAST_STEPS = 3000  # so that a small table is learned too, unless --epochs says otherwise
FEWEST_EPOCHS = 10
MOST_EPOCHS = 500
WEIGHT_DECAY = 1e-3
LEARNING_RATE = 3e-3
BATCH_SIZE = 200  # scikit-learn's default
ROWS_A_CALL = 20_000  # bounds the memory that float inputs take


class Examples(NamedTuple):
    """Positions of one game's rules, and the move that was played in each."""

    rules: Rules
    view: View
    move: Array
    held_out: Array

    def positions(self, rows: Array) -> View:
        """Return the positions in these rows."""
        return View(*(part[rows] for part in self.view))


class Settings(NamedTuple):
    """How to fit the network."""

    hidden: int
    epochs: int | None  # None suits them to the number of rows
    seed: int


class Report(NamedTuple):
    """How well the network imitates."""

    training_rows: int
    held_out_rows: int = 0
    accuracy: float | None = None  # None with nothing held out
    baseline: float | None = None  # what a uniformly random legal move would get


def gather_examples(
    names: Sequence[str], stated: Stated, max_rows: int, seed: int, workers: int
) -> Examples:
    """Read the moves in datasets and feature tables, and hold out a tenth of the games."""
    table_names = [name for name in names if is_feature_table(Path(name))]
    random = np.random.default_rng(seed)
    parts: list[Rows] = []
    with open_datasets([name for name in names if name not in table_names], stated) as datasets:
        rules = required_rules(datasets) if datasets else stated.rules
        for path in map(Path, table_names):
            room = max_rows - sum(map(count_rows, parts))
            if room <= 0:
                break
            table = read_feature_table(path, 2 * room + 10)  # some rows are no examples
            rules = _table_rules(path, table, rules)
            rows, games = examples_of_table(table, rules)
            ranks = random.permutation(games.max(initial=0) + 1)
            held_out = ranks % (100 // HELD_OUT_PERCENT) == 1
            parts.append(rows | {"held_out": held_out[games]})
        assert rules is not None
        if datasets:
            parts += _examples_of_games(datasets, rules, max_rows, workers)
    count = sum(map(count_rows, parts))
    if not count:
        raise DataError("the inputs hold no moves to learn from")
    rows = {name: np.concatenate([part[name] for part in parts]) for name in COLUMNS}
    if count > max_rows:
        inform(
            f"Learning from {max_rows:,} of the positions: ", Argument("max_rows"), " raises that."
        )
        rows = take_rows(rows, random.permutation(count)[:max_rows])
    view = View(rows["board"], rows["legal"], rows["lines"])
    return Examples(rules, view, rows["move"], rows["held_out"])


def _table_rules(path: Path, table: FeatureTable, others: Rules | None) -> Rules:
    """Return a table's rules, which must agree with those of the other inputs."""
    own = table.manifest.rules if table.manifest else None
    cells = table.played.shape[1]
    rules = own or others
    if rules is None and cells == PRESETS["tictactoe"].cells:
        rules = PRESETS["tictactoe"]
    if rules is None:
        raise DataError(
            f"{path} does not say its rules: give ", Argument("game"), " and the game's options"
        )
    if not rules.line_length or rules.cells != cells or others not in (None, rules):
        raise DataError(f"{path} is a table of {own or f'{cells} cells'}, not of {others}")
    return rules


def examples_of_table(table: FeatureTable, rules: Rules) -> tuple[Rows, Array]:
    """Return the usable rows of a feature table, and a number for the game of each."""
    real = table.played.any(axis=1)  # hand-kept tables have rows of zeros after a draw
    played = table.played[real]
    move = table.next_move[real] - 1
    stones = np.count_nonzero(played, axis=1)
    row = np.arange(len(played))
    legal = rules.playable(played)

    # Such tables also give a game's last row the first move of the next game.
    leaked = np.zeros(len(played), np.bool_)
    leaked[:-1] = (stones[1:] == 1) & (played[row[1:], move[:-1]] != 0)
    opening = max((run.opening for run in table.manifest.runs), default=0) if table.manifest else 0
    usable = (move >= 0) & legal[row, move] & ~table.won[real] & ~leaked & (stones >= opening)

    rows = {
        "board": played * (1 - 2 * (stones & 1)).astype(np.int8)[:, None],  # +1 for the mover
        "legal": np.pad(legal, ((0, 0), (0, 1))),  # with the pass
        "lines": np.stack([table.threat[real], table.win[real]], axis=1),
        "move": move,
    }
    games = np.cumsum(np.diff(stones, prepend=0) < 0)  # a game begins where the stones fall
    return take_rows(rows, np.flatnonzero(usable)), games[usable]


def _examples_of_games(
    datasets: Sequence[Dataset], rules: Rules, max_rows: int, workers: int
) -> Iterator[Rows]:
    """Yield the rows of the datasets' first games, until there are more than `max_rows`."""
    recipe = Recipe(for_imitation=True, shares=(100 - HELD_OUT_PERCENT, HELD_OUT_PERCENT))
    maker = RowMaker.create(recipe, rules, (), workers)
    count = 0
    for split in stream_rows(maker, read_batches(datasets, workers), Totals()):
        if count > max_rows:
            break
        for held_out, rows in enumerate(split):
            boards = rows["board"].reshape(-1, rules.cells)
            yield rows | {"board": boards, "held_out": np.full(len(boards), bool(held_out))}
            count += len(boards)


def fit(examples: Examples, settings: Settings, output: ModelOutput, progress: Progress) -> Report:
    """Train a network on the examples, write it, and test it on those that are held out."""
    training = np.flatnonzero(~examples.held_out)
    testing = np.flatnonzero(examples.held_out)
    if not len(training):  # its few games all happened to be held out
        training, testing = testing, training
    if len(training) < FEW_ROWS:
        log.warning("only %d rows to learn from: under 1,000, expect weak play", len(training))

    random = np.random.default_rng(settings.seed)
    classifier = MLPClassifier(
        (settings.hidden,),
        alpha=WEIGHT_DECAY,
        learning_rate_init=LEARNING_RATE,
        random_state=random.integers(2**31),
    )
    steps_an_epoch = math.ceil(len(training) / BATCH_SIZE)
    calls_an_epoch = math.ceil(len(training) / ROWS_A_CALL)
    epochs = settings.epochs or max(FEWEST_EPOCHS, min(LEAST_STEPS // steps_an_epoch, MOST_EPOCHS))
    bonuses = _habits(examples, training)
    for epoch in range(epochs):
        for rows in np.array_split(random.permutation(training), calls_an_epoch):
            _fit_rows(classifier, examples, rows)
        first, second = classifier.coefs_
        first_bias, second_bias = classifier.intercepts_
        network = Network(first, first_bias, second, second_bias, bonuses)
        model = Model(Header("mlp", examples.rules), network._asdict())
        output.offer_checkpoint(model)
        progress(epoch + 1, epochs)
    output.finish(model.to_bytes())

    boards = position_fingerprints(examples.rules, examples.view.board, symmetric=False)
    testing = testing[~np.isin(boards[testing], boards[training])]  # or it would test its memory
    if not len(testing):
        return Report(len(training))
    view = examples.positions(testing)
    is_right = np.nanargmax(log_odds(network, view), axis=1) == examples.move[testing]
    chance = 1 / view.legal.sum(axis=1)
    return Report(len(training), len(testing), is_right.mean(), chance.mean())


def _fit_rows(classifier: MLPClassifier, examples: Examples, rows: Array) -> None:
    """Make one pass over these rows. scikit-learn turns Ctrl-C into a warning, so turn it back."""
    inputs = network_inputs(examples.positions(rows)).astype(np.float32)
    every_move = np.arange(examples.rules.cells + 1)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Training interrupted")
        try:
            classifier.partial_fit(inputs, examples.move[rows], classes=every_move)
        except UserWarning as warning:
            raise warning.__context__ or warning from None


def _habits(examples: Examples, rows: Array) -> Array:
    """Return bonuses for winning and for blocking, where the teacher hardly ever failed to.

    A network learns these one cell at a time, and games between experts show it too few cells.
    """
    view = examples.positions(rows)
    # By row, then win or block, and then move.
    chances = np.pad(view.lines, ((0, 0), (0, 0), (0, 1))) & view.legal[:, None]
    offered = chances.any(axis=2)
    offered[:, 1] &= ~offered[:, 0]  # nobody blocks who can win
    taken = offered & chances[np.arange(len(rows)), :, examples.move[rows]]
    is_habit = taken.sum(axis=0) >= HABIT_SHARE * offered.sum(axis=0)
    return np.where(is_habit, HABIT_BONUSES, 0).astype(np.float32)
