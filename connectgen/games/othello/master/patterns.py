"""Othello for `master`. A game that is over is worth its lead, so there are no wins by a ply."""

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
from connectgen.games.othello.rules import moves_of
from connectgen.games.othello.spec import OthelloRules
from connectgen.games.patterns import Course, Expertise, Features, Patterns, State, Style
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, new_record
from connectgen.jit.rng import mix
from connectgen.jit.scalar import count_bits, minus, trailing_zeros, unsigned

PASS = 64
STYLE = Style(
    margin=70, margin_step=45, reduction=0, sorting_depth=5, history=12, probcut=90,
    decisive=12 * DISC,
)  # fmt: skip
COURSE = Course(games=1_200_000, nodes=150, longest_opening=14, rate=0.008, noise=24)

_QUARTER = np.array([[200, 20, 110, 100], [20, 0, 70, 80], [110, 70, 90, 90], [100, 80, 90, 90]])
PRIORITY = np.pad(_QUARTER, (0, 4), "symmetric").ravel() << MOVE_BITS | np.arange(64)
# By the number of empty cells, the nodes that it usually takes to tell who wins.
COST = (0.9 * 2.15 ** np.minimum(np.arange(65), 48) / 10).astype(np.int64)


class OthelloFields(NamedTuple):
    tables: Record


class OthelloPatterns(Patterns, OthelloFields):
    @jitted
    def begin(self, state: State, pos: Position) -> None:
        own = other = 0
        columns, stone = self.tables.columns, stone_of(pos.ply & 1)
        for row in range(columns):
            for column in range(columns):
                own |= (pos.board[row * columns + column] == stone) << 8 * row + column
                other |= (pos.board[row * columns + column] == -stone) << 8 * row + column
        evaluation.set_discs(self.tables, state.levels[0], own, other)
        if state.solver_salt != state.salt:  # a new search, whose table is sized to fit it
            empties = count_bits(self.tables.cells & ~(own | other))
            state.solver_mask = (1 << min(empties + 1, SOLVER_BITS)) - 1
            state.solver_salt, state.solver_nodes = state.salt, 0

    @inlined
    def push(self, state: State, move: int) -> None:
        before, level = state.levels[unsigned(state.level)], state.levels[unsigned(state.level + 1)]
        evaluation.advance(self.tables, before, level, before.choices & 1 << (move & 63))

    @inlined
    def key(self, state: State) -> int:
        level = state.levels[unsigned(state.level)]
        return mix(mix(level.own) ^ level.other)

    @inlined
    def proven(self, state: State) -> int:
        level = state.levels[unsigned(state.level)]
        if level.choices or moves_of(EIGHT, level.other, level.own):
            return UNKNOWN
        return DISC * lead_at_end(level.own, level.other, 64 - count_bits(level.own | level.other))

    @inlined
    def is_forced(self, state: State) -> bool:
        return not state.levels[unsigned(state.level)].choices

    @inlined
    def list_moves(self, state: State, out: Array) -> int:
        choices, count = state.levels[unsigned(state.level)].choices, 0
        out[0], state.complete = PASS, True
        while choices:
            out[unsigned(count)] = PRIORITY[unsigned(trailing_zeros(choices))]
            choices, count = choices & minus(choices, 1), count + 1
        return max(count, 1)

    @inlined
    def evaluate(self, state: State) -> int:
        return evaluation.evaluate(self.tables, state.levels[unsigned(state.level)])

    @inlined
    def features(self, state: State, out: Features) -> int:
        return evaluation.features(self.tables, state.levels[unsigned(state.level)], out)

    @inlined
    def solving_cost(self, state: State) -> int:
        level = state.levels[unsigned(state.level)]
        return int(COST[64 - count_bits(level.own | level.other)])

    @jitted
    def solve(self, state: State, alpha: int, beta: int) -> int:
        level, guess = state.levels[state.level], self.evaluate(state) // DISC
        low, high = alpha // DISC, -(-beta // DISC)
        return DISC * final_lead(self.tables, state, level.own, level.other, guess, low, high)


def _build(columns: int) -> OthelloPatterns:
    cells = np.bitwise_or.reduce(
        np.int64(1) << np.arange(64).reshape(8, 8)[:columns, :columns], None
    )
    tables = evaluation.layout_of_tuples().tables
    return OthelloPatterns(new_record(evaluation.TABLES, columns=columns, cells=cells, **tables))


def _ties() -> Array:
    ties = evaluation.layout_of_tuples().ties
    return tuples.staged_ties(np.r_[ties, len(ties) : STAGE_SIZE], STAGES)


def expertise(rules: OthelloRules) -> Expertise:
    build = partial(_build, rules.columns)
    return Expertise("othello", build, evaluation.STATE, _ties, STYLE, COURSE, DISC)
