"""Virtual connections in Hex: links to an edge that hold even if the opponent moves first.

This is H-search (Anshelevich, 2002), grown outward from one edge only. Its terms are:

- A *node* is the root of one of the side's chains, or an empty cell, taken as if it held a stone.
- A *full* connection links a node to the edge, whoever moves first.
- A *semi*-connection needs one more move, its *key*.
- A connection's *carrier* is the set of empty cells that it needs.
- The *AND rule* extends a connection by one step, to a further node.
- The *OR rule* makes a full connection of several semis, if no cell is in all their carriers.

The search is sound, but keeps so few carriers that it misses some links.

A set of cells is a SIMD vector with a bit for each, although it is annotated as `int`. It takes
WIDTH words of an array. `has_bits(a & ~b)` is false exactly if a is a subset of b. The cell
`game.cells` is off the board, and `set_of` it is the empty set.
"""

import numpy as np

from connectgen.games.hex.rules import MAX_CELLS, Hex, root_of, set_of
from connectgen.games.interface import Position, stone_of
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, layout
from connectgen.jit.scalar import as_int, unsigned
from connectgen.jit.simd.wide import WIDTH, has_bits, load_wide, store_wide

# The connections of each kind that are kept for a node.
MOST_FULL = 2
MOST_SEMI = 4
SLOTS = MOST_FULL + MOST_SEMI

_BY_CELL = (np.int16, MAX_CELLS + 1)
# The record that is called `links` below. `full` and `carriers` are the search's result.
CONNECTIONS = layout(
    queued=np.int64,  # the length of the queue
    carriers=(np.int64, MAX_CELLS * SLOTS * WIDTH),  # by node: the full ones', and then the semis'
    queue=(np.int16, MAX_CELLS * MOST_FULL),  # the full connections, as `node * MOST_FULL + nth`
    full=_BY_CELL,  # by node, its number of full connections
    semi=_BY_CELL,  # by node, its number of semi-connections
    # Scratch for `_extend`. A `turn` is the index in the queue of the connection being extended.
    # Marks hold the turn on which they were made, so that they never need clearing.
    seen=_BY_CELL,  # by cell, the last turn that reached it
    near=_BY_CELL,  # by node, the last turn that came within one empty cell of it
    through=_BY_CELL,  # by node, that empty cell
    stack=_BY_CELL,  # the cells whose neighbours are still to be visited
)


@inlined
def carrier_of(links: Record, node: int, nth: int) -> int:
    """Return the carrier of a node's nth connection. The semis count from MOST_FULL."""
    return load_wide(links.carriers, (node * SLOTS + nth) * WIDTH)


@inlined
def node_of(pos: Position, cell: int) -> int:
    """Return a cell's node: the root of its chain, or the cell itself if it is empty."""
    return root_of(pos, cell) if pos.board[unsigned(cell)] else cell


@jitted
def connect_to_edge(game: Hex, pos: Position, links: Record, side: int, edge: int) -> None:
    """Fill `links` with this side's connections to one of its edges, NEAR_EDGE or FAR_EDGE."""
    links.queued = 0
    for cell in range(game.cells + 1):
        links.full[cell] = 0
        links.semi[cell] = 0
        links.seen[cell] = -1
        links.near[cell] = -1
    # A node on the edge is fully connected to it, with an empty carrier.
    for cell in range(game.cells):
        if game.tables.edges[side, cell] & edge and pos.board[cell] != -stone_of(side):
            _add(links, node_of(pos, cell), set_of(game, game.cells), True)
    turn = 0
    while turn < links.queued:  # which grows as connections are found
        _extend(game, pos, links, stone_of(side), turn)
        turn += 1


