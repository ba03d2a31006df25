"""Go as a `Game`."""

from typing import NamedTuple

import numpy as np

from connectgen.engine.games.go import playout, rules, scorer
from connectgen.engine.games.interface import Position, Traits, nothing_to_do, position_layout
from connectgen.engine.records import Record, layout, new_record
from connectgen.model.rules import GoRules

POSITION = position_layout(rules.MAX_CELLS, rules.MAX_PLIES, **rules.POSITION)
TABLES = layout(**rules.TABLES, **scorer.TABLES)


class GoFields(NamedTuple):
    cells: int
    max_plies: int
    start: Position
    traits: Traits
    tables: Record
    komi: float
    superko: bool


class Go(GoFields):
    copy = rules.copy
    is_legal = rules.is_legal
    legal_moves = rules.legal_moves
    play = rules.play
    random_move = rules.random_move
    play_at_random = rules.play_at_random
    is_sensible = rules.is_sensible
    in_contact = scorer.in_contact
    play_quickly = playout.play_quickly
    completes_line = rules.completes_line
    catch_up = nothing_to_do
    score_moves = scorer.score_moves
    evaluate = scorer.evaluate
    key = rules.key
    appeal = scorer.appeal


def build(spec: GoRules) -> Go:
    traits = Traits(
        tactical=False,
        transposes=False,  # ko, passes and the move cap all depend on the way here
        random_first_move=True,
        decisive_lead=spec.cells / 4,
        exploration=0.0,
        rave_bias=1 / 3000,
        expand_after=4,
    )
    return Go(
        cells=spec.cells,
        max_plies=spec.max_plies,
        start=new_record(POSITION, margin=np.nan, **rules.empty_board(spec)),
        traits=traits,
        tables=new_record(TABLES, **rules.tables(spec), **scorer.tables(spec)),
        komi=spec.komi,
        superko=spec.ko == "superko",
    )
