# mypy: disable-error-code="no-any-return"
"""John Tromp's bitboards for gravity boards that fit a 64-bit word.

A set of cells is a word. Its bits go column by column from the bottom, with a spare bit on top of
each column, so that no shift can join the end of one column to the next. On 7x6 they are:

    6 13 20 27 34 41 48    spare
    5 12 19 26 33 40 47
    .  .  .  .  .  .  .
    0  7 14 21 28 35 42

A position is two words: `own`, the mover's pieces, and `taken`, all the pieces. Adding the bottom
row to `taken` carries up each column, and so gives the cells on which pieces would land.
"""

from typing import NamedTuple

from connectgen.jit.decorators import inlined
from connectgen.jit.scalar import plus, shift_down


class Board(NamedTuple):
    """The shape of a board, and some sets of its cells."""

    columns: int
    rows: int
    connect: int  # the winning length
    bottom: int  # the bottom row
    cells: int  # all the cells, without the spare bits
    odd_rows: int  # the first, third and so on from the bottom; 0 if the top row is among them


def new_board(columns: int, rows: int, connect: int) -> Board:
    """Return the `Board` of this shape."""
    bottom = sum(1 << ((rows + 1) * column) for column in range(columns))
    cells = bottom * ((1 << rows) - 1)
    odd_rows = 0 if rows % 2 else cells // 3  # 0b111111 // 3 is 0b010101
    return Board(columns, rows, connect, bottom, cells, odd_rows)


@inlined
def threats_of(board: Board, own: int, taken: int) -> int:
    """Return the empty cells that would complete a line of `own`, playable yet or not."""
    height = board.rows + 1
    found = -1  # an upright line can only be completed on top
    for below in range(1, board.connect):
        found &= own << below
    found |= _gaps(board, own, height)  # level
    found |= _gaps(board, own, height - 1)  # falling
    found |= _gaps(board, own, height + 1)  # rising
    return found & (board.cells ^ taken)


@inlined
def _gaps(board: Board, own: int, step: int) -> int:
    """Return the bits that would complete a line of `own` whose cells are `step` bits apart."""
    found = 0
    for gap in range(board.connect):  # which of the line's places is missing
        line = -1
        for place in range(board.connect):
            if place != gap:  # shift the pieces at every other place onto the gap
                away = abs(place - gap) * step
                line &= own << away if place < gap else shift_down(own, away)
        found |= line
    return found


@inlined
def has_line(board: Board, pieces: int) -> bool:
    """Return whether these pieces include a winning line."""
    return (threats_of(board, pieces, 0) & pieces) != 0


@inlined
def landing_bit(board: Board, taken: int, cell: int) -> int:
    """Return the bit on which a piece lands in the column of `cell`, an engine's cell number."""
    column = ((1 << board.rows) - 1) << ((board.rows + 1) * (cell % board.columns))
    return plus(taken, board.bottom) & column
