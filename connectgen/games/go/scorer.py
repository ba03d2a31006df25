"""Go's scorer: it judges each move by what it does to the chains beside it, and by its shape.

Skills 2 to 5 choose by these scores, and the searches order their moves by them. `cell_worth`
defines a point's score. `score_moves` gives the same scores for a whole board, far more quickly.

`board.py` explains a chain's *head* and packed *pseudo-liberties*, and a point's *surroundings*.
The side to move is `pos.ply & 1`.
"""

from typing import Any

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.go.board import (
    ADJACENT,
    MAX_CELLS,
    Go,
    empty_adjacent,
    enclosing_colour,
    head_beside,
    is_eye,
    is_in_atari,
    stones_around,
    surroundings,
)
from connectgen.games.go.rules import could_repeat, may_fill
from connectgen.games.go.shapes import SURROUNDINGS, shape_table
from connectgen.games.go.spec import GoRules
from connectgen.games.interface import FORCED, ILLEGAL, Position, stone_of
from connectgen.games.kit.scores import clear_scores
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, layout, on_stack
from connectgen.jit.scalar import as_int, count_bits, select, unaliased, unsigned

# The lowest scores. A pass outranks only harmful moves, so a skill passes when no other is left.
HARMFUL = 1  # it fills an own eye, or puts its own chain in atari
PASS = 2
LEAST_USEFUL = 20

# The terms of a useful move's score.
BASE = 200
URGENT = 750  # it captures, or joins a chain that is in atari
PER_STONE = 60  # for each stone so captured or rescued
ATARI = 90  # for each enemy chain that it puts in atari
SHAPE = 120  # it matches one of the shapes in `shapes.py`
LINK = 40  # it is adjacent to a friend, with an enemy among the eight neighbours
OWN_GROUND = -120  # there are friends among the eight neighbours, and no enemy
PER_LIBERTY = 20  # for each adjacent empty point more than two, or taken off for each fewer
NEAR_LAST = (0, 120, 80, 40, 0)  # by distance to the last move, along the lines
OPEN_LINE = (-150, -60, 70, 60, 50)  # by distance to the edge, if no neighbour is a stone

# The fields of `game.tables` that `tables` fills.
TABLES = {
    "shapes": (np.uint8, SURROUNDINGS),  # by surroundings, whether they match a shape
    "shape_worth": (np.int16, (2, SURROUNDINGS)),  # by side and surroundings, the terms they decide
    "open_line": (np.int16, MAX_CELLS),  # OPEN_LINE, by point
    "nearness": (np.uint8, (MAX_CELLS + 1, MAX_CELLS)),  # NEAR_LAST, by last move and point
}

# `score_moves` gives each chain a *tally*: a single bit, whose place says what kind of chain it is.
# The sum of the tallies around a point then has a 4-bit count of the chains of each kind:
#
#     bits 20-23     bits 16-19       bits 12-15         bits 8-11
#     own in atari   enemy in atari   own, 2 liberties   enemy, 2 liberties
IN_ATARI = 0xFF_0000
OWN_WITH_TWO = 0xF000
ENEMY_WITH_TWO_AT = 8
NO_LIBERTY_AT = 24  # where an enemy's tally starts; each liberty moves it down a byte

# Gives jitted code the scratch record that is called `work` below.
_new_work = on_stack(
    layout(
        tally=(np.uint32, MAX_CELLS),  # by a chain's head; 0 for an empty point
        heads=(np.uint16, (MAX_CELLS, 4)),  # by index in `pos.empty`, the chains beside that point
        doubtful=(np.uint16, MAX_CELLS + 1),  # the points that need a closer look
    )
)


