"""Gathering what the learners learn from, and saving what they learn."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from connectgen.core.errors import DataError, UsageError
from connectgen.core.progress import Progress
from connectgen.core.rows import Rows, count_rows, take_rows
from connectgen.engine.positions import View
from connectgen.games.registry import PRESETS
from connectgen.games.spec import Rules
from connectgen.jobs.card import rules_words
from connectgen.jobs.row_stream import RowStream
from connectgen.players.model_file import Model
from connectgen.storage.formats.feature_table import (
    FeatureTable,
    is_feature_table,
    read_feature_table,
)
from connectgen.storage.reading.batches import read_batches
from connectgen.storage.reading.datasets import Dataset, open_datasets
from connectgen.storage.reading.merging import required_rules
from connectgen.storage.reading.stated import Stated
from connectgen.storage.writing.staging import Staged
from connectgen.training.examples import Examples, examples_of_table
from connectgen.training.qlearning import QLearner, Stage
from connectgen.training.recipe import Recipe

HELD_OUT_PERCENT = 10

log = logging.getLogger(__name__)


def claim_model(path: Path, force: bool) -> Staged:
    if path.suffix.lower() != ".npz":
        raise UsageError(f"cannot write {path}: a model file's name ends in .npz")
    return Staged(path, force)


def save_model(staged: Staged, model: Model) -> None:
    staged.write(model.to_bytes())
    staged.commit()


def patterns(
    rules: Rules, games: int | None, nodes: int | None, seed: int, workers: int, progress: Progress
) -> Model:
    from connectgen.players.master.weights import as_model, expertise_for
    from connectgen.training.patterns import learn

    usual = expertise_for(rules).course
    course = usual._replace(games=games or usual.games, nodes=nodes or usual.nodes)
    sizes = f"-n {course.games} --nodes {course.nodes} --seed {seed}"
    command = " ".join(["connectgen train patterns", *rules_words(rules), sizes])
    return as_model(rules, *learn(rules, course, seed, workers, progress), command)


def lessons(
    learner: QLearner, datasets: Sequence[Dataset], schedule: Sequence[tuple[int, float]], seed: int
) -> Iterator[Stage]:
    """Study the datasets, then practise so many games at each epsilon."""
    for stored in read_batches(datasets, workers=1):
        stored.require_valid()
        yield learner.study(stored.batch)
    for games, epsilon in schedule:
        yield from learner.practise(games, epsilon, seed)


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
