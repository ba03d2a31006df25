"""Othello as a `Game`."""

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import Traits, new_position
from connectgen.games.othello import rules, scorer
from connectgen.games.othello.rules import Othello
from connectgen.games.othello.spec import OthelloRules

TRAITS = Traits(transposes=True, decisive_lead=300.0, exploration=0.4, rave_bias=10.0)


class OthelloEngine(Othello):
    is_legal = rules.is_legal
    legal_moves = rules.legal_moves
    mark_legal = rules.mark_legal
    play = rules.play
    set_board = rules.set_board
    random_move = rules.random_move
    play_quickly = scorer.play_quickly
    key = rules.key
    score_moves = scorer.score_moves
    evaluate = scorer.evaluate
    cell_worth = scorer.cell_worth


def build(spec: OthelloRules) -> Othello:
    side, board = spec.columns, np.zeros(spec.cells, np.int8)
    board[list(spec.centre)] = -1, 1, 1, -1
    row, column = np.divmod(np.arange(spec.cells), side)
    at_end, at_side = row % (side - 1) == 0, column % (side - 1) == 0
    first_moves = np.take(spec.centre, [0, 0, 3, 3]) + np.array([-side, -1, 1, side])
    start = new_position(
        rules.POSITION,
        board=board,
        own=_bits(board > 0),
        other=_bits(board < 0),
        choices=_bits(np.isin(np.arange(spec.cells), first_moves)),
    )
    masks = (row >= 0, ~at_side, column == 0, column == side - 1, at_end, at_end & at_side)
    return OthelloEngine(spec.cells, spec.max_plies, start, TRAITS, side, *map(_bits, masks))


def _bits(flags: Array) -> int:
    return int(np.bitwise_or.reduce(np.int64(1) << np.flatnonzero(flags)))
