"""What a network is told about a Go position: the legal points, liberties, and final owners.

A *plane* has a bit for each point, in 64-bit words: point p is bit `p & 63` of word `p >> 6`. The
`block_` functions handle the 64 points of one word at once. `board.py` explains a chain's *head*.
"""

from connectgen.core.batch import Array
from connectgen.games.go.board import Go, empty_adjacent, head_beside
from connectgen.games.go.hints import PLANES_WITH_HINTS, mark_hints
from connectgen.games.go.rules import may_fill, next_region
from connectgen.games.interface import Position
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.scalar import as_int, select, unsigned
from connectgen.jit.simd.blocks import BLOCK, block_at_least, block_equal, block_fill


@inlined
def mark_legal(game: Go, pos: Position, scratch: Array, words: Array) -> None:
    """Fill the plane `words` with the legal points, or with none once the game is over.

    It marks all the empty points, and then tests only the few that could be illegal. Those
    *doubtful* ones are listed in `scratch`.
    """
    for start in range(0, game.cells, BLOCK):
        words[start >> 6] = select(pos.end, 0, block_equal(pos.board, start, 0))
    count = 0
    for slot in range(pos.empty_count):
        # Every point is written, and one that is not doubtful is then overwritten by the next.
        # Suicide and ko need a point with no empty neighbour, and superko an earlier capture there.
        point = scratch[unsigned(count)] = pos.empty[slot]
        was_captured = (pos.captured_here[point] >> (pos.ply & 1)) & 1  # the mover lost one here
        count += (empty_adjacent(pos, point) == 0) | was_captured
    for nth in range(count):
        point = as_int(scratch[nth])
        # Clear the point's bit if it is illegal.
        words[unsigned(point >> 6)] &= ~(as_int(not may_fill(game, pos, point)) << (point & 63))


@inlined
def mark_planes(game: Go, pos: Position, liberties: Array, planes: Array) -> None:
    """Fill three planes with the stones whose chains have one liberty, two, and more than two.

    Any further planes are for `hints.py`. `liberties` is scratch space, with an entry for each
    point and one for the edge.
    """
    # 1. Count each chain's liberties at its head.
    for start in range(0, game.cells + 1, BLOCK):
        block_fill(liberties, start, 0)
    for slot in range(pos.empty_count):
        point = pos.empty[slot]
        left = unsigned(head_beside(game, pos, point, 0))
        right = unsigned(head_beside(game, pos, point, 1))
        above = unsigned(head_beside(game, pos, point, 2))
        below = unsigned(head_beside(game, pos, point, 3))
        # All are read before any is written, so a chain that touches the point twice gains one.
        before = (liberties[left], liberties[right], liberties[above], liberties[below])
        liberties[left] = before[0] + 1
        liberties[right] = before[1] + 1
        liberties[above] = before[2] + 1
        liberties[below] = before[3] + 1

    # 2. Give each stone its head's count.
    for point in range(game.cells):
        liberties[point] = liberties[pos.points[point].head]

    # 3. Sort the stones into the planes.
    for start in range(0, game.cells, BLOCK):
        word = start >> 6
        stones = ~block_equal(pos.board, start, 0)
        two_or_more = block_at_least(liberties, start, 2)
        three_or_more = block_at_least(liberties, start, 3)
        planes[0, word] = stones & ~two_or_more
        planes[1, word] = stones & two_or_more & ~three_or_more
        planes[2, word] = stones & three_or_more

    if len(planes) == PLANES_WITH_HINTS:
        mark_hints(game, pos, liberties, planes)


@jitted
def mark_owners(game: Go, pos: Position, owners: Array) -> None:
    """Fill `owners` with each point's owner by area scoring: +1 for X, -1 for O, or 0."""
    for point in range(game.cells):
        owners[point] = pos.board[point]
    start = 0  # of the next empty region, which `next_region` gathers in `pos.empty[start:end]`
    while start < pos.empty_count:
        end, owner = next_region(game, pos, start)
        for slot in range(start, end):
            owners[pos.empty[slot]] = owner
        start = end