def tables(rules: GoRules) -> dict[str, Any]:
    """Return the contents of TABLES for this board."""
    row, column = np.divmod(np.arange(rules.cells), rules.columns)
    to_edge = np.min([column, row, rules.columns - 1 - column, rules.rows - 1 - row], axis=0)
    distance = abs(column - column[:, None]) + abs(row - row[:, None])
    shapes = shape_table()
    # With "clip", a list's last entry serves for all greater distances.
    return {
        "shapes": shapes,
        "shape_worth": _shape_worth(shapes),
        "open_line": np.take(OPEN_LINE, to_edge, mode="clip"),
        "nearness": np.take(NEAR_LAST, distance, mode="clip"),
    }


def _shape_worth(shapes: Array) -> Array:
    """Return the terms of a score that the eight neighbours decide, by side and surroundings."""
    # The two bytes of every value: the directions of O's stones and of X's, both with the edge.
    o, x = np.divmod(np.arange(SURROUNDINGS, dtype=np.int32), 256)
    friends = np.array([x & ~o, o & ~x])
    enemies = friends[::-1]
    liberties = np.bitwise_count(~(x | o) & ADJACENT).astype(np.int32)
    company = np.where(enemies, LINK * (friends & ADJACENT > 0), OWN_GROUND * (friends > 0))
    worth: Array = BASE + SHAPE * shapes + PER_LIBERTY * (liberties - 2) + company
    return worth


@jitted
def consequences(game: Go, pos: Position, point: int, side: int) -> tuple[int, int, int, int, int]:
    """Work out what this side's stone on an empty point would do, without playing it.

    Returns, in order:
    - the number of stones that it captures;
    - the number of friendly stones in atari that it joins;
    - the number of enemy chains that it puts in atari;
    - the size of its own chain;
    - that chain's packed pseudo-liberties, without those that a capture frees.
    """
    tables = game.tables
    captured = rescued = ataris = liberties = 0
    size = 1
    for direction in range(4):
        neighbour = tables.neighbours[unsigned(point), direction]
        stone = pos.board[neighbour]
        head = pos.points[neighbour].head
        if stone == 0:
            liberties += tables.liberty[neighbour]
        if head == game.cells:  # an empty point, or the edge
            continue
        contacts = 0  # the directions in which this chain touches the point
        for other in range(4):
            contacts |= (head_beside(game, pos, point, other) == head) << other
        if contacts & ((1 << direction) - 1):  # it was counted in an earlier direction
            continue
        chain = pos.points[head]
        # The chain has this point as a pseudo-liberty once for each contact.
        remaining = chain.liberties - count_bits(contacts) * tables.liberty[unsigned(point)]
        if stone == stone_of(side):
            liberties += remaining
            size += chain.stones
            rescued += chain.stones * (remaining == 0)  # only if this was its last liberty
        elif remaining == 0:
            captured += chain.stones
        else:
            ataris += is_in_atari(remaining)
    return captured, rescued, ataris, size, liberties


@jitted
def cell_worth(game: Go, pos: Position, point: int, side: int) -> int:
    """Return the score of this side's stone on an empty point, whether or not that is legal."""
    captured, rescued, ataris, _, liberties = consequences(game, pos, point, side)
    if not captured and (is_in_atari(liberties) or (is_eye(pos, point, side) and not rescued)):
        return HARMFUL
    score = ATARI * ataris + _quiet_worth(game, pos, point, side)
    if captured or rescued:  # the other terms then only break ties
        score = URGENT + PER_STONE * (captured + rescued) + score // 4
    return min(max(score, LEAST_USEFUL), FORCED - 1)  # a search would take FORCED as a proof


@inlined
def _quiet_worth(game: Go, pos: Position, point: int, side: int) -> int:
    """Return the terms of a score that ignore the chains: shape, OPEN_LINE and NEAR_LAST."""
    tables = game.tables
    at = unsigned(point)
    around = unsigned(surroundings(pos, point))
    # The last move, or a pass at the start. `select` reads both, so the index must stay in range.
    last = select(pos.ply, pos.moves[unsigned(max(as_int(pos.ply) - 1, 0))], game.cells)
    score = tables.shape_worth[unsigned(side), around] + tables.nearness[unsigned(last), at]
    # The two bytes are equal if they hold nothing but the edge, so that no neighbour is a stone.
    return as_int(score + select((around & 0xFF) == (around >> 8), tables.open_line[at], 0))


