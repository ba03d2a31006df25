"""Checking recorded games against the rules, and saying what is wrong with the first few."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import NO_HASH, NO_RESULT, UNSAID, Array, Batch
from connectgen.core.endings import END_NAMES
from connectgen.core.errors import Argument, Message, UsageError
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.replay import first_bad_target, replay
from connectgen.games.spec import PASS_HASH, Rules

MARGIN_TOLERANCE = 1e-3  # for a margin that was rounded as text

# By result: what a file claims, and what replaying shows.
_CLAIMS = {1: "as an X win", -1: "as an O win", 0: "drawn", NO_RESULT: "as having no result"}
_FACTS = {1: "X won", -1: "O won", 0: "it was drawn"}


def invalid_games(rules: Rules, batch: Batch, resignations: bool) -> Array:
    """Return the rows of the games that are not as the rules would have them.

    With `resignations`, a game that stops early with a winner is taken as resigned, if it does not
    say how it ended. An imported game's result is its record's, so only its moves are checked.
    """
    actual = replay(rules, batch)
    margin = actual.margin
    result = actual.result
    if batch.options:  # such as komi, which may differ from game to game
        margin = rules.recount(margin, batch)
        result = np.where(np.isnan(margin), result, np.sign(margin))
    unsaid = batch.end == UNSAID
    as_claimed = (result == batch.result) & (unsaid | (actual.end == batch.end))
    as_claimed &= np.isnan(batch.margin) | (abs(batch.margin - margin) < MARGIN_TOLERANCE)
    given_up = (abs(batch.result) == 1) & (batch.given_up | (unsaid & resignations))
    # A game that the moves end must end as it claims. Any other must have been given up.
    valid = np.where(actual.end, as_claimed, given_up) | batch.on_record
    valid &= (actual.plies == batch.plies) & (batch.opening_plies <= batch.plies)
    if batch.targets:  # the values and policies that the players' searches recorded
        valid &= first_bad_target(rules, batch, actual.plies) < 0
    return np.flatnonzero(~valid)


def describe_faults(rules: Rules, batch: Batch, rows: Array) -> Iterator[tuple[int, int, str]]:
    """Yield the row, ply and cause of each of these invalid games."""
    for row in rows.tolist():
        yield row, *_first_fault(rules.for_game(batch, row), batch.section(row, row + 1))


def _first_fault(rules: Rules, one: Batch) -> tuple[int, str]:
    """Replay a batch of one invalid game, and return the ply and cause of its first fault."""
    game = Playthrough(rules)
    for ply, move in enumerate(one.moves.tolist()):
        if move == NO_HASH:
            board = f"{rules.columns}x{rules.rows}"
            return ply, f"the move is null, or a number that is far off the {board} board"
        try:
            game.play(rules.cell_of(move))
        except UsageError as error:
            return ply, f"{_describe_hash(move)} is illegal: {error}"
    length = len(one.moves)
    opening = one.opening_plies[0]
    if opening > length:
        return length, f"its opening, {opening} plies, is longer than the game"
    if one.targets and (ply := int(first_bad_target(rules, one, one.plies)[0])) >= 0:
        return ply, (
            "its recorded search is unsound: the value must be from -1 to 1, and the policy's "
            "weights must lie on legal moves, be 0 or more, and add up to 1"
        )
    return length, _wrong_ending(game, one)


def _describe_hash(move: int) -> str:
    """Name a move as its file has it, with the column and row that its two bytes stand for."""
    if move == PASS_HASH:
        return f"a pass ({PASS_HASH})"
    return f"move {move}, cell ({move >> 8}, {move & 0xFF}),"


def _wrong_ending(game: Playthrough, one: Batch) -> str:
    """Say how the recorded ending differs from that of the replayed game."""
    claimed = int(one.result[0])
    if not game.end:
        return f"it is marked {_CLAIMS[claimed]}, but the moves stop before the game is over"
    if game.result != claimed:
        return f"it is marked {_CLAIMS[claimed]} but {_FACTS[game.result]}"
    if one.end[0] not in (UNSAID, game.end):
        return f"its end is marked {END_NAMES[one.end[0]]} but was {END_NAMES[game.end]}"
    return f"its margin is marked {one.margin[0]:g} but was {game.margin:g}"


class Fault(NamedTuple):
    """Where a game is invalid, and why."""

    file: str
    game: int
    ply: int
    cause: str

    def __str__(self) -> str:
        return f"{self.file}, game {self.game}, ply {self.ply}: {self.cause}"


def original_hint(rules: Rules, batch: Batch) -> Message | None:
    """Return advice if the invalid games show a known fault of the original generator, or None.

    The *original* is the earlier program for K in a row whose CSV and JSON files connectgen reads.
    """

    def valid_but_for_last_cell(rules: Rules) -> bool:
        """Return whether every invalid game fills the board legally, and is marked drawn."""
        rows = invalid_games(rules, batch, False)
        played = replay(rules, batch)
        filled = (played.plies[rows] == rules.cells) & (batch.plies[rows] == rules.cells)
        return bool((filled & (batch.result[rows] == 0)).all())

    if not rules.line_length:
        return None
    if valid_but_for_last_cell(rules):
        return ("The original's generator records a win on the last cell as a draw, as seen here.",)
    with suppress(UsageError):
        larger = replace(rules, columns=rules.columns + 1, rows=rules.rows + 1)
        if valid_but_for_last_cell(larger):
            return (
                "The original's generator plays a board one larger each way than its file's name "
                "says, and these games fit that: try ",
                Argument("board", f"{larger.columns}x{larger.rows}"),
                ".",
            )
    return None
