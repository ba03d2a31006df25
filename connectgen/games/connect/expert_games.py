"""Games of five in a row between experts, 32 in one vector. They are the games of `scorer.py`.

The sums of `vector_scorer.py` give nearly every move. Where sums at the brim leave one in doubt,
`_settle` works it out for that game alone.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from connectgen.core.batch import FULL, LINE, Array
from connectgen.games import relay
from connectgen.games.connect.spec import ConnectRules
from connectgen.games.connect.vector_scorer import (
    BRIM,
    EVEN_STONE,
    GRAIN,
    ODD_STONE,
    WINS,
    add_windows,
    exact_score,
    tables,
)
from connectgen.games.interface import Position, stone_of
from connectgen.games.outcomes import WholeGames
from connectgen.games.scores import nth_bit
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.lanes import LANES, lanes_where, larger, load_bytes, store_bytes
from connectgen.jit.machine import (
    HAS_AVX2,
    as_int,
    either,
    index,
    rolled,
    trailing_zeros,
    unaliased,
)
from connectgen.jit.pinning import Pins, pinned, pins_of
from connectgen.jit.records import Record, layout, new_record
from connectgen.jit.rng import below, below_again

if TYPE_CHECKING:
    from connectgen.games.connect.engine import Connect

LONGEST_TAIL = 32  # of a dead draw that `_finish` plays out, with a bit of one word for each move

# With spare cells, since fields that lie whole pages apart get in each other's way in the cache.
_EACH_CELL = (np.uint8, (BRIM + 25) * LANES)
BOARDS = layout(
    **relay.FIELDS,
    won=np.int64,  # a bit for each lane
    wary=np.int64,  # the same, where the coming move may win
    left=relay.EACH_GAME,  # empty cells
    best=relay.EACH_GAME,
    ties=relay.EACH_GAME,
    chosen=relay.EACH_GAME,
    listed=(np.uint8, BRIM + 1),  # some cells of one game
    stones=_EACH_CELL,
    sums=_EACH_CELL,  # from one GRAIN, so that 0 can mark a taken cell
    ties_so_far=_EACH_CELL,
)


def suits(rules: ConnectRules) -> bool:
    plain = rules.connect == 5 and not (rules.gravity or rules.exact)
    return HAS_AVX2 and plain and rules.cells <= BRIM


def play(rules: ConnectRules, game: Connect, records: Array, games: WholeGames) -> int:
    boards = new_record(BOARDS, sums=GRAIN)
    return _play(game, pins_of(game), tables(rules), boards, records[0], games)


@kernel
def _play(game: Connect, pins: Pins, t: Record, b: Record, pos: Position, games: WholeGames) -> int:
    unaliased()
    game, turn, decided = pinned(game, pins), 0, (1 << LANES) - 1
    pos.margin = np.nan
    while b.finished < len(games.outcomes.plies):
        while decided:
            lane, decided = trailing_zeros(decided), decided & decided - 1
            if turn:
                _finish(game, b, lane, turn, pos, games)
            _start(game, b, lane, turn, pos, games)
        add_windows(t, b, turn)
        drawn = _find_best(game, b)
        _choose(game, b)
        _settle_doubts(game, t, b, turn)
        decided = drawn | b.won
        for lane in range(LANES):
            _land(b, lane, turn, b.chosen[lane], games)
        turn += 1
    return relay.close_gaps(game, games)


@inlined
def _start(
    game: Connect, b: Record, lane: int, turn: int, pos: Position, games: WholeGames
) -> None:
    """Seat the next game that outlasts its opening."""
    while True:
        opening = min(games.opening, game.cells) * (b.started < len(games.outcomes.plies))
        relay.seat_next(game, b, lane, turn - opening, games)
        for cell in range(game.cells):
            b.stones[index(cell * LANES + lane)] = 0
        b.left[lane], b.wary = game.cells - opening, b.wary | 1 << lane
        if not opening:
            return
        game.copy(pos, game.start)
        while pos.ply < opening and not pos.end:
            game.play_at_random(pos, b.streams[lane])
            _land(b, lane, turn - opening + pos.ply - 1, pos.moves[index(pos.ply - 1)], games)
        if not pos.end:
            return
        relay.note_end(b, lane, pos, games)


@inlined
def _finish(
    game: Connect, b: Record, lane: int, turn: int, pos: Position, games: WholeGames
) -> None:
    """Unless it is won, no window is alive. Then all cells tie, and need no more scoring."""
    pos.ply, pos.end = game.cells - b.left[lane], LINE
    pos.result = -stone_of(pos.ply & 1)
    if not b.won >> lane & 1:
        left, pos.ply, pos.end, pos.result = 0, game.cells, FULL, 0
        for cell in range(game.cells):
            b.listed[index(left)] = cell
            left += ~b.stones[index(cell * LANES + lane)] & 1  # both stones are odd numbers
        unplayed = (1 << left) - 1  # a bit for each listed cell
        for later in range(turn, turn + left):
            slot, left = nth_bit(unplayed, below(b.streams[lane], left)), left - 1
            relay.note_move(b, lane, later, b.listed[index(slot)], games)
            unplayed ^= 1 << slot
    relay.note_end(b, lane, pos, games)


@inlined
def _land(b: Record, lane: int, turn: int, cell: int, games: WholeGames) -> None:
    b.stones[index(cell * LANES + lane)] = ODD_STONE if turn & 1 else EVEN_STONE
    relay.note_move(b, lane, turn, cell, games)


@inlined
def _find_best(game: Connect, b: Record) -> int:
    """Returns the lanes that the coming move fills, or leaves as a draw for `_finish`."""
    best = load_bytes(b.stones, 0) & 0
    for at in range(0, game.cells * LANES, LANES):
        total = load_bytes(b.sums, at) & (load_bytes(b.stones, at) == 0)
        store_bytes(b.sums, at, total)
        best = larger(best, total)
    left = load_bytes(b.left, 0) - 1
    store_bytes(b.best, 0, best)
    store_bytes(b.left, 0, left)
    return lanes_where((left == 0) | (best == GRAIN) & (left <= LONGEST_TAIL))


@inlined
def _choose(game: Connect, b: Record) -> None:
    """One of the cells in each game's best grain, at random. A comparison that holds is also -1."""
    top = load_bytes(b.best, 0) | GRAIN - 1
    ties = cell = top & 0
    for at in range(0, game.cells * LANES, LANES):
        ties = ties - (load_bytes(b.sums, at) | GRAIN - 1 == top)
        store_bytes(b.ties_so_far, at, ties)
    store_bytes(b.ties, 0, ties)
    relay.draw_below(b, b.ties)
    skip = load_bytes(b.drawn, 0)
    for at in range(0, game.cells * LANES, LANES):
        cell = cell - (load_bytes(b.ties_so_far, at) <= skip)
        store_bytes(b.sums, at, skip & 0 | GRAIN)
    store_bytes(b.chosen, 0, cell)


