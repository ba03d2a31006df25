"""How near each Hex cell is to joining a side's edges, by two-distance (van Rijswijck, 2000).

An empty cell's *two-distance* from an edge is one more than its second-nearest neighbour's, since
the opponent can always take the nearest. A cell that touches the edge has distance 1. Cells that
touch the same chain of one's own count as neighbours.

A cell's *potential* is the sum of its distances from a side's two edges. The lower it is, the more
that cell helps to join them. The cells with the lowest potential are the side's *best paths*.

A set of cells is a SIMD vector with a bit for each, although it is annotated as `int`. It takes
WIDTH words of an array. The cell `game.cells` is off the board, and `set_of` it is the empty set.
"""

import numpy as np

from connectgen.games.hex.rules import FAR_EDGE, MAX_CELLS, NEAR_EDGE, Hex, root_of, set_of
from connectgen.games.interface import Position, stone_of
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, layout, on_stack
from connectgen.jit.scalar import as_int, minus, select, trailing_zeros, unsigned
from connectgen.jit.simd.wide import WIDTH, has_bits, load_wide, store_wide

UNREACHABLE = 200  # the distance of a stone, or of a cell that is cut off
CRAMPED = 20  # added to a side's potentials if only plain distance joins its edges

_BY_CELL = (np.int16, MAX_CELLS + 1)
# Gives jitted code the scratch record that is called `work` below.
new_distances = on_stack(
    layout(
        # By cell, the set of those that it touches, directly or through the chains of one side.
        reach=(np.int64, (MAX_CELLS + 1) * WIDTH),
        words=(np.int64, WIDTH),  # one set, stored so that its bits can be listed
        potential=(np.int16, (2, MAX_CELLS)),  # by side and cell: the result
        distance=_BY_CELL,  # from the edge that was measured last
        stones=_BY_CELL,  # a list of one side's stones
        width=_BY_CELL,  # for the scorer: by distance, how many cells of the best paths have it
    )
)


@jitted
def potentials(game: Hex, pos: Position, work: Record, side: int) -> int:
    """Fill `work.potential[side]` for every cell, and return the lowest.

    If two-distance joins the edges nowhere, plain distances stand in, with the penalty CRAMPED.
    Afterwards `work.distance` holds the distances from this side's far edge.
    """
    empty, near, far = _find_reach(game, pos, work, side)
    least = UNREACHABLE
    for needed in range(2, 0, -1):  # 2 for two-distance, and then 1 for plain distance
        for cell in range(game.cells):
            work.potential[side, cell] = CRAMPED if needed == 1 else 0
        _add_distances(game, work, side, empty, near, needed)
        _add_distances(game, work, side, empty, far, needed)
        for cell in range(game.cells):
            least = min(least, work.potential[side, cell])
        if least < UNREACHABLE:
            break
    return least


@inlined
def _find_reach(game: Hex, pos: Position, work: Record, side: int) -> tuple[int, int, int]:
    """Fill `work.reach` for this side, and return three sets of cells.

    They are the empty cells, those of them that touch the near edge, and those that touch the far
    one, directly or through a chain.
    """
    tables = game.tables
    near = load_wide(tables.rims, 2 * side * WIDTH)
    far = load_wide(tables.rims, (2 * side + 1) * WIDTH)

    # 1. Every cell reaches its neighbours. Collect the empty cells, and list this side's stones.
    # To spare a branch, here and in step 3, `select` puts the cell off the board for a stone.
    empty = set_of(game, game.cells)
    count = 0
    for cell in range(game.cells + 1):
        store_wide(work.reach, cell * WIDTH, load_wide(tables.beside, cell * WIDTH))
        empty = empty | set_of(game, select(pos.board[cell], game.cells, cell))
        work.stones[unsigned(count)] = cell  # overwritten by the next, unless it is counted
        count += pos.board[cell] == stone_of(side)

    # 2. A chain's root gathers all that its stones touch.
    for nth in range(count):
        stone = as_int(work.stones[nth])
        _add_reach(work, root_of(pos, stone), load_wide(tables.beside, stone * WIDTH))

    # 3. The cells around a chain reach each other, and any edge that the chain touches.
    for nth in range(count):
        stone = as_int(work.stones[nth])
        root = root_of(pos, stone)
        around = load_wide(work.reach, root * WIDTH)
        # With no branch: `-as_int(test)` has every bit set if the test holds, and otherwise none.
        near = near | (around & -as_int(pos.edges[root] & NEAR_EDGE != 0))
        far = far | (around & -as_int(pos.edges[root] & FAR_EDGE != 0))
        for direction in range(6):
            cell = as_int(tables.neighbours[unsigned(stone), direction])
            _add_reach(work, select(pos.board[cell], game.cells, cell), around)
    return empty, near & empty, far & empty


@inlined
def _add_reach(work: Record, cell: int, cells: int) -> None:
    """Add a set of cells to those that `cell` reaches."""
    store_wide(work.reach, cell * WIDTH, load_wide(work.reach, cell * WIDTH) | cells)


@inlined
def _add_distances(
    game: Hex, work: Record, side: int, unreached: int, layer: int, needed: int
) -> None:
    """Measure each cell's distance from one edge, and add that to its potential.

    The search is breadth first. It starts with all empty cells as `unreached`, and those at the
    edge as `layer`. A cell joins the next layer once `needed` cells of earlier layers reach it.
    """
    for cell in range(game.cells + 1):
        work.distance[cell] = UNREACHABLE
    once = twice = set_of(game, game.cells)  # the cells that are reached at least so often
    distance = 1
    while has_bits(layer):
        store_wide(work.words, 0, layer)
        for word in range((game.cells >> 6) + 1):  # the 64-bit words that the board uses
            bits = work.words[word]
            while bits:
                cell = 64 * word + trailing_zeros(bits)
                bits &= minus(bits, 1)  # drop the lowest bit
                work.distance[unsigned(cell)] = distance
                reach = load_wide(work.reach, cell * WIDTH)
                twice = twice | (once & reach)
                once = once | reach
        unreached = unreached & ~layer
        layer = unreached & (twice if needed == 2 else once)
        distance += 1
    for cell in range(game.cells):
        work.potential[side, cell] += work.distance[cell]
