"""Playouts that answer the last move as a player would, which is what makes MCTS strong at Go."""

import numpy as np

from connectgen.games.go.rules import (
    Go,
    at_most_one,
    draw_empty,
    empty_sides,
    head_beside,
    is_eye,
    may_fill,
    play,
    stones_around,
    surroundings,
)
from connectgen.games.go.scorer import consequences
from connectgen.games.interface import NO_MOVE, Position, stone_of
from connectgen.games.kit.scores import nth_bit
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.rng import Stream, below
from connectgen.jit.scalar import as_int, count_bits, trailing_zeros, unsigned

LARGEST_SACRIFICE = 4  # killing a group can take a self-atari of a few stones inside it


@inlined
def play_quickly(game: Go, pos: Position, stream: Stream) -> None:
    play(game, pos, _choose(game, pos, stream))


@inlined
def _choose(game: Go, pos: Position, stream: Stream) -> int:
    last = as_int(pos.moves[pos.ply - 1]) if pos.ply else game.cells
    if last != game.cells:
        move = _answer_atari(game, pos, last)
        if move == NO_MOVE:
            move = _answer_shape(game, pos, last, stream)
        if move != NO_MOVE:
            return move
    for untried in range(pos.empty_count, 0, -1):
        point = draw_empty(pos, stream, untried)
        if not is_eye(pos, point, pos.ply & 1) and _is_sound(game, pos, point, LARGEST_SACRIFICE):
            return point
    return game.cells


@inlined
def _is_sound(game: Go, pos: Position, point: int, sacrifice: int) -> bool:
    """Whether a move is legal, and puts at most `sacrifice` own stones in atari."""
    if count_bits(empty_sides(pos, point)) < 2:
        captured, _, _, size, liberties = consequences(game, pos, point, pos.ply & 1)
        if not captured and size > sacrifice and at_most_one(liberties):
            return False
    return may_fill(game, pos, point)


@inlined
def _last_liberty(liberties: int) -> int:
    return as_int(np.uint32(liberties >> 12 & 0xFFFFF) // np.uint32(liberties & 0xFFF))


@inlined
def _answer_atari(game: Go, pos: Position, last: int) -> int:
    """Capture the stone just played, or save a chain that it put in atari."""
    liberties = pos.points[pos.points[unsigned(last)].head].liberties
    if at_most_one(liberties) and may_fill(game, pos, _last_liberty(liberties)):
        return _last_liberty(liberties)
    threatened = 0
    for direction in range(4):
        liberties = pos.points[head_beside(game, pos, last, direction)].liberties
        threatened |= at_most_one(liberties) << direction
    threatened &= stones_around(pos, last, pos.ply & 1)
    while threatened:
        move = _rescue(game, pos, head_beside(game, pos, last, trailing_zeros(threatened)))
        if move != NO_MOVE:
            return move
        threatened &= threatened - 1
    return NO_MOVE


@jitted
def _rescue(game: Go, pos: Position, head: int) -> int:
    """A move that gets a chain out of atari: capturing an attacker, or else running."""
    enemy = -stone_of(pos.ply & 1)
    stone = head
    for _ in range(pos.points[head].stones):
        for direction in range(4):
            attacker = head_beside(game, pos, stone, direction)
            liberties = pos.points[attacker].liberties
            if (pos.board[attacker] == enemy) & at_most_one(liberties):
                point = _last_liberty(liberties)
                if may_fill(game, pos, point):
                    return point
        stone = pos.points[stone].next
    point = _last_liberty(pos.points[head].liberties)
    return point if _is_sound(game, pos, point, 0) else NO_MOVE


@inlined
def _answer_shape(game: Go, pos: Position, last: int, stream: Stream) -> int:
    tables = game.tables
    matches = 0
    for direction in range(8):
        point = tables.neighbours[unsigned(last), direction]
        matches |= (tables.shapes[surroundings(pos, point)] & (pos.board[point] == 0)) << direction
    while matches:
        direction = nth_bit(matches, below(stream, count_bits(matches)))
        point = as_int(tables.neighbours[unsigned(last), unsigned(direction)])
        if _is_sound(game, pos, point, 0):
            return point
        matches ^= 1 << direction
    return NO_MOVE
