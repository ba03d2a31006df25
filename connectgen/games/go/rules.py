"""Go with area scoring, no suicide, and simple ko or positional superko.

A chain is a ring of stones with one of them as its head. The head keeps the chain's
*pseudo-liberties*: each empty neighbour counted once for every stone that it touches. Their
number, sum and sum of squares share one word, which tells in constant time whether they are all
the same point, that is, whether the chain is in atari:

    bits 32-62         bits 12-31   bits 0-11
    sum of squares     sum          number

Every neighbour off the board is the extra point `cells`, which holds an EDGE.
"""

from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import CAP, PASSES, Array
from connectgen.games.go.spec import LETTERS, GoRules
from connectgen.games.interface import (
    Game,
    Position,
    Traits,
    copy_common,
    fetch_common,
    log_move,
    stone_of,
)
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record
from connectgen.jit.rng import Stream, below, constant_keys
from connectgen.jit.scalar import (
    as_int,
    load_word,
    select,
    store_word,
    trailing_zeros,
    unsigned,
)
from connectgen.jit.simd.blocks import copy_blocks, fetch_blocks

MAX_CELLS = len(LETTERS) ** 2
EDGE = 2  # in `pos.board`

# The eight neighbours as (right, down), sides first. Direction d is opposite to d ^ 1.
DIRECTIONS = ((-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, 1), (1, -1), (-1, 1))

POINT = np.dtype(
    [
        ("liberties", np.int64),  # at a head
        ("stones", np.uint16),  # at a head
        ("head", np.uint16),
        ("next", np.uint16),
    ],
    align=True,
)
MARGIN = 32  # spare entries on both sides of `pos.around`, for the rows just off the board
TABLES = {
    "neighbours": (np.uint16, (MAX_CELLS, 8)),
    "liberty": (np.int64, MAX_CELLS + 1),  # one pseudo-liberty at this point, packed
    "keys": (np.int64, (MAX_CELLS, 2)),
    "sightings": (np.int64, (MAX_CELLS, 4)),
}


class GoFields(NamedTuple):
    cells: int
    max_plies: int
    start: Position
    traits: Traits
    tables: Record
    columns: int
    komi: float
    superko: bool


class Go(Game, GoFields):
    """`engine.py` makes the functions below, and the scorer's, its methods."""


def position_fields(cells: int) -> dict[str, Any]:
    return {
        "zobrist": np.int64,
        "lead": np.int32,  # X's stones less O's
        "empty_count": np.uint32,
        "ko": np.int32,  # the point that simple ko forbids, or -1
        "points": (POINT, cells + 1),
        "around": (np.uint16, cells + 2 * MARGIN),  # see `surroundings`
        "empty": (np.uint16, cells),  # a list of the empty points
        "slot": (np.uint16, cells),  # where each of them stands in it
        "once_held": (np.uint8, cells),  # a bit for each side that was ever captured here
        "history": (np.int64, 3 * cells + 1),  # `zobrist` after each ply
    }


def tables(rules: GoRules) -> dict[str, Any]:
    point = np.arange(rules.cells)
    return {
        "neighbours": _neighbours(rules),
        "liberty": 1 | point << 12 | point**2 << 32,
        "keys": constant_keys(2 * rules.cells).reshape(-1, 2),
        "sightings": _sightings(rules),
    }


def empty_board(rules: GoRules) -> dict[str, Any]:
    points = np.zeros(rules.cells + 1, POINT)
    points["head"] = rules.cells
    edges = (_neighbours(rules) == rules.cells) @ (0x101 << np.arange(8))
    every = np.arange(rules.cells)
    board = np.r_[np.zeros(rules.cells), EDGE]
    return {
        "board": board, "points": points, "around": np.pad(edges, (MARGIN, 0)), "ko": -1,
        "empty": every, "slot": every, "empty_count": rules.cells,
    }  # fmt: skip


def _neighbours(rules: GoRules) -> Array:
    grid = np.arange(rules.cells).reshape(rules.rows, rules.columns)
    framed = np.pad(grid, 1, constant_values=rules.cells)
    shifted = [np.roll(framed, (-down, -right), (0, 1))[1:-1, 1:-1] for right, down in DIRECTIONS]
    return np.stack(shifted, axis=-1).reshape(-1, 8)


