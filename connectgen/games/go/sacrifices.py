"""Telling a sacrifice that kills from one that only loses stones.

The final count takes every stone as alive, so a dead group must be captured first. A group with one
large eye dies only to a sacrifice inside that eye (*nakade*). The scorer calls every self-atari
HARMFUL, and would pass instead. So a sacrifice is sought whenever a pass is the best move.
"""

from connectgen.core.batch import Array
from connectgen.games.go.board import Go, empty_adjacent, head_beside, is_eye, is_in_atari
from connectgen.games.go.scorer import HARMFUL, LEAST_USEFUL, PASS, consequences
from connectgen.games.interface import Position, stone_of
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.scalar import as_int, out_of_line, unlikely

ALWAYS_KILLING = 3  # stones, whatever their shape
LARGEST_KILLING_SHAPE = 6  # in stones; capturing any larger chain gives room for two eyes


@inlined
def clean_up(game: Go, pos: Position, scores: Array, best: int) -> int:
    """If the `best` of the scores is the pass's, raise the sacrifices. Return the new best."""
    return _favour_sacrifices(game, pos, scores) if unlikely(best == PASS) else best


@inlined
def is_worth_searching(game: Go, pos: Position, move: int) -> bool:
    """Return False for filling an own eye, and for a self-atari that makes no killing shape.

    A small network takes a seki for a dead group, and would give its own stones away to fill it.
    Throwing in up to three stones always makes a killing shape, and so is still searched.
    """
    if move == game.cells:
        return True
    free = empty_adjacent(pos, move)
    if free & (free - 1):  # two adjacent points are empty
        return True
    side = pos.ply & 1
    if is_eye(pos, move, side):
        return False
    captured, _, _, size, liberties = consequences(game, pos, move, side)
    if captured or size <= ALWAYS_KILLING or not is_in_atari(liberties):
        return True
    return _is_killing_shape(game, pos, move)


@jitted
def _favour_sacrifices(game: Go, pos: Position, scores: Array) -> int:
    """Score each self-atari that makes a killing shape above the pass. Return the best score."""
    out_of_line()
    best = PASS
    for slot in range(pos.empty_count):
        point = as_int(pos.empty[slot])
        if scores[point] == HARMFUL and _is_killing_shape(game, pos, point):
            scores[point] = best = LEAST_USEFUL
    return best


@inlined
def _is_killing_shape(game: Go, pos: Position, point: int) -> bool:
    """Return whether a stone here makes a chain so compact that, once captured, it leaves one eye.

    That is so if the chain has a *vital point*: a stone that touches all the others, or is opposite
    them in a 2x2 square. Giving up any other chain would hand the opponent two eyes, as happens on
    breaking a seki.
    """
    side = pos.ply & 1
    _, _, _, size, _ = consequences(game, pos, point, side)
    if is_eye(pos, point, side) or size > LARGEST_KILLING_SHAPE:
        return False
    # A link is a pair of adjacent stones of the chain. Each is counted from both its ends.
    links = most_links = 0
    for stone in range(game.cells):
        if _joins(game, pos, stone, point):
            own_links = 0
            for direction in range(4):
                own_links += _joins(game, pos, game.tables.neighbours[stone, direction], point)
            links += own_links
            most_links = max(most_links, own_links)
    # It takes `size - 1` links to connect the stones. Each further link closes a 2x2 square.
    squares = links // 2 - (size - 1)
    return most_links + squares >= size - 1


@jitted
def _joins(game: Go, pos: Position, stone: int, point: int) -> bool:
    """Return whether the point `stone` would be in the chain that the mover makes at `point`."""
    touches = False
    for direction in range(4):
        touches |= head_beside(game, pos, point, direction) == pos.points[stone].head
    return stone == point or (touches and pos.board[stone] == stone_of(pos.ply & 1))
