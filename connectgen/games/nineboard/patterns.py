"""Nine-board's features for `master`: each small board, and where each side dare not be sent."""

import numpy as np

from connectgen.games.interface import build_game
from connectgen.games.kit.nested import (
    ALL_SLOTS,
    BOARD_OF,
    SLOT_OF,
    can_finish,
    code_of,
    taken,
    target_boards,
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
from connectgen.games.nineboard.rules import POSITION
from connectgen.games.nineboard.scorer import score_move
from connectgen.games.nineboard.spec import NineboardRules
from connectgen.games.patterns import Course, Expertise, Features, State, Style, put_feature
from connectgen.jit.decorators import inlined
from connectgen.jit.records import layout, new_record
from connectgen.jit.scalar import count_bits, unsigned

# Where each group of weights begins.
TARGET = 9 * BOARDS
OWN_PAIRS = 18 * BOARDS
THEIR_PAIRS = 18 * BOARDS + 5120
WAYS_OUT = 18 * BOARDS + 10240
TABLES = layout(weights=(np.int16, WAYS_OUT + 300))


class NineboardPatterns(NestedPatterns):
    @inlined
    def proven(self, state: State) -> int:
        pos, side, can_win = state.levels[unsigned(state.level)], state.ply & 1, False
        for board in target_boards(pos):
            can_win |= can_finish(pos.marks[side, board], pos.marks[1 - side, board])
        return decided(state, can_win)

    @inlined
    def priority(self, state: State, move: int) -> int:
        pos, cell = state.levels[unsigned(state.level)], unsigned(move)
        return score_move(self.game, pos, BOARD_OF[cell], SLOT_OF[cell])

    @inlined
    def features(self, state: State, out: Features) -> int:
        pos, side = state.levels[unsigned(state.level)], state.ply & 1
        ours = theirs = 0  # the boards in which each side could finish a line
        for board in range(9):
            mine, other = pos.marks[side, board], pos.marks[1 - side, board]
            first = TARGET if board == pos.target else 0
            put_feature(out, board, first + board * BOARDS + code_of(mine, other), 1)
            ours |= can_finish(mine, other) << board
            theirs |= can_finish(other, mine) << board
        put_feature(out, 9, OWN_PAIRS + 512 * pos.target + ours, 1)
        put_feature(out, 10, THEIR_PAIRS + 512 * pos.target + theirs, 1)
        for board in range(9):  # how many of its free slots each side could play without losing
            free = ALL_SLOTS ^ taken(pos, board)
            kind = 2 if board == pos.target else (ours | theirs) >> board & 1
            ways = 10 * count_bits(free & ~theirs) + count_bits(free & ~ours)
            put_feature(out, 11 + board, WAYS_OUT + 100 * kind + ways, 1)
        return 20


def expertise(rules: NineboardRules) -> Expertise:
    return Expertise(
        "nineboard",
        lambda: NineboardPatterns(new_record(TABLES), build_game(rules)),
        nested_state(POSITION),
        lambda: joined_ties(*[board_ties()] * 2, *[mask_ties()] * 2, np.arange(300)),
        Style(margin=590, margin_step=260, reduction=10, sorting_depth=4, forced_cost=2),
        Course(games=600_000, nodes=150, longest_opening=8, rate=0.06, noise=120),
    )
