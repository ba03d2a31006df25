"""Othello as a `Game`: joins the functions of the rules and the scorer into one engine."""

import numpy as np

from connectgen.games.interface import Traits, new_position
from connectgen.games.othello import rules, scorer
from connectgen.games.othello.rules import Othello, bitboard
from connectgen.games.othello.spec import OthelloRules

TRAITS = Traits(transposes=True, decisive_lead=300.0, exploration=0.4, rave_bias=10.0)


class OthelloEngine(Othello):
    """Othello's fields with its methods. `Game` says what each method must do."""

    is_legal = rules.is_legal
    legal_moves = rules.legal_moves
    mark_legal = rules.mark_legal
    play = rules.play
    set_board = rules.set_board
    random_move = rules.random_move
    key = rules.key
    play_quickly = scorer.play_quickly
    score_moves = scorer.score_moves
    evaluate = scorer.evaluate
    cell_worth = scorer.cell_worth


def build(spec: OthelloRules) -> Othello:
    """Return the engine for this board, with its starting position and its masks."""
    side = spec.columns
    board = np.zeros(spec.cells, np.int8)
    board[list(spec.centre)] = -1, 1, 1, -1  # O, X, X and O
    # X may start above or left of O's first disc, and right of or below O's second.
    first, _, _, second = spec.centre
    first_moves = np.isin(range(spec.cells), [first - side, first - 1, second + 1, second + side])
    start = new_position(
        rules.POSITION,
        board=board,
        own=bitboard(board > 0),
        other=bitboard(board < 0),
        choices=bitboard(first_moves),
    )

    row, column = np.divmod(np.arange(spec.cells), side)
    in_end_row = row % (side - 1) == 0
    in_end_column = column % (side - 1) == 0
    return OthelloEngine(
        cells=spec.cells,
        max_plies=spec.max_plies,
        start=start,
        traits=TRAITS,
        columns=side,
        all_cells=bitboard(row >= 0),
        inner_columns=bitboard(~in_end_column),
        left_edge=bitboard(column == 0),
        right_edge=bitboard(column == side - 1),
        end_rows=bitboard(in_end_row),
        corners=bitboard(in_end_row & in_end_column),
        freedom_sign=-1 if spec.misere else 1,
    )
