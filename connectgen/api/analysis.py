"""Asking about positions of one's own, and checking sequences of moves, such as a model's."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from connectgen.api.arguments import PathLike, lines_of, naming_arguments, rules_from, stated_from
from connectgen.core.batch import Array
from connectgen.core.errors import UsageError, log, require_extra
from connectgen.core.numbers import whole_number
from connectgen.core.rows import PADDING, Rows, join_rows
from connectgen.datasets.formats.text import prompts
from connectgen.datasets.formats.text.spelling import as_strings
from connectgen.datasets.reading.datasets import open_datasets
from connectgen.games.playing.cells import OFF_BOARD, cell_table, name_table, vocabulary
from connectgen.games.playing.lines import Lines
from connectgen.games.playing.positions import Positions
from connectgen.games.playing.stepping import play_sequences
from connectgen.games.registry import DEFAULT_GAME
from connectgen.games.spec import Rules
from connectgen.jobs.analyze import Opinion, judge_lines, set_up
from connectgen.parallel.limits import worker_count
from connectgen.players.judge import judges
from connectgen.players.spec import parse_player
from connectgen.selfplay.settings import OnePlayer, default_player


@naming_arguments
def analyze(
    lines: Any,
    *,
    game: str,
    player: OnePlayer | None = None,
    seed: int = 0,
    workers: int | None = None,
    skip_invalid: bool = False,
    skip_unsolved: bool = False,
    **options: Any,
) -> Rows:
    """What a player makes of each line, which is moves in the game's notation or a board.

    Returns arrays with a row for each line: `valid`, `done`, `legal`, `move` (a cell, or -1),
    `value` for the side to move, and `scores` and `plies_left` by cell. A bad line raises
    UsageError or, with `skip_invalid`, gets a row whose `valid` is false. With `skip_unsolved`, a
    position that is too hard for `perfect` gets no move, and the value NaN.
    """
    rules = rules_from(game, options)
    spec = default_player(rules) if player is None else parse_player(player, rules)
    seed = whole_number("seed", seed)
    threads = worker_count(workers)
    return judge_lines(rules, spec, lines_of(lines), seed, threads, skip_invalid, skip_unsolved)


@naming_arguments
def draw(
    line: str = "", *, game: str, player: OnePlayer | None = None, seed: int = 0, **options: Any
) -> Any:
    """A line's position as a matplotlib figure, with any player's scores. Needs `plot`."""
    require_extra("matplotlib", "plot", "draw")
    from connectgen.analysis import picture

    if not isinstance(line, str):
        raise UsageError(f"draw takes one line of text, not {type(line).__name__}")
    position = set_up(rules_from(game, options), line, notation=True)
    if player is None:
        return picture.draw(position, position.state)
    with judges(parse_player(player), position.rules, seed=whole_number("seed", seed)) as pool:
        return pool.submit(partial(Opinion.of, game=position, scores=True))().picture(position)


@naming_arguments
def move_names(game: str, **options: Any) -> list[str]:
    """Each cell's name in the game's notation, and last the pass's."""
    return list(name_table(rules_from(game, options)))


LINES_AT_ONCE = 1024


@naming_arguments
def replay(
    tokens: Any, *, game: str | None = None, vocab: str | None = None, **options: Any
) -> Rows:
    """Check rows of cells, or of a vocabulary's tokens, against the rules.

    Rows may differ in length, or be padded with -1; a vocabulary's also with 0. They may also be
    lines of text. A table of games, or its `moves` column, holds hashes and is read so. Returns,
    for each row, `plies` (its length), `legal_plies` (the moves before the first illegal one), and
    `done` and `result` as they stand after those.
    """
    rules = _rules_for(tokens, game, options)
    tokens = _listed(tokens)
    if _holds_text(tokens):
        return _replay_lines(rules, lines_of(tokens))
    is_games = isinstance(tokens, pa.Table | pa.RecordBatch)
    flat, offsets, from_table = _flattened(tokens["moves"] if is_games else tokens)
    padding = np.r_[
        np.flatnonzero((flat == PADDING) | (flat == (0 if vocab else PADDING))), len(flat)
    ]
    plies = np.minimum(padding[np.searchsorted(padding, offsets[:-1])], offsets[1:]) - offsets[:-1]
    unhashed = cell_table(rules).take(flat, mode="clip").astype(np.int64)
    all_hashes = not vocab and bool((unhashed != OFF_BOARD).all())
    if is_games or (from_table and all_hashes):
        flat = unhashed
    elif vocab:
        flat = np.r_[OFF_BOARD, vocabulary(rules, vocab), OFF_BOARD].take(flat, mode="clip")
    played, taken, _ = play_sequences(rules, flat, offsets, passes_implied=bool(vocab))
    if all_hashes and (flat > rules.cells).any():
        raise UsageError(
            "these rows hold hashes, and replay takes cells: give it the table of games, "
            "or the rows of connectgen.tokens"
        )
    if plies.any() and not taken.any():
        log.warning(
            "every row fails at its first move, as cells of %s: check game= and its options, "
            "vocab=, and that the rows hold cells and not hashes",
            rules,
        )
    return {"plies": plies, "legal_plies": taken, "done": played.end > 0, "result": played.result}


