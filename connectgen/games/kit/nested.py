"""Tables for games on nine small boards of tic-tac-toe.

Boards, and the slots within one, count 0 to 8, row by row. A side's marks on one board are a 9-bit
mask, which a position keeps in `marks`, by side and board.
"""

import numpy as np

from connectgen.games.interface import Position
from connectgen.games.kit.nested_spec import ANYWHERE
from connectgen.jit.decorators import inlined
from connectgen.jit.rng import Stream, below, mix
from connectgen.jit.scalar import as_int, count_bits, unsigned

CELLS = 81
ALL_SLOTS = 0b111_111_111
LINES = np.array([0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124])
POWERS, BITS = 3 ** np.arange(9), 1 << np.arange(9)

_ROW, _COLUMN = np.divmod(np.arange(CELLS), 9)
BOARD_OF = (_ROW // 3 * 3 + _COLUMN // 3).astype(np.uint8)
SLOT_OF = (_ROW % 3 * 3 + _COLUMN % 3).astype(np.uint8)
CELL_OF = np.argsort(9 * BOARD_OF + SLOT_OF).reshape(9, 9).astype(np.uint8)

# By mask.
_MASKS = np.arange(512)[:, None]
HAS_LINE = (_MASKS & LINES == LINES).any(axis=1)
FINISHING = (HAS_LINE[_MASKS | BITS] @ BITS).astype(np.uint16)  # the slots that give it a line
NTH_FREE = np.argsort(_MASKS >> np.arange(9) & 1, axis=1, kind="stable").astype(np.uint8)
_TERNARY = ((_MASKS & BITS != 0) @ POWERS).astype(np.uint16)


@inlined
def taken(pos: Position, board: int) -> int:
    return as_int(pos.marks[0, board] | pos.marks[1, board])


@inlined
def code_of(mine: int, theirs: int) -> int:
    """A small board as a number in base 3, for tables over all of them."""
    return unsigned(_TERNARY[unsigned(mine)] + 2 * _TERNARY[unsigned(theirs)])


@inlined
def can_finish(mine: int, theirs: int) -> bool:
    return bool(FINISHING[unsigned(mine)] & ~(mine | theirs))


@inlined
def target_boards(pos: Position) -> range:
    anywhere = pos.target == ANYWHERE
    return range(0 if anywhere else as_int(pos.target), 9 if anywhere else pos.target + 1)


@inlined
def random_slot(barred: int, stream: Stream) -> int:
    nth = below(stream, count_bits(ALL_SLOTS ^ barred))
    return as_int(NTH_FREE[unsigned(barred), unsigned(nth)])


@inlined
def boards_key(pos: Position) -> int:
    """A 64-bit hash of the marks and the target."""
    hashed = pos.target + 1
    for first in range(0, 9, 3):
        for board in range(first, first + 3):
            hashed ^= code_of(pos.marks[0, board], pos.marks[1, board]) << 16 * (board - first + 1)
        hashed = mix(hashed)
    return as_int(hashed)
