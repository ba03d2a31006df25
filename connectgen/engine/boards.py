"""Positions from boards, which no game need have reached: `X`, `O` and `-`, and who is to move."""

import re

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.engine.positions import Positions
from connectgen.games.interface import NO_MOVE, Game
from connectgen.games.spec import Rules
from connectgen.jit.decorators import kernel

_BOARD = re.compile(r'[\s"]*+[-.XO*][-.XO*\s/]{3,}+"?(?:[;#].*)?', re.IGNORECASE | re.DOTALL)
_STONE_OF = np.zeros(256, np.int8)
_STONE_OF[list(b"Xx*")], _STONE_OF[list(b"Oo")] = 1, -1


def is_board(line: str) -> bool:
    return _BOARD.fullmatch(line) is not None


def read_board(rules: Rules, line: str) -> Array:
    """Each cell's stone, +1 for X, and then the stone of the side to move."""
    if not rules.takes_boards:
        raise UsageError(f"in {rules.game}, a board does not say all that matters: give the moves")
    *rows, side = re.sub('[/"]', " ", re.split("[;#]", line)[0]).split()
    cells = "".join(rows)
    if len(cells) != rules.cells or side not in tuple("XOxo*"):
        raise UsageError(
            f"a board of {rules} is {rules.cells} cells, a space, and the side to move, X or O; "
            f"this has {len(cells + side)} marks in all"
        )
    stones = _STONE_OF[np.frombuffer((cells + side).encode(), np.uint8)]
    if stones[-1] < 0 and not stones[:-1].any():
        raise UsageError("on an empty board, X is to move")
    if cause := rules.why_no_position(stones[:-1], int(stones[-1] < 0)):
        raise UsageError(cause)
    return stones


def set_boards(positions: Positions, lanes: Array, boards: Array) -> None:
    """From rows that `read_board` has given."""
    _set_boards(positions.game, positions.records, lanes, boards)


@kernel
def _set_boards(game: Game, records: Array, lanes: Array, boards: Array) -> None:
    for row, lane in enumerate(lanes):
        pos = records[lane]
        game.copy(pos, game.start)
        game.set_board(pos, boards[row], boards[row, game.cells] < 0)
        pos.from_board = True
        for ply in range(pos.ply):
            pos.moves[ply] = NO_MOVE
