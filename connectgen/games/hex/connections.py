"""Virtual connections: links to an edge that hold even if the opponent moves first.

This is H-search (Anshelevich, 2002), grown outward from one edge only. A link's *carrier* is the
set of empty cells that it needs. A *semi-connection* needs one more move, its key, and several of
them make a connection if no cell is in all their carriers. The search is sound, but keeps so few
carriers that it misses some links.

A node is an empty cell, taken as if it held a stone, or the root of a chain.
"""

import numpy as np

from connectgen.games.hex.rules import MAX_CELLS, Hex, only, root_of
from connectgen.games.interface import Position, stone_of
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, layout
from connectgen.jit.scalar import as_int, unsigned
from connectgen.jit.simd.wide import WIDTH, has_bits, load_wide, store_wide

MOST_FULL, MOST_SEMI = 2, 4  # the carriers that are kept for a node
SLOTS = MOST_FULL + MOST_SEMI

_BY_CELL = (np.int16, MAX_CELLS + 1)
CONNECTIONS = layout(
    count=np.int64,  # of the connections in the queue
    carriers=(np.int64, MAX_CELLS * SLOTS * WIDTH),  # by node, the connections' and then the semis'
    queue=(np.int16, MAX_CELLS * MOST_FULL),
    full=_BY_CELL,  # by node, how many it has
    semi=_BY_CELL,
    seen=_BY_CELL,  # by cell, the last connection that was extended to it
    near=_BY_CELL,  # by node, the last connection that it was one empty cell away from
    through=_BY_CELL,  # and that cell
    stones=_BY_CELL,  # those of a chain that are still to be visited
)


@inlined
def carrier_of(links: Record, node: int, nth: int) -> int:
    return load_wide(links.carriers, (node * SLOTS + nth) * WIDTH)


@inlined
def node_of(pos: Position, cell: int) -> int:
    return root_of(pos, cell) if pos.board[unsigned(cell)] else cell


@jitted
def connect_to_edge(game: Hex, pos: Position, links: Record, side: int, edge: int) -> None:
    links.count = 0
    for cell in range(game.cells + 1):
        links.full[cell], links.semi[cell], links.seen[cell], links.near[cell] = 0, 0, -1, -1
    for cell in range(game.cells):
        if game.tables.edges[side, cell] & edge and pos.board[cell] != -stone_of(side):
            _add(links, node_of(pos, cell), only(game, game.cells), True)
    done = 0
    while done < links.count:
        _extend(game, pos, links, stone_of(side), done)
        done += 1


@inlined
def _extend(game: Hex, pos: Position, links: Record, stone: int, turn: int) -> None:
    """The AND rule: go on from a node to the cells that it touches, and over its bridges.

    From a chain, that gives connections. From an empty cell it gives semis, with that cell as key.
    """
    node, nth = divmod(as_int(links.queue[turn]), MOST_FULL)
    is_chain, waiting = pos.board[node] != 0, 1
    carrier = carrier_of(links, node, nth) | only(game, game.cells if is_chain else node)
    links.stones[0], links.seen[node], links.seen[game.cells] = node, turn, turn
    while waiting:
        waiting -= 1
        at = unsigned(links.stones[waiting])
        for direction in range(6):
            cell = game.tables.neighbours[at, direction]
            if links.seen[cell] == turn or pos.board[cell] == -stone:
                continue
            links.seen[cell] = turn
            if not pos.board[cell]:
                if not has_bits(carrier & only(game, cell)):
                    _add(links, cell, carrier, is_chain)
                    _bridge(game, pos, links, stone, turn, cell, carrier, is_chain)
            elif is_chain or not links.full[root_of(pos, cell)]:  # a key joins the chains beside it
                links.stones[waiting], waiting = cell, waiting + 1
                if not is_chain:
                    _add(links, root_of(pos, cell), carrier, False)


@inlined
def _bridge(
    game: Hex, pos: Position, links: Record, stone: int, turn: int, cell: int, carrier: int,
    is_full: bool,
) -> None:  # fmt: skip
    """A node that is reached through two different empty cells cannot be cut off."""
    for direction in range(6):
        beyond = game.tables.neighbours[unsigned(cell), direction]
        if links.seen[beyond] == turn or pos.board[beyond] == -stone:
            continue
        node = unsigned(node_of(pos, beyond))
        if links.near[node] != turn:
            links.near[node], links.through[node] = turn, cell
        elif links.through[node] != cell and not has_bits(carrier & only(game, node)):
            both = only(game, cell) | only(game, links.through[node])
            _add(links, node, carrier | both, is_full)


@inlined
def _add(links: Record, node: int, carrier: int, is_full: bool) -> None:
    """Of two carriers, one inside the other, the smaller is kept. The OR rule joins semis."""
    at = unsigned(node)
    full, semi = links.full[at], links.semi[at]
    if full == MOST_FULL:
        return
    for nth in range(full):
        if not has_bits(carrier_of(links, node, nth) & ~carrier):
            return
    if not is_full:
        shared = union = carrier
        slot = semi
        for nth in range(semi):
            other = carrier_of(links, node, MOST_FULL + nth)
            if not has_bits(other & ~carrier):
                return
            if not has_bits(carrier & ~other):
                slot = min(slot, nth)
            elif not has_bits(other & carrier):  # a pair, which needs fewer cells than all do
                shared, union = other & carrier, other | carrier
                break
            elif has_bits(shared & ~other):
                shared, union = shared & other, union | other
        if slot < MOST_SEMI:
            store_wide(links.carriers, (node * SLOTS + MOST_FULL + slot) * WIDTH, carrier)
            links.semi[at] += slot == semi
        if has_bits(shared):
            return
        carrier = union
    store_wide(links.carriers, (node * SLOTS + full) * WIDTH, carrier)
    links.queue[links.count] = node * MOST_FULL + full
    links.count, links.full[at] = links.count + 1, full + 1
