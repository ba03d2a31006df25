"""Othello's hand-made judgement, for skills 2 to 5, `alphabeta` and the playouts of MCTS.

It goes by what lasts: mobility, corners, discs that cannot flip, and a small frontier. The number
of discs counts only near the end. Before that, more of them mean fewer moves.

Misère play reverses this judgement. But the freedom to choose is good under either goal, so there
its sign is reversed here too.

Sets of cells are bitboards, as in `rules.py`. `own` and `other` are the two sides' discs.
"""

from connectgen.core.batch import Array
from connectgen.games.interface import FORCED, ILLEGAL, LOSING, Position
from connectgen.games.kit.scores import clear_scores
from connectgen.games.othello.rules import Othello, after, beside, moves_of, play, random_choice
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.rng import Stream
from connectgen.jit.scalar import count_bits, minus, select, shift_down, trailing_zeros, unsigned

# What a side gains for each of these.
MOVE_WORTH = 12  # a legal move
CORNER_WORTH = 90  # a disc in a corner
STABLE_WORTH = 16  # a disc that can never flip
# What it loses for each of these.
FRONTIER_RISK = 6  # a disc that touches an empty cell
DIAGONAL_RISK = 60  # a disc diagonally beside an empty corner: an X-square
EDGE_RISK = 22  # a disc on the edge beside an empty corner: a C-square

ENDGAME = 12  # below this many empty cells, a disc's worth grows by a point with every move
MIDDLE = FORCED // 2  # the score of a move that changes nothing


@inlined
def _sideways(game: Othello, bits: int) -> int:
    """Return the cells just to the left and right of these."""
    return ((bits & ~game.right_edge) << 1) | shift_down(bits & ~game.left_edge, 1)


@inlined
def _vertically(game: Othello, bits: int) -> int:
    """Return the cells just above and below these."""
    return ((bits << game.columns) | shift_down(bits, game.columns)) & game.all_cells


@jitted
def _stable(game: Othello, discs: int) -> int:
    """Return those of one side's discs that can never flip, by growing the set from the corners.

    A disc is stable if it has an edge or another stable disc beside it, on each of the four axes.
    """
    sides = game.left_edge | game.right_edge
    row = game.columns
    stable = 0
    grown = discs & game.corners
    while grown != stable:
        stable = grown
        # Across and down, and then both diagonals. A step that wraps lands on a side, harmlessly.
        grown = discs & (sides | beside(stable, 1)) & (game.end_rows | beside(stable, row))
        grown &= sides | game.end_rows | (beside(stable, row - 1) & beside(stable, row + 1))
    return stable


@inlined
def _worth(game: Othello, own: int, other: int) -> int:
    """Return what the position is worth to `own`, by the weights above, for its own discs alone."""
    empty = game.all_cells & ~(own | other)
    # A step sideways and then a vertical one reach the diagonal neighbours.
    beside_empty = empty | _sideways(game, empty)
    open_corners = empty & game.corners
    beside_corners = _sideways(game, open_corners)
    frontier = own & (beside_empty | _vertically(game, beside_empty))
    freedom = MOVE_WORTH * count_bits(moves_of(game, own, other))
    freedom -= FRONTIER_RISK * count_bits(frontier)
    return (
        game.freedom_sign * freedom
        + CORNER_WORTH * count_bits(own & game.corners)
        + STABLE_WORTH * count_bits(_stable(game, own))
        - DIAGONAL_RISK * count_bits(own & _vertically(game, beside_corners))
        - EDGE_RISK * count_bits(own & (beside_corners | _vertically(game, open_corners)))
        + max(ENDGAME - count_bits(empty), 0) * count_bits(own)
    )


@inlined
def _lead(game: Othello, own: int, other: int) -> int:
    """Return the position's worth to `own`, less its worth to `other`."""
    return _worth(game, own, other) - _worth(game, other, own)


@jitted
def evaluate(game: Othello, pos: Position) -> int:
    """Return the lead of the side to move."""
    return _lead(game, pos.own, pos.other)


@jitted
def score_moves(game: Othello, pos: Position, scores: Array) -> int:
    """Fill `scores` with a score for each legal move, and return the best.

    A move scores by how it changes the lead, less a corner's worth if it offers the opponent one.
    """
    clear_scores(game, scores)
    choices = pos.choices
    before = evaluate(game, pos)
    best = 1
    scores[game.cells] = ILLEGAL if choices else best  # the pass
    while choices:
        cell = trailing_zeros(choices)
        choices &= minus(choices, 1)  # drop the lowest bit
        other, own = after(game, pos.own, pos.other, 1 << cell)
        offers_corner = moves_of(game, other, own) & game.corners != 0
        gain = _lead(game, own, other) - before - CORNER_WORTH * offers_corner
        # Stay strictly between LOSING and FORCED, which a search takes as proofs.
        score = min(max(MIDDLE + gain, LOSING + 1), FORCED - 1)
        scores[unsigned(cell)] = score
        best = max(best, score)
    return best


@inlined
def play_quickly(game: Othello, pos: Position, stream: Stream) -> None:
    """Make one move of a playout: take a corner, or else try to keep away from the empty ones."""
    open_corners = game.corners & ~(pos.own | pos.other)
    beside_corners = _sideways(game, open_corners)
    safe = pos.choices & ~(beside_corners | _vertically(game, beside_corners | open_corners))
    corners = pos.choices & open_corners
    choices = select(corners, corners, select(safe, safe, pos.choices))  # the first that has any
    play(game, pos, random_choice(game, choices, stream))


@inlined
def cell_worth(game: Othello, pos: Position, cell: int, side: int) -> int:
    """Return how much a side wants a cell, whoever is to move, or 0 if it could not play there."""
    own, other = (pos.own, pos.other) if side == (pos.ply & 1) else (pos.other, pos.own)
    if not (moves_of(game, own, other) >> cell) & 1:
        return 0
    theirs, ours = after(game, own, other, 1 << cell)
    # CORNER_WORTH is only an offset here, which keeps most poor moves apart above the floor of 1.
    return max(_lead(game, ours, theirs) - _lead(game, own, other) + CORNER_WORTH, 1)
