"""Games of five in a row between experts, scored in vectors. They are the games of `scorer.py`.

A stone changes the sums of the cells on the eight *rays* from it, up to four steps away. That
makes 32 cells, one for each short of a vector, and each ray lies in a word of its own. Every such
cell also stands for a window: the one that holds the stone, and ends on that cell.
"""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from connectgen.core.batch import FULL, LINE, Array
from connectgen.games.connect import scorer
from connectgen.games.connect.rules import DIRECTIONS
from connectgen.games.connect.spec import ConnectRules
from connectgen.games.interface import stone_of
from connectgen.games.outcomes import WholeGames, keep_draft
from connectgen.games.scores import pick_at_least
from connectgen.jit.blocks import BLOCK, block_max, copy_record
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.machine import CAN_PERMUTE, as_int, index, rolled, seldom, unaliased
from connectgen.jit.narrow import SHORTS, add_shorts, bytes_at, shorts_at
from connectgen.jit.pinning import Pins, pinned, pins_of
from connectgen.jit.records import Record, allocate, layout, new_record
from connectgen.jit.rng import Stream
from connectgen.jit.wide import has_bits, load_wide, shift_down, store_wide

if TYPE_CHECKING:
    from connectgen.games.connect.engine import Connect

LANES = 4
SIZE = 2 * BLOCK
EDGE, NOTHING = SIZE - 2, SIZE - 1  # spare cells: a stone of each colour, and none
O_STONE = 5  # X's is 1, so a window's four other cells add up to a state below 32
TAKEN = -0x4000  # later changes still reach a taken cell, and leave it negative
THREATS = 2  # the rows of `sums` after the two sides' scores
_FIVE, _ANY_FIVE = 0x100, 0x0100_0100_0100_0100

BOARD = layout(
    is_over=np.bool_,
    threatened=np.bool_,
    stones=(np.uint8, SIZE),
    sums=(np.int16, (4, SIZE)),  # by side: the scores, and then the windows that lack only this
)
TABLES = layout(
    opposite=(np.int16, SHORTS),  # the cell where each window ends on the other ray
    change=(np.int16, (2, 2, SHORTS)),  # by the mover, the side whose sum it is, and state
    alarm=(np.int16, (2, SHORTS)),  # by the mover and state: it makes four, or _FIVE
    on_rays=(np.uint8, (SIZE, BLOCK)),  # by the stone's cell: the 32 cells, each then NOTHING
    place=(np.int16, (SIZE, SIZE)),  # by the stone's cell: where each cell is among them, or -1
)


def suits(rules: ConnectRules) -> bool:
    plain = rules.connect == 5 and not (rules.gravity or rules.exact)
    return CAN_PERMUTE and plain and rules.cells <= EDGE


def play(rules: ConnectRules, game: Connect, records: Array, games: WholeGames) -> int:
    return _play(game, pins_of(game), *_tables(rules), allocate(BOARD, LANES), records, games)


@lru_cache(maxsize=16)
def _tables(rules: ConnectRules) -> tuple[Record, Record]:
    """With the empty board."""
    steps = np.array([(way * a, way * b) for a, b in DIRECTIONS for way in (1, -1)])
    right, down = np.repeat(steps, 4, axis=0).T * np.tile(np.arange(1, 5), 8)
    row, column = np.divmod(np.arange(rules.cells)[:, None], rules.columns)
    a, b = column + right, row + down
    inside = (a >= 0) & (a < rules.columns) & (b >= 0) & (b < rules.rows)
    on_rays = np.where(inside, b * rules.columns + a, EDGE)
    place = np.full((rules.cells, SIZE), -1)
    place[np.nonzero(inside)[0], on_rays[inside]] = np.nonzero(inside)[1]

    ray, beyond = np.divmod(np.arange(SHORTS), 4)
    o, x = np.divmod(np.arange(O_STONE**2), O_STONE)
    before = scorer.window_worth(5, x, o)
    tables = new_record(
        TABLES,
        opposite=np.where(beyond < 3, 4 * (ray ^ 1) + 2 - beyond, -1),
        change=np.array([scorer.window_worth(5, x + 1, o), scorer.window_worth(5, x, o + 1)])
        - before,
        alarm=[(b == 0) * ((a == 3) + _FIVE * (a == 4)) for a, b in ((x, o), (o, x))],
        on_rays=(on_rays | NOTHING << 8).astype(np.uint16).view(np.uint8),
        place=place,
    )
    empty = new_record(BOARD, sums=TAKEN)
    empty["stones"][EDGE] = 1 + O_STONE
    empty["sums"][:, : rules.cells] = np.outer([1, 1, 0, 0], scorer.empty_sums(rules))
    return tables, empty


