"""Tables and jitted helpers for the games on nine small boards of tic-tac-toe.

The small *boards*, and the *slots* within one, are numbered from 0 to 8, row by row. The *cells* of
the whole 9x9 grid go from 0 to 80, row by row. A *mask* is a set of slots, with a bit for each.

A position of such a game has two fields that are read here: `marks`, the mask of each side on each
board, and `target`, the board that must be played in, or ANYWHERE.
"""

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import Position
from connectgen.games.kit.nested_spec import ANYWHERE, LINE_SLOTS
from connectgen.jit.decorators import inlined
from connectgen.jit.rng import Stream, below, mix
from connectgen.jit.scalar import as_int, count_bits, unsigned

CELLS = 81
ALL_SLOTS = 0b111_111_111
BITS = 1 << np.arange(9)  # by slot, its bit in a mask
POWERS = 3 ** np.arange(9)  # by slot, its place value in a board's code; see `code_of`
LINES = BITS[np.array(LINE_SLOTS)].sum(axis=1)  # the masks of the eight lines

# From a cell to its board and its slot, and back.
_ROW, _COLUMN = np.divmod(np.arange(CELLS), 9)
BOARD_OF = (_ROW // 3 * 3 + _COLUMN // 3).astype(np.uint8)
SLOT_OF = (_ROW % 3 * 3 + _COLUMN % 3).astype(np.uint8)
CELL_OF = np.argsort(9 * BOARD_OF + SLOT_OF).reshape(9, 9).astype(np.uint8)

# Tables with an entry for each mask. `@` adds up a row of flags, each times its slot's value.
_MASKS = np.arange(512)[:, None]
_HOLDS = (_MASKS & BITS) != 0  # by slot, whether the mask has it
HAS_LINE = ((_MASKS & LINES) == LINES).any(axis=1)  # whether it has three in a row
# By mask, the slots that would give it three in a row.
FINISHING = (HAS_LINE[_MASKS | BITS] @ BITS).astype(np.uint16)
# By mask and n, the nth slot that it lacks: a stable sort puts those slots first.
NTH_FREE = np.argsort(_HOLDS, axis=1, kind="stable").astype(np.uint8)
_TERNARY = (_HOLDS @ POWERS).astype(np.uint16)  # its bits, read as digits in base 3


def every_board() -> Array:
    """Return the nine digits of every code: a row for each way to fill a small board."""
    return np.arange(3**9)[:, None] // POWERS % 3


@inlined
def taken(pos: Position, board: int) -> int:
    """Return the mask of the slots that either side has marked on this board."""
    return as_int(pos.marks[0, board] | pos.marks[1, board])


@inlined
def code_of(mine: int, theirs: int) -> int:
    """Return a small board's *code*, its index in tables over all the ways to fill one.

    It is a number in base 3, with a digit for each slot: 0 if empty, 1 for mine, and 2 for theirs.
    """
    return unsigned(_TERNARY[unsigned(mine)] + 2 * _TERNARY[unsigned(theirs)])


@inlined
def can_finish(mine: int, theirs: int) -> bool:
    """Return whether one more mark, on an empty slot, could give the mask `mine` a line."""
    return bool(FINISHING[unsigned(mine)] & ~(mine | theirs))


@inlined
def target_boards(pos: Position) -> range:
    """Return the boards that the side to move is sent to: its target, or all nine."""
    anywhere = pos.target == ANYWHERE
    return range(0 if anywhere else as_int(pos.target), 9 if anywhere else pos.target + 1)


@inlined
def random_slot(barred: int, stream: Stream) -> int:
    """Return a uniform choice of the slots that are not in the mask `barred`."""
    nth = below(stream, count_bits(ALL_SLOTS ^ barred))
    return as_int(NTH_FREE[unsigned(barred), unsigned(nth)])


@inlined
def boards_key(pos: Position) -> int:
    """Return a 64-bit hash of the marks and the target."""
    hashed = pos.target + 1
    # A code fits in 16 bits. So three at a time go into the upper 48, which leaves room for the
    # target below them, and the word is then scrambled.
    for first in range(0, 9, 3):
        for board in range(first, first + 3):
            hashed ^= code_of(pos.marks[0, board], pos.marks[1, board]) << 16 * (board - first + 1)
        hashed = mix(hashed)
    return as_int(hashed)
