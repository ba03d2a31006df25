"""A checksum of the games of every built-in player on every game, with and without an opening."""

import hashlib
import json
import sys
from pathlib import Path

import numba

import connectgen

STORED = Path(__file__).parent / "stored" / "format-1"
PINNED = {}  # a later file corrects an earlier one
for file in (
    "format-1/checksums.json",  # taken from commit fcc6c3c
    "format-2/checksums.json",  # the second engine corrected Go's scorer
    "format-2/checksums-0.4.json",  # and the third those of Hex and of --exact
    "format-3/checksums.json",
):
    PINNED |= json.loads((STORED.parent / file).read_text())
GAMES = {
    "tictactoe": {"game": "tictactoe"},
    "connect": {"game": "connect"},
    "connect4": {"game": "connect4"},
    "exact": {"board": "7x5", "connect": 3, "exact": True},
    "nineboard": {"game": "nineboard"},
    "nineboard-draw": {"game": "nineboard", "when_full": "draw"},
    "go": {"game": "go", "board": 5},
    "go-oblong": {"game": "go", "board": "4x3", "ko": "simple", "komi": 0},
    "othello": {"game": "othello"},
    "othello-small": {"game": "othello", "board": 4},
    "hex": {"game": "hex", "board": 5, "swap": True},
    "ultimate": {"game": "ultimate"},
}
SKILLS_ONLY = {  # the searches are the same code for every game
    "breakthrough": {"game": "breakthrough", "board": 6},
    "stones": {"board": "7x6", "connect": 5, "wrap": True, "stones": 2},
    "captures": {"board": 6, "connect": 4, "captures": 2},
    "othello-misere": {"game": "othello", "board": 4, "misere": True},
}
MASTERED = ("connect", "connect4", "nineboard", "othello", "ultimate")
LABELS = {
    "skill": {"game": "go", "board": 5, "label": 5, "extra": ["scores", "ownership"]},
    "master": {"game": "connect4", "label": "master:nodes=200", "extra": ["scores"]},
    "perfect": {"game": "tictactoe", "label": "perfect", "extra": ["scores"], "decisive": True},
}
SKILLS = ("1", "2", "3", "4", "5", "shuffle:epsilon=0.1")
SEARCHES = ("alphabeta:depth=3", "minimax:depth=2", "mcts:sims=30", "mcts:sims=9,temperature=1")

# The solver needs a small board or a long opening.
SOLVED = {
    "tictactoe": ({"game": "tictactoe"}, (0, 3)),
    "gravity": ({"game": "connect4", "board": "5x4"}, (0, 3)),
    "connect4": ({"game": "connect4"}, (18,)),
    "nineboard": ({"game": "nineboard"}, (24,)),
    "go": ({"game": "go", "board": 2, "komi": 0.5}, (0, 3)),
    "othello": ({"game": "othello", "board": 4}, (0, 3)),
}


def cases():
    """Each case's name, and its arguments for `connectgen.generate`."""
    for name, rules in GAMES.items():
        models = ("qtable", "mlp") if name == "tictactoe" else ()
        for player in (*SKILLS, *SEARCHES, *models):
            spec = f"{player}:path={STORED / player}.npz" if player in models else player
            for opening in (0, 3):
                games = 200 if player in SKILLS else 6
                playing = {"player": spec, "opening": opening, "games": games}
                yield f"{name} {player} {opening}", rules | playing
    for name, rules in SKILLS_ONLY.items():
        for player in SKILLS:
            yield f"{name} {player} 4", rules | {"player": player, "opening": 4, "games": 200}
    for name, (rules, openings) in SOLVED.items():
        for opening in openings:
            playing = {"player": "perfect", "opening": opening, "games": 6}
            yield f"{name} perfect {opening}", rules | playing
    for name in MASTERED:
        playing = {"player": "master:nodes=200", "opening": 3, "games": 6}
        yield f"{name} master 3", GAMES[name] | playing
    for name, labelling in LABELS.items():
        yield f"rows {name} 0", labelling | {"player": 2, "games": 20, "sample": 5, "augment": True}


def checksum(arguments):
    if "label" in arguments:
        (rows,) = connectgen.positions(**arguments, seed=7, workers=1)
        columns = {
            name: column.round(4).tolist() if column.dtype.kind == "f" else column.tolist()
            for name, column in rows.items()
        }
        return hashlib.sha256(str(columns).encode()).hexdigest()[:8]
    moves = connectgen.generate(**arguments, seed=7, workers=1)["moves"].to_pylist()
    return hashlib.sha256(str(moves).encode()).hexdigest()[:8]


def print_with_exact_arithmetic(names):
    """`mcts` lets the compiler estimate square roots, which makers of processors do differently."""
    njit = numba.njit
    numba.njit = lambda *function, **options: njit(*function, **options | {"fastmath": False})
    print(json.dumps({name: checksum(case) for name, case in cases() if name in names}))


if __name__ == "__main__":
    print_with_exact_arithmetic(sys.argv[1:])
