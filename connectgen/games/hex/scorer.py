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
    only_stone,
    play,
    random_move,
    root_of,
)
from connectgen.games.interface import FORCED, WINNING, Position, mark_cell, stone_of
from connectgen.games.kit.scores import clear_scores
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, layout, on_stack
from connectgen.jit.rng import Stream, mix
from connectgen.jit.scalar import as_int, plus, unsigned

FAR = 200  # the distance of a cell that cannot be reached
CRAMPED = 20  # added to the potentials of a side that has only paths with no alternatives
MOST_SLACK = 8  # a cell whose potential is further than this above the best is merely useless
# Tuned by matches. Blocking counts for more than advancing, or both sides just race to their edges.
OWN_SLACK_WORTH, SLACK_WORTH, BOTTLENECK_WORTH = 25, 100, 500
POTENTIAL_WORTH = 100

_BY_CELL = (np.int16, MAX_CELLS + 1)
_scratch = on_stack(
    layout(
        potential=(np.int16, (2, MAX_CELLS)),  # by side
        distance=_BY_CELL,
        votes=_BY_CELL,  # how many nearer cells have reached an empty cell, or a chain's root
        voter=_BY_CELL,  # the last of them, so that none counts twice
        queue=_BY_CELL,
        stones=_BY_CELL,  # those of a chain that are still to be visited
        width=_BY_CELL,  # by distance from an edge, the cells that lie on the best paths
    )
)


@jitted
def _add_distances(
    game: Hex, pos: Position, work: Record, side: int, edge: int, needed: int
) -> None:
    """Breadth first from one edge. A cell is reached once `needed` nearer cells touch it."""
    tables, stone, count = game.tables, stone_of(side), 0
    for cell in range(game.cells + 1):
        work.distance[cell], work.votes[cell], work.voter[cell] = FAR, 0, -1
    work.votes[game.cells] = needed
    for slot in range(pos.empty_count):
        cell = pos.empty[slot]
        touches = tables.edges[side, cell] & edge
        for direction in range(6):
            neighbour = tables.neighbours[cell, direction]
            if pos.board[neighbour] == stone:
                touches |= pos.edges[root_of(pos, neighbour)] & edge
        if touches:
            work.distance[cell], work.votes[cell], work.queue[count] = 1, needed, cell
            count += 1
    done = 0
    while done < count:
        voter, waiting = work.queue[done], 1
        work.stones[0], done = voter, done + 1
        while waiting:
            waiting -= 1
            at = unsigned(work.stones[waiting])
            for direction in range(6):
                cell = tables.neighbours[at, direction]
                if (
                    work.votes[cell] >= needed
                    or work.voter[cell] == voter
                    or pos.board[cell] == -stone
                ):
                    continue
                work.votes[cell], work.voter[cell] = work.votes[cell] + 1, voter
                if pos.board[cell]:
                    work.stones[waiting], waiting = cell, waiting + 1
                elif work.votes[cell] == needed:
                    work.distance[cell], work.queue[count] = work.distance[voter] + 1, cell
                    count += 1
    for cell in range(game.cells):
        work.potential[side, cell] += work.distance[cell]


@jitted
def _potentials(game: Hex, pos: Position, work: Record, side: int) -> int:
    """Returns the lowest. Where no path has alternatives, plain distances stand in."""
    least = FAR
    for needed in range(2, 0, -1):
        for cell in range(game.cells):
            work.potential[side, cell] = CRAMPED * (needed == 1)
        _add_distances(game, pos, work, side, NEAR_EDGE, needed)
        _add_distances(game, pos, work, side, FAR_EDGE, needed)
        for cell in range(game.cells):
            least = min(least, work.potential[side, cell])
        if least < FAR:
            break
    return least


@jitted
def score_moves(game: Hex, pos: Position, scores: Array) -> int:
    clear_scores(game, scores)
    work, side, best, forced = _scratch(), pos.ply & 1, 0, False
    own, other = _potentials(game, pos, work, side), _potentials(game, pos, work, 1 - side)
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
    work, lead = _scratch(), 0
    for side in range(2):
        least, ways = _potentials(game, pos, work, side), 0
        for cell in range(game.cells):
            ways += work.potential[side, cell] == least
        lead += stone_of(side ^ pos.ply & 1) * (ways - POTENTIAL_WORTH * least)
    return lead


@jitted
def cell_worth(game: Hex, pos: Position, cell: int, side: int) -> int:
    if completes_line(game, pos, cell, side):
        return WINNING
    work = _scratch()
    least = _potentials(game, pos, work, side)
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


@jitted
def mark_planes(game: Hex, pos: Position, scratch: Array, planes: Array) -> None:
    """The spec's hints. They carry across the board what a shallow network sees only nearby."""
    if not len(planes):
        return
    work = _scratch()
    for whose in range(2):
        side, first = pos.ply & 1 ^ whose, 4 * whose
        least = _potentials(game, pos, work, side)
        for cell in range(game.cells):
            edges = 0 if pos.board[cell] else game.tables.edges[side, cell]
            if pos.board[cell] == stone_of(side):
                edges = pos.edges[root_of(pos, cell)]
            mark_cell(planes, first, cell, edges & NEAR_EDGE != 0)
            mark_cell(planes, first + 1, cell, edges & FAR_EDGE != 0)
            mark_cell(planes, first + 2, cell, work.potential[side, cell] == least)
            mark_cell(planes, first + 3, cell, work.potential[side, cell] <= least + 1)
    for cell in range(game.cells):
        mark_cell(planes, 8, cell, game.swap and pos.ply < 2)
