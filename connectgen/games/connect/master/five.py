"""Five in a row for `master`: forced moves from the threat classes, and a search of fours.

`five_board.py` keeps a record for each *level*, or ply below the root of the search. For each side
and empty cell, it has the *threat* that a stone there would make (the classes of `threats.py`,
ordered by strength) and a learned *urgency*. `strongest` is a side's best threat at any cell.

A *four* is a move that threatens five, so the reply is forced. A win by nothing but fours is known
as a victory by continuous fours (VCF). A win on ply p is worth WIN - p to the winner.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.connect.master import five_board as board
from connectgen.games.connect.master.five_board import (
    IS_QUIET,
    OWN_URGENCY,
    OWN_WORTH,
    TAKEN,
    THEIR_URGENCY,
    THEIR_WORTH,
    THREAT_WEIGHTS,
    WEIGHTS,
)
from connectgen.games.connect.master.threats import (
    CODES,
    FOUR,
    FOUR_AND_MORE,
    FOUR_THREE,
    OPEN_ONE,
    THREE_THREE,
    TWO_FIVES,
    WINS,
)
from connectgen.games.connect.plain_spec import PlainRules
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

# How `master` searches this game, and how it trains. `games/patterns.py` explains the fields.
STYLE = Style(
    margin=350,
    margin_step=300,
    width=3,
    width_step=3,
    reduction=19,
    history=2,
    forced_cost=1,
    delaying=10,
    unvisited_depth=5,
    window=130,
    flexible=True,
)
COURSE = Course(games=150_000, nodes=500, longest_opening=8, rate=0.06, noise=50)
SPREAD = 3 * UNIT  # a quiet move whose urgency is further below the best is not listed
URGENCY_SCALE = 8  # divides an urgency, to give a priority on the search's own scale
LONGEST_VCF = 12  # the most fours that a search for a VCF plays
OPENING_REACH = 3  # the most rows or columns between an opening's first stone and its others

# Scratch for `features`: by weight, its place in the list so far, or 0.
_slots = on_stack(layout(of=(np.int16, THREAT_WEIGHTS)))


@inlined
def _first_with(level: Record, side: int, threat: int) -> int:
    """Return the first cell where a side has at least this threat. There must be one."""
    for start in range(0, len(level.shapes), BLOCK):
        cells = block_at_least(level.threat[side], start, threat)
        if cells:
            return start + trailing_zeros(cells)
    return 0


@inlined
def _proven(tables: Record, state: State) -> int:
    """Return the value that the threats prove for the mover, or UNKNOWN.

    A move that makes five is never searched, since the position before it is proven.
    """
    level = state.levels[unsigned(state.level)]
    side = state.ply & 1
    own = level.strongest[side]
    other = level.strongest[1 - side]
    if own == WINS:  # the mover makes five
        return as_int(WIN - state.ply - 1)
    if other == WINS:  # the mover can block one five, but not two
        fives = 0
        for start in range(0, len(level.shapes), BLOCK):
            fives += count_bits(block_at_least(level.threat[1 - side], start, WINS))
        return state.ply + 2 - WIN if fives > 1 else UNKNOWN
    if own == TWO_FIVES:  # the mover threatens five in two ways, and only one can be blocked
        return as_int(WIN - state.ply - 3)
    # A double threat leaves an open three, which only fours played for time could stop.
    if (own == FOUR_THREE or own == THREE_THREE) and other < FOUR:
        return as_int(WIN - state.ply - 5)
    return 0 if level.stones == tables.cells else UNKNOWN


@inlined
def _are_in_line(tables: Record, first: int, second: int) -> bool:
    """Return whether two cells are on one line, and near enough to be in the same five."""
    one = unsigned(first)
    other = unsigned(second)
    near = False
    for direction in range(4):
        same_line = tables.line[one, direction] == tables.line[other, direction]
        apart = as_int(tables.place[one, direction]) - tables.place[other, direction]
        near |= same_line & (abs(apart) < 5)
    return near


@jitted
def _win_by_fours(patterns: Patterns, state: State, last: int, fours_left: int) -> int:
    """Return the value of a win in which every move but the last is a four, or 0 if none is found.

    The opponent must have no five to make. At most `fours_left` fours are played. `last` is the
    four before, or -1 at the start: only fours in line with it, or that also make a three, follow.
    """
    tables = patterns.tables
    level = state.levels[unsigned(state.level)]
    side = state.ply & 1
    if not fours_left or state.level + 2 >= LEVELS:
        return 0
    for start in range(0, len(level.shapes), BLOCK):
        cells = block_at_least(level.threat[side], start, FOUR_AND_MORE)
        while cells and state.nodes_left >= 0:
            four = start + trailing_zeros(cells)
            cells &= minus(cells, 1)  # clear the lowest bit
            stands_alone = last < 0 or level.threat[side, unsigned(four)] >= FOUR_THREE
            if not (stands_alone or _are_in_line(tables, four, last)):
                continue
            make(patterns, state, four)
            block = _first_with(state.levels[unsigned(state.level)], side, WINS)
            make(patterns, state, block)
            value = _proven(tables, state)
            # Go on, unless the block has made a four of its own.
            if value == UNKNOWN and state.levels[unsigned(state.level)].strongest[1 - side] < WINS:
                value = _win_by_fours(patterns, state, four, fours_left - 1)
            take_back(patterns, state, block)
            take_back(patterns, state, four)
            if value > 0:
                return value
    return 0


@inlined
def _threat_feature(level: Record, side: int) -> int:
    """Return the index of the weight for the mover's and the opponent's strongest threats."""
    # There are eight classes of threat.
    return as_int(THREAT_WEIGHTS + 8 * level.strongest[side] + level.strongest[1 - side])


class FiveFields(NamedTuple):
    """The one field of `FivePatterns`: a record of `five_board.TABLES`."""

    tables: Record


class FivePatterns(Patterns, FiveFields):
    """Five in a row, as the `Patterns` that `master` searches and learns."""

    @inlined
    def begin(self, state: State, pos: Position) -> None:
        """Make this position the root of the search."""
        board.set_board(self.tables, state, pos)

    @inlined
    def push(self, state: State, move: int) -> None:
        """Make a move, into the next level."""
        board.place(self.tables, state, move)

    @inlined
    def pop(self, state: State, move: int) -> None:
        """Take a move back. Only the lines need it, as each level has its own cells."""
        board.toggle(self.tables, state, move, state.ply & 1)

    @inlined
    def key(self, state: State) -> int:
        """Return the position's Zobrist hash."""
        return as_int(state.levels[unsigned(state.level)].key)

    @inlined
    def proven(self, state: State) -> int:
        """Return the value of a position that is plainly decided, or else UNKNOWN."""
        return _proven(self.tables, state)

    @inlined
    def is_forced(self, state: State) -> bool:
        """Return whether the opponent threatens five, which leaves only the block."""
        return bool(state.levels[unsigned(state.level)].strongest[~state.ply & 1] == WINS)

    @inlined
    def is_calm(self, state: State) -> bool:
        """Return whether the opponent has no way to make five, or an unstoppable four."""
        return bool(state.levels[unsigned(state.level)].strongest[~state.ply & 1] < TWO_FIVES)

    @jitted
    def list_moves(self, state: State, out: Array) -> int:
        """List the moves worth trying as `priority << MOVE_BITS | cell`, and return their number.

        `state.complete` is set if all the moves that are left out are sure to lose.
        """
        level = state.levels[unsigned(state.level)]
        side = state.ply & 1
        own = level.strongest[side]
        other = level.strongest[1 - side]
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

        floor = TAKEN + 1  # the least urgency that is listed
        for start in range(0, len(level.shapes), BLOCK):
            floor = max(floor, block_max(level.urgency[side], start) - SPREAD)
        count = 0
        for start in range(0, len(level.shapes), BLOCK):
            if state.complete:
                # The opponent is about to make an open four. Only one's own fours can help, and
                # the cells where the opponent would make one.
                cells = block_at_least(level.threat[0], start, FOUR)
                cells |= block_at_least(level.threat[1], start, FOUR)
            else:  # the most urgent cells, and every double threat
                cells = block_at_least(level.urgency[side], start, floor)
                cells |= block_at_least(level.threat[side], start, THREE_THREE)
            while cells:
                cell = start + trailing_zeros(cells)
                cells &= minus(cells, 1)  # clear the lowest bit
                priority = level.urgency[side, unsigned(cell)] // URGENCY_SCALE
                out[unsigned(count)] = (priority << MOVE_BITS) | cell
                count += 1
        return count

    @inlined
    def evaluate(self, state: State) -> int:
        """Return the worth of the empty cells, plus the weight for the strongest threats."""
        level = state.levels[unsigned(state.level)]
        side = state.ply & 1
        for_threats = self.tables.weights[unsigned(_threat_feature(level, side))]
        return bounded(level.worth[side] + for_threats)

    @inlined
    def quiesce(self, state: State, beta: int) -> int:
        """Return a leaf's value: its evaluation, unless the mover can win by fours.

        An evaluation of `beta` or more is enough for the search, so no win is looked for then.
        """
        value = self.evaluate(state)
        level = state.levels[unsigned(state.level)]
        if value >= beta or level.strongest[state.ply & 1] < FOUR_AND_MORE:
            return value
        return _win_by_fours(self, state, -1, LONGEST_VCF) or value

    @jitted
    def features(self, state: State, out: Features) -> int:
        """List the weights that `evaluate` adds up, for the learner, and return their number.

        A weight that recurs is listed once, with the number of times that it counts.
        """
        level = state.levels[state.level]
        side = state.ply & 1
        slot_of = _slots().of
        count = put_feature(out, 0, _threat_feature(level, side), 1)
        for index in range(THREAT_WEIGHTS):
            slot_of[index] = 0
        for cell in range(self.tables.cells):
            if level.urgency[0, cell] == TAKEN:
                continue
            for whose in range(2):  # the mover, and then its opponent
                code = as_int(self.tables.code[level.shapes[cell, side ^ whose]])
                index = 4 * code + (THEIR_WORTH if whose else OWN_WORTH)
                if slot_of[index]:
                    out.amounts[slot_of[index]] += 1
                elif not IS_QUIET[code]:
                    slot_of[index] = count
                    count = put_feature(out, count, index, 1)
        return count

    @inlined
    def move_features(self, state: State, move: int, out: Features) -> int:
        """List the two weights that add up to a move's urgency, and return their number."""
        shapes = state.levels[state.level].shapes[move]
        side = state.ply & 1
        put_feature(out, 0, 4 * self.tables.code[shapes[side]] + OWN_URGENCY, 1)
        return put_feature(out, 1, 4 * self.tables.code[shapes[1 - side]] + THEIR_URGENCY, 1)

    @jitted
    def opening_move(self, game: Game, pos: Position, stream: Stream) -> int:
        """Draw a move near the first stone, so that the stones of an opening bear on each other."""
        columns = self.tables.columns
        while True:
            move = game.random_move(pos, stream)
            first = as_int(pos.moves[0])
            across = abs(move % columns - first % columns)
            down = abs(move // columns - first // columns)
            if pos.ply == 0 or max(across, down) <= OPENING_REACH:
                return move


def _build(rules: PlainRules) -> FivePatterns:
    """Return the patterns with untrained weights, where better shapes are more urgent."""
    weights = np.zeros(WEIGHTS, np.int16)
    strength = (np.maximum(CODES - OPEN_ONE, 0) ** 2).sum(axis=1)  # by code
    # Every fourth weight is of one kind. Making a shape counts for more than blocking one.
    weights[OWN_URGENCY:THREAT_WEIGHTS:4] = 24 * strength
    weights[THEIR_URGENCY:THREAT_WEIGHTS:4] = 16 * strength
    return FivePatterns(new_record(board.TABLES, weights=weights, **board.tables(rules)))


def expertise(rules: PlainRules) -> Expertise:
    """Return all that `master` needs to play and learn five in a row on this board."""
    # Boards of about one size share a layout, because every new layout means compiling again.
    room = next(cells for cells in (256, 448, 1024) if cells >= rules.cells)
    ties = partial(np.arange(WEIGHTS, dtype=np.int32).reshape, 1, -1)  # no weights are shared
    return Expertise("five", partial(_build, rules), board.state_for(room), ties, STYLE, COURSE)
