"""Ultimate as `master`'s search sees it: the features of its learned evaluation, and a move order.

The evaluation is the sum of 18 weights, all from the mover's point of view:

- nine for the small boards, each by its place, its marks, and whether it is the target;
- eight for the lines of three boards, each by its kind and its boards' *grades*;
- one for the target together with the set of closed boards.

A small board's *code* is its marks as a number in base 3. Its grade is a coarse summary of both
sides' chances of winning it, which come from `scorer.py`. `NestedPatterns` does the rest.
"""

from functools import cache

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import FORCED, LOSING, WINNING, Position, build_game
from connectgen.games.kit.nested import (
    BITS,
    BOARD_OF,
    FINISHING,
    HAS_LINE,
    POWERS,
    SLOT_OF,
    code_of,
    every_board,
)
from connectgen.games.kit.nested_patterns import (
    BOARDS,
    MASKS,
    NestedPatterns,
    board_ties,
    decided,
    joined_ties,
    mask_ties,
    nested_state,
)
from connectgen.games.kit.nested_spec import ANYWHERE
from connectgen.games.patterns import Course, Expertise, Features, State, Style, put_feature
from connectgen.games.ultimate.rules import POSITION
from connectgen.games.ultimate.scorer import (
    ALL_BOARDS,
    CERTAIN,
    MIDDLE,
    TRIPLES,
    can_win,
    chance_table,
)
from connectgen.games.ultimate.spec import UltimateRules
from connectgen.jit.decorators import inlined
from connectgen.jit.records import layout, new_record, on_stack
from connectgen.jit.scalar import as_int, select, unsigned

# Grades 0 to 24 are five levels of the mover's chance by five of the opponent's. Two more follow.
WON = 25
LOST = 26
GRADES = 27
# By line, its kind: 0 along an edge, 1 through the middle, or 2 for a diagonal.
LINE_KIND = np.array([0, 1, 0, 0, 1, 0, 2, 2])
FREE_CHOICE = 250  # in ordering moves, what it is worth to be sent to a closed board

# Where each group of weights begins. The first, at 0, is for boards that are not the target.
TARGET = 9 * BOARDS  # like the first: by a board's place, and then by its code
CLOSED = 2 * TARGET  # by the target, which has ten values, and then by the mask of closed boards
LINES = CLOSED + 10 * MASKS  # by a line's kind, and then by its three grades

TABLES = layout(
    weights=(np.int16, LINES + 3 * GRADES**3),
    grade=(np.uint8, BOARDS),  # by code
)

_new_scratch = on_stack(layout(grades=(np.int64, 9)))


class UltimatePatterns(NestedPatterns):
    """Ultimate's own answers to the questions of `master`'s search."""

    @inlined
    def proven(self, state: State) -> int:
        """Return the value of a game that is over or that the mover wins at once, or UNKNOWN."""
        pos = state.levels[unsigned(state.level)]
        boards = ALL_BOARDS if pos.target == ANYWHERE else 1 << pos.target
        return decided(state, can_win(pos, state.ply & 1, boards, -1, 0))  # with no board changed

    @inlined
    def priority(self, state: State, move: int) -> int:
        """Return a legal move's score, by which the search orders it."""
        pos = state.levels[unsigned(state.level)]
        cell = unsigned(move)
        return _priority(self, pos, BOARD_OF[cell], SLOT_OF[cell])

    @inlined
    def features(self, state: State, out: Features) -> int:
        """List the position's 18 weights in `out`, and return their number."""
        pos = state.levels[unsigned(state.level)]
        side = state.ply & 1
        grades = _new_scratch().grades
        for board in range(9):
            code = code_of(pos.marks[side, board], pos.marks[1 - side, board])
            first = TARGET if board == pos.target else 0
            # The marks of a closed board cannot matter, so it takes code 0. Its grade counts below.
            put_feature(out, board, first + board * BOARDS + code * (pos.free[board] != 0), 1)
            grades[board] = self.tables.grade[code]
        for line in range(8):
            # The line's kind and its three grades are the digits of a number in base GRADES.
            index = LINE_KIND[line] * GRADES + grades[TRIPLES[line, 0]]
            index = index * GRADES + grades[TRIPLES[line, 1]]
            index = index * GRADES + grades[TRIPLES[line, 2]]
            put_feature(out, 9 + line, LINES + index, 1)
        return put_feature(out, 17, CLOSED + MASKS * as_int(pos.target) + pos.closed, 1)


