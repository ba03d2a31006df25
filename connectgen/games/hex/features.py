"""What a network is told about a Hex position: paths and links that reach further than it can see.

A *plane* has a bit for each cell. There are EACH_SIDE planes for the mover, as many for the
opponent, and a last one that is full while the swap may still be played.

The paths come from `distances.py`, where a cell's *potential* is the sum of its distances from a
side's edges. The links are the virtual connections of `connections.py`, which hold whoever moves
first. A link's *carrier* is the set of empty cells that it needs.
"""

from connectgen.core.batch import Array
from connectgen.games.hex.connections import CONNECTIONS, carrier_of, connect_to_edge, node_of
from connectgen.games.hex.distances import new_distances, potentials
from connectgen.games.hex.rules import FAR_EDGE, NEAR_EDGE, Hex, set_of
from connectgen.games.hex.spec import HINTS
from connectgen.games.interface import Position, mark_cell, stone_of
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, on_stack
from connectgen.jit.simd.wide import has_bits

# One side's planes, in the order of HINTS. Each marks the cells that:
NEAR = 0  # have a link to the near edge, or would with a stone on them
FAR = 1  # the same for the far edge
WINS = 2  # have both links, with carriers that share no cell
CARRIER = 3  # all such wins need, and so are the only cells on which the opponent could stop them
BEST_PATH = 4  # have the lowest potential
GOOD_PATH = 5  # have at most one more than that
EACH_SIDE = len(HINTS)

_new_links = on_stack(CONNECTIONS)


@jitted
def mark_planes(game: Hex, pos: Position, scratch: Array, planes: Array) -> None:
    """Fill the zeroed `planes`. It has no rows unless the network is one from `train net`."""
    if not len(planes):
        return
    work = new_distances()
    near = _new_links()
    far = _new_links()
    for whose in range(2):  # the mover, and then the opponent
        side = (pos.ply & 1) ^ whose
        first = EACH_SIDE * whose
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
    """Fill a side's planes NEAR, FAR, WINS and CARRIER, which count from the plane `first`.

    `near` and `far` hold the side's links to its two edges, from `connect_to_edge`.
    """
    needed = ~set_of(game, game.cells)  # by all the wins so far; at first, every cell
    can_win = False
    for cell in range(game.cells):
        if pos.board[cell] == -stone_of(side):
            continue
        node = node_of(pos, cell)  # its chain's root, or itself if it is empty
        wins = False
        for near_link in range(near.full[node]):
            for far_link in range(far.full[node]):
                near_carrier = carrier_of(near, node, near_link)
                far_carrier = carrier_of(far, node, far_link)
                if not has_bits(near_carrier & far_carrier):
                    needed = needed & (near_carrier | far_carrier | set_of(game, node))
                    wins = True
        can_win |= wins
        mark_cell(planes, first + NEAR, cell, near.full[node] > 0)
        mark_cell(planes, first + FAR, cell, far.full[node] > 0)
        mark_cell(planes, first + WINS, cell, wins)
    if can_win:
        for cell in range(game.cells):
            mark_cell(planes, first + CARRIER, cell, has_bits(needed & set_of(game, cell)))
