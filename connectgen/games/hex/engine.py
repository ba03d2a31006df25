"""Hex as a `Game`."""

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


class HexEngine(Hex):
    is_legal = rules.is_legal
    legal_moves = rules.legal_moves
    play = rules.play
    set_board = rules.set_board
    random_move = rules.random_move
    completes_line = rules.completes_line
    play_quickly = scorer.play_quickly
    score_moves = scorer.score_moves
    evaluate = scorer.evaluate
    key = scorer.key
    cell_worth = scorer.cell_worth
    mark_planes = features.mark_planes


def build(spec: HexRules) -> Hex:
    room = 127 if spec.cells <= 127 else rules.MAX_CELLS  # boards that share a layout share code
    position = position_layout(room, room + 1, **rules.position_fields(room))
    every = np.arange(spec.cells)
    start = new_position(position, empty=every, slot=every, empty_count=spec.cells)
    tables = new_record(layout(**rules.TABLES), **rules.tables(spec))
    return HexEngine(spec.cells, spec.max_plies, start, TRAITS, tables, spec.columns, spec.swap)
