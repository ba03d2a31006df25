"""How a Go position is stored, and the questions that this answers without a search.

Points count row by row. Every neighbour off the board is the extra point `cells`, which holds an
EDGE. A side is 0 for X (Black) or 1 for O (White). Besides `board`, a position keeps three things
up to date.

**Chains.** A chain is a circular linked list of connected stones, with one of them as its *head*.
The head keeps the chain's *pseudo-liberties*: each empty neighbour, counted once for every stone
that it touches. Their count, and the sums of their points' numbers and of those numbers' squares,
are packed into one word. So one addition adds a liberty, and `is_in_atari` takes constant time.

    bits 32-62         bits 12-31   bits 0-11
    sum of squares     sum          count

**Surroundings.** Each point has 16 bits that describe its eight neighbours, with a bit for each of
the DIRECTIONS. The low byte has X's stones, the high byte has O's, and the edge is in both.

**Empty points.** They are kept in a list, in no order, so that one can be drawn at random.
"""

from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.go.spec import LETTERS, GoRules
from connectgen.games.interface import Game, Position, Traits, copy_common, fetch_common
from connectgen.jit.decorators import inlined
from connectgen.jit.records import Record
from connectgen.jit.rng import constant_keys
from connectgen.jit.scalar import as_int, unsigned
from connectgen.jit.simd.blocks import copy_blocks, fetch_blocks

MAX_CELLS = len(LETTERS) ** 2
EDGE = 2  # what `pos.board` holds for the point off the board
NO_KO = -1  # in `pos.ko`, when no point is forbidden

# The eight neighbours, as steps (right, down). Direction d is opposite to d ^ 1.
DIRECTIONS = ((-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, 1), (1, -1), (-1, 1))
# In a byte with a bit for each direction: the four that follow the lines, and the other four.
ADJACENT = 0x0F
DIAGONAL = 0xF0

# Where the fields of packed pseudo-liberties lie.
_COUNT_MASK = 0xFFF
_SUM_AT = 12
_SUM_MASK = 0xFFFFF
_SQUARES_AT = 32

# What a position keeps for each point. The first two fields are valid only at a chain's head.
POINT = np.dtype(
    [
        ("liberties", np.int64),  # the chain's packed pseudo-liberties
        ("stones", np.uint16),  # the number of stones in the chain
        ("head", np.uint16),  # the head of this stone's chain, or `cells` for an empty point
        ("next", np.uint16),  # the next stone of the chain
    ],
    align=True,
)
# Spare entries at both ends of `pos.around`, so that the rows just off the board can be written.
MARGIN = 32

# The fields of `game.tables` that `tables` fills. Each is indexed first by point.
TABLES = {
    "neighbours": (np.uint16, (MAX_CELLS, 8)),  # by direction
    "liberty": (np.int64, MAX_CELLS + 1),  # one pseudo-liberty at this point, packed
    "keys": (np.int64, (MAX_CELLS, 2)),  # by side, a stone's random Zobrist key
    "around_bits": (np.int64, (MAX_CELLS, 4)),  # three words from `_around_bits`, and one unused
}


class GoFields(NamedTuple):
    """The constants of one set of rules. The first four are those that every game has."""

    cells: int
    max_plies: int
    start: Position
    traits: Traits
    tables: Record
    columns: int
    komi: float
    superko: bool  # no earlier board may return; if false, only simple ko is forbidden


class Go(Game, GoFields):
    """The type of `game` in Go's functions. `engine.py` makes those functions its methods."""


def position_fields(cells: int) -> dict[str, Any]:
    """Return the fields that Go adds to a position with room for this many points."""
    return {
        "zobrist": np.int64,  # the hash of the board: the exclusive or of its stones' keys
        "lead": np.int32,  # the number of X's stones less the number of O's
        "empty_count": np.uint32,
        "ko": np.int32,  # the point that simple ko forbids, or NO_KO
        "points": (POINT, cells + 1),
        "around": (np.uint16, cells + 2 * MARGIN),  # each point's surroundings, from MARGIN on
        "empty": (np.uint16, cells),  # the list of empty points
        "slot": (np.uint16, cells),  # by empty point, its index in that list
        "captured_here": (np.uint8, cells),  # by point, a bit for each side that lost a stone there
        "history": (np.int64, 3 * cells + 1),  # `zobrist` after each ply, up to `max_plies`
    }


def tables(rules: GoRules) -> dict[str, Any]:
    """Return the contents of TABLES for this board."""
    point = np.arange(rules.cells)
    return {
        "neighbours": _neighbours(rules),
        "liberty": 1 | (point << _SUM_AT) | (point**2 << _SQUARES_AT),
        "keys": constant_keys(2 * rules.cells).reshape(-1, 2),
        "around_bits": _around_bits(rules),
    }


def empty_board(rules: GoRules) -> dict[str, Any]:
    """Return the values of a position's fields at the start of a game."""
    points = np.zeros(rules.cells + 1, POINT)
    points["head"] = rules.cells
    # A direction that leads off the board has its bit set in both bytes.
    edges = (_neighbours(rules) == rules.cells) @ (0x0101 << np.arange(8))
    every_point = np.arange(rules.cells)
    return {
        "board": np.r_[np.zeros(rules.cells), EDGE],
        "points": points,
        "around": np.pad(edges, (MARGIN, 0)),
        "ko": NO_KO,
        "empty": every_point,
        "slot": every_point,
        "empty_count": rules.cells,
    }


