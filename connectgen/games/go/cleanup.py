"""Capturing dead groups before passing, since the count takes every stone for alive.

The scorer never puts its own stones in atari, and a group with one large eye dies only to that.
So before a skill passes, it looks for a sacrifice that leaves the opponent no room for two eyes.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from connectgen.core.batch import Array
from connectgen.games.go.rules import head_beside, is_eye
from connectgen.games.go.scorer import HARMFUL, LEAST_USEFUL, PASS, consequences
from connectgen.games.interface import Position, stone_of
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.scalar import as_int, out_of_line, unlikely

if TYPE_CHECKING:
    from connectgen.games.go.engine import Go

LARGEST_KILLING_SHAPE = 6


@inlined
def clean_up(game: Go, pos: Position, scores: Array, best: int) -> int:
    return _favour_sacrifices(game, pos, scores) if unlikely(best == PASS) else best


@jitted
def _favour_sacrifices(game: Go, pos: Position, scores: Array) -> int:
    out_of_line()
    best = PASS
    for slot in range(pos.empty_count):
        point = as_int(pos.empty[slot])
        if scores[point] == HARMFUL and _is_killing_shape(game, pos, point):
            scores[point] = best = LEAST_USEFUL
    return best


@inlined
def _is_killing_shape(game: Go, pos: Position, point: int) -> bool:
    """Whether a stone here makes a chain so compact that, once captured, it leaves one eye.

    Giving up any other chain would hand the opponent two eyes, as happens on breaking a seki.
    """
    side = pos.ply & 1
    size = consequences(game, pos, point, side)[3]
    if is_eye(pos, point, side) or size > LARGEST_KILLING_SHAPE:
        return False
    links = most_links = 0
    for stone in range(game.cells):
        if _joins(game, pos, stone, point):
            own_links = 0
            for direction in range(4):
                own_links += _joins(game, pos, game.tables.neighbours[stone, direction], point)
            links, most_links = links + own_links, max(most_links, own_links)
    squares = links // 2 - (size - 1)
    return most_links + squares >= size - 1  # one vital point touches all the others


@jitted
def _joins(game: Go, pos: Position, stone: int, point: int) -> bool:
    """Whether a stone would be in the chain of one played at this point."""
    touches = False
    for direction in range(4):
        touches |= head_beside(game, pos, point, direction) == pos.points[stone].head
    return stone == point or (touches and pos.board[stone] == stone_of(pos.ply & 1))
