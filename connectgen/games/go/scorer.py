"""Judging Go moves by what they do to the chains beside them, and by their shape."""

from typing import Any

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.go.rules import (
    DIRECTIONS,
    MAX_CELLS,
    Go,
    at_most_one,
    empty_sides,
    enclosing_colour,
    head_beside,
    is_eye,
    may_fill,
    stones_around,
    surroundings,
)
from connectgen.games.go.spec import GoRules
from connectgen.games.interface import FORCED, Position, stone_of
from connectgen.games.kit.scores import clear_scores
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.scalar import as_int, count_bits, out_of_line, unlikely, unsigned

# Passing outranks only the moves that do harm, so a skill passes when nothing useful is left.
HARMFUL, PASS, LEAST_USEFUL = 1, 2, 20

BASE = 200
CAPTURE, RESCUE, PER_STONE = 400, 350, 60
ATARI, SHAPE, LINK, PER_LIBERTY = 90, 120, 40, 20
NEAR_LAST = (0, 120, 80, 40)  # by distance to the last move
OPEN_LINE = (-150, -60, 70, 60, 50)  # by distance to the edge, where no stone is beside the point
OWN_GROUND = -120  # only one's own stones are near

TABLES = {
    "shapes": (np.uint8, 1 << 16),
    "open_line": (np.int16, MAX_CELLS),
    "nearness": (np.uint8, (MAX_CELLS + 1, MAX_CELLS)),  # by last move and point
}


# 3x3 shapes that usually call for a move at their centre, whichever side plays it: the hane, cut
# and edge families of Gelly, Wang, Munos and Teytaud's MoGo (2006). `X` and `O` are stones, `x` is
# anything but X, `o` anything but O, `#` the edge, and `?` anything.
SHAPES = {
    "enclosing hane": ("XOX", "...", "???"),
    "hane that cannot be cut": ("XO.", "...", "?.?"),
    "turn": ("XO?", "X..", "x.?"),
    "diagonal attachment": (".O.", "X..", "..."),
    "open cut": ("XO?", "O.o", "?o?"),
    "peeped cut": ("XO?", "O.X", "???"),
    "push through": ("?X?", "O.O", "ooo"),
    "cut of a knight's move": ("OX?", "o.O", "???"),
    "chase along the edge": ("X.?", "O.?", "###"),
    "block at the edge": ("OX?", "X.O", "###"),
    "stop a link at the edge": ("?X?", "x.O", "###"),
    "descent": ("?XO", "x.x", "###"),
    "cut at the edge": ("?OX", "X.O", "###"),
}
_MATCHES = {".": (0,), "X": (1,), "O": (2,), "#": (3,), "x": (0, 2, 3), "o": (0, 1, 3)}


def shape_table() -> Array:
    """Whether each value of a point's `surroundings` matches a shape, turned or mirrored."""
    table = np.zeros(1 << 16, np.bool_)
    for rows in SHAPES.values():
        grid = np.array([list(row) for row in rows])
        for view in (np.rot90(face, turns) for face in (grid, grid.T) for turns in range(4)):
            codes = np.zeros(1, np.int64)
            for direction, (right, down) in enumerate(DIRECTIONS):
                states = np.array(_MATCHES.get(view[1 + down, 1 + right], range(4)))
                codes = (codes[:, None] | (states & 1 | states >> 1 << 8) << direction).ravel()
            table[codes] = table[codes >> 8 | codes << 8 & 0xFF00] = True
    return table


def tables(rules: GoRules) -> dict[str, Any]:
    b, a = np.divmod(np.arange(rules.cells), rules.columns)
    height = np.min([a, b, rules.columns - 1 - a, rules.rows - 1 - b], axis=0)
    distance = abs(a - a[:, None]) + abs(b - b[:, None])
    return {
        "shapes": shape_table(),
        "open_line": np.take(OPEN_LINE, height, mode="clip"),
        "nearness": np.take((*NEAR_LAST, 0), distance, mode="clip"),
    }


@jitted
def consequences(game: Go, pos: Position, point: int, side: int) -> tuple[int, int, int, int, int]:
    """What a stone on this empty point would do.

    Returns the stones that it captures, the friends in atari that it joins, the enemy chains that
    it puts in atari, the size of its own chain, and that chain's packed pseudo-liberties
    (without those that a capture frees).
    """
    tables = game.tables
    captured = joined_in_atari = ataris = liberties = 0
    size = 1
    for direction in range(4):
        neighbour = tables.neighbours[unsigned(point), direction]
        stone, head = pos.board[neighbour], pos.points[neighbour].head
        if stone == 0:
            liberties += tables.liberty[neighbour]
        if head == game.cells:
            continue
        contacts = 0  # a bit for each side on which this chain touches the point
        for other in range(4):
            contacts |= (head_beside(game, pos, point, other) == head) << other
        if contacts & (1 << direction) - 1:
            continue
        chain = pos.points[head]
        left = chain.liberties - count_bits(contacts) * tables.liberty[unsigned(point)]
        if stone == stone_of(side):
            liberties += left
            size += chain.stones
            joined_in_atari += chain.stones * (left == 0)
        elif left == 0:
            captured += chain.stones
        else:
            ataris += at_most_one(left)
    return captured, joined_in_atari, ataris, size, liberties


@inlined
def cell_worth(game: Go, pos: Position, point: int, side: int) -> int:
    tables = game.tables
    captured, rescued, ataris, size, liberties = consequences(game, pos, point, side)
    if not captured and (at_most_one(liberties) or (is_eye(pos, point, side) and not rescued)):
        return HARMFUL
    friends, enemies = stones_around(pos, point, side), stones_around(pos, point, 1 - side)
    score = BASE + ATARI * ataris + SHAPE * tables.shapes[surroundings(pos, point)]
    score += PER_LIBERTY * (count_bits(empty_sides(pos, point)) - 2)
    if pos.ply:
        score += tables.nearness[pos.moves[pos.ply - 1], unsigned(point)]
    if not friends | enemies:
        score += tables.open_line[unsigned(point)]
    elif not enemies:
        score += OWN_GROUND
    elif size > 1:
        score += LINK
    if captured or rescued:
        score = CAPTURE + PER_STONE * (captured + rescued) + RESCUE + score // 4
    return as_int(min(max(score, LEAST_USEFUL), FORCED - 1))


@jitted
def score_moves(game: Go, pos: Position, scores: Array) -> int:
    clear_scores(game, scores)
    scores[game.cells] = best = PASS
    for slot in range(pos.empty_count):
        point = as_int(pos.empty[slot])
        if may_fill(game, pos, point):
            score = cell_worth(game, pos, point, pos.ply & 1)
            scores[point], best = score, max(best, score)
    return best


@inlined
def evaluate(game: Go, pos: Position) -> int:
    """Stones, plus single empty points that one colour surrounds."""
    lead = as_int(pos.lead)
    for slot in range(pos.empty_count):
        lead += enclosing_colour(pos, pos.empty[slot])
    return as_int(lead * stone_of(pos.ply & 1))


@inlined
def in_contact(game: Go, pos: Position, move: int) -> bool:
    return move != game.cells and stones_around(pos, move, 1 - (pos.ply & 1)) & 0xF != 0


# The count takes every stone for alive, so dead groups must be captured. A group with one large eye
# dies only to a sacrifice inside it, which the scores above avoid. So one is sought before a pass.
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