@inlined
def _priority(patterns: UltimatePatterns, pos: Position, board: int, slot: int) -> int:
    """Score a move by its gain on its own board, less what its target is worth to the opponent.

    The scorer orders moves no better, and would take as long as all the rest of the search.
    """
    side = pos.ply & 1
    own = pos.marks[side]
    other = pos.marks[1 - side]
    here = unsigned(board)
    target = unsigned(slot)
    before = own[here]
    after = before | (1 << slot)
    theirs = other[here]

    # 1. The move may win the game, or let the opponent win it. It may close its own target.
    wins_board = HAS_LINE[unsigned(after)]
    if wins_board & HAS_LINE[unsigned(pos.won[side] | (1 << board))]:
        return WINNING
    free_after = select(wins_board, 0, pos.free[here] ^ (1 << slot))
    target_is_open = select(slot == board, free_after, pos.free[target])
    if can_win(pos, 1 - side, select(target_is_open, 1 << slot, ALL_BOARDS), board, free_after):
        return LOSING

    # 2. Its gain is the change in the mover's chance on this board, less that in the opponent's.
    chance = patterns.game.tables.chance
    gain = chance[code_of(after, theirs)] - chance[code_of(theirs, after)]
    gain -= chance[code_of(before, theirs)] - chance[code_of(theirs, before)]

    # 3. The learned weights say how much more a board is worth to the opponent as its target.
    weights = patterns.tables.weights
    feature = slot * BOARDS + as_int(code_of(other[target], own[target]))
    target_worth = weights[unsigned(TARGET + feature)] - weights[unsigned(feature)]
    priority = MIDDLE + 2 * gain - (select(target_is_open, target_worth, FREE_CHOICE) >> 1)
    # Stay strictly between LOSING and FORCED, which the search takes as proofs.
    return as_int(min(max(priority, LOSING + 1), FORCED - 1))


@cache
def _grade_table() -> Array:
    """Return the grade of a small board, by its code.

    A side's level is 0 to 3 if its chance is none, slight, fair or good, and 4 if it needs only one
    more mark. Out of CERTAIN, a slight chance is up to 36, and a fair one up to 60.
    """
    slots = every_board()  # by code and slot: 0 if empty, 1 for the mover, 2 for the opponent
    chance = chance_table()
    mine = (slots == 1) @ BITS
    theirs = (slots == 2) @ BITS
    needs_one = FINISHING[mine] & ~(mine | theirs) != 0
    level = np.where(needs_one, 4, np.searchsorted([0, 36, 60], chance))
    swapped = (slots * 2 % 3) @ POWERS  # by code, the code with the two sides exchanged
    grades: Array = np.select(
        [chance == CERTAIN, chance[swapped] == CERTAIN],
        [WON, LOST],
        default=5 * level + level[swapped],
    )
    return grades


def _ties() -> Array:
    """Return which weights are the same by symmetry, as `Expertise.ties` describes."""
    lines = np.arange(3 * GRADES**3).reshape(3, GRADES, GRADES, GRADES)
    either_way = np.minimum(lines, lines.swapaxes(1, 3)).ravel()  # a line read from either end
    boards = board_ties()
    return joined_ties(boards, boards, mask_ties(), either_way)


def expertise(rules: UltimateRules) -> Expertise:
    """Return all that `master` needs in order to play and learn Ultimate."""
    return Expertise(
        name="ultimate",
        build=lambda: UltimatePatterns(new_record(TABLES, grade=_grade_table()), build_game(rules)),
        state=nested_state(POSITION),
        ties=_ties,
        style=Style(margin=170, margin_step=120, reduction=12, history=19, forced_cost=3),
        course=Course(games=700_000, nodes=70, longest_opening=12, rate=0.04, noise=60),
    )