def _neighbours(rules: GoRules) -> Array:
    """Return each point's neighbour in each direction, with `cells` for one off the board."""
    grid = np.arange(rules.cells).reshape(rules.rows, rules.columns)
    framed = np.pad(grid, 1, constant_values=rules.cells)
    shifted = [np.roll(framed, (-down, -right), (0, 1))[1:-1, 1:-1] for right, down in DIRECTIONS]
    return np.stack(shifted, axis=-1).reshape(-1, 8)


def _around_bits(rules: GoRules) -> Array:
    """Return, for each point, the bits that X's stone there sets in its neighbours' surroundings.

    A point has three 64-bit words: for the row above, its own row and the row below. A word spans
    the 16-bit entries of `pos.around` from the column to the left on, so one store updates a row.
    """
    words = np.zeros((rules.cells, 3), np.int64)
    on_board = _neighbours(rules) != rules.cells
    for direction, (right, down) in enumerate(DIRECTIONS):
        # The neighbour sees the stone in the opposite direction.
        words[on_board[:, direction], 1 + down] |= (1 << (direction ^ 1)) << (16 * (1 + right))
    return words


@inlined
def copy(game: Go, target: Position, source: Position) -> None:
    """Copy a position, but only the part of each array that is in use. The sizes are in bytes."""
    copy_blocks(target.points, source.points, 16 * (game.cells + 1))
    copy_blocks(target.around, source.around, 2 * (MARGIN + game.cells))
    copy_blocks(target.empty, source.empty, 2 * game.cells)
    copy_blocks(target.slot, source.slot, 2 * game.cells)
    copy_blocks(target.captured_here, source.captured_here, game.cells)
    copy_blocks(target.history, source.history, 8 * (source.ply + 1))
    copy_common(game, target, source)


@inlined
def fetch(game: Go, pos: Position) -> None:
    """Start to bring the arrays that a move reads into the processor's cache."""
    fetch_blocks(pos.points, game.cells + 1)
    fetch_blocks(pos.around, MARGIN + game.cells)
    fetch_blocks(pos.empty, game.cells)
    fetch_blocks(pos.captured_here, game.cells)
    fetch_common(game, pos)


# What lies around a point. A set of directions is a byte with a bit for each.


@inlined
def surroundings(pos: Position, point: int) -> int:
    """Return a point's 16 bits: X's stones in the low byte, O's in the high, the edge in both."""
    return as_int(pos.around[unsigned(MARGIN + point)])


@inlined
def stones_around(pos: Position, point: int, side: int) -> int:
    """Return the directions, diagonals included, in which a point has this side's stones."""
    around = surroundings(pos, point)
    # Take this side's byte, less what the other byte has too, which is the edge.
    return as_int((around >> (8 * side)) & ~(around >> (8 * (1 - side))) & 0xFF)


@inlined
def empty_adjacent(pos: Position, point: int) -> int:
    """Return the directions in which a point is adjacent to an empty one."""
    around = surroundings(pos, point)
    return as_int(~(around | (around >> 8)) & ADJACENT)


@inlined
def enclosing_colour(pos: Position, point: int) -> int:
    """Return +1 if all the adjacent points hold X's stones, -1 if they hold O's, and else 0."""
    around = surroundings(pos, point)  # in which the edge counts for both sides
    return as_int((around & ADJACENT == ADJACENT) - ((around >> 8) & ADJACENT == ADJACENT))


@inlined
def is_eye(pos: Position, point: int, side: int) -> bool:
    """Return whether an empty point is an eye of this side's.

    All the adjacent points must hold its stones. The opponent may hold one diagonal, or none if the
    point is on the edge: more would make it a false eye.
    """
    around = surroundings(pos, point)
    own = around >> (8 * side)  # like `other`, with the edge
    other = around >> (8 * (1 - side))
    enemies = other & ~own & DIAGONAL
    at_edge = own & other & DIAGONAL != 0
    # `enemies & (enemies - 1)` forgives one enemy. At the edge, the mask is all ones instead.
    too_many = enemies & ((enemies - 1) | -as_int(at_edge))
    return bool((own & ADJACENT == ADJACENT) & (too_many == 0))


# Chains and their packed pseudo-liberties.


@inlined
def head_beside(game: Go, pos: Position, point: int, direction: int) -> int:
    """Return the head of the chain next to a point in this direction, or `cells` if none is."""
    return as_int(pos.points[game.tables.neighbours[unsigned(point), unsigned(direction)]].head)


@inlined
def is_in_atari(liberties: int) -> bool:
    """Return whether packed pseudo-liberties are all the same point, or there are none.

    Numbers are all equal exactly if their count times the sum of their squares is the square of
    their sum.
    """
    total = (liberties >> _SUM_AT) & _SUM_MASK
    return (liberties & _COUNT_MASK) * (liberties >> _SQUARES_AT) == total * total


@inlined
def last_liberty(liberties: int) -> int:
    """Return the one liberty of a chain in atari, which is the mean of its pseudo-liberties."""
    # A division of 32 bits is quicker than one of 64.
    return as_int(
        np.uint32((liberties >> _SUM_AT) & _SUM_MASK) // np.uint32(liberties & _COUNT_MASK)
    )
