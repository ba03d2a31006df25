"""Random games under gravity, one in each SIMD lane. They equal those of `random_move`.

A column of one side's stones is a byte, with the bottom cell as its lowest bit, and a vector holds
that column for all the games. Lanes cannot branch, so a move visits every column, and masks let it
change only the games that drew that column. Lines are found by shifting and and-ing the columns.

A game that ends is replaced in its lane by the next, as `games/relay.py` describes.
"""

import numpy as np

from connectgen.core.batch import FULL, LINE, Array
from connectgen.games import relay
from connectgen.games.connect.rules import Connect
from connectgen.games.connect.spec import ConnectRules
from connectgen.games.interface import Position, stone_of
from connectgen.games.outcomes import WholeGames
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.methods import Pins, pinned, pins_of
from connectgen.jit.records import Record, layout, new_record
from connectgen.jit.scalar import minus, no_unroll, select, trailing_zeros, unaliased
from connectgen.jit.simd.lanes import LANES, lanes_where, load_bytes, store_bytes, store_where

MAX_COLUMNS, MAX_ROWS = 16, 8

_EACH_COLUMN = (np.uint8, (MAX_COLUMNS, LANES))
BOARDS = layout(
    **relay.FIELDS,
    cell=relay.EACH_GAME,  # just played
    open_count=relay.EACH_GAME,
    stones=(np.uint8, (2, MAX_COLUMNS, LANES)),  # by the turn, odd or even, that placed them
    landing=_EACH_COLUMN,  # the cell of the next stone
    slot=_EACH_COLUMN,  # where that stands among the playable cells, or 255
)


def suits(rules: ConnectRules) -> bool:
    fits = rules.columns <= MAX_COLUMNS and rules.rows <= MAX_ROWS
    return rules.gravity and fits and not rules.exact


def play(rules: ConnectRules, game: Connect, records: Array, games: WholeGames) -> int:
    return _play(game, pins_of(game), new_record(BOARDS), records[0], games)


@kernel
def _play(game: Connect, pins: Pins, boards: Record, pos: Position, games: WholeGames) -> int:
    unaliased()
    game, turn, pos.margin = pinned(game, pins), 0, np.nan
    for lane in range(LANES):
        no_unroll()
        relay.seat_next(game, boards, lane, turn, games)
    over = load_bytes(boards.cell, 0) | 255
    while boards.finished < len(games.outcomes.plies):
        _clear(game, boards, over)
        relay.draw_below(boards, boards.open_count)
        _drop(game, boards, turn & 1)
        for lane in range(LANES):
            relay.note_move(boards, lane, turn, boards.cell[lane], games)
        won = _has_line(game, boards.stones[turn & 1])
        over, turn = won | (load_bytes(boards.open_count, 0) == 0), turn + 1
        ended = lanes_where(over)
        while ended:
            lane, ended = trailing_zeros(ended), ended & minus(ended, 1)
            pos.ply = relay.plies_before(game, boards, lane, turn)
            line = lanes_where(won) >> lane & 1
            pos.end, pos.result = select(line, LINE, FULL), line * -stone_of(pos.ply & 1)
            relay.note_end(boards, lane, pos, games)
            relay.seat_next(game, boards, lane, turn, games)
    return relay.close_gaps(game, games)


@inlined
def _clear(game: Connect, boards: Record, where: int) -> None:
    store_where(boards.open_count, where, game.columns)
    for column in range(game.columns):
        store_where(boards.stones[0, column], where, 0)
        store_where(boards.stones[1, column], where, 0)
        store_where(boards.landing[column], where, game.cells - game.columns + column)
        store_where(boards.slot[column], where, column)


@inlined
def _drop(game: Connect, boards: Record, side: int) -> None:
    """Play the drawn slot. A full column's slot goes to the last open one, as in the rules."""
    drawn = load_bytes(boards.drawn, 0)
    cell = drawn & 0
    for column in range(game.columns):
        here = load_bytes(boards.slot[column], 0) == drawn
        landing = load_bytes(boards.landing[column], 0)
        own = load_bytes(boards.stones[side, column], 0)
        above = (own | load_bytes(boards.stones[1 - side, column], 0)) + 1
        store_bytes(boards.stones[side, column], 0, own | above & here)
        store_bytes(boards.landing[column], 0, landing - (here & game.columns))
        cell = cell | landing & here
    fills = cell <= game.columns - 1
    last = load_bytes(boards.open_count, 0) + fills  # the mask is -1 where a column fills
    for column in range(game.columns):
        slot = load_bytes(boards.slot[column], 0)
        store_bytes(boards.slot[column], 0, slot | fills & (slot == drawn))
        store_where(
            boards.slot[column], fills & (load_bytes(boards.slot[column], 0) == last), drawn
        )
    store_bytes(boards.open_count, 0, last)
    store_bytes(boards.cell, 0, cell)


@inlined
def _has_line(game: Connect, stones: Array) -> int:
    found = load_bytes(stones, 0) & 0
    for column in range(game.columns):
        up = own = load_bytes(stones[column], 0)
        for _ in range(1, game.connect):
            up = (up + up) & own
        found = found | up
    for first in range(game.columns - game.connect + 1):
        last = first + game.connect - 1
        level = rising = load_bytes(stones[first], 0)
        falling = load_bytes(stones[last], 0)
        for place in range(1, game.connect):
            level = level & load_bytes(stones[first + place], 0)
            rising = (rising + rising) & load_bytes(stones[first + place], 0)
            falling = (falling + falling) & load_bytes(stones[last - place], 0)
        found = found | level | rising | falling
    return ~(found == 0)
