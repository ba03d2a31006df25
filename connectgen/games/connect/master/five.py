"""Five in a row for `master`: forced moves from the threat classes, and a search of fours (VCF)."""

from functools import partial
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.connect.master import five_board as board
from connectgen.games.connect.master.five_board import (
    IS_QUIET,
    OWN_URGE,
    OWN_WORTH,
    TAKEN,
    THEIR_URGE,
    THEIR_WORTH,
    THREAT_WEIGHTS,
    WEIGHTS,
)
from connectgen.games.connect.master.threats import (
    CODES,
    FOUR,
    FOUR_AND_MORE,
    FOUR_THREE,
    THREE_THREE,
    TWO_FIVES,
    WINS,
)
from connectgen.games.connect.spec import ConnectRules
from connectgen.games.interface import UNKNOWN, Game, Position
from connectgen.games.kit.scores import MOVE_BITS
from connectgen.games.patterns import (
    LEVELS,
    UNIT,
    WIN,
    Course,
    Expertise,
    Features,
    Patterns,
    State,
    Style,
    bounded,
    make,
    put_feature,
    take_back,
)
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, layout, new_record, on_stack
from connectgen.jit.rng import Stream
from connectgen.jit.scalar import as_int, count_bits, minus, trailing_zeros, unsigned
from connectgen.jit.simd.blocks import BLOCK, block_at_least, block_max

STYLE = Style(
    margin=350, margin_step=300, width=3, width_step=3, reduction=19, history=2, forced_cost=1,
    delaying=10, unvisited_depth=5, window=130, flexible=True,
)  # fmt: skip
COURSE = Course(games=150_000, nodes=500, longest_opening=8, rate=0.06, noise=50)
SPREAD = 3 * UNIT  # a quiet move whose priority is further below the best is not listed
URGE_A_PRIORITY = 8  # which brings urges to the scale of the search's own priorities
LONGEST_VCF = 12  # fours in a row

_slots = on_stack(layout(of=(np.int16, THREAT_WEIGHTS)))


@inlined
def _first_with(level: Record, side: int, threat: int) -> int:
    for start in range(0, len(level.shapes), BLOCK):
        cells = block_at_least(level.threat[side], start, threat)
        if cells:
            return start + trailing_zeros(cells)
    return 0


@inlined
def _proven(tables: Record, state: State) -> int:
    """A move that makes five is never searched, since the position before it is proven."""
    level, side = state.levels[unsigned(state.level)], state.ply & 1
    own, other = level.strongest[side], level.strongest[1 - side]
    if own == WINS:
        return as_int(WIN - state.ply - 1)
    if other == WINS:
        fives = 0
        for start in range(0, len(level.shapes), BLOCK):
            fives += count_bits(block_at_least(level.threat[1 - side], start, WINS))
        return state.ply + 2 - WIN if fives > 1 else UNKNOWN
    if own == TWO_FIVES:
        return as_int(WIN - state.ply - 3)
    # An open three cannot be stopped by a side that has no fours to play for time.
    if (own == FOUR_THREE or own == THREE_THREE) and other < FOUR:
        return as_int(WIN - state.ply - 5)
    return 0 if level.stones == tables.cells else UNKNOWN


@inlined
def _are_in_line(tables: Record, first: int, second: int) -> bool:
    near = False
    for direction in range(4):
        apart = (
            as_int(tables.place[unsigned(first), direction])
            - tables.place[unsigned(second), direction]
        )
        near |= (
            tables.line[unsigned(first), direction] == tables.line[unsigned(second), direction]
        ) & (abs(apart) < 5)
    return near


@jitted
def _win_by_fours(patterns: Patterns, state: State, last: int, room: int) -> int:
    """The value of a win in which every move but the last is a four, or 0 if none is found.

    The opponent has no five to make. After the first, only fours that build on the last are tried.
    """
    tables, level, side = patterns.tables, state.levels[unsigned(state.level)], state.ply & 1
    if not room or state.level + 2 >= LEVELS:
        return 0
    for start in range(0, len(level.shapes), BLOCK):
        cells = block_at_least(level.threat[side], start, FOUR_AND_MORE)
        while cells and state.nodes_left >= 0:
            four, cells = start + trailing_zeros(cells), cells & minus(cells, 1)
            builds = last < 0 or level.threat[side, unsigned(four)] >= FOUR_THREE
            if not (builds or _are_in_line(tables, four, last)):
                continue
            make(patterns, state, four)
            block = _first_with(state.levels[unsigned(state.level)], side, WINS)
            make(patterns, state, block)
            value = _proven(tables, state)
            if value == UNKNOWN and state.levels[unsigned(state.level)].strongest[1 - side] < WINS:
                value = _win_by_fours(patterns, state, four, room - 1)
            take_back(patterns, state, block)
            take_back(patterns, state, four)
            if value > 0:
                return value
    return 0


@inlined
def _threat_feature(level: Record, side: int) -> int:
    return as_int(THREAT_WEIGHTS + 8 * level.strongest[side] + level.strongest[1 - side])


class FiveFields(NamedTuple):
    tables: Record


