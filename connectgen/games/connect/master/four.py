"""Connect Four for `master`: bitboards, and an evaluation by n-tuples.

A set of cells is a word in which bit `7 * column + height` is a cell, as in `fast/bitboard.py`.
The search keeps a record for each *level*, or ply below its root.

An *n-tuple* is a group of cells with a learned weight for every way to fill it (Thill, Koch and
Konen, 2012). One more feature counts each side's *threats*, the empty cells that would give it a
line, on odd and on even rows, since those decide who must give way at the end.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.connect.fast.bitboard import new_board, threats_of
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

BOARD = new_board(columns=7, rows=6, connect=4)
_GRID = 7 * np.arange(7)[:, None] + np.arange(6)  # bits, by column and height
BIT_OF = _GRID.T[::-1].ravel()  # by the engine's cell, which counts row by row from the top
CELL_OF = np.bincount(BIT_OF, np.arange(42), 64).astype(int)  # by bit: the inverse of BIT_OF
CENTRAL = 24 - 8 * abs(np.arange(64) // 7 - 3)  # by bit, a move's priority: more in the centre

# The bits of each tuple, from column a and height b. Their mirror images are added to these.
SHAPES = [
    # Blocks that are four wide and two high, and then two wide and four high.
    *(_GRID[a : a + 4, b : b + 2].ravel() for a in range(2) for b in range(5)),
    *(_GRID[a : a + 2, b : b + 4].ravel() for a in range(3) for b in range(3)),
    # The rising diagonals that are long enough to win on.
    *(_GRID.diagonal(offset) for offset in range(-3, 3)),
    # Some diagonals of four, each with the cells that it rests on.
    *(
        np.r_[_GRID[a:, b:].diagonal()[:4], _GRID[a:, b - 1 :].diagonal()[:4]]
        for a in range(4)
        for b in (1, 2)
        if (a + b) % 2 or a == 1
    ),
]
# A side's weights are those of the tuples, and then those of `_threat_feature`.
THREATS = sum(3 ** len(shape) for shape in SHAPES)  # where the latter begin
SIDE_SIZE = THREATS + 4**4  # `_threat_feature` has four counts, each from 0 to 3
TUPLE_COUNT = 2 * len(SHAPES)  # with the mirror images

TABLES = layout(weights=(np.int16, 2 * SIDE_SIZE), **tuples.TABLES)
_LEVEL = layout(
    own=np.int64,  # the mover's pieces
    taken=np.int64,  # all the pieces
    chances=np.int64,  # the mover's threats
    dangers=np.int64,  # its opponent's threats
    sums=tuples.SUMS,  # what each side's pieces add to the index of each tuple
)


@cache
def _tuples() -> tuples.Tuples:
    """Return the tables of the tuples: each of SHAPES, and its mirror image."""
    bits = np.arange(49)
    mirrored = bits.reshape(7, 7)[::-1].ravel()
    return tuples.lay_out([*map(list, SHAPES)], np.array([bits, mirrored]))


@inlined
def _playable(level: Record) -> int:
    """Return the cells on which a piece would land. The addition carries up each column."""
    return as_int((level.taken + BOARD.bottom) & BOARD.cells)


@inlined
def _safe_moves(level: Record) -> int:
    """Return the moves after which the opponent cannot win at once."""
    forced = _playable(level) & level.dangers
    if forced & (forced - 1):  # there are two threats to block
        return 0
    return as_int((forced or _playable(level)) & ~(level.dangers >> 1))  # not just under a threat


@inlined
def _threat_feature(level: Record) -> int:
    """Return the index of the weight for both sides' numbers of threats, on odd and even rows.

    Each of the four numbers is capped at 3, and takes two bits.
    """
    counts = 0
    for threats in (level.chances, level.dangers):
        odd = threats & BOARD.odd_rows
        counts = (counts << 4) | (min(count_bits(odd), 3) << 2) | min(count_bits(threats ^ odd), 3)
    return THREATS + counts


class FourFields(NamedTuple):
    """The one field of `FourPatterns`: a record of TABLES."""

    tables: Record


class FourPatterns(Patterns, FourFields):
    """Connect Four, as the `Patterns` that `master` searches and learns."""

    @jitted
    def begin(self, state: State, pos: Position) -> None:
        """Make this position the root of the search."""
        level = state.levels[0]
        own = taken = 0
        for cell in range(42):
            own |= (pos.board[cell] == stone_of(pos.ply & 1)) << BIT_OF[cell]
            taken |= (pos.board[cell] != 0) << BIT_OF[cell]
        level.own = own
        level.taken = taken
        level.chances = threats_of(BOARD, own, taken)
        level.dangers = threats_of(BOARD, own ^ taken, taken)
        tuples.start_sums(self.tables, level.sums, own, own ^ taken)

    @inlined
    def push(self, state: State, move: int) -> None:
        """Make a move, into the next level. The two sides change places."""
        before = state.levels[unsigned(state.level)]
        level = state.levels[unsigned(state.level + 1)]
        bit = 1 << BIT_OF[unsigned(move)]
        level.own = before.own ^ before.taken
        level.taken = before.taken | bit
        level.chances = before.dangers & ~bit
        level.dangers = threats_of(BOARD, before.own | bit, level.taken)
        tuples.advance_sums(self.tables, before.sums, level.sums, bit, 0)

    @inlined
    def key(self, state: State) -> int:
        """Return a hash of the position. `own + taken` is unique to it."""
        level = state.levels[unsigned(state.level)]
        return mix(level.own + level.taken)

    @inlined
    def proven(self, state: State) -> int:
        """Return the value of a win in one, a full board or a lack of safe moves, or UNKNOWN."""
        level = state.levels[unsigned(state.level)]
        if _playable(level) & level.chances:
            return as_int(WIN - state.ply - 1)
        if level.taken == BOARD.cells:
            return 0
        return UNKNOWN if _safe_moves(level) else state.ply + 2 - WIN

    @inlined
    def is_forced(self, state: State) -> bool:
        """Return whether just one move does not lose at once."""
        return count_bits(_safe_moves(state.levels[unsigned(state.level)])) == 1

    @inlined
    def list_moves(self, state: State, out: Array) -> int:
        """List the moves worth trying as `priority << MOVE_BITS | cell`, and return their number.

        They are the winning moves, or failing that the safe ones, or failing that all.
        """
        level = state.levels[unsigned(state.level)]
        count = 0
        moves = (_playable(level) & level.chances) or _safe_moves(level) or _playable(level)
        state.complete = True
        while moves:
            bit = unsigned(trailing_zeros(moves))
            moves &= moves - 1  # clear the lowest bit
            out[unsigned(count)] = (CENTRAL[bit] << MOVE_BITS) | CELL_OF[bit]
            count += 1
        return count

    @inlined
    def evaluate(self, state: State) -> int:
        """Return the sum of the tuples' weights and of the weight for the threats."""
        level = state.levels[unsigned(state.level)]
        first = _first_weight(state)
        total = tuples.sum_weights(self.tables, level.sums, first, TUPLE_COUNT)
        return bounded(total + self.tables.weights[unsigned(first + _threat_feature(level))])

    @inlined
    def features(self, state: State, out: Features) -> int:
        """List the weights that `evaluate` adds up, for the learner, and return their number."""
        level = state.levels[state.level]
        first = _first_weight(state)
        count = tuples.list_weights(self.tables, level.sums, first, TUPLE_COUNT, out)
        return put_feature(out, count, first + _threat_feature(level), 1)


@inlined
def _first_weight(state: State) -> int:
    """Return where the mover's weights begin. Each side has its own: odd rows favour the first."""
    return (count_bits(state.levels[unsigned(state.level)].taken) & 1) * SIDE_SIZE


EXPERTISE = Expertise(
    name="connect4",
    build=lambda: FourPatterns(new_record(TABLES, **_tuples().tables)),
    state=state_layout(levels=(_LEVEL, LEVELS + 2)),
    # Mirror images share their weights. The two sides are laid out as two stages, and share none:
    # `[:1]` drops the row of parameters that stages have in common.
    ties=lambda: tuples.staged_ties(np.r_[_tuples().ties, THREATS:SIDE_SIZE], 2)[:1],
    style=Style(margin=560, margin_step=320, sorting_depth=4, history=22, forced_cost=3),
    course=Course(games=1_500_000, nodes=150, longest_opening=14, rate=0.07, noise=120),
)
