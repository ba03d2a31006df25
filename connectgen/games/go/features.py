"""What a network is told about a Go position: liberties, and who owns each point in the end."""

from connectgen.core.batch import Array
from connectgen.games.go.rules import Go, empty_sides, head_beside, may_fill, next_region
from connectgen.games.interface import Position
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.scalar import as_int, select, unsigned
from connectgen.jit.simd.blocks import BLOCK, block_at_least, block_equal, block_fill


@inlined
def mark_legal(game: Go, pos: Position, scratch: Array, words: Array) -> None:
    """Marks all empty points, and then tests the few that could be suicide, ko or superko."""
    count = 0
    for start in range(0, game.cells, BLOCK):
        words[start >> 6] = select(pos.end, 0, block_equal(pos.board, start, 0))
    for slot in range(pos.empty_count):
        point = scratch[unsigned(count)] = pos.empty[slot]
        count += (empty_sides(pos, point) == 0) | (pos.once_held[point] >> (pos.ply & 1) & 1)
    for nth in range(count):
        point = as_int(scratch[nth])
        words[unsigned(point >> 6)] &= ~(as_int(not may_fill(game, pos, point)) << (point & 63))


@inlined
def mark_planes(game: Go, pos: Position, liberties: Array, planes: Array) -> None:
    for start in range(0, game.cells + 1, BLOCK):
        block_fill(liberties, start, 0)  # by head
    for slot in range(pos.empty_count):
        point = pos.empty[slot]
        a, b = head_beside(game, pos, point, 0), head_beside(game, pos, point, 1)
        c, d = head_beside(game, pos, point, 2), head_beside(game, pos, point, 3)
        # All are read before any is written, so a chain that is named twice gains only one.
        had = (
            liberties[unsigned(a)],
            liberties[unsigned(b)],
            liberties[unsigned(c)],
            liberties[unsigned(d)],
        )
        liberties[unsigned(a)], liberties[unsigned(b)] = had[0] + 1, had[1] + 1
        liberties[unsigned(c)], liberties[unsigned(d)] = had[2] + 1, had[3] + 1
    for point in range(game.cells):
        liberties[point] = liberties[pos.points[point].head]
    for start in range(0, game.cells, BLOCK):
        stones, word = ~block_equal(pos.board, start, 0), start >> 6
        two, more = block_at_least(liberties, start, 2), block_at_least(liberties, start, 3)
        planes[0, word], planes[1, word] = stones & ~two, stones & two & ~more
        planes[2, word] = stones & more


@jitted
def mark_owners(game: Go, pos: Position, owners: Array) -> None:
    for point in range(game.cells):
        owners[point] = pos.board[point]
    done = 0
    while done < pos.empty_count:
        reached, owner = next_region(game, pos, done)
        for slot in range(done, reached):
            owners[pos.empty[slot]] = owner
        done = reached