def _listed(rows: Any) -> Any:
    return list(rows) if isinstance(rows, Iterator) else rows


def _holds_text(rows: Any) -> bool:
    with suppress(TypeError, StopIteration):
        return isinstance(next(iter(rows)), str | pa.StringScalar)
    return False


def _replay_lines(rules: Rules, texts: list[str]) -> Rows:
    """A line's plies are its words. One that names no move is an illegal ply, and the last."""
    parts = []
    for start in range(0, len(texts), LINES_AT_ONCE):
        some = texts[start : start + LINES_AT_ONCE]
        positions = Positions(rules, len(some))
        lines = Lines.of(rules, some, positions)
        records = positions.records
        plies = {"plies": lines.words + lines.is_cut_short, "legal_plies": lines.taken}
        parts.append(plies | {"done": records["end"] > 0, "result": records["result"].copy()})
    return join_rows(parts)


def _rules_for(tokens: Any, game: str | None, options: Mapping[str, Any]) -> Rules:
    if isinstance(tokens, pa.Table | pa.RecordBatch):
        with open_datasets([tokens], stated_from(game, options)) as (dataset,):
            return dataset.known_rules()
    if not game and all(value is None for value in options.values()):
        raise UsageError('these rows do not name their game: give it, as in game="othello"')
    return rules_from(game or DEFAULT_GAME, options)


class _Flat(NamedTuple):
    values: Array
    offsets: Array
    from_table: bool  # a column of the type that a table's `moves` has


def _flattened(rows: Any) -> _Flat:
    from_table = False
    if hasattr(rows, "__arrow_c_stream__") and getattr(rows, "ndim", 1) == 1:
        with suppress(pa.ArrowException):
            rows = pa.chunked_array(rows)
    if isinstance(rows, pa.Array | pa.ChunkedArray):
        from_table = getattr(rows.type, "value_type", None) == pa.uint16()
        rows = rows.to_numpy(zero_copy_only=False)
    try:
        if getattr(rows, "ndim", 0) == 2:
            flat = np.asarray(rows).ravel()
            lengths = np.full(len(rows), rows.shape[1])
        else:
            lengths = np.array([len(row) for row in rows], np.int64)
            flat = np.concatenate([np.empty(0, np.int64), *(row for row in rows if len(row))])
    except (TypeError, ValueError):
        flat = np.empty(0)
    if flat.dtype.kind not in "iu":
        raise UsageError(
            "tokens must be rows of whole numbers: a list of lists, or an array with two axes"
        )
    return _Flat(flat.astype(np.int64), np.r_[0, np.cumsum(lengths)], from_table)


@naming_arguments
def prompt(
    lines: Any,
    *,
    game: str,
    template: PathLike | None = None,
    question: str = "What is the best move?",
    **options: Any,
) -> list[str]:
    """The prompt that `export` writes, for each line, which is moves or a board.

    `template` is a file's path or its text. `question` goes into the usual one.
    """
    rules = rules_from(game, options)
    texts = lines_of(lines)
    is_text = isinstance(template, str) and "{" in template
    words = template if is_text else template and prompts.read_template(Path(template))
    if "{rules}" in str(words or "{rules}") and not rules.summary():
        raise UsageError(f"{rules.game} has no summary of its rules: write them into a template")
    found = list[str]()
    for start in range(0, len(texts), LINES_AT_ONCE):
        some = texts[start : start + LINES_AT_ONCE]
        positions = Positions(rules, len(some))
        read = Lines.of(rules, some, positions)
        records = positions.records
        for row in np.flatnonzero(~read.valid | (records["end"] > 0))[:1]:
            cause = "the game is over" if read.valid[row] else read.fault(row)
            raise UsageError(f"line {start + row} (from 0): {cause}")
        view = positions.view(np.arange(len(some)))
        plies = records["ply"].astype(np.int64)
        history = records["moves"].astype(np.int16)  # in which a board's unknown past is padding
        history[np.arange(history.shape[1]) >= plies[:, None]] = PADDING
        rows = {"board": view.board, "legal": view.legal, "ply": plies, "history": history}
        rows |= {name: np.full(len(some), value) for name, value in rules.varying.items()}
        text = prompts.prompt(rules, str(words or prompts.usual_template(rules, question)), rows)
        found += as_strings(text, len(some))
    return found
