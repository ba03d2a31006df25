"""`master` as a player: its search's whole numbers, as values from -1 to 1."""

import math

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.stop import Stop
from connectgen.engine.positions import Positions
from connectgen.games.interface import Game
from connectgen.games.patterns import PROVEN, WIN, Expertise, Patterns, State
from connectgen.games.spec import Rules
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.records import new_record
from connectgen.players.interface import MOVE, SCORES, Player, Request, Verdicts
from connectgen.players.master.deepening import choose
from connectgen.players.master.search import Work, new_work
from connectgen.players.master.weights import expertise_for, load_patterns
from connectgen.players.spec import PlayerSpec

NOISE = 8  # at a temperature of 1, the noise is a decisive lead divided by this


def new_state(expertise: Expertise, stop: Stop) -> State:
    """It holds the address of the flag, so `stop` must outlive it."""
    return new_record(expertise.state, stop_at=stop.flag.ctypes.data, salt=1)


class Master(Player):
    searches = True

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        expertise = expertise_for(rules)
        self.patterns = load_patterns(rules, spec["path"], spec.digest)
        self.state, self.work = new_state(expertise, stop), new_work(expertise.style, spec["nodes"])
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
        return asked.verdicts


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
        pos, stream = records[lane], streams[lane]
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
