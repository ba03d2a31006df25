"""Hex: X wins with a chain from the top row to the bottom, and O from side to side.

Chains are kept as a union-find forest. A chain's root knows which of its side's two edges the chain
touches, so a move wins when the chains that it joins touch both. Every neighbour off the board is
the extra cell `cells`, which stays empty.

With the swap, O may answer the first move by taking that stone, mirrored in the long diagonal.
"""

from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.hex.spec import CONNECTED, LONGEST_SIDE, HexRules
from connectgen.games.interface import Game, Position, Traits, log_move, set_ply, stone_of
from connectgen.jit.decorators import inlined
from connectgen.jit.records import Record
from connectgen.jit.rng import Stream, below, constant_keys
from connectgen.jit.scalar import as_int, trailing_zeros, unlikely, unsigned
from connectgen.jit.simd.wide import WIDTH, load_wide

MAX_CELLS = LONGEST_SIDE**2
NEAR_EDGE, FAR_EDGE, BOTH_EDGES = 1, 2, 3

TABLES = {
    "neighbours": (np.uint16, (MAX_CELLS, 8)),  # by direction, of which there are six
    "edges": (np.uint8, (2, MAX_CELLS)),  # by side, those of its edges that a cell lies on
    "keys": (np.int64, (MAX_CELLS, 2)),
    # Sets of cells, each a `Wide` with a bit for every cell.
    "alone": (np.int64, (MAX_CELLS + 1) * WIDTH),
    "beside": (np.int64, (MAX_CELLS + 1) * WIDTH),
    "rims": (np.int64, 4 * WIDTH),  # by side, the cells on its near edge and on its far one
}


class HexFields(NamedTuple):
    cells: int
    max_plies: int
    start: Position
    traits: Traits
    tables: Record
    columns: int
    swap: bool


class Hex(Game, HexFields):
    """`engine.py` makes the functions below, and the scorer's, its methods."""


def position_fields(cells: int) -> dict[str, Any]:
    return {
        "zobrist": np.int64,
        "empty_count": np.uint32,
        "empty": (np.uint16, cells),  # a list of the empty cells
        "slot": (np.uint16, cells),  # where each of them stands in it
        "parent": (np.uint16, cells),  # of a stone, in its chain's tree
        "edges": (np.uint8, cells),  # at a root, those that its chain touches
    }


def tables(rules: HexRules) -> dict[str, Any]:
    b, a = np.divmod(np.arange(rules.cells), rules.columns)
    beside = [rules.neighbours(cell) for cell in range(rules.cells)]
    neighbours = [[rules.cells if each is None else each for each in row] for row in beside]
    rims = np.array([b == 0, b == rules.rows - 1, a == 0, a == rules.columns - 1])
    alone = np.eye(rules.cells + 1, rules.cells, dtype=np.bool_)
    return {
        "neighbours": neighbours,
        "edges": NEAR_EDGE * rims[::2] + FAR_EDGE * rims[1::2],
        "alone": _as_sets(alone),
        "beside": _as_sets(alone[neighbours].max(axis=1)),
        "rims": _as_sets(rims),
        "keys": constant_keys(2 * rules.cells).reshape(-1, 2),
    }


def _as_sets(flags: Array) -> Array:
    whole = np.pad(flags, ((0, 0), (0, 64 * WIDTH - flags.shape[1])))
    return np.packbits(whole, bitorder="little").view(np.int64)


@inlined
def only(game: Hex, cell: int) -> int:
    """The set of one cell, which is empty for a cell off the board."""
    return load_wide(game.tables.alone, cell * WIDTH)


@inlined
def is_legal(game: Hex, pos: Position, move: int) -> bool:
    return bool(game.swap and pos.ply == 1 if move == game.cells else not pos.board[unsigned(move)])


@inlined
def legal_moves(game: Hex, pos: Position, out: Array) -> int:
    count = as_int(pos.empty_count)
    for slot in range(count):
        out[slot] = pos.empty[slot]
    out[count] = game.cells
    return count + is_legal(game, pos, game.cells)


@inlined
def random_move(game: Hex, pos: Position, stream: Stream) -> int:
    slot = below(stream, pos.empty_count + is_legal(game, pos, game.cells))
    return game.cells if unlikely(slot == pos.empty_count) else as_int(pos.empty[unsigned(slot)])


@inlined
def root_of(pos: Position, stone: int) -> int:
    while pos.parent[unsigned(stone)] != stone:
        stone = as_int(pos.parent[unsigned(stone)])
    return stone


@inlined
def friends_of(game: Hex, pos: Position, cell: int, side: int) -> int:
    """A bit for each direction in which a run of this side's stones around the cell begins.

    The stones of one run touch each other, so they are in one chain already.
    """
    own = 0
    for direction in range(6):
        neighbour = game.tables.neighbours[unsigned(cell), direction]
        own |= (pos.board[neighbour] == stone_of(side)) << direction
    return own & ~(own << 1)


@inlined
def completes_line(game: Hex, pos: Position, cell: int, side: int) -> bool:
    edges, friends = game.tables.edges[side, cell], friends_of(game, pos, cell, side)
    while friends:
        edges |= pos.edges[root_of(pos, game.tables.neighbours[cell, trailing_zeros(friends)])]
        friends &= friends - 1
    return bool(edges == BOTH_EDGES)


@inlined
def play(game: Hex, pos: Position, move: int) -> None:
    cell, side = move, pos.ply & 1
    if unlikely(move == game.cells):
        first = only_stone(pos)
        pos.board[first], pos.zobrist = 0, 0
        pos.empty[pos.empty_count], pos.slot[first] = first, pos.empty_count
        pos.empty_count += 1
        cell = first % game.columns * game.columns + first // game.columns
    log_move(pos, move)
    if unlikely(_place(game, pos, cell, side) == BOTH_EDGES):
        pos.end, pos.result = CONNECTED, stone_of(side)


@inlined
def only_stone(pos: Position) -> int:
    cell = 0
    while not pos.board[unsigned(cell)]:
        cell += 1
    return cell


@inlined
def set_board(game: Hex, pos: Position, board: Array, side: int) -> None:
    for cell in range(game.cells):
        if board[cell] and _place(game, pos, cell, as_int(board[cell] < 0)) == BOTH_EDGES:
            pos.end, pos.result = CONNECTED, board[cell]
    set_ply(pos, game.cells - pos.empty_count, side)


@inlined
def _place(game: Hex, pos: Position, cell: int, side: int) -> int:
    """Returns the edges that the new stone's chain touches."""
    at = unsigned(cell)
    pos.empty_count -= 1
    last = pos.empty[pos.empty_count]
    pos.empty[pos.slot[at]], pos.slot[last] = last, pos.slot[at]
    friends, edges = friends_of(game, pos, cell, side), as_int(game.tables.edges[side, at])
    root = pos.parent[at] = cell
    while friends:  # each chain met becomes the root, so the new stone adds no depth to it
        other = root_of(pos, game.tables.neighbours[at, trailing_zeros(friends)])
        edges |= pos.edges[unsigned(other)]
        pos.parent[unsigned(root)] = root = other
        friends &= friends - 1
    pos.parent[at], pos.edges[unsigned(root)] = root, edges
    pos.board[at] = stone_of(side)
    pos.zobrist ^= game.tables.keys[at, side]
    return edges
