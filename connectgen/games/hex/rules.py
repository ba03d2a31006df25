"""The rules of Hex: X wins with a chain from the top row to the bottom, and O from left to right.

Cells count row by row, and each has six neighbours. Every neighbour off the board is the extra cell
`cells`, which stays empty. A side is 0 for X or 1 for O, and `pos.ply & 1` is to move. A side's
*near* edge is the top or the left one, and its *far* edge lies opposite.

Chains are kept as a union-find forest. A chain's root knows which of its side's two edges the chain
touches, so a move wins when the chains that it joins touch both.

Under the swap rule, O may answer the first move by taking that stone over, mirrored in the long
diagonal. That move has the number `cells`.
"""

from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.hex.spec import CONNECTED, LONGEST_SIDE, HexRules
from connectgen.games.interface import Game, Position, Traits, log_move, set_ply, stone_of
from connectgen.jit.decorators import inlined
from connectgen.jit.records import Record
from connectgen.jit.rng import Stream, below, constant_keys, mix
from connectgen.jit.scalar import as_int, plus, trailing_zeros, unlikely, unsigned
from connectgen.jit.simd.wide import WIDTH, load_wide

MAX_CELLS = LONGEST_SIDE**2

# Sets of a side's two edges, with a bit for each.
NEAR_EDGE = 0b01
FAR_EDGE = 0b10
BOTH_EDGES = 0b11

# The fields of `game.tables`.
TABLES = {
    "neighbours": (np.uint16, (MAX_CELLS, 8)),  # by cell, its six in a ring; two entries are spare
    "edges": (np.uint8, (2, MAX_CELLS)),  # by side and cell, the side's edges that the cell lies on
    "keys": (np.int64, (MAX_CELLS, 2)),  # by cell and side, a stone's random Zobrist key
    # Sets of cells. Each is WIDTH words with a bit for every cell, and is loaded as a SIMD vector.
    "alone": (np.int64, (MAX_CELLS + 1) * WIDTH),  # by cell, just that cell
    "beside": (np.int64, (MAX_CELLS + 1) * WIDTH),  # by cell, its neighbours
    "rims": (np.int64, 4 * WIDTH),  # the cells on X's near edge, X's far one, and then O's two
}


class HexFields(NamedTuple):
    """The constants of one set of rules. The first four are those that every game has."""

    cells: int
    max_plies: int
    start: Position
    traits: Traits
    tables: Record
    columns: int
    swap: bool  # whether the swap rule holds


class Hex(Game, HexFields):
    """The type of `game` in Hex's functions. `engine.py` makes those functions its methods."""


def position_fields(cells: int) -> dict[str, Any]:
    """Return the fields that Hex adds to a position with room for this many cells."""
    return {
        "zobrist": np.int64,  # the hash of the board: the exclusive or of its stones' keys
        "empty_count": np.uint32,
        "empty": (np.uint16, cells),  # a list of the empty cells, in no order
        "slot": (np.uint16, cells),  # by empty cell, its index in that list
        "parent": (np.uint16, cells),  # by stone, its parent in its chain's tree; a root is its own
        "edges": (np.uint8, cells),  # by root, the edges that its chain touches
    }


def tables(rules: HexRules) -> dict[str, Any]:
    """Return the contents of TABLES for this board."""
    row, column = np.divmod(np.arange(rules.cells), rules.columns)
    neighbours = [
        [rules.cells if each is None else each for each in rules.neighbours(cell)]
        for cell in range(rules.cells)
    ]
    # `rims` and `alone` have a row of flags for each set. The last of `alone`, off the board, is
    # empty.
    rims = np.array([row == 0, row == rules.rows - 1, column == 0, column == rules.columns - 1])
    alone = np.eye(rules.cells + 1, rules.cells, dtype=np.bool_)
    return {
        "neighbours": neighbours,
        "edges": NEAR_EDGE * rims[::2] + FAR_EDGE * rims[1::2],  # the even rims are the near ones
        "alone": _as_sets(alone),
        "beside": _as_sets(alone[neighbours].max(axis=1)),
        "rims": _as_sets(rims),
        "keys": constant_keys(2 * rules.cells).reshape(-1, 2),
    }


def _as_sets(flags: Array) -> Array:
    """Pack rows of flags, one for each cell, into WIDTH words each, and return all the words."""
    padded = np.pad(flags, ((0, 0), (0, 64 * WIDTH - flags.shape[1])))
    return np.packbits(padded, bitorder="little").view(np.int64)


@inlined
def set_of(game: Hex, cell: int) -> int:
    """Return the set that holds just this cell. For `game.cells`, that is the empty set."""
    return load_wide(game.tables.alone, cell * WIDTH)


@inlined
def is_legal(game: Hex, pos: Position, move: int) -> bool:
    """Return whether a move is an empty cell, or is the swap at the one ply that allows it."""
    return bool(
        (game.swap and pos.ply == 1) if move == game.cells else not pos.board[unsigned(move)]
    )


