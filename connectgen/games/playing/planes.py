"""Planes: what a network sees of a position, as boards of zeros and ones for the side to move.

Every game has six: the mover's stones, the opponent's, the legal cells, whether X is to move, the
last move, and whether that was a pass. The game's `own_planes` follow. Last come any *hints*: extra
planes that the game works out to speed learning, which only networks from `train net` are shown.
"""

from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import Game, Position, bit_in_word, stone_of
from connectgen.games.spec import Rules
from connectgen.jit.decorators import inlined
from connectgen.jit.records import padded
from connectgen.jit.scalar import as_int, no_unroll, unsigned
from connectgen.jit.simd.blocks import BLOCK, block_equal, store_flags

# The six planes of every game, and the index of the first that a game adds.
OWN, OPPONENT, LEGAL, X_TO_MOVE, LAST_MOVE, PASSED, FIRST_OWN = range(7)


def plane_shape(rules: Rules, hints: bool = False) -> tuple[int, int, int]:
    """Return the shape of one position's planes: their number, the rows and the columns."""
    count = FIRST_OWN + len(rules.own_planes)
    if hints:
        count += len(rules.teaching.hints)
    return count, rules.rows, rules.columns


class Planes(NamedTuple):
    """The planes of many positions. Fill the rows in rising order.

    Planes are written 64 cells at a time, so each row overwrites the start of the next.
    """

    flat: Array  # by row, plane and cell, with 64 more entries for the last write to run into
    # The rest is scratch for one position.
    legal: Array  # 64-bit words, with a bit set for each legal cell
    own: Array  # a row of such words for each of the game's own planes and hints
    scratch: Array  # room for a list of moves

    @classmethod
    def blank(cls, rules: Rules, rows: int, kind: type = np.uint8, hints: bool = False) -> "Planes":
        """Allocate the planes for `rows` positions, of the dtype `kind`, without clearing them."""
        count = plane_shape(rules, hints)[0]
        size = padded(rules.cells + 1)
        words = np.empty((1 + count - FIRST_OWN, size // BLOCK), np.int64)
        flat: Array = np.empty(rows * count * rules.cells + BLOCK, kind)
        return cls(flat, words[0], words[1:], np.empty(size, np.int16))

    def shaped(self, rules: Rules) -> Array:
        """Return a view of the planes by position, plane, row and column."""
        return self.flat[:-BLOCK].reshape(-1, FIRST_OWN + len(self.own), rules.rows, rules.columns)


@inlined
def fill_planes(game: Game, pos: Position, planes: Planes, row: int) -> None:
    """Write a position's planes into one row.

    The caller must fill `planes.legal` first. A search can do that cheaply, from the moves that it
    has already listed.
    """
    own = planes.own
    side = pos.side
    for plane in range(len(own)):
        for word in range((game.cells >> 6) + 1):
            no_unroll()
            own[plane, word] = 0
    game.mark_planes(pos, planes.scratch, own)

    last = as_int(pos.moves[unsigned(pos.ply - 1)]) if pos.ply else -1
    at = row * (FIRST_OWN + len(own)) * game.cells  # where the next plane begins in `flat`
    for plane in range(FIRST_OWN):
        for start in range(0, game.cells, BLOCK):
            if plane <= OPPONENT:
                bits = block_equal(pos.board, start, stone_of(side ^ plane))
            elif plane == LEGAL:
                bits = planes.legal[unsigned(start >> 6)]
            elif plane == LAST_MOVE:
                bits = bit_in_word(last, start)
            else:  # X_TO_MOVE and PASSED are the same in every cell, and -1 has every bit set
                holds = side == 0 if plane == X_TO_MOVE else last == game.cells
                bits = -as_int(holds)
            store_flags(planes.flat, at + start, bits, game.cells - start)
        at += game.cells

    for plane in range(len(own)):
        no_unroll()
        for start in range(0, game.cells, BLOCK):
            bits = own[plane, unsigned(start >> 6)]
            store_flags(planes.flat, at + start, bits, game.cells - start)
        at += game.cells