@inlined
def _extend(game: Hex, pos: Position, links: Record, stone: int, turn: int) -> None:
    """Apply the AND rule to one queued connection, for the side whose stones are `stone`.

    The connection goes on from its node to the cells that the node touches, and over its bridges.
    From a chain, that gives full connections. From an empty cell it gives semis, with that cell as
    their key, and so in their carrier.
    """
    node, nth = divmod(as_int(links.queue[turn]), MOST_FULL)
    is_chain = pos.board[node] != 0
    carrier = carrier_of(links, node, nth) | set_of(game, game.cells if is_chain else node)
    links.seen[node] = turn
    links.seen[game.cells] = turn  # so that the walk never leaves the board

    # Walk over the node and the side's stones that are joined to it, depth first.
    links.stack[0] = node
    waiting = 1
    while waiting:
        waiting -= 1
        at = unsigned(links.stack[waiting])
        for direction in range(6):
            cell = game.tables.neighbours[at, direction]
            if links.seen[cell] == turn or pos.board[cell] == -stone:
                continue
            links.seen[cell] = turn
            if not pos.board[cell]:
                if not has_bits(carrier & set_of(game, cell)):  # no node may be in its own carrier
                    _add(links, cell, carrier, is_chain)
                    _bridge(game, pos, links, stone, turn, cell, carrier, is_chain)
            elif is_chain or not links.full[root_of(pos, cell)]:
                # This stone is in the node's chain, or in an unconnected one that the key joins.
                links.stack[waiting] = cell
                waiting += 1
                if not is_chain:
                    _add(links, root_of(pos, cell), carrier, False)


@inlined
def _bridge(
    game: Hex,
    pos: Position,
    links: Record,
    stone: int,
    turn: int,
    cell: int,
    carrier: int,
    is_full: bool,
) -> None:
    """Extend this turn's connection over bridges, to the nodes beyond the empty `cell`.

    A node that is reached through two different empty cells cannot be cut off, as the opponent can
    take only one. So the first such cell is noted, and a second adds both to the `carrier`.
    """
    for direction in range(6):
        beyond = game.tables.neighbours[unsigned(cell), direction]
        if links.seen[beyond] == turn or pos.board[beyond] == -stone:
            continue
        node = unsigned(node_of(pos, beyond))
        if links.near[node] != turn:
            links.near[node] = turn
            links.through[node] = cell
        elif links.through[node] != cell and not has_bits(carrier & set_of(game, node)):
            both = set_of(game, cell) | set_of(game, links.through[node])
            _add(links, node, carrier | both, is_full)


@inlined
def _add(links: Record, node: int, carrier: int, is_full: bool) -> None:
    """Record a connection of a node, unless one that is known needs only a subset of its carrier.

    A full connection is also queued, to be extended. A semi may make a full one, by the OR rule.
    """
    at = unsigned(node)
    full = links.full[at]
    semi = links.semi[at]
    if full == MOST_FULL:
        return
    for nth in range(full):
        if not has_bits(carrier_of(links, node, nth) & ~carrier):  # a known one is as good
            return

    if not is_full:
        # The OR rule: combine it with other semis, until no cell is shared by all their carriers.
        shared = union = carrier
        slot = semi  # where it will be stored
        for nth in range(semi):
            other = carrier_of(links, node, MOST_FULL + nth)
            if not has_bits(other & ~carrier):  # the other is as good
                return
            if not has_bits(carrier & ~other):  # the new one is better, and replaces it
                slot = min(slot, nth)
            elif not has_bits(other & carrier):  # these two suffice, and need the fewest cells
                shared = other & carrier
                union = other | carrier
                break
            elif has_bits(shared & ~other):  # the other helps, as it avoids a shared cell
                shared = shared & other
                union = union | other
        if slot < MOST_SEMI:
            store_wide(links.carriers, (node * SLOTS + MOST_FULL + slot) * WIDTH, carrier)
            links.semi[at] += slot == semi  # one more, unless it replaced another
        if has_bits(shared):  # the opponent could break them all with one move
            return
        carrier = union

    store_wide(links.carriers, (node * SLOTS + full) * WIDTH, carrier)
    links.queue[links.queued] = node * MOST_FULL + full
    links.queued += 1
    links.full[at] = full + 1