def _sightings(rules: GoRules) -> Array:
    """The bits that X's stone on a point sets in its neighbours' `surroundings`.

    They come as a word for the row above, its own and the row below, from the left neighbour on.
    """
    words, on_board = np.zeros((rules.cells, 3), np.int64), _neighbours(rules) != rules.cells
    for direction, (right, down) in enumerate(DIRECTIONS):
        words[on_board[:, direction], 1 + down] |= 1 << (direction ^ 1) << 16 * (1 + right)
    return words


@inlined
def copy(game: Go, target: Position, source: Position) -> None:
    copy_blocks(target.points, source.points, 16 * (game.cells + 1))
    copy_blocks(target.around, source.around, 2 * (MARGIN + game.cells))
    copy_blocks(target.empty, source.empty, 2 * game.cells)
    copy_blocks(target.slot, source.slot, 2 * game.cells)
    copy_blocks(target.once_held, source.once_held, game.cells)
    copy_blocks(target.history, source.history, 8 * (source.ply + 1))
    copy_common(game, target, source)


@inlined
def fetch(game: Go, pos: Position) -> None:
    fetch_blocks(pos.points, game.cells + 1)
    fetch_blocks(pos.around, MARGIN + game.cells)
    fetch_blocks(pos.empty, game.cells)
    fetch_blocks(pos.once_held, game.cells)
    fetch_common(game, pos)


# What lies around a point, as masks of directions: the low four bits are its sides.


@inlined
def surroundings(pos: Position, point: int) -> int:
    """A byte of directions for each side, in which that side's stone or the edge lies."""
    return as_int(pos.around[unsigned(MARGIN + point)])


@inlined
def stones_around(pos: Position, point: int, side: int) -> int:
    around = surroundings(pos, point)
    return as_int(around >> 8 * side & ~(around >> 8 * (1 - side)) & 0xFF)


@inlined
def empty_sides(pos: Position, point: int) -> int:
    around = surroundings(pos, point)
    return as_int(~(around | around >> 8) & 0xF)


@inlined
def enclosing_colour(pos: Position, point: int) -> int:
    """The stone that is on every side of the point, +1 or -1, or else 0."""
    around = surroundings(pos, point)
    return as_int((around & 0xF == 0xF) - (around & 0xF00 == 0xF00))


@inlined
def is_eye(pos: Position, point: int, side: int) -> bool:
    """All sides are one's own, with at most one enemy diagonal, and none at an edge."""
    around = surroundings(pos, point)
    own, other = around >> 8 * side, around >> 8 * (1 - side)
    enemies, at_edge = other & ~own & 0xF0, own & other & 0xF0 != 0
    spoiled = enemies & (enemies - 1 | -as_int(at_edge))
    return bool((own & 0xF == 0xF) & (spoiled == 0))


@inlined
def at_most_one(liberties: int) -> bool:
    """Whether packed pseudo-liberties name no two different points."""
    total = liberties >> 12 & 0xFFFFF
    return (liberties & 0xFFF) * (liberties >> 32) == total * total


@inlined
def head_beside(game: Go, pos: Position, point: int, direction: int) -> int:
    return as_int(pos.points[game.tables.neighbours[unsigned(point), unsigned(direction)]].head)


# Which moves are legal.


@inlined
def is_legal(game: Go, pos: Position, move: int) -> bool:
    return move == game.cells or (pos.board[unsigned(move)] == 0 and may_fill(game, pos, move))


@inlined
def may_fill(game: Go, pos: Position, point: int) -> bool:
    """Whether the side to move may play on this empty point."""
    side = pos.ply & 1
    if not empty_sides(pos, point) and (point == pos.ko) | _is_suicide(game, pos, point, side):
        return False
    return not (could_repeat(game, pos, point) and _repeats(game, pos, point, side))


@inlined
def could_repeat(game: Go, pos: Position, point: int) -> bool:
    """An earlier board can only return if it, too, had the mover's stone here."""
    return bool(game.superko & pos.once_held[unsigned(point)] >> (pos.ply & 1))


