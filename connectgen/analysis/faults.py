"""Checking recorded games against the rules, and saying what is wrong with the first few."""

from collections.abc import Iterator

import numpy as np

from connectgen.core.batch import END_NAMES, RESIGNED, UNSAID, Array, Batch
from connectgen.core.errors import UsageError
from connectgen.games.playthrough import Playthrough
from connectgen.games.replay import replay
from connectgen.games.spec import Rules

_CLAIMS = {1: "as an X win", -1: "as an O win", 0: "drawn"}
_FACTS = {1: "X won", -1: "O won", 0: "it was drawn"}


def invalid_games(rules: Rules, batch: Batch, resignations: bool) -> Array:
    """The rows of the games that are not as the rules would have them.

    `resignations` allows a game that does not say how it ended to be won before its end.
    """
    actual = replay(rules, batch)
    unsaid = batch.end == UNSAID
    resigned = (batch.result != 0) & ((batch.end == RESIGNED) | (unsaid & resignations))
    as_claimed = (actual.result == batch.result) & (unsaid | (actual.end == batch.end))
    as_claimed &= np.isnan(batch.margin) | (batch.margin == actual.margin)
    valid = (actual.plies == batch.plies) & np.where(actual.end, as_claimed, resigned)
    return np.flatnonzero(~valid)


def describe_faults(rules: Rules, batch: Batch, rows: Array) -> Iterator[tuple[int, int, str]]:
    """The row, ply and cause of each of these invalid games."""
    for row in rows.tolist():
        game = Playthrough(rules)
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
