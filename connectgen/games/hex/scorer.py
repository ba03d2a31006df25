"""Judging Hex by two-distance (Jack van Rijswijck's Queenbee, 2000).

An empty cell's two-distance from an edge is one more than its second-nearest neighbour's, since the
opponent can always take the nearest. Cells that touch the same chain of one's own count as
neighbours. A cell's *potential* is the sum of its distances from a side's two edges: the lower it
is, the more that cell helps to join them. The best moves lie on the opponent's best paths, where
those are narrowest, and if possible on one's own too.
"""

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.hex.rules import (
    FAR_EDGE,
    MAX_CELLS,
    NEAR_EDGE,
    Hex,
    completes_line,
    only,
    only_stone,
    play,
    random_move,
    root_of,
)
from connectgen.games.interface import FORCED, WINNING, Position, stone_of
from connectgen.games.kit.scores import clear_scores
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, layout, on_stack
from connectgen.jit.rng import Stream, mix
from connectgen.jit.scalar import as_int, minus, plus, select, trailing_zeros, unsigned
from connectgen.jit.simd.wide import WIDTH, has_bits, load_wide, store_wide

FAR = 200  # the distance of a cell that cannot be reached
CRAMPED = 20  # added to the potentials of a side that has only paths with no alternatives
MOST_SLACK = 8  # a cell whose potential is further than this above the best is merely useless
# Tuned by matches. Blocking counts for more than advancing, or both sides just race to their edges.
OWN_SLACK_WORTH, SLACK_WORTH, BOTTLENECK_WORTH = 25, 100, 500
POTENTIAL_WORTH = 100

_BY_CELL = (np.int16, MAX_CELLS + 1)
new_distances = on_stack(
    layout(
        # By cell, the set of those that it touches, itself or through the chains of one side.
        reach=(np.int64, (MAX_CELLS + 1) * WIDTH),
        words=(np.int64, WIDTH),  # of one set
        potential=(np.int16, (2, MAX_CELLS)),  # by side
        distance=_BY_CELL,
        stones=_BY_CELL,  # one side's
        width=_BY_CELL,  # by distance from an edge, the cells that lie on the best paths
    )
)


@inlined
def _widen(work: Record, cell: int, cells: int) -> None:
    store_wide(work.reach, cell * WIDTH, load_wide(work.reach, cell * WIDTH) | cells)


@inlined
def _find_reach(game: Hex, pos: Position, work: Record, side: int) -> tuple[int, int, int]:
    """Returns the empty cells, and those that touch the near edge and the far one."""
    tables, empty, count = game.tables, only(game, game.cells), 0
    near = load_wide(tables.rims, 2 * side * WIDTH)
    far = load_wide(tables.rims, (2 * side + 1) * WIDTH)
    for cell in range(game.cells + 1):
        store_wide(work.reach, cell * WIDTH, load_wide(tables.beside, cell * WIDTH))
        empty = empty | only(game, select(pos.board[cell], game.cells, cell))
        work.stones[unsigned(count)] = cell
        count += pos.board[cell] == stone_of(side)
    for nth in range(count):  # a chain's root gathers what its stones touch
        stone = as_int(work.stones[nth])
        _widen(work, root_of(pos, stone), load_wide(tables.beside, stone * WIDTH))
    for nth in range(count):
        stone = as_int(work.stones[nth])
        root = root_of(pos, stone)
        around = load_wide(work.reach, root * WIDTH)
        near = near | around & -as_int(pos.edges[root] & NEAR_EDGE != 0)
        far = far | around & -as_int(pos.edges[root] & FAR_EDGE != 0)
        for direction in range(6):
            cell = as_int(tables.neighbours[unsigned(stone), direction])
            _widen(work, select(pos.board[cell], game.cells, cell), around)
    return empty, near & empty, far & empty


@inlined
def _add_distances(game: Hex, work: Record, side: int, empty: int, layer: int, needed: int) -> None:
    """Breadth first from one edge's `layer`. A cell is reached once `needed` others touch it."""
    for cell in range(game.cells + 1):
        work.distance[cell] = FAR
    once = twice = only(game, game.cells)
    distance = 1
    while has_bits(layer):
        store_wide(work.words, 0, layer)
        for word in range((game.cells >> 6) + 1):
            bits = work.words[word]
            while bits:
                cell, bits = 64 * word + trailing_zeros(bits), bits & minus(bits, 1)
                work.distance[unsigned(cell)] = distance
                reach = load_wide(work.reach, cell * WIDTH)
                once, twice = once | reach, twice | once & reach
        empty = empty & ~layer
        layer = empty & (twice if needed == 2 else once)
        distance += 1
    for cell in range(game.cells):
        work.potential[side, cell] += work.distance[cell]


