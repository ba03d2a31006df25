"""Connect-N as a `Game`: tic-tac-toe, Connect Four, gomoku and everything between."""

from typing import NamedTuple

import numpy as np

from connectgen.engine.games.connect import rules, scorer, tiny
from connectgen.engine.games.interface import Position, Traits, every_move, position_layout
from connectgen.engine.records import Record, layout, new_record
from connectgen.engine.scores import score_count
from connectgen.model.rules import ConnectRules

POSITION = position_layout(rules.MAX_CELLS, rules.MAX_CELLS, **rules.POSITION, **scorer.POSITION)
TABLES = layout(**rules.TABLES, **scorer.TABLES, **tiny.TABLES)


class ConnectFields(NamedTuple):
    cells: int
    max_plies: int
    start: Position
    traits: Traits
    tables: Record
    columns: int
    connect: int
    gravity: bool
    exact: bool
    counters_suffice: bool
    most_open: int
    line_count: int
    score_count: int


class Connect(ConnectFields):
    copy = scorer.copy
    is_legal = rules.is_legal
    legal_moves = rules.legal_moves
    play = rules.play
    random_move = rules.random_move
    play_at_random = rules.play_at_random
    is_sensible = every_move
    in_contact = every_move
    play_quickly = rules.play_at_random
    completes_line = rules.completes_line
    catch_up = scorer.catch_up
    score_moves = scorer.score_moves
    evaluate = scorer.evaluate
    key = scorer.key
    appeal = scorer.appeal


class TinyConnect(Connect):
    score_moves = tiny.score_moves


def build(spec: ConnectRules) -> Connect:
    tables = rules.tables(spec) | scorer.tables(spec) | tiny.tables(spec)
    traits = Traits(
        tactical=True,
        transposes=True,
        random_first_move=False,
        decisive_lead=300.0,
        exploration=0.5 if spec.gravity else 0.2,
        rave_bias=0.1 if spec.gravity else 0.01,
        expand_after=4 if spec.gravity else 8,
    )
    return (TinyConnect if spec.cells == tiny.CELLS else Connect)(
        cells=spec.cells,
        max_plies=spec.max_plies,
        start=new_record(POSITION, margin=np.nan, **rules.empty_board(spec)),
        traits=traits,
        tables=new_record(TABLES, **tables),
        columns=spec.columns,
        connect=spec.connect,
        gravity=spec.gravity,
        exact=spec.exact,
        counters_suffice=spec.connect <= 8
        and rules.windows_a_counter(spec) == 1
        and not spec.exact,
        most_open=spec.columns if spec.gravity else spec.cells,
        line_count=len(list(rules.lines(spec))) + 1,
        score_count=score_count(spec.cells),
    )
