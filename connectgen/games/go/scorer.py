"""Judging Go moves by what they do to the chains beside them, and by their shape."""

from typing import Any

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.go.rules import (
    DIRECTIONS,
    MAX_CELLS,
    Go,
    at_most_one,
    could_repeat,
    empty_sides,
    enclosing_colour,
    head_beside,
    is_eye,
    may_fill,
    stones_around,
    surroundings,
)
from connectgen.games.go.spec import GoRules
from connectgen.games.interface import FORCED, ILLEGAL, Position, stone_of
from connectgen.games.kit.scores import clear_scores
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, layout, on_stack
from connectgen.jit.scalar import (
    as_int,
    count_bits,
    out_of_line,
    select,
    unaliased,
    unlikely,
    unsigned,
)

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
    "shape_worth": (np.int16, (2, 1 << 16)),
    "open_line": (np.int16, MAX_CELLS),
    "nearness": (np.uint8, (MAX_CELLS + 1, MAX_CELLS)),  # by last move and point
}


# A chain's `mark` is a single bit: in byte 2 if it has one liberty, in byte 1 if it has two, and in
# the byte's upper half if it is the mover's. So a sum of marks counts the chains of each kind.
IN_ATARI, OWN_WITH_TWO = 0xFF_0000, 0xF000
_new_work = on_stack(
    layout(
        mark=(np.uint32, MAX_CELLS),  # at a chain's head
        heads=(np.uint16, (MAX_CELLS, 4)),  # by empty point, as listed in the position
        doubtful=(np.uint16, MAX_CELLS + 1),  # the points that need a closer look
    )
)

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


def _by_surroundings() -> dict[str, Array]:
    """`shape_worth` is the part of a score that a point's eight neighbours decide, by side."""
    o, x = np.divmod(np.arange(1 << 16, dtype=np.int32), 256)
    friends = np.array([x & ~o, o & ~x])
    enemies, is_alone = friends[::-1], friends & 0xF == 0
    free = np.bitwise_count(~(x | o) & 0xF).astype(np.int32)
    company = np.where(enemies, LINK * ~is_alone, OWN_GROUND * (friends > 0))
    shapes = shape_table()
    worth = BASE + SHAPE * shapes + PER_LIBERTY * (free - 2) + company
    return {"shapes": shapes, "shape_worth": worth}


def tables(rules: GoRules) -> dict[str, Any]:
    b, a = np.divmod(np.arange(rules.cells), rules.columns)
    height = np.min([a, b, rules.columns - 1 - a, rules.rows - 1 - b], axis=0)
    distance = abs(a - a[:, None]) + abs(b - b[:, None])
    return {
        **_by_surroundings(),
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


@jitted
def cell_worth(game: Go, pos: Position, point: int, side: int) -> int:
    captured, rescued, ataris, _, liberties = consequences(game, pos, point, side)
    if not captured and (at_most_one(liberties) or (is_eye(pos, point, side) and not rescued)):
        return HARMFUL
    score = ATARI * ataris + _quiet_worth(game, pos, point, side)
    if captured or rescued:
        score = CAPTURE + PER_STONE * (captured + rescued) + RESCUE + score // 4
    return min(max(score, LEAST_USEFUL), FORCED - 1)


@inlined
def _quiet_worth(game: Go, pos: Position, point: int, side: int) -> int:
    """What a move is worth whatever it does to the chains beside it."""
    tables, at, around = game.tables, unsigned(point), unsigned(surroundings(pos, point))
    last = select(pos.ply, pos.moves[unsigned(max(as_int(pos.ply) - 1, 0))], game.cells)
    score = tables.shape_worth[unsigned(side), around] + tables.nearness[unsigned(last), at]
    return as_int(score + select(around & 0xFF == around >> 8, tables.open_line[at], 0))


@jitted
def score_moves(game: Go, pos: Position, scores: Array) -> int:
    """Gives each legal point its `cell_worth`, most of them by a quicker way with no branches.

    Only the doubtful points go the long way: those at which a stone could capture, be rescued, put
    its own chain in atari, fill an eye or be illegal.
    """
    unaliased()
    clear_scores(game, scores)
    scores[game.cells] = best = PASS
    side, work, doubts = pos.ply & 1, _new_work(), 0
    _count_liberties(game, pos, work)
    for slot in range(pos.empty_count):
        point, near = as_int(pos.empty[slot]), 0
        for direction in range(4):
            near += work.mark[work.heads[slot, direction]]
        worth = ATARI * (near >> 8 & 0xF) + _quiet_worth(game, pos, point, side)
        free, is_alone = empty_sides(pos, point), stones_around(pos, point, side) & 0xF == 0
        is_cramped = free & free - 1 == 0  # at most one side is empty
        score = select(is_cramped & is_alone, HARMFUL, max(worth, LEAST_USEFUL))
        is_doubtful = near & select(is_cramped, IN_ATARI | OWN_WITH_TWO, IN_ATARI) != 0
        is_doubtful |= (free == 0) | could_repeat(game, pos, point)
        score = scores[unsigned(point)] = select(is_doubtful, ILLEGAL, score)
        work.doubtful[unsigned(doubts)] = point
        best, doubts = max(best, score), doubts + is_doubtful
    for nth in range(doubts):
        point = as_int(work.doubtful[nth])
        if may_fill(game, pos, point):
            score = cell_worth(game, pos, point, side)
            scores[point], best = score, max(best, score)
    return best


@inlined
def _count_liberties(game: Go, pos: Position, work: Record) -> None:
    """List the chains beside each empty point, once each, and shift their marks down a byte."""
    own = stone_of(pos.ply & 1)
    for point in range(game.cells):
        work.mark[point] = (pos.board[point] != 0) << 24 << 4 * (pos.board[point] == own)
    for slot in range(pos.empty_count):
        point = as_int(pos.empty[slot])
        for direction in range(4):
            head = head_beside(game, pos, point, direction)
            is_new = head != game.cells
            for earlier in range(direction):
                is_new &= head != head_beside(game, pos, point, earlier)
            head = work.heads[slot, direction] = select(is_new, head, point)  # whose mark is 0
            work.mark[unsigned(head)] >>= 8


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