@jitted
def score_moves(game: Go, pos: Position, scores: Array) -> int:
    """Fill `scores` with each legal point's `cell_worth` and the pass's, and return the best.

    Most points are scored from the tallies of the chains beside them, with no branch. Only the
    *doubtful* ones go through `cell_worth`: those at which a stone could capture, rescue, put its
    own chain in atari, fill an eye or be illegal.
    """
    unaliased()
    clear_scores(game, scores)
    scores[game.cells] = best = PASS
    side = pos.ply & 1
    work = _new_work()
    _tally_chains(game, pos, work)

    doubts = 0
    for slot in range(pos.empty_count):
        point = as_int(pos.empty[slot])
        chains = 0
        for direction in range(4):
            chains += work.tally[work.heads[slot, direction]]
        # A stone here puts each enemy chain with two liberties in atari.
        worth = ATARI * ((chains >> ENEMY_WITH_TWO_AT) & 0xF) + _quiet_worth(game, pos, point, side)
        free = empty_adjacent(pos, point)
        is_alone = stones_around(pos, point, side) & ADJACENT == 0
        is_cramped = free & (free - 1) == 0  # at most one adjacent point is empty
        score = select(is_cramped & is_alone, HARMFUL, max(worth, LEAST_USEFUL))

        # A cramped stone may put a friend with two liberties in atari.
        is_doubtful = chains & select(is_cramped, IN_ATARI | OWN_WITH_TWO, IN_ATARI) != 0
        is_doubtful |= (free == 0) | could_repeat(game, pos, point)
        score = select(is_doubtful, ILLEGAL, score)
        scores[unsigned(point)] = score
        best = max(best, score)
        # Every point is written, and one that is not doubtful is then overwritten by the next.
        work.doubtful[unsigned(doubts)] = point
        doubts += is_doubtful

    for nth in range(doubts):
        point = as_int(work.doubtful[nth])
        if may_fill(game, pos, point):
            score = cell_worth(game, pos, point, side)
            scores[point] = score
            best = max(best, score)
    return best


@inlined
def _tally_chains(game: Go, pos: Position, work: Record) -> None:
    """Fill `work.tally` for every chain, and list the chains beside each empty point in `heads`."""
    own = stone_of(pos.ply & 1)
    for point in range(game.cells):
        # A stone gets one bit, which is four places higher if the stone is the mover's.
        work.tally[point] = (
            (pos.board[point] != 0) << NO_LIBERTY_AT << 4 * (pos.board[point] == own)
        )
    for slot in range(pos.empty_count):
        point = as_int(pos.empty[slot])
        for direction in range(4):
            head = head_beside(game, pos, point, direction)
            is_new = head != game.cells
            for earlier in range(direction):
                is_new &= head != head_beside(game, pos, point, earlier)
            # In place of no chain or a repeated one, list the empty point, whose tally stays 0.
            head = select(is_new, head, point)
            work.heads[slot, direction] = head
            work.tally[unsigned(head)] >>= 8  # one more liberty


@inlined
def evaluate(game: Go, pos: Position) -> int:
    """Return the mover's lead in stones, and in single empty points that one colour surrounds."""
    lead = as_int(pos.lead)
    for slot in range(pos.empty_count):
        lead += enclosing_colour(pos, pos.empty[slot])
    return as_int(lead * stone_of(pos.ply & 1))


@inlined
def in_contact(game: Go, pos: Position, move: int) -> bool:
    """Return whether a move is adjacent to one of the opponent's stones."""
    return move != game.cells and stones_around(pos, move, 1 - (pos.ply & 1)) & ADJACENT != 0
