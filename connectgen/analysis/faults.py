"""Checking recorded games against the rules, and saying what is wrong with the first few."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import END_NAMES, NO_RESULT, RESIGNED, UNSAID, Array, Batch
from connectgen.core.errors import UsageError
from connectgen.games.playthrough import Playthrough
from connectgen.games.replay import replay
from connectgen.games.spec import Rules

_CLAIMS = {1: "as an X win", -1: "as an O win", 0: "drawn", NO_RESULT: "as having no result"}
_FACTS = {1: "X won", -1: "O won", 0: "it was drawn"}


def invalid_games(rules: Rules, batch: Batch, resignations: bool) -> Array:
    """The rows of the games that are not as the rules would have them.

    `resignations` allows a game that does not say how it ended to be won before its end. An
    imported game's result is its record's, so only its moves are checked.
    """
    actual = replay(rules, batch)
    margin, result = actual.margin, actual.result
    unsaid = batch.end == UNSAID
    valid = (batch.result != 0) & ((batch.end == RESIGNED) | (unsaid & resignations))
    if batch.komi is not None:
        margin = margin + np.nan_to_num((rules.fixed_komi or 0) - batch.komi)
        result = np.where(np.isnan(margin), result, np.sign(margin))
    as_claimed = (result == batch.result) & (unsaid | (actual.end == batch.end))
    as_claimed &= np.isnan(batch.margin) | (abs(batch.margin - margin) < 1e-3)
    valid = np.where(actual.end, as_claimed, valid)
    if batch.komi is not None:
        valid |= unsaid | (batch.end >= RESIGNED)
    return np.flatnonzero(~valid | (actual.plies != batch.plies))


def describe_faults(rules: Rules, batch: Batch, rows: Array) -> Iterator[tuple[int, int, str]]:
    """The row, ply and cause of each of these invalid games."""
    for row in rows.tolist():
        own_komi = batch.komi is not None and np.isfinite(batch.komi[row])
        game = Playthrough(rules.with_komi(float(batch.komi[row])) if own_komi else rules)  # type: ignore[index]
        for ply, move in enumerate(batch.moves_of(row).tolist()):
            try:
                game.play(rules.cell_of(move))
            except UsageError as error:
                yield row, ply, f"{describe_hash(move)} is illegal: {error}"
                break
        else:
            yield row, len(game.moves), _wrong_ending(game, batch, row)


def describe_hash(move: int) -> str:
    return (
        "a pass (65535)" if move == 0xFFFF else f"move {move}, cell ({move >> 8}, {move & 0xFF}),"
    )


def _wrong_ending(game: Playthrough, batch: Batch, row: int) -> str:
    claimed = int(batch.result[row])
    if not game.end:
        return f"it is marked {_CLAIMS[claimed]}, but the moves stop before the game is over"
    if game.result != claimed:
        return f"it is marked {_CLAIMS[claimed]} but {_FACTS[game.result]}"
    if batch.end[row] not in (UNSAID, game.end):
        return f"its end is marked {END_NAMES[batch.end[row]]} but was {END_NAMES[game.end]}"
    return f"its margin is marked {batch.margin[row]:g} but was {game.margin:g}"


class Fault(NamedTuple):
    file: str
    game: int
    ply: int
    cause: str

    def __str__(self) -> str:
        return f"{self.file}, game {self.game}, ply {self.ply}: {self.cause}"


def original_hint(rules: Rules, batch: Batch) -> str | None:
    """Advice for invalid games that show one of the original generator's two habits."""

    def valid_but_for_last_cell(rules: Rules) -> bool:
        rows, played = invalid_games(rules, batch, False), replay(rules, batch)
        filled = (played.plies[rows] == rules.cells) & (batch.plies[rows] == rules.cells)
        return bool((filled & (batch.result[rows] == 0)).all())

    if not rules.line_length:
        return None
    if valid_but_for_last_cell(rules):
        return "The original's generator records a win on the last cell as a draw, as seen here."
    with suppress(UsageError):
        larger = replace(rules, columns=rules.columns + 1, rows=rules.rows + 1)
        if valid_but_for_last_cell(larger):
            return (
                "The original's generator plays a board one larger each way than its file's name "
                f"says, and these games fit that: try --board {larger.columns}x{larger.rows}."
            )
    return None
