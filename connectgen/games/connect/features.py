"""What a network is shown of a connect position: the legal moves, and the cells that would win.

A *plane* has a bit for each cell, in 64-bit words: cell c is bit `c & 63` of word `c >> 6`.
A *window* is a run of K cells along a row, column or diagonal, where K stones in a row win.
"""

from typing import Any

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.connect.hints import PLANES_WITH_HINTS, mark_hints
from connectgen.games.connect.plain_spec import PlainRules
from connectgen.games.connect.rules import Connect, completes_line
from connectgen.games.connect.windows import catch_up, list_windows
from connectgen.games.interface import Position, mark_listed, stone_of
from connectgen.jit.decorators import inlined
from connectgen.jit.scalar import as_int, no_unroll, select, shift_down, unsigned
from connectgen.jit.simd.blocks import BLOCK, block_equal

# By direction, a bit for the first cell of each window. Only for a board that fits one word.
TABLES = {"window_starts": (np.int64, 4)}


def tables(rules: PlainRules) -> dict[str, Any]:
    """Return the values of TABLES for these rules."""
    starts = np.zeros(4, np.int64)
    if rules.cells <= BLOCK:
        directions, cells = list_windows(rules)
        np.bitwise_or.at(starts, directions, np.int64(1) << cells[:, 0])
    return {"window_starts": starts}


@inlined
def mark_planes(game: Connect, pos: Position, scratch: Array, planes: Array) -> None:
    """Mark the empty cells that would make a line: the mover's in plane 0, the opponent's in 1.

    On a board that fits one word, a few shifts find them. A larger one reads `pos.threats`,
    which `windows.py` keeps. Any further planes are for `hints.py`.
    """
    if game.cells > BLOCK:
        catch_up(game, pos)
    for plane in range(2):
        side = (pos.ply & 1) ^ plane
        if game.cells <= BLOCK:
            own = block_equal(pos.board, 0, stone_of(side))
            planes[plane, 0] = _threat_windows(game, own) & block_equal(pos.board, 0, 0)
        else:
            for word in range(planes.shape[1]):
                no_unroll()
                planes[plane, word] = pos.threats[word, side]
        if game.exact:  # unmark the cells whose line would be too long to win
            for cell in range(game.cells):
                word = cell >> 6
                if planes[plane, unsigned(word)] >> (cell & 63) & 1:
                    too_long = not completes_line(game, pos, cell, side)
                    planes[plane, unsigned(word)] ^= as_int(too_long) << (cell & 63)
    if len(planes) == PLANES_WITH_HINTS:
        mark_hints(game, pos, planes)


@inlined
def _threat_windows(game: Connect, own: int) -> int:
    """Return, as bits, the cells of all windows that lack at most one of the stones in `own`."""
    starts = game.tables.window_starts
    across = _nearly_full(game, own, starts[0], 1)
    down = _nearly_full(game, own, starts[1], game.columns)
    falling = _nearly_full(game, own, starts[2], game.columns + 1)
    rising = _nearly_full(game, own, starts[3], game.columns - 1)
    return across | down | falling | rising


@inlined
def _nearly_full(game: Connect, own: int, starts: int, step: int) -> int:
    """Do the work of `_threat_windows` in one direction, whose cells are `step` bits apart."""
    # A window is the bit of its first cell, and `starts` has them all. In the places seen so far,
    # the `full` ones lack no stone, and the `nearly` ones at most one.
    full = nearly = starts
    for place in range(game.connect):
        stones = shift_down(own, (place * step) & 63)
        nearly = (nearly & stones) | full
        full &= stones
    cells = 0
    for place in range(game.connect):  # spread each window's bit over its cells
        cells |= nearly << ((place * step) & 63)
    return cells


@inlined
def mark_legal(game: Connect, pos: Position, scratch: Array, words: Array) -> None:
    """Fill one plane with the legal cells, or with none if the game is over."""
    if game.gravity:
        mark_listed(game, pos.open, select(pos.end, 0, as_int(pos.open_count)), words)
    else:
        for start in range(0, game.cells, BLOCK):
            words[unsigned(start >> 6)] = select(pos.end, 0, block_equal(pos.board, start, 0))
