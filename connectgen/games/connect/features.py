"""What a network is told about a connect position: where each side may play and make a line."""

from typing import Any

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.connect import scorer
from connectgen.games.connect.rules import Connect, completes_line
from connectgen.games.connect.spec import ConnectRules
from connectgen.games.interface import Position, mark_listed, stone_of
from connectgen.jit.decorators import inlined
from connectgen.jit.scalar import as_int, no_unroll, select, shift_down, unsigned
from connectgen.jit.simd.blocks import BLOCK, block_equal

TABLES = {"window_starts": (np.int64, 4)}  # by direction, on a board that fits one word


def tables(rules: ConnectRules) -> dict[str, Any]:
    starts = np.zeros(4, np.int64)
    if rules.cells <= BLOCK:
        directions, cells = scorer.windows(rules)
        np.bitwise_or.at(starts, directions, np.int64(1) << cells[:, 0])
    return {"window_starts": starts}


@inlined
def mark_planes(game: Connect, pos: Position, scratch: Array, planes: Array) -> None:
    if game.cells > BLOCK:
        scorer.catch_up(game, pos)
    for whose in range(2):
        side = pos.ply & 1 ^ whose
        if game.cells <= BLOCK:
            own = block_equal(pos.board, 0, stone_of(side))
            planes[whose, 0] = _gaps(game, own) & block_equal(pos.board, 0, 0)
        for word in range(planes.shape[1] if game.cells > BLOCK else 0):
            no_unroll()
            planes[whose, word] = pos.threats[word, side]
        for cell in range(game.cells if game.exact else 0):
            if planes[whose, unsigned(cell >> 6)] >> (cell & 63) & 1:
                too_long = not completes_line(game, pos, cell, side)
                planes[whose, unsigned(cell >> 6)] ^= as_int(too_long) << (cell & 63)


@inlined
def _gaps(game: Connect, own: int) -> int:
    """The cells of the windows that lack at most one of `own`, on a board that fits one word."""
    tables, row = game.tables, game.columns
    across = _nearly_full(game, own, tables.window_starts[0], 1)
    down = _nearly_full(game, own, tables.window_starts[1], row)
    falling = _nearly_full(game, own, tables.window_starts[2], row + 1)
    return across | down | falling | _nearly_full(game, own, tables.window_starts[3], row - 1)


@inlined
def _nearly_full(game: Connect, own: int, starts: int, step: int) -> int:
    full = nearly = starts
    for place in range(game.connect):
        stones = shift_down(own, place * step & 63)
        full, nearly = full & stones, nearly & stones | full
    cells = 0
    for place in range(game.connect):
        cells |= nearly << (place * step & 63)
    return cells


@inlined
def mark_legal(game: Connect, pos: Position, scratch: Array, words: Array) -> None:
    if game.gravity:
        mark_listed(game, pos.open, select(pos.end, 0, as_int(pos.open_count)), words)
    else:
        for start in range(0, game.cells, BLOCK):
            words[unsigned(start >> 6)] = select(pos.end, 0, block_equal(pos.board, start, 0))