@inlined
def legal_moves(game: Hex, pos: Position, out: Array) -> int:
    """List the legal moves in `out`, and return their number."""
    count = as_int(pos.empty_count)
    for slot in range(count):
        out[slot] = pos.empty[slot]
    out[count] = game.cells  # the swap, which is counted only if it is legal
    return count + is_legal(game, pos, game.cells)


@inlined
def random_move(game: Hex, pos: Position, stream: Stream) -> int:
    """Return a uniform choice of the empty cells, and of the swap where that is legal."""
    slot = below(stream, pos.empty_count + is_legal(game, pos, game.cells))
    return game.cells if unlikely(slot == pos.empty_count) else as_int(pos.empty[unsigned(slot)])


@inlined
def root_of(pos: Position, stone: int) -> int:
    """Return the root of a stone's chain: the one stone that stands for all of it."""
    while pos.parent[unsigned(stone)] != stone:
        stone = as_int(pos.parent[unsigned(stone)])
    return stone


@inlined
def friends_of(game: Hex, pos: Position, cell: int, side: int) -> int:
    """Return directions, as bits, that lead from a cell to all this side's chains beside it.

    Stones that follow each other in the ring around the cell touch, and so are in one chain. Only
    the first of each such run is given.
    """
    own = 0
    for direction in range(6):
        neighbour = game.tables.neighbours[unsigned(cell), direction]
        own |= (pos.board[neighbour] == stone_of(side)) << direction
    return own & ~(own << 1)  # less each direction that follows another of `own`


@inlined
def completes_line(game: Hex, pos: Position, cell: int, side: int) -> bool:
    """Return whether this side's stone on an empty cell would join its two edges, and so win."""
    edges = game.tables.edges[side, cell]
    friends = friends_of(game, pos, cell, side)
    while friends:
        edges |= pos.edges[root_of(pos, game.tables.neighbours[cell, trailing_zeros(friends)])]
        friends &= friends - 1  # drop the lowest bit
    return bool(edges == BOTH_EDGES)


@inlined
def play(game: Hex, pos: Position, move: int) -> None:
    """Make a legal move, and end the game if it joins the mover's edges."""
    cell = move
    side = pos.ply & 1
    if unlikely(move == game.cells):
        # The swap: take X's stone off, and play on the cell with its row and column exchanged.
        first = only_stone(pos)
        pos.board[first] = 0
        pos.zobrist = 0
        pos.empty[pos.empty_count] = first
        pos.slot[first] = pos.empty_count
        pos.empty_count += 1
        cell = (first % game.columns) * game.columns + first // game.columns
    log_move(pos, move)
    if unlikely(_place(game, pos, cell, side) == BOTH_EDGES):
        pos.end = CONNECTED
        pos.result = stone_of(side)


@inlined
def only_stone(pos: Position) -> int:
    """Return the cell of the stone on a board that has exactly one."""
    cell = 0
    while not pos.board[unsigned(cell)]:
        cell += 1
    return cell


@inlined
def set_board(game: Hex, pos: Position, board: Array, side: int) -> None:
    """Turn the empty position into this board, of +1 for X and -1 for O, with `side` to move."""
    for cell in range(game.cells):
        if board[cell] and _place(game, pos, cell, as_int(board[cell] < 0)) == BOTH_EDGES:
            pos.end = CONNECTED
            pos.result = board[cell]
    set_ply(pos, game.cells - pos.empty_count, side)


@inlined
def _place(game: Hex, pos: Position, cell: int, side: int) -> int:
    """Put a stone down, join it to its friends, and return the edges that its chain touches."""
    # The last entry of the list of empty cells takes this cell's place there.
    at = unsigned(cell)
    pos.empty_count -= 1
    last = pos.empty[pos.empty_count]
    slot = pos.slot[at]
    pos.empty[slot] = last
    pos.slot[last] = slot

    # Each chain's root in turn becomes the root of all so far, so the new stone is only a leaf.
    friends = friends_of(game, pos, cell, side)
    edges = as_int(game.tables.edges[side, at])
    root = pos.parent[at] = cell
    while friends:
        other = root_of(pos, game.tables.neighbours[at, trailing_zeros(friends)])
        edges |= pos.edges[unsigned(other)]
        pos.parent[unsigned(root)] = other
        root = other
        friends &= friends - 1  # drop the lowest bit
    pos.parent[at] = root
    pos.edges[unsigned(root)] = edges

    pos.board[at] = stone_of(side)
    pos.zobrist ^= game.tables.keys[at, side]
    return edges


@inlined
def key(game: Hex, pos: Position) -> int:
    """Return a 64-bit hash of the position.

    It includes the ply, since after a swap the same stones can leave the other side to move.
    """
    return mix(plus(pos.zobrist, pos.ply))
