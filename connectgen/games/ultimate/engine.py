"""Ultimate tic-tac-toe as a `Game`: joins the functions of the other files into one engine."""

from connectgen.games.interface import Traits, new_position
from connectgen.games.kit.nested import ALL_SLOTS
from connectgen.games.kit.nested_spec import ANYWHERE
from connectgen.games.ultimate import features, rules, scorer
from connectgen.games.ultimate.rules import Ultimate
from connectgen.games.ultimate.spec import UltimateRules
from connectgen.jit.records import new_record

TRAITS = Traits(tactical=True, transposes=True, decisive_lead=700.0, exploration=0.4, rave_bias=1.0)


class UltimateEngine(Ultimate):
    """Ultimate's fields with its methods. `Game` says what each method must do."""

    is_legal = rules.is_legal
    legal_moves = rules.legal_moves
    play = rules.play
    random_move = rules.random_move
    completes_line = rules.completes_line
    key = rules.key
    play_quickly = scorer.play_quickly
    mark_planes = features.mark_planes
    score_moves = scorer.score_moves
    evaluate = scorer.evaluate
    cell_worth = scorer.cell_worth


def build(spec: UltimateRules) -> Ultimate:
    """Return the engine. Its games start with every slot free, and a free choice of board."""
    start = new_position(rules.POSITION, target=ANYWHERE, free=ALL_SLOTS, free_count=spec.cells)
    tables = new_record(scorer.TABLES, chance=scorer.chance_table())
    return UltimateEngine(
        cells=spec.cells,
        max_plies=spec.max_plies,
        start=start,
        # By the tie-break, a game may end on the loser's move.
        traits=TRAITS._replace(tactical=not spec.counts_boards),
        tables=tables,
        counts_boards=spec.counts_boards,
        board_stake=scorer.BOARD_STAKE if spec.counts_boards else 0,
    )