@inlined
def _settle_doubts(game: Connect, t: Record, b: Record, turn: int) -> None:
    """A lone cell at the brim is the right move. Experts block, so it can win only in a game that
    has just begun, or that had two such cells a ply ago."""
    brimful = lanes_where(load_bytes(b.best, 0) == BRIM)
    doubtful = brimful & (b.wary | ~lanes_where(load_bytes(b.ties, 0) == 1))
    b.wary, b.won = doubtful, 0
    while doubtful:
        lane, doubtful = trailing_zeros(doubtful), doubtful & doubtful - 1
        b.won |= _settle(game, t, b, lane, turn) << lane


@inlined
def _settle(game: Connect, t: Record, b: Record, lane: int, turn: int) -> bool:
    """Choose again among the tied cells, by their exact sums. Returns whether the move wins."""
    for cell in range(game.cells - 1, -1, -1):
        b.listed[b.ties_so_far[index(cell * LANES + lane)]] = cell
    best = ties = 0
    for nth in range(1, b.ties[lane] + 1):
        rolled()
        cell = as_int(b.listed[index(nth)])
        score = exact_score(t, b, lane, turn, cell)
        best, ties = max(best, score), either(score > best, 0, ties)
        b.listed[index(ties)] = cell
        ties += score == best
    b.chosen[lane] = b.listed[index(below_again(b.streams[lane], ties))]
    return best == WINS
