"""Hex as a `Game`: joins the functions of the other files into one engine."""

import numpy as np

from connectgen.games.hex import features, rules, scorer
from connectgen.games.hex.rules import Hex
from connectgen.games.hex.spec import HexRules
from connectgen.games.interface import Traits, new_position, position_layout
from connectgen.jit.records import layout, new_record

TRAITS = Traits(
    tactical=True,
    transposes=True,
    decisive_lead=400.0,
    exploration=0.05,
    rave_bias=0.002,
    expand_after=8,
)

# A position has room for this many cells, or else for the largest board's. Boards that share a
# layout share their compiled code, and a small position is quicker to copy.
SMALL_BOARD = 127


class HexEngine(Hex):
    """Hex's fields with its methods. `Game` says what each method must do."""

    is_legal = rules.is_legal
    legal_moves = rules.legal_moves
    play = rules.play
    set_board = rules.set_board
    random_move = rules.random_move
    completes_line = rules.completes_line
    key = rules.key
    play_quickly = scorer.play_quickly
    score_moves = scorer.score_moves
    evaluate = scorer.evaluate
    cell_worth = scorer.cell_worth
    mark_planes = features.mark_planes


def build(spec: HexRules) -> Hex:
    """Return the engine for these rules, with its tables and its empty board."""
    room = SMALL_BOARD if spec.cells <= SMALL_BOARD else rules.MAX_CELLS
    # The swap adds a ply.
    position = position_layout(room, plies=room + 1, **rules.position_fields(room))
    every_cell = np.arange(spec.cells)
    return HexEngine(
        cells=spec.cells,
        max_plies=spec.max_plies,
        start=new_position(position, empty=every_cell, slot=every_cell, empty_count=spec.cells),
        traits=TRAITS,
        tables=new_record(layout(**rules.TABLES), **rules.tables(spec)),
        columns=spec.columns,
        swap=spec.swap,
    )
