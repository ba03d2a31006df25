"""The player `master` with patterns: loading its weights, and reporting what its search finds.

*Patterns* are a game's own evaluation, a sum of learned weights, as `games/patterns.py` describes.
The search counts in whole numbers, which become values from -1 to 1 here. A *decisive* lead
is the evaluation that becomes 0.7.
"""

import math
from functools import lru_cache
from pathlib import Path

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.stop import Stop
from connectgen.games.interface import Game
from connectgen.games.patterns import PROVEN, WIN, Expertise, Patterns, State
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.records import new_record
from connectgen.players.identity import SHIPPED
from connectgen.players.interface import MOVE, SCORES, Player, Request, Verdicts
from connectgen.players.master.deepening import choose
from connectgen.players.master.search import Work, new_work
from connectgen.players.model_file import SUREST, Header, Model, load_model
from connectgen.players.spec import PlayerSpec

NOISE = 8  # at a temperature of 1, the noise is a decisive lead divided by this
KIND = "patterns"  # the kind of model, in a file's header

# A *salt* is mixed into the keys of the hash tables. With 0, a key of 0 would match an empty entry.
FIRST_SALT = 1

NODE_SECONDS = 1e-7  # roughly
USUAL_PLIES = 60  # of a game, even on a large board, since a line ends it long before that is full


def expertise_for(rules: Rules) -> Expertise:
    """Return what `master` knows about a game, or refuse a game that has no patterns.

    Patterns have the plain rules built in, and their search takes each ply for a whole turn.
    """
    if rules.is_plain and (expertise := rules.expertise()):
        return expertise
    # A game of so few plies and cells is small enough to advise the exact solver, `perfect`.
    is_tiny = rules.max_plies <= 32 and rules.cells <= 20
    other = "perfect" if is_tiny else "mcts:sims=20000"
    raise UsageError(
        f"master has not learned {rules}. Teach it with connectgen train net, or use {other}. Its "
        "patterns fit only the plain rules of 7x6 Connect Four, 8x8 Othello, five in a row from "
        "9x9, nineboard and ultimate"
    )


def as_model(rules: Rules, weights: Array, ties: Array, command: str) -> Model:
    """Return learned weights as a model, ready to be saved.

    `ties` is from `Expertise.ties`. Its row 0 gives each weight the index of the first that equals
    it by symmetry. The repeats are stored as zeros, which compress to nothing.
    """
    stored = np.where(ties[0] == np.arange(len(weights)), weights, np.int16(0))
    return Model(Header(KIND, rules, command), {"weights": stored})


@lru_cache(maxsize=4)
def load_patterns(rules: Rules, path: str = "", digest: str = "") -> tuple[Patterns, Header]:
    """Return a game's patterns with their weights, and the header of the file that those came from.

    The file is the shipped one, unless there is a `path`. A `digest` is the SHA-256 that the file
    must have. Searches only read patterns, so may share them.
    """
    expertise = expertise_for(rules)
    file = Path(path) if path else SHIPPED / f"{expertise.name}.npz"

    def suits(theirs: Rules) -> bool:
        """Return whether weights that were learned by other rules serve these too."""
        other = theirs.expertise()
        return other is not None and other.name == expertise.name

    patterns = expertise.build()
    weights = patterns.tables["weights"]
    model = load_model(file, KIND, rules, digest, suits)
    stored = model.array("weights", weights.shape, np.int16)
    weights[:] = stored[expertise.ties()[0]]  # fills in the repeats that `as_model` left out
    return patterns, model.header


def new_state(expertise: Expertise, stop: Stop) -> State:
    """Allocate a search's state. It points at `stop`'s flag, so `stop` must outlive it."""
    return new_record(expertise.state, stop_at=stop.flag.ctypes.data, salt=FIRST_SALT)


class Master(Player):
    """A player that runs an alpha-beta search over a game's learned patterns."""

    searches = True
    scores_apart = True  # the scores come from a second search, and may disagree with the move
    scores_are_values = True  # each score is the value of its move, from -1 to 1

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        expertise = expertise_for(rules)
        self.patterns, self.header = load_patterns(rules, spec["path"], spec.digest)
        self.state = new_state(expertise, stop)
        self.work = new_work(expertise.style, spec["nodes"])
        self.noise = round(spec["temperature"] * expertise.style.decisive / NOISE)

    @staticmethod
    def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
        """Guess a move's cost from its nodes.

        Callers multiply it by `max_plies`, so it is scaled to the share of those that is played.
        """
        share_played = min(USUAL_PLIES / rules.max_plies, 1)
        return float(NODE_SECONDS * spec["nodes"] * share_played)

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        """Search each position, and calibrate the values to expected results, by the model file."""
        asked = self.request(positions, lanes, streams, detail)
        _think(
            self.game, self.patterns, self.state, self.work, asked, self.spec["nodes"], self.noise
        )
        self.stop.check()
        return asked.verdicts.calibrated(self.header, positions, lanes, detail)


@inlined
def _unit_value(work: Work, value: int, solved: bool) -> float:
    """Return a value of the search on the scale from -1 to 1, whose ends only a proof reaches.

    `solved` says that the endgame solver proved the result, even a draw. A value beyond PROVEN is a
    win or loss that the search itself proved.
    """
    if solved or abs(value) > PROVEN:
        return float(np.sign(value))
    return SUREST * value / math.sqrt(value * value + work.decisive * work.decisive)


@inlined
def _plies_left(value: int, ply: int) -> int:
    """Return how many plies after `ply` a proven win or loss ends, or 0 for any other value."""
    return WIN - abs(value) - ply if abs(value) > PROVEN else 0


@kernel
def _think(
    game: Game, patterns: Patterns, state: State, work: Work, asked: Request, nodes: int, noise: int
) -> None:
    """Search each lane's position, and fill in its row of the verdicts."""
    records, lanes, streams, detail, _, verdicts = asked
    for row, lane in enumerate(lanes):
        pos = records[lane]
        stream = streams[lane]
        # The last argument is `every_move`: whether each legal move gets a value of its own.
        move, value, solved = choose(game, patterns, state, work, pos, stream, nodes, noise, False)
        verdicts.move[row] = move
        verdicts.value[row] = _unit_value(work, value, solved)
        verdicts.plies_left[row] = _plies_left(value, pos.ply)
        if detail != MOVE:
            verdicts.policy[row, move] = 1
        if detail != SCORES:
            continue
        # The scores take a search of their own, so that asking for them changes nothing above.
        solved = choose(game, patterns, state, work, pos, stream, nodes, noise, True).solved
        for cell in range(game.cells + 1):  # the last is the pass
            if game.is_legal(pos, cell):
                verdicts.scores[row, cell] = _unit_value(work, work.values[cell], solved)
                verdicts.plies_by_move[row, cell] = _plies_left(work.values[cell], pos.ply)
