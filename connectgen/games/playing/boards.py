"""Setting up a position from a board that is written as text, such as `XO./.X./... O`.

The text has a mark for each cell, row by row, and then the side to move. `X` or `*` is X's stone,
`O` is O's, and `.` or `-` is an empty cell.
"""

import re

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.games.interface import NO_MOVE, Game
from connectgen.games.spec import Rules
from connectgen.jit.decorators import kernel
from connectgen.jit.scalar import as_int

_STONE_OF = np.zeros(256, np.int8)  # by the byte of a mark
_STONE_OF[list(b"Xx*")] = 1
_STONE_OF[list(b"Oo")] = -1


def read_board(rules: Rules, line: str) -> Array:
    """Return each cell's stone, +1 for X and -1 for O, and last the stone of the side to move.

    Raises UsageError if play cannot start from this board.
    """
    if not rules.takes_boards:
        raise UsageError(f"in {rules.game}, a board does not say all that matters: give the moves")
    # A comment begins at `;` or `#`. Slashes and quotes count as spaces.
    without_comment = re.split("[;#]", line)[0]
    *rows, side = re.sub('[/"]', " ", without_comment).split()
    cells = "".join(rows)
    if len(cells) != rules.cells or side not in tuple("XOxo*"):
        raise UsageError(
            f"a board of {rules} is {rules.cells} cells, a space, and the side to move, X or O; "
            f"this has {len(cells + side)} marks in all"
        )
    stones = _STONE_OF[np.frombuffer((cells + side).encode(), np.uint8)]
    board = stones[:-1]
    o_to_move = stones[-1] < 0
    if o_to_move and not board.any():
        raise UsageError("on an empty board, X is to move")
    if cause := rules.why_no_position(board, int(o_to_move)):
        raise UsageError(cause)
    return stones


def write_board(rules: Rules, board: Array, side: int) -> str:
    """Return the text that `read_board` reads, of a board with +1 for X and -1 for O."""
    marks = np.array([".", "X", "O"])[board].reshape(rules.rows, rules.columns)
    return "/".join(map("".join, marks)) + " " + "XO"[side]


@kernel
def set_boards(game: Game, records: Array, lanes: Array, boards: Array) -> None:
    """Set the positions at the indices `lanes` to the rows of `boards`, each from `read_board`."""
    for row, lane in enumerate(lanes):
        pos = records[lane]
        game.copy(pos, game.start)
        side = as_int(boards[row, game.cells] < 0)  # numba 0.61 has no `max` of a bool
        game.set_board(pos, boards[row], side)
        pos.side = side
        pos.from_board = True
        for ply in range(pos.ply):  # the moves that led to the board are unknown
            pos.moves[ply] = NO_MOVE