class FivePatterns(Patterns, FiveFields):
    @inlined
    def begin(self, state: State, pos: Position) -> None:
        board.set_board(self.tables, state, pos)

    @inlined
    def push(self, state: State, move: int) -> None:
        board.place(self.tables, state, move)

    @inlined
    def pop(self, state: State, move: int) -> None:
        board.toggle(self.tables, state, move, state.ply & 1)

    @inlined
    def key(self, state: State) -> int:
        return as_int(state.levels[unsigned(state.level)].key)

    @inlined
    def proven(self, state: State) -> int:
        return _proven(self.tables, state)

    @inlined
    def is_forced(self, state: State) -> bool:
        return bool(state.levels[unsigned(state.level)].strongest[~state.ply & 1] == WINS)

    @inlined
    def is_calm(self, state: State) -> bool:
        return bool(state.levels[unsigned(state.level)].strongest[~state.ply & 1] < TWO_FIVES)

    @jitted
    def list_moves(self, state: State, out: Array) -> int:
        """An open three leaves only one's own fours, and the cells where it would become one."""
        level, side, count = state.levels[unsigned(state.level)], state.ply & 1, 0
        own, other, floor = level.strongest[side], level.strongest[1 - side], TAKEN + 1
        state.complete = other >= TWO_FIVES
        # One move may be forced: making five, else blocking a five, else making an open four.
        if own == WINS or other == WINS or own == TWO_FIVES:
            blocks = other == WINS and own != WINS
            out[0] = _first_with(level, 1 - side if blocks else side, max(own, other))
            return 1
        if not level.stones:  # the centre
            columns = self.tables.columns
            out[0] = self.tables.cells // columns // 2 * columns + columns // 2
            return 1
        for start in range(0, len(level.shapes), BLOCK):
            floor = max(floor, block_max(level.urge[side], start) - SPREAD)
        for start in range(0, len(level.shapes), BLOCK):
            if state.complete:  # any move but a four of either side loses to the open four
                cells = block_at_least(level.threat[0], start, FOUR)
                cells |= block_at_least(level.threat[1], start, FOUR)
            else:  # the most urgent cells, and every double threat
                cells = block_at_least(level.urge[side], start, floor)
                cells |= block_at_least(level.threat[side], start, THREE_THREE)
            while cells:
                cell, cells = start + trailing_zeros(cells), cells & minus(cells, 1)
                priority = level.urge[side, unsigned(cell)] // URGE_A_PRIORITY
                out[unsigned(count)] = priority << MOVE_BITS | cell
                count += 1
        return count

    @inlined
    def evaluate(self, state: State) -> int:
        level, side = state.levels[unsigned(state.level)], state.ply & 1
        return bounded(
            level.worth[side] + self.tables.weights[unsigned(_threat_feature(level, side))]
        )

    @inlined
    def quiesce(self, state: State, beta: int) -> int:
        value = self.evaluate(state)
        if (
            value >= beta
            or state.levels[unsigned(state.level)].strongest[state.ply & 1] < FOUR_AND_MORE
        ):
            return value
        return _win_by_fours(self, state, -1, LONGEST_VCF) or value

    @jitted
    def features(self, state: State, out: Features) -> int:
        """Each side's shapes at every empty cell. One that recurs is listed once, counted."""
        level, side, slot_of = state.levels[state.level], state.ply & 1, _slots().of
        count = put_feature(out, 0, _threat_feature(level, side), 1)
        for index in range(THREAT_WEIGHTS):
            slot_of[index] = 0
        for cell in range(self.tables.cells):
            for whose in range(2 if level.urge[0, cell] != TAKEN else 0):
                code = as_int(self.tables.code[level.shapes[cell, side ^ whose]])
                index = 4 * code + (THEIR_WORTH if whose else OWN_WORTH)
                if slot_of[index]:
                    out.amounts[slot_of[index]] += 1
                elif not IS_QUIET[code]:
                    slot_of[index], count = count, put_feature(out, count, index, 1)
        return count

    @inlined
    def move_features(self, state: State, move: int, out: Features) -> int:
        shapes, side = state.levels[state.level].shapes[move], state.ply & 1
        put_feature(out, 0, 4 * self.tables.code[shapes[side]] + OWN_URGE, 1)
        return put_feature(out, 1, 4 * self.tables.code[shapes[1 - side]] + THEIR_URGE, 1)

    @jitted
    def opening_move(self, game: Game, pos: Position, stream: Stream) -> int:
        """Near the first stone, which may be anywhere, so that the stones bear on each other."""
        columns = self.tables.columns
        while True:
            move, first = game.random_move(pos, stream), as_int(pos.moves[0])
            apart = max(
                abs(move % columns - first % columns), abs(move // columns - first // columns)
            )
            if not pos.ply or apart <= 3:
                return move


def _build(rules: ConnectRules) -> FivePatterns:
    """Before anything is learned, a cell is the more urgent, the better its shapes are."""
    weights = np.zeros(WEIGHTS, np.int16)
    urge = (np.maximum(CODES - 2, 0) ** 2).sum(axis=1)
    weights[OWN_URGE:THREAT_WEIGHTS:4], weights[THEIR_URGE:THREAT_WEIGHTS:4] = 24 * urge, 16 * urge
    return FivePatterns(new_record(board.TABLES, weights=weights, **board.tables(rules)))


def expertise(rules: ConnectRules) -> Expertise:
    room = next(cells for cells in (256, 448, 1024) if cells >= rules.cells)  # each is compiled for
    ties = partial(np.arange(WEIGHTS, dtype=np.int32).reshape, 1, -1)
    return Expertise("five", partial(_build, rules), board.state_for(room), ties, STYLE, COURSE)