@kernel
def _play(
    game: Connect,
    pins: Pins,
    t: Record,
    empty: Record,
    boards: Array,
    records: Array,
    games: WholeGames,
) -> int:
    """A game's every step waits for its last, so LANES games take turns."""
    unaliased()
    game, played = pinned(game, pins), 0
    for first in range(0, len(games.outcomes.plies), LANES):
        for lane in range(LANES):
            rolled()
            pos = records[lane]
            copy_record(boards[lane], empty)
            game.copy(pos, game.start)
            while pos.ply < games.opening and not pos.end:
                game.play_at_random(pos, games.streams[index(first + lane)])
            pos.ply, pos.end, pos.result = game.cells, FULL, 0  # unless a line comes first
        live = LANES
        for ply in range(game.cells):
            for lane in range(LANES if ply >= games.opening else 0):
                if not boards[lane].is_over:
                    stream = games.streams[index(first + lane)]
                    records[lane].moves[ply] = _choose(game, boards[lane], ply & 1, stream)
            for lane in range(LANES):
                rolled()
                board, pos = boards[lane], records[lane]
                if not board.is_over:
                    games.drafts[lane, ply] = games.hash_of[pos.moves[ply]]
                    if seldom(_land(game, t, board, pos.moves[ply], ply & 1)):
                        pos.ply, pos.end, pos.result = ply + 1, LINE, stone_of(ply & 1)
                        board.is_over, live = True, live - 1
            if not live:
                break
        for lane in range(min(LANES, len(games.outcomes.plies) - first)):
            played = keep_draft(games, records[lane], first, lane, played)
    return played


@inlined
def _choose(game: Connect, board: Record, side: int, stream: Stream) -> int:
    """A win, or else a block, or else one of the best cells."""
    row, least = side, _largest(board.sums[index(side)]) & -scorer.BASE
    if seldom(board.threatened):
        for whose in (1 - side, side):
            if _largest(board.sums[index(THREATS + whose)]) > 0:
                row, least = THREATS + whose, 1
        board.threatened = row >= THREATS
    return pick_at_least(game, board.sums[index(row)], least, stream)


@inlined
def _largest(sums: Array) -> int:
    return max(block_max(sums, 0), block_max(sums, BLOCK))


@inlined
def _land(game: Connect, t: Record, board: Record, cell: int, side: int) -> bool:
    """Returns whether the stone wins."""
    cell, side = index(cell), index(side)
    on_rays = load_wide(t.on_rays[cell], 0)
    stones = bytes_at(load_wide(board.stones, 0), on_rays, load_wide(board.stones, BLOCK))
    stones = add_shorts(stones, stones << 16)
    stones = add_shorts(stones, stones << 32)  # now on each ray, up to each cell
    states = add_shorts(stones, shorts_at(stones, load_wide(t.opposite, 0)))
    for whose in range(2):
        changes = shorts_at(load_wide(t.change[side, whose], 0), states)
        _spread(game, changes, t.place[cell], board.sums[whose])
    board.stones[cell] = 1 + (O_STONE - 1) * as_int(side)
    for row in range(4):
        board.sums[row, cell] = TAKEN
    alarms = shorts_at(load_wide(t.alarm[side], 0), states)
    if not seldom(has_bits(alarms)):
        return False
    _spread(game, alarms, t.place[cell], board.sums[index(THREATS + as_int(side))])
    board.threatened = True
    return has_bits(alarms & _ANY_FIVE)


@inlined
def _spread(game: Connect, changes: int, place: Array, sums: Array) -> None:
    """A cell lies in its own window, and in those that end further out on its ray."""
    changes = add_shorts(changes, shift_down(changes, 16))
    changes = add_shorts(changes, shift_down(changes, 32))
    for start in range(0, game.cells, SHORTS):
        arriving = shorts_at(changes, load_wide(place, start))
        store_wide(sums, start, add_shorts(load_wide(sums, start), arriving))
