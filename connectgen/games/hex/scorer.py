"""Hex's judgement: scores for moves and positions, and the moves of MCTS's playouts.

The scores rest on `distances.py`. A cell's *potential* for a side is the sum of its distances from
that side's two edges, and the cells with the lowest are the side's *best paths*. A cell's *slack*
is how far its potential lies above the lowest.

The best moves lie on the opponent's best paths, where those are narrowest, and if possible on one's
own too. The move `game.cells` is the swap, and the side to move is `pos.ply & 1`.
"""

from connectgen.core.batch import Array
from connectgen.games.hex.distances import new_distances, potentials
from connectgen.games.hex.rules import Hex, completes_line, only_stone, play, random_move
from connectgen.games.interface import FORCED, WINNING, Position, stone_of
from connectgen.games.kit.scores import clear_scores
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.rng import Stream
from connectgen.jit.scalar import as_int, unsigned

AT_BOTH_EDGES = 2  # the potential of a cell that touches both edges, which any winning cell has
MOST_SLACK = 8  # a cell with this much slack or more is worth nothing to a side

# Tuned by matches. Blocking counts for more than advancing, or both sides just race to their edges.
OWN_SLACK_WORTH = 25  # for each step by which the mover's slack is below MOST_SLACK
SLACK_WORTH = 100  # the same for the opponent's slack
BOTTLENECK_WORTH = 500  # shared by the opponent's best-path cells at one distance from its edge
POTENTIAL_WORTH = 100  # in `evaluate`, for each step of the lowest potential


@jitted
def score_moves(game: Hex, pos: Position, scores: Array) -> int:
    """Fill `scores` with a score for each legal move, and return the best."""
    clear_scores(game, scores)
    work = new_distances()
    side = pos.ply & 1
    my_least = potentials(game, pos, work, side)
    their_least = potentials(game, pos, work, 1 - side)

    # 1. Count the cells of the opponent's best paths at each distance from its far edge. The
    # distances in `work` are from the last call, so the opponent's. `min` keeps them in the array.
    for distance in range(game.cells + 1):
        work.width[distance] = 0
    for cell in range(game.cells):
        is_on_path = work.potential[1 - side, cell] == their_least
        work.width[min(work.distance[cell], game.cells)] += is_on_path

    # 2. Score the empty cells.
    best = 0
    must_block = False
    for slot in range(pos.empty_count):
        cell = as_int(pos.empty[slot])
        mine = work.potential[side, cell]
        theirs = work.potential[1 - side, cell]
        score = 1 + OWN_SLACK_WORTH * max(MOST_SLACK + my_least - mine, 0)
        score += SLACK_WORTH * max(MOST_SLACK + their_least - theirs, 0)
        if theirs == their_least:
            score += BOTTLENECK_WORTH // work.width[min(work.distance[cell], game.cells)]
        if mine == AT_BOTH_EDGES and completes_line(game, pos, cell, side):
            score = WINNING
        elif theirs == AT_BOTH_EDGES and completes_line(game, pos, cell, 1 - side):
            score = FORCED
            must_block = True
        scores[cell] = score
        best = max(best, score)

    # 3. Score the swap: above every cell if the first move was strong, and otherwise below them.
    if game.is_legal(pos, game.cells):
        if must_block:  # on a tiny board; taking the stone over removes the threat
            scores[game.cells] = FORCED
        elif _is_worth_swapping(game, pos):
            scores[game.cells] = min(best + 1, FORCED - 1)
        else:
            scores[game.cells] = 1
        best = max(best, scores[game.cells])
    return best


@inlined
def _is_worth_swapping(game: Hex, pos: Position) -> bool:
    """Return whether the first move was strong: off the two outer rings, or fewer below 6x6."""
    row, column = divmod(only_stone(pos), game.columns)
    to_edge = min(column, row, game.columns - 1 - column, game.columns - 1 - row)
    return to_edge >= min(2, game.columns // 3)


@jitted
def evaluate(game: Hex, pos: Position) -> int:
    """Return the mover's lead: mainly in the lowest potential, then in how many cells have it."""
    work = new_distances()
    lead = 0
    for side in range(2):
        least = potentials(game, pos, work, side)
        ways = 0
        for cell in range(game.cells):
            ways += work.potential[side, cell] == least
        # `stone_of` gives +1 for the mover here, and -1 for the opponent.
        lead += stone_of(side ^ (pos.ply & 1)) * (ways - POTENTIAL_WORTH * least)
    return lead


@jitted
def cell_worth(game: Hex, pos: Position, cell: int, side: int) -> int:
    """Return how much a side wants an empty cell for itself: nothing if its slack is 3 or more."""
    if completes_line(game, pos, cell, side):
        return WINNING
    work = new_distances()
    least = potentials(game, pos, work, side)
    return SLACK_WORTH * max(3 + least - as_int(work.potential[side, cell]), 0)


@inlined
def play_quickly(game: Hex, pos: Position, stream: Stream) -> None:
    """Make one move of a playout: save a bridge that the last move broke into, or play at random.

    A *bridge* is two stones with two empty cells between them, either of which would join them.
    """
    last = as_int(pos.moves[pos.ply - 1]) if pos.ply else game.cells
    own = stone_of(pos.ply & 1)
    if last < game.cells:
        # Around the last move, a broken bridge shows as an own stone, a gap, and an own stone.
        ring = game.tables.neighbours[unsigned(last)]
        for direction in range(6):
            before = ring[direction]
            gap = ring[(direction + 1) % 6]
            after = ring[(direction + 2) % 6]
            if (pos.board[before] == own) & (pos.board[after] == own) & (pos.board[gap] == 0):
                play(game, pos, gap)
                return
    play(game, pos, random_move(game, pos, stream))
