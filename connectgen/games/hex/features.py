"""What a network is told about a Hex position: links that reach further than it can see."""

from connectgen.core.batch import Array
from connectgen.games.hex.connections import (
    CONNECTIONS,
    carrier_of,
    connect_to_edge,
    node_of,
)
from connectgen.games.hex.rules import FAR_EDGE, NEAR_EDGE, Hex, only
from connectgen.games.hex.scorer import new_distances, potentials
from connectgen.games.hex.spec import HINTS
from connectgen.games.interface import Position, mark_cell, stone_of
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, on_stack
from connectgen.jit.simd.wide import has_bits

NEAR, FAR, WINS, CARRIER, BEST_PATH, GOOD_PATH = range(EACH_SIDE := len(HINTS))

_new_links = on_stack(CONNECTIONS)


@jitted
def mark_planes(game: Hex, pos: Position, scratch: Array, planes: Array) -> None:
    if not len(planes):
        return
    work = new_distances()
    near = _new_links()
    far = _new_links()
    for whose in range(2):
        side, first = pos.ply & 1 ^ whose, EACH_SIDE * whose
        least = potentials(game, pos, work, side)
        for cell in range(game.cells):
            mark_cell(planes, first + BEST_PATH, cell, work.potential[side, cell] == least)
            mark_cell(planes, first + GOOD_PATH, cell, work.potential[side, cell] <= least + 1)
        connect_to_edge(game, pos, near, side, NEAR_EDGE)
        connect_to_edge(game, pos, far, side, FAR_EDGE)
        _mark_links(game, pos, near, far, side, planes, first)
    for cell in range(game.cells):
        mark_cell(planes, 2 * EACH_SIDE, cell, game.swap and pos.ply < 2)


@inlined
def _mark_links(
    game: Hex, pos: Position, near: Record, far: Record, side: int, planes: Array, first: int
) -> None:
    """A node wins if it has links to both edges that share no cell.

    The carrier is the cells that all such wins need, and so the only ones that could stop them.
    """
    needed, can_win = ~only(game, game.cells), False
    for cell in range(game.cells):
        if pos.board[cell] == -stone_of(side):
            continue
        node, wins = node_of(pos, cell), False
        for nth in range(near.full[node]):
            for mth in range(far.full[node]):
                one, other = carrier_of(near, node, nth), carrier_of(far, node, mth)
                if not has_bits(one & other):
                    needed, wins = needed & (one | other | only(game, node)), True
        can_win |= wins
        mark_cell(planes, first + NEAR, cell, near.full[node] > 0)
        mark_cell(planes, first + FAR, cell, far.full[node] > 0)
        mark_cell(planes, first + WINS, cell, wins)
    for cell in range(game.cells if can_win else 0):
        mark_cell(planes, first + CARRIER, cell, has_bits(needed & only(game, cell)))