@inlined
def _is_suicide(game: Go, pos: Position, point: int, side: int) -> bool:
    """A stone with no empty side must join a chain that has another liberty, or else capture."""
    in_atari = 0
    for direction in range(4):
        chain = pos.points[unsigned(head_beside(game, pos, point, direction))]
        in_atari |= at_most_one(chain.liberties) << direction
    friends, enemies = stones_around(pos, point, side), stones_around(pos, point, 1 - side)
    return (friends & ~in_atari | enemies & in_atari) & 0xF == 0


@jitted
def _repeats(game: Go, pos: Position, point: int, side: int) -> bool:
    zobrist = pos.zobrist ^ game.tables.keys[point, side]
    for direction in range(4):
        head = head_beside(game, pos, point, direction)
        captured = pos.board[head] == -stone_of(side) and at_most_one(pos.points[head].liberties)
        for earlier in range(direction):
            captured &= head_beside(game, pos, point, earlier) != head
        stone = head
        for _ in range(pos.points[head].stones * captured):
            zobrist ^= game.tables.keys[stone, 1 - side]
            stone = pos.points[stone].next
    seen = False
    for ply in range(pos.ply):
        seen |= pos.history[ply] == zobrist
    return seen


@jitted
def legal_moves(game: Go, pos: Position, out: Array) -> int:
    count = 0
    for slot in range(pos.empty_count):
        out[unsigned(count)] = pos.empty[slot]
        count += may_fill(game, pos, pos.empty[slot])
    out[unsigned(count)] = game.cells
    return count + 1


@inlined
def is_sensible(game: Go, pos: Position, move: int) -> bool:
    return move == game.cells or not is_eye(pos, move, pos.ply & 1)


@inlined
def random_move(game: Go, pos: Position, stream: Stream) -> int:
    """Uniform among the legal moves that fill no own eye."""
    for untried in range(pos.empty_count, 0, -1):
        point = draw_empty(pos, stream, untried)
        if not is_eye(pos, point, pos.ply & 1) and may_fill(game, pos, point):
            return point
    return game.cells


@inlined
def draw_empty(pos: Position, stream: Stream, untried: int) -> int:
    """Draw from the first `untried` empty points, and move the one drawn behind them."""
    slot, last = unsigned(below(stream, untried)), unsigned(untried - 1)
    point, other = pos.empty[slot], pos.empty[last]
    pos.empty[slot], pos.slot[other] = other, slot
    pos.empty[last], pos.slot[point] = point, last
    return as_int(point)


# Making a move.


@inlined
def play(game: Go, pos: Position, move: int) -> None:
    second_pass = move == game.cells and pos.ply > 0 and pos.moves[pos.ply - 1] == move
    pos.ko = -1
    if move != game.cells:
        friends, doomed = _place(game, pos, move, pos.ply & 1)
        _join(game, pos, move, friends)
        if doomed:
            _capture(game, pos, move, doomed)
    log_move(pos, move)
    pos.history[pos.ply] = pos.zobrist
    if second_pass or pos.ply == game.max_plies:
        margin = area_lead(game, pos) - game.komi
        pos.end = PASSES if second_pass else CAP
        pos.margin = margin
        pos.result = (margin > 0) - (margin < 0)


@inlined
def _place(game: Go, pos: Position, point: int, side: int) -> tuple[int, int]:
    """Put a stone down. Returns the directions of the chains still to join, and to capture."""
    tables, at = game.tables, unsigned(point)
    friends = stones_around(pos, point, side) & 0xF
    enemies = stones_around(pos, point, 1 - side) & 0xF
    empty = empty_sides(pos, point)

    pos.empty_count -= 1
    last = pos.empty[pos.empty_count]
    pos.empty[pos.slot[at]], pos.slot[last] = last, pos.slot[at]
    pos.board[at] = stone_of(side)
    pos.lead += stone_of(side)
    _toggle(game, pos, point, side)

    # Empty points name the edge as their head, which takes these updates and is never read.
    # The stone joins its first friend's chain, or starts its own, with no branch to mispredict.
    head = select(friends, head_beside(game, pos, point, trailing_zeros(friends) & 3), point)
    liberties, doomed, apart = 0, 0, 0
    for direction in range(4):
        neighbour = tables.neighbours[at, direction]
        liberties += select(empty >> direction & 1, tables.liberty[neighbour], 0)
        chain = pos.points[pos.points[neighbour].head]
        chain.liberties -= tables.liberty[at]
        doomed |= (chain.liberties == 0) << direction
        apart |= (pos.points[neighbour].head != head) << direction
    new, joined = pos.points[at], pos.points[unsigned(head)]
    new.liberties, new.stones, new.head, new.next = 0, 0, head, point
    new.next, joined.next = joined.next, point
    joined.liberties, joined.stones = joined.liberties + liberties, joined.stones + 1
    return friends & apart, doomed & enemies


