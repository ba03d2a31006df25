"""Nine-board's features for `master`, whose evaluation is the sum of their learned weights.

A move on slot s of a small board sends the opponent to board s, which is then the *target*. A side
has a *pair* on a board if one more mark there would make a line, so sending it there loses. The
features are the marks on each board, where each side has pairs, and how many safe moves are left.
"""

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

MASKS = 512  # sets of the nine boards
# Where each group of weights begins. The first, at 0, is by a board and then by its marks, which
# may lie in BOARDS ways.
TARGET = 9 * BOARDS  # the same, for the board that is the target
OWN_PAIRS = 2 * TARGET  # by the target, or 9 for anywhere, and the boards with the mover's pairs
THEIR_PAIRS = OWN_PAIRS + 10 * MASKS  # the same for the opponent's pairs
# The last has 300 weights, by three decimal digits: a board's kind (0 to 2), the mover's number of
# safe moves there, and the opponent's.
SAFE_MOVES = THEIR_PAIRS + 10 * MASKS
TABLES = layout(weights=(np.int16, SAFE_MOVES + 300))


class NineboardPatterns(NestedPatterns):
    """Nine-board, as the `Patterns` that `master` searches. Each level is a whole position."""

    @inlined
    def proven(self, state: State) -> int:
        """Return the value of a game that is over or that the mover wins at once, or UNKNOWN."""
        pos = state.levels[unsigned(state.level)]
        side = state.ply & 1
        can_win = False
        for board in target_boards(pos):
            can_win |= can_finish(pos.marks[side, board], pos.marks[1 - side, board])
        return decided(state, can_win)

    @inlined
    def priority(self, state: State, move: int) -> int:
        """Return the scorer's score for a move, by which the search orders its moves."""
        pos = state.levels[unsigned(state.level)]
        cell = unsigned(move)
        return score_move(self.game, pos, BOARD_OF[cell], SLOT_OF[cell])

    @inlined
    def features(self, state: State, out: Features) -> int:
        """List the indices of the position's twenty weights in `out`, and return their number."""
        pos = state.levels[unsigned(state.level)]
        side = state.ply & 1
        ours = theirs = 0  # a bit for each board on which that side has a pair
        for board in range(9):
            mine = pos.marks[side, board]
            other = pos.marks[1 - side, board]
            first = TARGET if board == pos.target else 0
            put_feature(out, board, first + board * BOARDS + code_of(mine, other), 1)
            ours |= can_finish(mine, other) << board
            theirs |= can_finish(other, mine) << board
        put_feature(out, 9, OWN_PAIRS + MASKS * pos.target + ours, 1)
        put_feature(out, 10, THEIR_PAIRS + MASKS * pos.target + theirs, 1)
        for board in range(9):  # how many of its free slots each side could play without losing
            free = ALL_SLOTS ^ taken(pos, board)
            # 2 for the target, 1 for another board with a pair, and 0 for the rest.
            kind = 2 if board == pos.target else ((ours | theirs) >> board) & 1
            safe_moves = 10 * count_bits(free & ~theirs) + count_bits(free & ~ours)
            put_feature(out, 11 + board, SAFE_MOVES + 100 * kind + safe_moves, 1)
        return 20


def expertise(rules: NineboardRules) -> Expertise:
    """Return all that `master` needs to play and learn nine-board."""
    return Expertise(
        name="nineboard",
        build=lambda: NineboardPatterns(new_record(TABLES), build_game(rules)),
        state=nested_state(POSITION),
        # In each of the five groups, weights that are the same by symmetry are shared.
        ties=lambda: joined_ties(*[board_ties()] * 2, *[mask_ties()] * 2, np.arange(300)),
        style=Style(margin=590, margin_step=260, reduction=10, sorting_depth=4, forced_cost=2),
        course=Course(games=600_000, nodes=150, longest_opening=8, rate=0.06, noise=120),
    )
