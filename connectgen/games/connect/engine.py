"""Connect-N as a `Game`: joins the functions and tables of the other modules into one engine."""

from typing import Any

import numpy as np

from connectgen.games.connect import features, rules, scorer, tiny, windows
from connectgen.games.connect.plain_spec import PlainRules
from connectgen.games.connect.rules import Connect
from connectgen.games.interface import Traits, new_position, position_layout
from connectgen.games.kit.scores import score_count
from connectgen.jit.records import layout, new_record

TABLES = layout(**rules.TABLES, **windows.TABLES, **tiny.TABLES, **features.TABLES)


class ConnectEngine(Connect):
    """The engine for every board but 3x3. Each function takes it as its first argument."""

    is_legal = rules.is_legal
    legal_moves = rules.legal_moves
    play = rules.play
    random_move = rules.random_move
    play_at_random = rules.play_at_random
    completes_line = rules.completes_line

    copy = windows.copy
    set_board = windows.set_board
    catch_up = windows.catch_up
    key = windows.key

    score_moves = scorer.score_moves
    evaluate = scorer.evaluate
    cell_worth = scorer.cell_worth

    mark_legal = features.mark_legal
    mark_planes = features.mark_planes


class TinyConnect(ConnectEngine):
    """The engine for 3x3, whose scores come from the solved game."""

    score_moves = tiny.score_moves


def _position_layout(spec: PlainRules) -> np.dtype[Any]:
    """Return the record type of a position, with room for this board.

    Boards of about one size share a layout, because every new layout means compiling again.
    """
    # How far a run of K cells can stick out past either end of the board, as cell numbers go.
    # `windows.py` keeps `room` spare entries at each end for that.
    reach = (spec.connect - 1) * (spec.columns + 1)
    fitting = (room for room in (128, 256, 1024) if room >= max(spec.cells, reach))
    room = 16 if spec.cells == tiny.CELLS else next(fitting)
    own_fields = rules.position_fields(room) | windows.position_fields(room)
    return position_layout(cells=room, plies=room, **own_fields)


def build(spec: PlainRules) -> Connect:
    """Build the engine for these rules, with its tables and its empty board."""
    tables = rules.tables(spec) | windows.tables(spec) | tiny.tables(spec) | features.tables(spec)
    traits = Traits(
        tactical=True,
        transposes=True,
        decisive_lead=300.0,
        exploration=0.5 if spec.gravity else 0.2,
        rave_bias=0.1 if spec.gravity else 0.01,
        expand_after=4 if spec.gravity else 8,
    )
    # Whether each 4-bit counter of `rules.py` counts exactly one run of K cells.
    counter_is_window = spec.connect <= rules.FULL_COUNT and rules.windows_a_counter(spec) == 1
    engine = TinyConnect if spec.cells == tiny.CELLS else ConnectEngine
    return engine(
        cells=spec.cells,
        max_plies=spec.max_plies,
        start=new_position(_position_layout(spec), **rules.empty_board(spec)),
        traits=traits,
        tables=new_record(TABLES, **tables),
        columns=spec.columns,
        connect=spec.connect,
        gravity=spec.gravity,
        exact=spec.exact,
        counters_suffice=counter_is_window and not spec.exact,
        most_open=spec.branching,
        line_count=len(list(rules.lines(spec))) + 1,
        score_count=score_count(spec.cells),
    )
