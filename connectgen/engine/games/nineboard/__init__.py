"""Nine-board tic-tac-toe as a `Game`."""

from typing import NamedTuple

import numpy as np

from connectgen.engine.games.interface import Position, Traits, every_move, nothing_to_do
from connectgen.engine.games.nineboard import rules, scorer
from connectgen.engine.records import Record, new_record
from connectgen.model.rules import NineboardRules

TRAITS = Traits(
    tactical=True,
    transposes=True,
    random_first_move=True,
    decisive_lead=12_000.0,
    exploration=0.5,
    rave_bias=0.1,
    expand_after=2,
)


class NineboardFields(NamedTuple):
    cells: int
    max_plies: int
    start: Position
    traits: Traits
    tables: Record
    draw_when_full: bool


class Nineboard(NineboardFields):
    copy = rules.copy
    is_legal = rules.is_legal
    legal_moves = rules.legal_moves
    play = rules.play
    random_move = rules.random_move
    play_at_random = rules.play_at_random
    is_sensible = every_move
    in_contact = every_move
    play_quickly = scorer.play_quickly
    completes_line = rules.completes_line
    catch_up = nothing_to_do
    score_moves = scorer.score_moves
    evaluate = scorer.evaluate
    key = scorer.key
    appeal = scorer.appeal


def build(spec: NineboardRules) -> Nineboard:
    return Nineboard(
        cells=spec.cells,
        max_plies=spec.max_plies,
        start=new_record(rules.POSITION, margin=np.nan, target=rules.ANYWHERE),
        traits=TRAITS,
        tables=new_record(scorer.TABLES, **scorer.tables()),
        draw_when_full=spec.when_full == "draw",
    )
