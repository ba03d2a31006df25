"""`master` as a player: its weights, and its search's whole numbers as values from -1 to 1."""

import math
from functools import lru_cache
from pathlib import Path

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.stop import Stop
from connectgen.games.interface import Game, Position
from connectgen.games.outcomes import EVERY_VALUE, FIRST_BEST, Question
from connectgen.games.patterns import PROVEN, WIN, Expertise, Patterns, State
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.records import new_record
from connectgen.players.interface import MOVE, SCORES, Player, Request, Verdicts
from connectgen.players.master.deepening import choose, start
from connectgen.players.master.search import INFINITY, Work, new_work
from connectgen.players.model_file import Header, Model, load_model
from connectgen.players.spec import SHIPPED, PlayerSpec

NOISE = 8  # at a temperature of 1, the noise is a decisive lead divided by this


KIND = "patterns"


def expertise_for(rules: Rules) -> Expertise:
    if expertise := rules.expertise():
        return expertise
    raise UsageError(
        "patterns serve 8x8 Othello, five in a row from 9x9, Connect Four, nineboard and ultimate, "
        f"and master has none for {rules}: make it a network with connectgen train net, or use "
        + ("perfect" if rules.max_plies <= 32 and rules.cells <= 20 else "mcts:sims=20000")
    )


def as_model(rules: Rules, weights: Array, ties: Array, command: str) -> Model:
    """Weights that only repeat another are stored as zeros, which compress to nothing."""
    stored = np.where(ties[0] == np.arange(len(weights)), weights, np.int16(0))
    return Model(Header(KIND, rules, command), {"weights": stored})


@lru_cache(maxsize=4)
def load_patterns(rules: Rules, path: str = "", digest: str = "") -> tuple[Patterns, Header]:
    """With the shipped weights, unless there is a `path`. Searches only read, so may share."""
    expertise = expertise_for(rules)
    file = Path(path) if path else SHIPPED / f"{expertise.name}.npz"

    def suits(theirs: Rules) -> bool:
        return (other := theirs.expertise()) is not None and other.name == expertise.name

    patterns = expertise.build()
    weights = patterns.tables["weights"]
    model = load_model(file, KIND, rules, digest, suits)
    weights[:] = model.array("weights", weights.shape, np.int16)[expertise.ties()[0]]
    return patterns, model.header


def new_state(expertise: Expertise, stop: Stop) -> State:
    """It holds the address of the flag, so `stop` must outlive it."""
    return new_record(expertise.state, stop_at=stop.flag.ctypes.data, salt=1)


class Master(Player):
    searches = True
    scores_apart = True
    scores_are_values = True

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        expertise = expertise_for(rules)
        self.patterns, self.header = load_patterns(rules, spec["path"], spec.digest)
        self.state = new_state(expertise, stop)
        self.work = new_work(expertise.style, spec["nodes"])
        self.noise = round(spec["temperature"] * expertise.style.decisive / NOISE)

    @staticmethod
    def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
        return float(1e-7 * spec["nodes"] * min(60 / rules.max_plies, 1))  # most games are short

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        asked = self.request(positions, lanes, streams, detail)
        _think(
            self.game, self.patterns, self.state, self.work, asked, self.spec["nodes"], self.noise
        )
        self.stop.check()
        return asked.verdicts.calibrated(self.header, positions, lanes, detail)


@inlined
def _as_unit(work: Work, value: int, solved: bool) -> float:
    """Only a proof gives 1 or -1."""
    if solved or abs(value) > PROVEN:
        return float(np.sign(value))
    return 0.999 * value / math.sqrt(value * value + work.decisive * work.decisive)


@inlined
def _plies_left(value: int, ply: int) -> int:
    return WIN - abs(value) - ply if abs(value) > PROVEN else 0


@kernel
def _think(
    game: Game, patterns: Patterns, state: State, work: Work, asked: Request, nodes: int, noise: int
) -> None:
    records, lanes, streams, detail, _, verdicts = asked
    for row, lane in enumerate(lanes):
        pos = records[lane]
        stream = streams[lane]
        move, value, solved = choose(game, patterns, state, work, pos, stream, nodes, noise, False)
        verdicts.move[row], verdicts.value[row] = move, _as_unit(work, value, solved)
        verdicts.plies_left[row] = _plies_left(value, pos.ply)
        if detail != MOVE:
            verdicts.policy[row, move] = 1
        if detail != SCORES:
            continue
        # The scores take a search of their own, so that asking for them changes nothing above.
        solved = choose(game, patterns, state, work, pos, stream, nodes, noise, True).solved
        for cell in range(game.cells + 1):
            if game.is_legal(pos, cell):
                verdicts.scores[row, cell] = _as_unit(work, work.values[cell], solved)
                verdicts.plies_by_move[row, cell] = _plies_left(work.values[cell], pos.ply)


class LeadSolver:
    """The solver behind `perfect:margin=true`, whose values are final leads, not games' lengths."""

    advice = "use later positions"

    def __init__(self, rules: Rules, stop: Stop) -> None:
        if not (expertise := rules.lead_solver()):
            raise UsageError(f"player perfect: margin=true is for othello, not {rules}")
        # The weights only order the moves, so a board that has none is merely slower to solve.
        self.patterns = load_patterns(rules)[0] if rules.expertise() else expertise.build()
        self.state = new_state(expertise, stop)
        self.point = expertise.point
        self.scratch = Positions(rules)

    def value_moves(self, question: Question, stop: Array, values: Array) -> int:
        game = self.scratch.game
        child = self.scratch.records[0]
        return _value_moves(game, self.patterns, self.state, child, question, self.point, values)

    def forget(self) -> None:
        pass


@kernel
def _value_moves(
    game: Game,
    patterns: Patterns,
    state: State,
    child: Position,
    question: Question,
    point: int,
    values: Array,
) -> int:
    for row, lane in enumerate(question.lanes):
        pos = question.records[lane]
        slot = 0
        start(patterns, state, pos, question.budget)
        best = patterns.solve(state, -INFINITY, INFINITY)
        while question.order[row, slot] >= 0:
            game.copy(child, pos)
            game.play(child, question.order[row, slot])
            patterns.begin(state, child)  # the table stays, since the salt does
            worst = -INFINITY if question.wanted == EVERY_VALUE else best - point
            lead = -patterns.solve(state, -best, -worst)
            values[row, slot] = min(lead, best) // point
            slot = slot + 1
            if lead >= best and question.wanted == FIRST_BEST:
                break
        if state.nodes_left < 0:
            return row
    return len(question.lanes)
