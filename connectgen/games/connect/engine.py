"""Connect-N as a `Game`."""

from typing import Any

import numpy as np

from connectgen.games.connect import features, rules, scorer, tiny
from connectgen.games.connect.rules import Connect
from connectgen.games.connect.spec import ConnectRules
from connectgen.games.interface import Traits, new_position, position_layout
from connectgen.games.kit.scores import score_count
from connectgen.jit.records import layout, new_record

TABLES = layout(**rules.TABLES, **scorer.TABLES, **tiny.TABLES, **features.TABLES)


class ConnectEngine(Connect):
    copy = scorer.copy
    is_legal = rules.is_legal
    legal_moves = rules.legal_moves
    play = rules.play
    set_board = scorer.set_board
    random_move = rules.random_move
    play_at_random = rules.play_at_random
    mark_legal = features.mark_legal
    mark_planes = features.mark_planes
    completes_line = rules.completes_line
    catch_up = scorer.catch_up
    score_moves = scorer.score_moves
    evaluate = scorer.evaluate
    key = scorer.key
    cell_worth = scorer.cell_worth


class TinyConnect(ConnectEngine):
    score_moves = tiny.score_moves


def _position_layout(spec: ConnectRules) -> np.dtype[Any]:
    """Boards of about one size share a layout, because every new layout means compiling again."""
    reach = (spec.connect - 1) * (spec.columns + 1)  # of a window, past either end of the board
    fitting = (cells for cells in (128, 256, 1024) if cells >= max(spec.cells, reach))
    cells = 16 if spec.cells == tiny.CELLS else next(fitting)
    own_fields = rules.position_fields(cells) | scorer.position_fields(cells)
    return position_layout(cells, cells, **own_fields)


def build(spec: ConnectRules) -> Connect:
    tables = rules.tables(spec) | scorer.tables(spec) | tiny.tables(spec) | features.tables(spec)
    traits = Traits(
        tactical=True,
        transposes=True,
        decisive_lead=300.0,
        exploration=0.5 if spec.gravity else 0.2,
        rave_bias=0.1 if spec.gravity else 0.01,
        expand_after=4 if spec.gravity else 8,
    )
    return (TinyConnect if spec.cells == tiny.CELLS else ConnectEngine)(
        cells=spec.cells,
        max_plies=spec.max_plies,
        start=new_position(_position_layout(spec), **rules.empty_board(spec)),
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
