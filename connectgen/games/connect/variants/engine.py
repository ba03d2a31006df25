"""Connect-N's variants as a `Game`: joins the functions and tables of the other modules."""

from connectgen.games.connect import features as plain_features
from connectgen.games.connect import rules as plain_rules
from connectgen.games.connect.variants import features, rules, scorer, track, worth
from connectgen.games.connect.variants.rules import Variant
from connectgen.games.connect.variants.spec import MOST_CAPTURES, VariantRules
from connectgen.games.interface import Traits, new_position, position_layout
from connectgen.jit.records import layout, new_record

TABLES = layout(**track.TABLES, **rules.TABLES, **worth.TABLES)

# A position has room for one of these numbers of cells. Each is compiled apart, so there are few.
ROOMS = (19 * 19, track.MAX_CELLS)


class VariantEngine(Variant):
    """The engine for every variant. Each function takes it as its first argument."""

    # The list of playable cells is the same as in the plain game.
    is_legal = plain_rules.is_legal
    legal_moves = plain_rules.legal_moves
    random_move = plain_rules.random_move
    mark_legal = plain_features.mark_legal

    play = rules.play
    play_at_random = rules.play_at_random
    set_board = rules.set_board
    completes_line = rules.completes_line
    key = rules.key

    copy = worth.copy
    catch_up = worth.catch_up

    score_moves = scorer.score_moves
    evaluate = scorer.evaluate
    cell_worth = scorer.cell_worth

    mark_planes = features.mark_planes


def build(spec: VariantRules) -> Variant:
    """Build the engine for these rules, with its tables and its empty board."""
    tables = track.tables(spec)
    tables |= rules.tables(spec) | worth.tables(spec, tables["place"], tables["track"])
    room = next(room for room in ROOMS if room >= spec.cells)
    kind = position_layout(
        cells=room,
        plies=room + 2 * 2 * MOST_CAPTURES,  # each side's captured pairs can be played again
        **rules.position_fields(room),
        **worth.position_fields(room),
    )
    traits = Traits(
        tactical=not spec.captures,  # the scores do not foresee every win that a capture allows
        transposes=True,
        decisive_lead=300.0,
        exploration=0.5 if spec.gravity else 0.2,
        rave_bias=0.1 if spec.gravity else 0.01,
        expand_after=4 if spec.gravity else 8,
    )
    return VariantEngine(
        cells=spec.cells,
        max_plies=spec.max_plies,
        start=new_position(kind, **rules.empty_board(spec), **worth.empty_board(spec)),
        traits=traits,
        tables=new_record(TABLES, **tables),
        columns=spec.columns,
        connect=spec.connect,
        gravity=spec.gravity,
        exact=spec.exact,
        stones=spec.stones,
        captures=spec.captures,
        line_count=int(tables["line"].max()) + 1,
    )