@inlined
def _join(game: Go, pos: Position, point: int, directions: int) -> None:
    while directions:
        own = pos.points[unsigned(point)].head
        _merge(pos, own, head_beside(game, pos, point, trailing_zeros(directions)))
        directions &= directions - 1


@inlined
def _capture(game: Go, pos: Position, point: int, directions: int) -> None:
    """It is a ko if a lone stone, with no liberty of its own, takes just one."""
    side, empty_before = pos.ply & 1, pos.empty_count
    enclosed = not stones_around(pos, point, side) & 0xF | empty_sides(pos, point)
    while directions:
        _remove(game, pos, head_beside(game, pos, point, trailing_zeros(directions)), 1 - side)
        directions &= directions - 1
    is_ko = enclosed & (pos.empty_count == empty_before + 1)
    pos.ko = select(is_ko, pos.empty[empty_before], -1)


@inlined
def _toggle(game: Go, pos: Position, point: int, side: int) -> None:
    """Update the Zobrist hash, and the neighbours' `surroundings`, as a stone comes or goes."""
    pos.zobrist ^= game.tables.keys[unsigned(point), side]
    for row in range(3):
        at = MARGIN + point + (row - 1) * game.columns - 1
        change = game.tables.sightings[unsigned(point), row] << 8 * side
        store_word(pos.around, at, load_word(pos.around, at) ^ change)


@inlined
def _merge(pos: Position, first: int, second: int) -> None:
    if first == second:
        return
    if pos.points[first].stones <= pos.points[second].stones:
        first, second = second, first
    kept, joined = pos.points[unsigned(first)], pos.points[unsigned(second)]
    kept.liberties += joined.liberties
    kept.stones += joined.stones
    stone = second
    for _ in range(joined.stones):
        pos.points[unsigned(stone)].head = first
        stone = pos.points[unsigned(stone)].next
    kept.next, joined.next = joined.next, kept.next


@inlined
def _remove(game: Go, pos: Position, head: int, side: int) -> None:
    stone = head
    for _ in range(pos.points[head].stones):
        pos.board[stone] = 0
        pos.lead -= stone_of(side)
        pos.once_held[stone] |= 1 << side
        pos.points[stone].head = game.cells
        pos.empty[pos.empty_count], pos.slot[stone] = stone, pos.empty_count
        pos.empty_count += 1
        _toggle(game, pos, stone, side)
        for direction in range(4):
            chain = pos.points[head_beside(game, pos, stone, direction)]
            chain.liberties += game.tables.liberty[stone]
        stone = pos.points[stone].next


@inlined
def area_lead(game: Go, pos: Position) -> int:
    """X's area less O's."""
    lead, done = as_int(pos.lead), 0
    while done < pos.empty_count:
        # A game that is played out leaves mostly single points, which need no flood fill.
        reached, owner = done + 1, enclosing_colour(pos, pos.empty[done])
        if not owner:
            reached, owner = next_region(game, pos, done)
        lead, done = lead + (reached - done) * owner, reached
    return lead


@jitted
def next_region(game: Go, pos: Position, first: int) -> tuple[int, int]:
    """Flood-fill from `empty[first]`, by gathering its region there in the list of empty points.

    Returns where the region ends in the list, and the one colour that it touches, or 0.
    """
    done, reached, borders = first, first + 1, 0
    while done < reached:
        point = pos.empty[done]
        done += 1
        for side in range(2):
            borders |= (stones_around(pos, point, side) & 0xF != 0) << side
        for direction in range(4):
            neighbour = game.tables.neighbours[point, direction]
            if pos.board[neighbour] == 0 and pos.slot[neighbour] >= reached:
                other, slot = pos.empty[reached], pos.slot[neighbour]
                pos.empty[slot], pos.slot[other] = other, slot
                pos.empty[reached], pos.slot[neighbour] = neighbour, reached
                reached += 1
    return reached, (borders == 1) - (borders == 2)
