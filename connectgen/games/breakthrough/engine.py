"""Breakthrough as a `Game`: joins the rules, the scorer and the planes into one engine."""

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.breakthrough import features, rules, scorer
from connectgen.games.breakthrough.rules import WORD, Breakthrough
from connectgen.games.breakthrough.spec import BreakthroughRules
from connectgen.games.interface import Traits, new_position

# A cell is a piece in one ply and a target in another, so all-moves-as-first statistics say little.
TRAITS = Traits(transposes=True, decisive_lead=300.0, exploration=0.8, rave_bias=10.0)


class BreakthroughEngine(Breakthrough):
    """Breakthrough's fields with its methods. `Game` says what each method must do."""

    is_legal = rules.is_legal
    legal_moves = rules.legal_moves
    mark_legal = rules.mark_legal
    play = rules.play
    set_board = rules.set_board
    random_move = rules.random_move
    copy = rules.copy
    key = rules.key
    score_moves = scorer.score_moves
    evaluate = scorer.evaluate
    play_quickly = scorer.play_quickly
    mark_planes = features.mark_planes


def build(spec: BreakthroughRules) -> Breakthrough:
    """Return the engine for this board, with its starting position."""
    row, column = np.divmod(np.arange(spec.cells), spec.columns)
    is_x = row >= spec.rows - 2
    is_o = row < 2
    can_move = row == spec.rows - 2  # X's front row, which is the first ply's CHOICES
    start = new_position(
        rules.POSITION,
        board=is_x.astype(np.int8) - is_o,
        bitboards=[*_words(is_x), *_words(is_o), *_words(can_move)],
    )
    left_edge_low, left_edge_high = _words(column == 0)
    return BreakthroughEngine(
        cells=spec.cells,
        max_plies=spec.max_plies,
        start=start,
        traits=TRAITS,
        columns=spec.columns,
        rows=spec.rows,
        left_edge_low=left_edge_low,
        left_edge_high=left_edge_high,
    )


def _words(flags: Array) -> list[int]:
    """Return the two words of the bitboard that has the flagged cells."""
    bits = np.pad(flags, (0, 2 * WORD - len(flags)))
    words: list[int] = np.packbits(bits, bitorder="little").view("<i8").tolist()
    return words
