"""Planes: what a network sees of a position, as zeros and ones for the side to move."""

from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import Game, Position, mark_cell, stone_of
from connectgen.games.spec import Rules
from connectgen.jit.blocks import BLOCK, block_equal, store_flags
from connectgen.jit.decorators import inlined
from connectgen.jit.machine import as_int, index, rolled
from connectgen.jit.records import padded

PLANE_NAMES = ("own", "opponent", "legal", "x to move", "last move", "passed")
OWN, OPPONENT, LEGAL, X_TO_MOVE, LAST_MOVE, PASSED, FIRST_OWN = range(7)


def plane_shape(rules: Rules) -> tuple[int, int, int]:
    return len(PLANE_NAMES) + len(rules.own_planes), rules.rows, rules.columns


class Planes(NamedTuple):
    """The planes of many positions. Rows must be filled in rising order: each spills over."""

    flat: Array
    bits: Array  # scratch: by plane, a bit for each cell
    scratch: Array

    @classmethod
    def blank(cls, rules: Rules, rows: int, kind: type = np.uint8) -> "Planes":
        count, size = plane_shape(rules)[0], padded(rules.cells + 1)
        return cls(
            np.empty(rows * count * rules.cells + BLOCK, kind),
            np.empty((count, size // BLOCK), np.int64),
            np.empty(size, np.int16),
        )

    def shaped(self, rules: Rules) -> Array:
        return self.flat[:-BLOCK].reshape(-1, *plane_shape(rules))


@inlined
def fill_planes(
    game: Game, pos: Position, listed: Array, count: int, planes: Planes, row: int
) -> None:
    """`listed` holds the position's `count` legal moves."""
    bits, side = planes.bits, pos.ply & 1
    last = as_int(pos.moves[index(pos.ply - 1)]) if pos.ply else -1
    for word in range(bits.shape[1]):
        rolled()
        for plane in range(FIRST_OWN, len(bits)):
            rolled()
            bits[plane, word] = 0
        bits[OWN, word] = block_equal(pos.board, BLOCK * word, stone_of(side))
        bits[OPPONENT, word] = block_equal(pos.board, BLOCK * word, -stone_of(side))
        bits[LEGAL, word] = 0
        bits[X_TO_MOVE, word] = side - 1
        bits[LAST_MOVE, word] = as_int(last >> 6 == word) << (last & 63)
        bits[PASSED, word] = -as_int(last == game.cells)
    for slot in range(count):
        rolled()
        mark_cell(bits, LEGAL, listed[slot], True)
    game.mark_planes(pos, planes.scratch, bits[FIRST_OWN:])
    at = row * len(bits) * game.cells
    for plane in range(len(bits)):
        rolled()
        for start in range(0, game.cells, BLOCK):
            rolled()
            store_flags(planes.flat, at + start, bits[plane, index(start >> 6)])
        at += game.cells
