"""Othello as `master`'s search sees it: the methods of `Patterns`, and the settings that suit it.

A value is the mover's final lead, where a disc is worth DISC. A game that is over is worth its
lead, so unlike in other games, a sooner win is worth no more.

`state.levels` has a position for each ply of the line that is being searched. Its discs and
`choices` are bitboards of an 8x8 board, and a move is a cell of that board.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import UNKNOWN, Position, stone_of
from connectgen.games.kit import tuples
from connectgen.games.kit.scores import MOVE_BITS
from connectgen.games.othello.master import evaluation
from connectgen.games.othello.master.endgame import final_lead, lead_at_end
from connectgen.games.othello.master.evaluation import DISC, EIGHT, SOLVER_BITS, STAGE_SIZE, STAGES
from connectgen.games.othello.rules import bitboard, moves_of
from connectgen.games.othello.spec import NormalOthelloRules
from connectgen.games.patterns import Course, Expertise, Features, Patterns, State, Style
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, new_record
from connectgen.jit.rng import mix
from connectgen.jit.scalar import count_bits, minus, trailing_zeros, unsigned

PASS = 64  # the move after the last cell
# How the search prunes, and how its weights are trained. The two classes explain each number.
STYLE = Style(
    margin=70,
    margin_step=45,
    reduction=0,
    sorting_depth=5,
    history=12,
    probcut=90,
    decisive=12 * DISC,
)
COURSE = Course(games=1_200_000, nodes=150, longest_opening=14, rate=0.008, noise=24)

# The priority of a move in the top left quarter: the corner first, and the cells beside it last.
_QUARTER = np.array(
    [
        [200, 20, 110, 100],
        [20, 0, 70, 80],
        [110, 70, 90, 90],
        [100, 80, 90, 90],
    ]
)
# By cell, the move as `list_moves` gives it: `(priority << MOVE_BITS) | cell`. The priorities of
# the other three quarters are mirror images of those above.
LISTED_MOVE = (np.pad(_QUARTER, (0, 4), "symmetric").ravel() << MOVE_BITS) | np.arange(64)
# By the number of empty cells, the nodes that it usually takes to tell who wins. They grow 2.15
# times with each cell, and are capped so as to fit in 64 bits.
SOLVING_COST = (0.9 * 2.15 ** np.minimum(np.arange(65), 48) / 10).astype(np.int64)


class OthelloFields(NamedTuple):
    """The constants of a search: the record `evaluation.TABLES`."""

    tables: Record


class OthelloPatterns(Patterns, OthelloFields):
    """Othello's answers to the questions of `master`'s search."""

    @jitted
    def begin(self, state: State, pos: Position) -> None:
        """Make this position the root, and size the solver's table if the search is a new one."""
        columns = self.tables.columns
        stone = stone_of(pos.ply & 1)
        own = other = 0
        for row in range(columns):
            for column in range(columns):
                disc = pos.board[row * columns + column]
                own |= (disc == stone) << (8 * row + column)
                other |= (disc == -stone) << (8 * row + column)
        evaluation.set_discs(self.tables, state.levels[0], own, other)
        if state.solver_salt != state.salt:  # each search salts its keys with a new number
            # A table no larger than the search stays in the processor's cache.
            empties = count_bits(self.tables.cells & ~(own | other))
            state.solver_mask = (1 << min(empties + 1, SOLVER_BITS)) - 1
            state.solver_salt = state.salt
            state.solver_nodes = 0

    @inlined
    def push(self, state: State, move: int) -> None:
        """Fill the next level with the position after this move."""
        before = state.levels[unsigned(state.level)]
        level = state.levels[unsigned(state.level + 1)]
        # A side that passes has no choices, so its move becomes no bit.
        evaluation.advance(self.tables, before, level, before.choices & (1 << (move & 63)))

    @inlined
    def key(self, state: State) -> int:
        """Return a 64-bit hash of the position."""
        level = state.levels[unsigned(state.level)]
        return mix(mix(level.own) ^ level.other)

    @inlined
    def proven(self, state: State) -> int:
        """Return the final lead if neither side can move, and otherwise UNKNOWN."""
        level = state.levels[unsigned(state.level)]
        if level.choices or moves_of(EIGHT, level.other, level.own):
            return UNKNOWN
        return DISC * lead_at_end(level.own, level.other, 64 - count_bits(level.own | level.other))

    @inlined
    def is_forced(self, state: State) -> bool:
        """Return whether the mover must pass."""
        return not state.levels[unsigned(state.level)].choices

    @inlined
    def list_moves(self, state: State, out: Array) -> int:
        """List all the legal moves in `out`, with their priorities, and return their number."""
        state.complete = True
        out[0] = PASS  # which stays only if there is no other move
        choices = state.levels[unsigned(state.level)].choices
        count = 0
        while choices:
            out[unsigned(count)] = LISTED_MOVE[unsigned(trailing_zeros(choices))]
            choices &= minus(choices, 1)  # drop the lowest bit
            count += 1
        return max(count, 1)

    @inlined
    def evaluate(self, state: State) -> int:
        """Return the mover's expected final lead."""
        return evaluation.evaluate(self.tables, state.levels[unsigned(state.level)])

    @inlined
    def features(self, state: State, out: Features) -> int:
        """List in `out` the weights that `evaluate` adds up, and return their number."""
        return evaluation.features(self.tables, state.levels[unsigned(state.level)], out)

    @inlined
    def solving_cost(self, state: State) -> int:
        """Return about how many nodes `solve` would take."""
        level = state.levels[unsigned(state.level)]
        return int(SOLVING_COST[64 - count_bits(level.own | level.other)])

    @jitted
    def solve(self, state: State, alpha: int, beta: int) -> int:
        """Return the exact final lead, or a bound on it at or beyond alpha or beta."""
        level = state.levels[state.level]
        # The solver counts in whole discs, so the window is rounded outward.
        guess = self.evaluate(state) // DISC
        low = alpha // DISC
        high = -(-beta // DISC)
        return DISC * final_lead(self.tables, state, level.own, level.other, guess, low, high)


def _build(columns: int) -> OthelloPatterns:
    """Return the patterns for a square board of this side, with all their weights zero."""
    cells = bitboard(np.pad(np.ones((columns, columns)), (0, 8 - columns)))
    tables = evaluation.layout_of_tuples().tables
    return OthelloPatterns(new_record(evaluation.TABLES, columns=columns, cells=cells, **tables))


def _ties() -> Array:
    """Return which weights learn together, as `Expertise.ties` describes."""
    ties = evaluation.layout_of_tuples().ties
    # The mobility's weights follow the patterns'. No symmetry ties them, so each has its own index.
    return tuples.staged_ties(np.r_[ties, len(ties) : STAGE_SIZE], STAGES)


def expertise(rules: NormalOthelloRules) -> Expertise:
    """Return all that `master` needs in order to play, solve and learn on this board."""
    return Expertise(
        name="othello",
        build=partial(_build, rules.columns),
        state=evaluation.STATE,
        ties=_ties,
        style=STYLE,
        course=COURSE,
        point=DISC,
    )
