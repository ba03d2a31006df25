"""Checking recorded games against the rules, and saying what is wrong with the first few."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import NO_HASH, NO_RESULT, UNSAID, Array, Batch
from connectgen.core.endings import END_NAMES
from connectgen.core.errors import UsageError
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.replay import first_bad_target, replay
from connectgen.games.spec import PASS_HASH, Rules

_CLAIMS = {1: "as an X win", -1: "as an O win", 0: "drawn", NO_RESULT: "as having no result"}
_FACTS = {1: "X won", -1: "O won", 0: "it was drawn"}


def invalid_games(rules: Rules, batch: Batch, resignations: bool) -> Array:
    """The rows of the games that are not as the rules would have them.

    `resignations` allows a game that does not say how it ended to be won before its end. An
    imported game's result is its record's, so only its moves are checked.
    """
    actual = replay(rules, batch)
    margin = actual.margin
    result = actual.result
    if batch.options:
        margin = rules.recount(margin, batch)
        result = np.where(np.isnan(margin), result, np.sign(margin))
    unsaid = batch.end == UNSAID
    as_claimed = (result == batch.result) & (unsaid | (actual.end == batch.end))
    as_claimed &= np.isnan(batch.margin) | (abs(batch.margin - margin) < 1e-3)
    given_up = (abs(batch.result) == 1) & (batch.given_up | (unsaid & resignations))
    valid = np.where(actual.end, as_claimed, given_up) | batch.on_record
    valid &= (actual.plies == batch.plies) & (batch.opening_plies <= batch.plies)
    if batch.targets:
        valid &= first_bad_target(rules, batch, actual.plies) < 0
    return np.flatnonzero(~valid)


def describe_faults(rules: Rules, batch: Batch, rows: Array) -> Iterator[tuple[int, int, str]]:
    """The row, ply and cause of each of these invalid games."""
    for row in rows.tolist():
        yield row, *_first_fault(rules.for_game(batch, row), batch.section(row, row + 1))


def _first_fault(rules: Rules, one: Batch) -> tuple[int, str]:
    game = Playthrough(rules)
    for ply, move in enumerate(one.moves.tolist()):
        if move == NO_HASH:
            board = f"{rules.columns}x{rules.rows}"
            return ply, f"the move is null, or a number that is far off the {board} board"
        try:
            game.play(rules.cell_of(move))
        except UsageError as error:
            return ply, f"{describe_hash(move)} is illegal: {error}"
    if one.opening_plies[0] > len(one.moves):
        return len(one.moves), f"its opening, {one.opening_plies[0]} plies, is longer than the game"
    if one.targets and (ply := int(first_bad_target(rules, one, one.plies)[0])) >= 0:
        return ply, (
            "its recorded search is unsound: the value must be from -1 to 1, and the policy's "
            "weights must lie on legal moves, be 0 or more, and add up to 1"
        )
    return len(one.moves), _wrong_ending(game, one)


def describe_hash(move: int) -> str:
    if move == PASS_HASH:
        return f"a pass ({PASS_HASH})"
    return f"move {move}, cell ({move >> 8}, {move & 0xFF}),"


def _wrong_ending(game: Playthrough, one: Batch) -> str:
    claimed = int(one.result[0])
    if not game.end:
        return f"it is marked {_CLAIMS[claimed]}, but the moves stop before the game is over"
    if game.result != claimed:
        return f"it is marked {_CLAIMS[claimed]} but {_FACTS[game.result]}"
    if one.end[0] not in (UNSAID, game.end):
        return f"its end is marked {END_NAMES[one.end[0]]} but was {END_NAMES[game.end]}"
    return f"its margin is marked {one.margin[0]:g} but was {game.margin:g}"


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
        rows = invalid_games(rules, batch, False)
        played = replay(rules, batch)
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
