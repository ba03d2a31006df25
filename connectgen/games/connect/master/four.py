"""Connect Four for `master`: the solver's bitboards, and n-tuples (Thill, Koch and Konen, 2012).

Beside the tuples, one feature counts each side's threats on odd and on even rows, since those
decide who must give way at the end.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.connect.fast.solver import Board, threats_of
from connectgen.games.interface import UNKNOWN, Position, stone_of
from connectgen.games.kit import tuples
from connectgen.games.kit.scores import MOVE_BITS
from connectgen.games.patterns import (
    LEVELS,
    WIN,
    Course,
    Expertise,
    Features,
    Patterns,
    State,
    Style,
    bounded,
    put_feature,
    state_layout,
)
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, layout, new_record
from connectgen.jit.rng import mix
from connectgen.jit.scalar import as_int, count_bits, trailing_zeros, unsigned

_BOTTOM = sum(1 << 7 * column for column in range(7))
BOARD = Board(7, 6, 4, _BOTTOM, _BOTTOM * 63, _BOTTOM * 21)
_GRID = 7 * np.arange(7)[:, None] + np.arange(6)  # bits, by column and height
BIT_OF = _GRID.T[::-1].ravel()  # by cell
CELL_OF = np.bincount(BIT_OF, np.arange(42), 64).astype(int)
CENTRAL = 24 - 8 * abs(np.arange(64) // 7 - 3)  # by bit

SHAPES = [
    *(_GRID[a : a + 4, b : b + 2].ravel() for a in range(2) for b in range(5)),
    *(_GRID[a : a + 2, b : b + 4].ravel() for a in range(3) for b in range(3)),
    *(_GRID.diagonal(offset) for offset in range(-3, 3)),
    # Each diagonal of four, with the cells that it rests on.
    *(
        np.r_[_GRID[a:, b:].diagonal()[:4], _GRID[a:, b - 1 :].diagonal()[:4]]
        for a in range(4)
        for b in (1, 2)
        if (a + b) % 2 or a == 1
    ),
]
THREATS = sum(3 ** len(shape) for shape in SHAPES)  # where their weights begin
SIDE_SIZE = THREATS + 4**4
TUPLE_COUNT = 2 * len(SHAPES)

TABLES = layout(weights=(np.int16, 2 * SIDE_SIZE), **tuples.TABLES)
_LEVEL = layout(
    own=np.int64,
    taken=np.int64,
    chances=np.int64,  # the empty cells that would give the mover a line
    dangers=np.int64,  # and its opponent
    sums=tuples.SUMS,
)


@cache
def _tuples() -> tuples.Tuples:
    bits = np.arange(49)
    return tuples.lay_out([*map(list, SHAPES)], np.array([bits, bits.reshape(7, 7)[::-1].ravel()]))


@inlined
def _playable(level: Record) -> int:
    return as_int(level.taken + BOARD.bottom & BOARD.cells)


@inlined
def _safe_moves(level: Record) -> int:
    """Those after which the opponent cannot win at once."""
    forced = _playable(level) & level.dangers
    return (
        0 if forced & forced - 1 else as_int((forced or _playable(level)) & ~(level.dangers >> 1))
    )


@inlined
def _threat_feature(level: Record) -> int:
    counts = 0
    for threats in (level.chances, level.dangers):
        odd = threats & BOARD.odd_rows
        counts = counts << 4 | min(count_bits(odd), 3) << 2 | min(count_bits(threats ^ odd), 3)
    return THREATS + counts


class FourFields(NamedTuple):
    tables: Record


class FourPatterns(Patterns, FourFields):
    @jitted
    def begin(self, state: State, pos: Position) -> None:
        level, own, taken = state.levels[0], 0, 0
        for cell in range(42):
            own |= (pos.board[cell] == stone_of(pos.ply & 1)) << BIT_OF[cell]
            taken |= (pos.board[cell] != 0) << BIT_OF[cell]
        level.own, level.taken = own, taken
        level.chances = threats_of(BOARD, own, taken)
        level.dangers = threats_of(BOARD, own ^ taken, taken)
        tuples.start_sums(self.tables, level.sums, own, own ^ taken)

    @inlined
    def push(self, state: State, move: int) -> None:
        before, level = state.levels[unsigned(state.level)], state.levels[unsigned(state.level + 1)]
        bit = 1 << BIT_OF[unsigned(move)]
        level.own, level.taken = before.own ^ before.taken, before.taken | bit
        level.chances = before.dangers & ~bit
        level.dangers = threats_of(BOARD, before.own | bit, level.taken)
        tuples.advance_sums(self.tables, before.sums, level.sums, bit, 0)

    @inlined
    def key(self, state: State) -> int:
        level = state.levels[unsigned(state.level)]
        return mix(level.own + level.taken)

    @inlined
    def proven(self, state: State) -> int:
        level = state.levels[unsigned(state.level)]
        if _playable(level) & level.chances:
            return as_int(WIN - state.ply - 1)
        if level.taken == BOARD.cells:
            return 0
        return UNKNOWN if _safe_moves(level) else state.ply + 2 - WIN

    @inlined
    def is_forced(self, state: State) -> bool:
        return count_bits(_safe_moves(state.levels[unsigned(state.level)])) == 1

    @inlined
    def list_moves(self, state: State, out: Array) -> int:
        level, count = state.levels[unsigned(state.level)], 0
        moves = _playable(level) & level.chances or _safe_moves(level) or _playable(level)
        state.complete = True
        while moves:
            bit, moves = unsigned(trailing_zeros(moves)), moves & moves - 1
            out[unsigned(count)], count = CENTRAL[bit] << MOVE_BITS | CELL_OF[bit], count + 1
        return count

    @inlined
    def evaluate(self, state: State) -> int:
        level, first = state.levels[unsigned(state.level)], _first_weight(state)
        total = tuples.sum_weights(self.tables, level.sums, first, TUPLE_COUNT)
        return bounded(total + self.tables.weights[unsigned(first + _threat_feature(level))])

    @inlined
    def features(self, state: State, out: Features) -> int:
        level, first = state.levels[state.level], _first_weight(state)
        count = tuples.list_weights(self.tables, level.sums, first, TUPLE_COUNT, out)
        return put_feature(out, count, first + _threat_feature(level), 1)


@inlined
def _first_weight(state: State) -> int:
    """The side that began has weights of its own, since odd rows favour it."""
    return (count_bits(state.levels[unsigned(state.level)].taken) & 1) * SIDE_SIZE


EXPERTISE = Expertise(
    "connect4",
    lambda: FourPatterns(new_record(TABLES, **_tuples().tables)),
    state_layout(levels=(_LEVEL, LEVELS + 2)),
    lambda: tuples.staged_ties(np.r_[_tuples().ties, THREATS:SIDE_SIZE], 2)[:1],
    Style(margin=560, margin_step=320, sorting_depth=4, history=22, forced_cost=3),
    Course(games=1_500_000, nodes=150, longest_opening=14, rate=0.07, noise=120),
)
