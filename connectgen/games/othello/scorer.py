"""Judging Othello by what lasts: mobility, corners, discs that cannot flip, and a small frontier.

The number of discs counts only near the end. Before that, more of them mean fewer moves.
"""

from connectgen.core.batch import Array
from connectgen.games.interface import FORCED, ILLEGAL, LOSING, Position
from connectgen.games.kit.scores import clear_scores
from connectgen.games.othello.rules import Othello, after, moves_of, play, random_choice
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.rng import Stream
from connectgen.jit.scalar import count_bits, minus, select, shift_down, trailing_zeros, unsigned

MOVE_WORTH, FRONTIER_WORTH, CORNER_WORTH, STABLE_WORTH = 12, 6, 90, 16
DIAGONAL_RISK, EDGE_RISK = 60, 22  # of a disc beside an empty corner
ENDGAME = 12  # empty cells; from here on a disc gains a point with every move
MIDDLE = FORCED // 2


@inlined
def _sideways(game: Othello, bits: int) -> int:
    return (bits & ~game.right_edge) << 1 | shift_down(bits & ~game.left_edge, 1)


@inlined
def _upright(game: Othello, bits: int) -> int:
    return (bits << game.columns | shift_down(bits, game.columns)) & game.all_cells


@inlined
def _along(bits: int, step: int) -> int:
    return bits << step | shift_down(bits, step)


@jitted
def _stable(game: Othello, discs: int) -> int:
    """Those with an edge or another stable disc beside them, on each of the four axes."""
    sides, row = game.left_edge | game.right_edge, game.columns
    stable, grown = 0, discs & game.corners
    while grown != stable:
        stable = grown
        grown = discs & (sides | _along(stable, 1)) & (game.end_rows | _along(stable, row))
        grown &= sides | game.end_rows | _along(stable, row - 1) & _along(stable, row + 1)
    return stable


@inlined
def _worth(game: Othello, own: int, other: int) -> int:
    empty = game.all_cells & ~(own | other)
    open_corners, beside_empty = empty & game.corners, empty | _sideways(game, empty)
    beside_corners = _sideways(game, open_corners)
    return (
        MOVE_WORTH * count_bits(moves_of(game, own, other))
        - FRONTIER_WORTH * count_bits(own & (beside_empty | _upright(game, beside_empty)))
        + CORNER_WORTH * count_bits(own & game.corners)
        + STABLE_WORTH * count_bits(_stable(game, own))
        - DIAGONAL_RISK * count_bits(own & _upright(game, beside_corners))
        - EDGE_RISK * count_bits(own & (beside_corners | _upright(game, open_corners)))
        + max(ENDGAME - count_bits(empty), 0) * count_bits(own)
    )


@inlined
def _lead(game: Othello, own: int, other: int) -> int:
    return _worth(game, own, other) - _worth(game, other, own)


@jitted
def evaluate(game: Othello, pos: Position) -> int:
    return _lead(game, pos.own, pos.other)


@jitted
def score_moves(game: Othello, pos: Position, scores: Array) -> int:
    """By the change in the lead, less what the opponent gains if it can then take a corner."""
    clear_scores(game, scores)
    choices, before, best = pos.choices, evaluate(game, pos), 1
    scores[game.cells] = ILLEGAL if choices else best
    while choices:
        cell, choices = trailing_zeros(choices), choices & minus(choices, 1)
        other, own = after(game, pos.own, pos.other, 1 << cell)
        offers_corner = moves_of(game, other, own) & game.corners != 0
        gain = _lead(game, own, other) - before - CORNER_WORTH * offers_corner
        score = min(max(MIDDLE + gain, LOSING + 1), FORCED - 1)
        scores[unsigned(cell)], best = score, max(best, score)
    return best


@inlined
def play_quickly(game: Othello, pos: Position, stream: Stream) -> None:
    """Take a corner if there is one, and otherwise keep away from the empty ones."""
    open_corners = game.corners & ~(pos.own | pos.other)
    beside = _sideways(game, open_corners)
    safe = pos.choices & ~(beside | _upright(game, beside | open_corners))
    corners = pos.choices & open_corners
    choices = select(corners, corners, select(safe, safe, pos.choices))
    play(game, pos, random_choice(game, choices, stream))


@inlined
def cell_worth(game: Othello, pos: Position, cell: int, side: int) -> int:
    own, other = (pos.own, pos.other) if side == pos.ply & 1 else (pos.other, pos.own)
    if not moves_of(game, own, other) >> cell & 1:
        return 0
    theirs, ours = after(game, own, other, 1 << cell)
    return max(_lead(game, ours, theirs) - _lead(game, own, other) + CORNER_WORTH, 1)
