"""Random games under gravity, one in each SIMD lane. They equal those of `random_move`.

A column of one side's stones is a byte, with the bottom cell as its lowest bit, and a vector holds
that column for all the games. Lines are found by shifting and and-ing the columns.

Lanes cannot branch, so a move visits every column, and masks let it change only the games that drew
that column. A *mask* is what comparing vectors gives: 255 in the lanes where it holds, and 0
elsewhere. Vectors are annotated as `int`, and `vector & 0` makes one of zeros.

All lanes move once in a *turn*. A game that ends is replaced in its lane by the next, as
`games/relay.py` describes.
"""

import numpy as np

from connectgen.core.batch import FULL, LINE, Array
from connectgen.games import relay
from connectgen.games.connect.plain_spec import PlainRules
from connectgen.games.connect.rules import Connect
from connectgen.games.interface import Position, stone_of
from connectgen.games.outcomes import WholeGames
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.methods import Pins, pinned, pins_of
from connectgen.jit.records import Record, layout, new_record
from connectgen.jit.scalar import minus, no_unroll, select, trailing_zeros, unaliased
from connectgen.jit.simd.lanes import LANES, lanes_where, load_bytes, store_bytes, store_where

MAX_COLUMNS = 16
MAX_ROWS = 8  # the bits of a byte

_EACH_COLUMN = (np.uint8, (MAX_COLUMNS, LANES))
# The games in all the lanes. The last index of each field is the lane.
BOARDS = layout(
    **relay.FIELDS,
    cell=relay.EACH_GAME,  # the move that was just played
    open_count=relay.EACH_GAME,  # how many columns are not full
    stones=(np.uint8, (2, MAX_COLUMNS, LANES)),  # by the parity of the turn that placed them
    landing=_EACH_COLUMN,  # the cell on which the column's next stone would land
    slot=_EACH_COLUMN,  # the random number that picks the column, or 255 once it is full
)


def suits(rules: PlainRules) -> bool:
    """Return whether this module can play these rules."""
    fits = rules.columns <= MAX_COLUMNS and rules.rows <= MAX_ROWS
    return rules.gravity and fits and not rules.exact


def play(rules: PlainRules, game: Connect, records: Array, games: WholeGames) -> int:
    """Play the batch of games, and return their number of moves. `records` are scratch."""
    return _play(game, pins_of(game), new_record(BOARDS), records[0], games)


@kernel
def _play(game: Connect, pins: Pins, boards: Record, pos: Position, games: WholeGames) -> int:
    """Play turns until every game has ended. `pos` only carries each outcome to the relay."""
    unaliased()
    game = pinned(game, pins)  # makes the rules constants of the compiled code
    pos.margin = np.nan
    turn = 0
    for lane in range(LANES):
        no_unroll()
        relay.seat_next(game, boards, lane, turn, games)
    over = load_bytes(boards.cell, 0) | 255  # a mask of the lanes to clear: at first, all
    while boards.finished < len(games.outcomes.plies):
        _clear(game, boards, over)
        relay.draw_below(boards, boards.open_count)
        _drop(game, boards, turn & 1)
        for lane in range(LANES):
            relay.note_move(boards, lane, turn, boards.cell[lane], games)
        won = _has_line(game, boards.stones[turn & 1])
        over = won | (load_bytes(boards.open_count, 0) == 0)
        turn += 1

        ended = lanes_where(over)  # a bit for each lane
        while ended:
            lane = trailing_zeros(ended)
            ended &= minus(ended, 1)  # clear the lowest bit
            is_won = (lanes_where(won) >> lane) & 1
            pos.ply = relay.plies_before(game, boards, lane, turn)
            pos.end = select(is_won, LINE, FULL)
            pos.result = is_won * -stone_of(pos.ply & 1)  # the side that has just moved, or 0
            relay.note_end(boards, lane, pos, games)
            relay.seat_next(game, boards, lane, turn, games)
    return relay.close_gaps(game, games)


@inlined
def _clear(game: Connect, boards: Record, mask: int) -> None:
    """Empty the boards of the lanes in the mask."""
    store_where(boards.open_count, mask, game.columns)
    for column in range(game.columns):
        store_where(boards.stones[0, column], mask, 0)
        store_where(boards.stones[1, column], mask, 0)
        store_where(boards.landing[column], mask, game.cells - game.columns + column)
        store_where(boards.slot[column], mask, column)


@inlined
def _drop(game: Connect, boards: Record, side: int) -> None:
    """In every lane, drop a stone into the column whose slot was drawn, and set `boards.cell`."""
    drawn = load_bytes(boards.drawn, 0)
    cell = drawn & 0
    for column in range(game.columns):
        here = load_bytes(boards.slot[column], 0) == drawn
        landing = load_bytes(boards.landing[column], 0)
        own = load_bytes(boards.stones[side, column], 0)
        # A column's stones are a solid run of low bits, so adding 1 gives the bit above them.
        above = (own | load_bytes(boards.stones[1 - side, column], 0)) + 1
        store_bytes(boards.stones[side, column], 0, own | (above & here))
        store_bytes(boards.landing[column], 0, landing - (here & game.columns))  # one row up
        cell = cell | (landing & here)

    # A column that fills gets slot 255. Its slot goes to the last open column, as in the rules.
    fills = cell <= game.columns - 1  # the stone is in the top row
    open_count = load_bytes(boards.open_count, 0) + fills  # adding 255 takes one away
    for column in range(game.columns):
        slot = load_bytes(boards.slot[column], 0)
        slot = slot | (fills & (slot == drawn))
        store_bytes(boards.slot[column], 0, slot)
        store_where(boards.slot[column], fills & (slot == open_count), drawn)
    store_bytes(boards.open_count, 0, open_count)
    store_bytes(boards.cell, 0, cell)


@inlined
def _has_line(game: Connect, stones: Array) -> int:
    """Return a mask of the lanes in which one side's columns have K in a row.

    Each run below has a bit for every row in which a line so far ends. Vectors have no `<<`, so
    `run + run` moves a run one row up.
    """
    found = load_bytes(stones, 0) & 0
    for column in range(game.columns):
        upright = own = load_bytes(stones[column], 0)
        for _ in range(1, game.connect):
            upright = (upright + upright) & own
        found = found | upright
    for first in range(game.columns - game.connect + 1):
        last = first + game.connect - 1
        level = rising = load_bytes(stones[first], 0)
        falling = load_bytes(stones[last], 0)
        for place in range(1, game.connect):
            own = load_bytes(stones[first + place], 0)
            level = level & own
            rising = (rising + rising) & own
            falling = (falling + falling) & load_bytes(stones[last - place], 0)
        found = found | level | rising | falling
    return ~(found == 0)
