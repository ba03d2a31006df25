"""Random moves of Breakthrough and the variants, against OpenSpiel's C++.

The result is its time over ours, for a whole move: in Breakthrough, that is two of our plies.
OpenSpiel has no Connect6 or Pente, so its plain gomoku on the same board stands in for them. As in
`selfplay.py`, it lists every legal move before it draws one, which we do not.
"""

from collections.abc import Iterator
from functools import partial

from benchmarks.measure import Row, in_turn, ratios, typical
from benchmarks.selfplay import openspiel_ns, ply_timer
from connectgen.games.registry import make_rules

FLOOR = 10
GOAL = 40

# Our game and its switch, and the peer's game.
CASES = [
    ("breakthrough", None, "breakthrough"),
    ("gomoku", "wrap", "gomoku(size=15,wrap=true)"),
    ("gomoku", "misere", "gomoku(size=15,anti=true)"),
    ("connect4", "misere", "misere(game=connect_four())"),
    ("othello", "misere", "misere(game=othello())"),
    ("hex", "misere", "misere(game=hex())"),
    ("ultimate", "misere", "misere(game=ultimate_tic_tac_toe())"),
    ("connect6", None, "gomoku(size=19)"),
    ("pente", None, "gomoku(size=19)"),
]


def against_openspiel() -> Iterator[Row]:
    """Yield a row for each case, timed on one warm worker."""
    for game, switch, peer in CASES:
        rules = make_rules(game, **({switch: True} if switch else {}))
        plies, theirs = in_turn(ply_timer(rules, 1), partial(openspiel_ns, peer))
        ours = [nanoseconds * rules.plies_per_move for nanoseconds in plies]
        work = f"`{game} --{switch}`" if switch else f"`{game}`"
        times = {"ours": typical(ours, "ns a move"), "peer": typical(theirs, "ns")}
        yield Row(work, ratios(theirs, ours), "x", FLOOR, GOAL, **times)
