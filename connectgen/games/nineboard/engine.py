"""Nine-board tic-tac-toe as a `Game`: joins `rules.py` and `scorer.py` into one engine."""

from connectgen.games.interface import Traits, new_position
from connectgen.games.kit.nested_spec import ANYWHERE
from connectgen.games.nineboard import rules, scorer
from connectgen.games.nineboard.rules import Nineboard
from connectgen.games.nineboard.spec import NineboardRules
from connectgen.jit.records import new_record

# How the search players treat this game. `Traits` explains each field.
TRAITS = Traits(
    tactical=True,
    transposes=True,
    random_first_move=True,
    decisive_lead=12_000.0,
    exploration=0.5,
    rave_bias=0.1,
    expand_after=2,
)


class NineboardEngine(Nineboard):
    """The engine. Each of these functions takes it as its first argument."""

    is_legal = rules.is_legal
    legal_moves = rules.legal_moves
    play = rules.play
    random_move = rules.random_move
    play_at_random = rules.play_at_random
    completes_line = rules.completes_line

    play_quickly = scorer.play_quickly
    mark_planes = scorer.mark_planes
    score_moves = scorer.score_moves
    evaluate = scorer.evaluate
    look_ahead = scorer.look_ahead
    key = scorer.key
    cell_worth = scorer.cell_worth


def build(spec: NineboardRules) -> Nineboard:
    """Build the engine for these rules, with its tables and its empty board."""
    return NineboardEngine(
        cells=spec.cells,
        max_plies=spec.max_plies,
        start=new_position(rules.POSITION, target=ANYWHERE),
        traits=TRAITS,
        tables=new_record(scorer.TABLES, **scorer.tables()),
        draw_when_full=spec.when_full == "draw",
    )
