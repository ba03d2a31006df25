"""Go as a `Game`: joins the functions of the other files into one engine."""

from connectgen.games.go import board, features, playout, rules, sacrifices, scorer
from connectgen.games.go.board import Go
from connectgen.games.go.spec import GoRules
from connectgen.games.interface import Traits, new_position, position_layout
from connectgen.jit.records import layout, new_record

TABLES = layout(**board.TABLES, **scorer.TABLES)

# A position has room for this many points, or else for the largest board's. Boards that share a
# layout share their compiled code, and a small position is quicker to copy.
SMALL_BOARD = 127


class GoEngine(Go):
    """Go's fields with its methods. `Game` says what each method must do."""

    copy = board.copy
    fetch = board.fetch
    is_legal = rules.is_legal
    legal_moves = rules.legal_moves
    play = rules.play
    random_move = rules.random_move
    is_sensible = rules.is_sensible
    is_worth_searching = sacrifices.is_worth_searching
    in_contact = scorer.in_contact
    play_quickly = playout.play_quickly
    score_moves = scorer.score_moves
    clean_up = sacrifices.clean_up
    evaluate = scorer.evaluate
    cell_worth = scorer.cell_worth
    mark_legal = features.mark_legal
    mark_planes = features.mark_planes
    mark_owners = features.mark_owners


def build(spec: GoRules) -> Go:
    """Return the engine for these rules, with its tables and its empty board."""
    traits = Traits(
        transposes=False,  # ko, passes and the move cap all depend on the way here
        random_first_move=True,
        decisive_lead=spec.cells / 4,
        exploration=0.0,
        rave_bias=1 / 3000,
        expand_after=4,
    )
    room = SMALL_BOARD if spec.cells <= SMALL_BOARD else board.MAX_CELLS
    position = position_layout(room, plies=3 * room, **board.position_fields(room))
    return GoEngine(
        cells=spec.cells,
        max_plies=spec.max_plies,
        start=new_position(position, **board.empty_board(spec)),
        traits=traits,
        tables=new_record(TABLES, **board.tables(spec), **scorer.tables(spec)),
        columns=spec.columns,
        komi=spec.komi,
        superko=spec.ko == "superko",
    )
