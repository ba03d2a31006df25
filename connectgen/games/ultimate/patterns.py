"""Ultimate's features for `master`: each small board, and each line of three boards."""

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
)
from connectgen.games.kit.nested_patterns import (
    BOARDS,
    NestedPatterns,
    board_ties,
    decided,
    joined_ties,
    mask_ties,
    nested_state,
)
from connectgen.games.kit.nested_spec import ANYWHERE
from connectgen.games.patterns import Course, Expertise, Features, State, Style, put_feature
from connectgen.games.ultimate import scorer
from connectgen.games.ultimate.rules import POSITION
from connectgen.games.ultimate.scorer import CERTAIN, MIDDLE, TRIPLES, can_win
from connectgen.games.ultimate.spec import UltimateRules
from connectgen.jit.decorators import inlined
from connectgen.jit.records import layout, new_record, on_stack
from connectgen.jit.scalar import as_int, select, unsigned

GRADES = 27  # of a small board: won by either side, or one of five chances for each
LINE_KIND = np.array([0, 1, 0, 0, 1, 0, 2, 2])  # along an edge, through the middle, or diagonal
FREE_CHOICE = 250  # what it is worth to be sent to a closed board, in ordering moves
# Where each group of weights begins.
TARGET, CLOSED, LINES = 9 * BOARDS, 18 * BOARDS, 18 * BOARDS + 5120
TABLES = layout(weights=(np.int16, LINES + 3 * GRADES**3), grade=(np.uint8, BOARDS))

_grades = on_stack(layout(of=(np.int64, 9)))


class UltimatePatterns(NestedPatterns):
    @inlined
    def proven(self, state: State) -> int:
        pos = state.levels[unsigned(state.level)]
        boards = -1 if pos.target == ANYWHERE else 1 << pos.target
        return decided(state, can_win(pos, state.ply & 1, boards, -1, 0))

    @inlined
    def priority(self, state: State, move: int) -> int:
        pos, cell = state.levels[unsigned(state.level)], unsigned(move)
        return _priority(self, pos, BOARD_OF[cell], SLOT_OF[cell])

    @inlined
    def features(self, state: State, out: Features) -> int:
        pos, side, grades = state.levels[unsigned(state.level)], state.ply & 1, _grades().of
        for board in range(9):
            code = code_of(pos.marks[side, board], pos.marks[1 - side, board])
            first = TARGET if board == pos.target else 0
            put_feature(out, board, first + board * BOARDS + code * (pos.free[board] != 0), 1)
            grades[board] = self.tables.grade[code]
        for line in range(8):
            a, b, c = grades[TRIPLES[line, 0]], grades[TRIPLES[line, 1]], grades[TRIPLES[line, 2]]
            three = ((LINE_KIND[line] * GRADES + a) * GRADES + b) * GRADES + c
            put_feature(out, 9 + line, LINES + three, 1)
        return put_feature(out, 17, CLOSED + 512 * as_int(pos.target) + pos.closed, 1)


@inlined
def _priority(patterns: UltimatePatterns, pos: Position, board: int, slot: int) -> int:
    """The move's gain on its own board, less what its target is worth to the opponent.

    The scorer orders moves no better, and would take as long as all the rest of the search.
    """
    side, weights, chance = pos.ply & 1, patterns.tables.weights, patterns.game.tables.chance
    own, other, here, there = pos.marks[side], pos.marks[1 - side], unsigned(board), unsigned(slot)
    before, after, theirs = own[here], own[here] | 1 << slot, other[here]
    wins_board = HAS_LINE[unsigned(after)]
    if wins_board & HAS_LINE[unsigned(pos.won[side] | 1 << board)]:
        return WINNING
    left = select(wins_board, 0, pos.free[here] ^ 1 << slot)
    is_open = select(slot == board, left, pos.free[there])
    if can_win(pos, 1 - side, select(is_open, 1 << slot, -1), board, left):
        return LOSING
    gain = chance[code_of(after, theirs)] - chance[code_of(theirs, after)]
    gain -= chance[code_of(before, theirs)] - chance[code_of(theirs, before)]
    feature = slot * BOARDS + as_int(code_of(other[there], own[there]))
    worth = weights[unsigned(TARGET + feature)] - weights[unsigned(feature)]
    priority = MIDDLE + 2 * gain - (select(is_open, worth, FREE_CHOICE) >> 1)
    return as_int(min(max(priority, LOSING + 1), FORCED - 1))


@cache
def _grade_table() -> Array:
    """A side's chance is none, slight, fair or good, or it needs only one more mark."""
    slots, chance = np.arange(BOARDS)[:, None] // POWERS % 3, scorer.tables()["chance"]
    mine, theirs = (slots == 1) @ BITS, (slots == 2) @ BITS
    needs_one = FINISHING[mine] & ~(mine | theirs) != 0
    own = np.where(needs_one, 4, np.searchsorted([0, 36, 60], chance))
    swapped = (slots * 2 % 3) @ POWERS
    grades: Array = np.select(
        [chance == CERTAIN, chance[swapped] == CERTAIN], [25, 26], 5 * own + own[swapped]
    )
    return grades


def _ties() -> Array:
    lines = np.arange(3 * GRADES**3).reshape(3, GRADES, GRADES, GRADES)
    either_way = np.minimum(lines, lines.transpose(0, 3, 2, 1)).ravel()
    return joined_ties(*[board_ties()] * 2, mask_ties(), either_way)


def expertise(rules: UltimateRules) -> Expertise:
    return Expertise(
        "ultimate",
        lambda: UltimatePatterns(new_record(TABLES, grade=_grade_table()), build_game(rules)),
        nested_state(POSITION),
        _ties,
        Style(margin=170, margin_step=120, reduction=12, history=19, forced_cost=3),
        Course(games=700_000, nodes=70, longest_opening=12, rate=0.04, noise=60),
    )