@jitted
def potentials(game: Hex, pos: Position, work: Record, side: int) -> int:
    """Returns the lowest. Where no path has alternatives, plain distances stand in."""
    empty, near, far = _find_reach(game, pos, work, side)
    least = FAR
    for needed in range(2, 0, -1):
        for cell in range(game.cells):
            work.potential[side, cell] = CRAMPED * (needed == 1)
        _add_distances(game, work, side, empty, near, needed)
        _add_distances(game, work, side, empty, far, needed)
        for cell in range(game.cells):
            least = min(least, work.potential[side, cell])
        if least < FAR:
            break
    return least


@jitted
def score_moves(game: Hex, pos: Position, scores: Array) -> int:
    clear_scores(game, scores)
    work, side, best, forced = new_distances(), pos.ply & 1, 0, False
    own, other = potentials(game, pos, work, side), potentials(game, pos, work, 1 - side)
    for distance in range(game.cells + 1):  # which are still the opponent's
        work.width[distance] = 0
    for cell in range(game.cells):
        work.width[min(work.distance[cell], game.cells)] += work.potential[1 - side, cell] == other
    for slot in range(pos.empty_count):
        cell = as_int(pos.empty[slot])
        mine, theirs = work.potential[side, cell], work.potential[1 - side, cell]
        score = 1 + OWN_SLACK_WORTH * max(MOST_SLACK + own - mine, 0)
        score += SLACK_WORTH * max(MOST_SLACK + other - theirs, 0)
        if theirs == other:
            score += BOTTLENECK_WORTH // work.width[min(work.distance[cell], game.cells)]
        if mine == 2 and completes_line(game, pos, cell, side):
            score = WINNING
        elif theirs == 2 and completes_line(game, pos, cell, 1 - side):
            score, forced = FORCED, True
        scores[cell], best = score, max(best, score)
    if game.is_legal(pos, game.cells):
        scores[game.cells] = (
            FORCED if forced else min(best + 1, FORCED - 1) if _is_worth_swapping(game, pos) else 1
        )
        best = max(best, scores[game.cells])
    return best


@inlined
def _is_worth_swapping(game: Hex, pos: Position) -> bool:
    """First moves off the two outer rings are strong."""
    b, a = divmod(only_stone(pos), game.columns)
    return min(a, b, game.columns - 1 - a, game.columns - 1 - b) >= min(2, game.columns // 3)


@jitted
def evaluate(game: Hex, pos: Position) -> int:
    """The lead in the lowest potential, and then in the number of cells that have it."""
    work, lead = new_distances(), 0
    for side in range(2):
        least, ways = potentials(game, pos, work, side), 0
        for cell in range(game.cells):
            ways += work.potential[side, cell] == least
        lead += stone_of(side ^ pos.ply & 1) * (ways - POTENTIAL_WORTH * least)
    return lead


@jitted
def cell_worth(game: Hex, pos: Position, cell: int, side: int) -> int:
    if completes_line(game, pos, cell, side):
        return WINNING
    work = new_distances()
    least = potentials(game, pos, work, side)
    return SLACK_WORTH * max(3 + least - as_int(work.potential[side, cell]), 0)


@inlined
def play_quickly(game: Hex, pos: Position, stream: Stream) -> None:
    """Save a bridge that the last move broke into, or else play at random."""
    last, own = as_int(pos.moves[pos.ply - 1]) if pos.ply else game.cells, stone_of(pos.ply & 1)
    if last < game.cells:
        ring = game.tables.neighbours[unsigned(last)]
        for direction in range(6):
            before = ring[direction]
            gap = ring[(direction + 1) % 6]
            after = ring[(direction + 2) % 6]
            if (pos.board[before] == own) & (pos.board[after] == own) & (pos.board[gap] == 0):
                play(game, pos, gap)
                return
    play(game, pos, random_move(game, pos, stream))


@inlined
def key(game: Hex, pos: Position) -> int:
    """With the ply, since after a swap the same stones can leave the other side to move."""
    return mix(plus(pos.zobrist, pos.ply))
