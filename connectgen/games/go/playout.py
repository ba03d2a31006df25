"""The moves of Go's playouts: the quick games by which MCTS judges a position.

Purely random games judge Go badly. So, as in MoGo (Gelly and others, 2006), a playout answers the
last move as a player would. It takes the first of these that it can:

1. Capture the stone just played, or save a chain that it put in atari.
2. Play next to it, where that matches one of the 3x3 shapes of `shapes.py`.
3. Play at random, but neither in an own eye nor into a large self-atari.
4. Pass.

`board.py` explains a chain's *head* and its packed `liberties`. A set of directions is an integer
with a bit for each. The side to move is `pos.ply & 1`, and `stream` is the game's random numbers.
"""

from connectgen.games.go.board import (
    Go,
    empty_adjacent,
    head_beside,
    is_eye,
    is_in_atari,
    last_liberty,
    stones_around,
    surroundings,
)
from connectgen.games.go.rules import draw_empty, may_fill, play
from connectgen.games.go.scorer import consequences
from connectgen.games.interface import NO_MOVE, Position, stone_of
from connectgen.games.kit.scores import nth_bit
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.rng import Stream, below
from connectgen.jit.scalar import as_int, count_bits, trailing_zeros, unsigned

# The most stones that a random move may put in atari. Killing a group can take such a sacrifice.
LARGEST_SACRIFICE = 4


@inlined
def play_quickly(game: Go, pos: Position, stream: Stream) -> None:
    """Make one move of a playout."""
    play(game, pos, _choose(game, pos, stream))


@inlined
def _choose(game: Go, pos: Position, stream: Stream) -> int:
    """Return a playout's move, by the four steps above. `game.cells` is the pass."""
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
    """Return whether an empty point is legal, and puts at most `sacrifice` own stones in atari."""
    if count_bits(empty_adjacent(pos, point)) < 2:  # with two, it cannot be a self-atari
        captured, _, _, size, liberties = consequences(game, pos, point, pos.ply & 1)
        if not captured and size > sacrifice and is_in_atari(liberties):
            return False
    return may_fill(game, pos, point)


@inlined
def _answer_atari(game: Go, pos: Position, last: int) -> int:
    """Return a move that captures the `last` stone or saves a chain beside it, or else NO_MOVE."""
    liberties = pos.points[pos.points[unsigned(last)].head].liberties
    if is_in_atari(liberties) and may_fill(game, pos, last_liberty(liberties)):
        return last_liberty(liberties)
    # Find the directions in which the last stone touches a chain of the mover's that is in atari.
    threatened = 0
    for direction in range(4):
        liberties = pos.points[head_beside(game, pos, last, direction)].liberties
        threatened |= is_in_atari(liberties) << direction
    threatened &= stones_around(pos, last, pos.ply & 1)
    while threatened:
        move = _rescue(game, pos, head_beside(game, pos, last, trailing_zeros(threatened)))
        if move != NO_MOVE:
            return move
        threatened &= threatened - 1  # drop the lowest bit
    return NO_MOVE


@jitted
def _rescue(game: Go, pos: Position, head: int) -> int:
    """Return a move that gets the mover's chain with this head out of atari, or else NO_MOVE.

    It captures an enemy chain that touches it if it can, and otherwise extends at its last liberty.
    """
    enemy = -stone_of(pos.ply & 1)
    stone = head
    for _ in range(pos.points[head].stones):
        for direction in range(4):
            attacker = head_beside(game, pos, stone, direction)
            liberties = pos.points[attacker].liberties
            if (pos.board[attacker] == enemy) & is_in_atari(liberties):
                point = last_liberty(liberties)
                if may_fill(game, pos, point):
                    return point
        stone = pos.points[stone].next
    point = last_liberty(pos.points[head].liberties)
    return point if _is_sound(game, pos, point, 0) else NO_MOVE


@inlined
def _answer_shape(game: Go, pos: Position, last: int, stream: Stream) -> int:
    """Return a random sound neighbour of the `last` move that matches a shape, or else NO_MOVE."""
    tables = game.tables
    matches = 0  # the directions of the empty neighbours that match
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
