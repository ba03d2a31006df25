"""Go as a `Game`."""

from connectgen.games.go import features, playout, rules, scorer
from connectgen.games.go.rules import Go
from connectgen.games.go.spec import GoRules
from connectgen.games.interface import Traits, new_position, position_layout
from connectgen.jit.records import layout, new_record

TABLES = layout(**rules.TABLES, **scorer.TABLES)


class GoEngine(Go):
    copy = rules.copy
    fetch = rules.fetch
    is_legal = rules.is_legal
    legal_moves = rules.legal_moves
    play = rules.play
    random_move = rules.random_move
    is_sensible = rules.is_sensible
    in_contact = scorer.in_contact
    play_quickly = playout.play_quickly
    score_moves = scorer.score_moves
    clean_up = scorer.clean_up
    evaluate = scorer.evaluate
    cell_worth = scorer.cell_worth
    mark_legal = features.mark_legal
    mark_planes = features.mark_planes
    mark_owners = features.mark_owners


def build(spec: GoRules) -> Go:
    traits = Traits(
        transposes=False,  # ko, passes and the move cap all depend on the way here
        random_first_move=True,
        decisive_lead=spec.cells / 4,
        exploration=0.0,
        rave_bias=1 / 3000,
        expand_after=4,
    )
    cells = 127 if spec.cells <= 127 else rules.MAX_CELLS  # boards that share a layout share code
    position = position_layout(cells, 3 * cells, **rules.position_fields(cells))
    return GoEngine(
        cells=spec.cells,
        max_plies=spec.max_plies,
        start=new_position(position, **rules.empty_board(spec)),
        traits=traits,
        tables=new_record(TABLES, **rules.tables(spec), **scorer.tables(spec)),
        columns=spec.columns,
        komi=spec.komi,
        superko=spec.ko == "superko",
    )
