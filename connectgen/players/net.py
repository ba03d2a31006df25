"""`net`: a search guided by the user's network, which is given full batches of positions."""

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.stop import Stop
from connectgen.games.planes import Planes
from connectgen.games.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.pinning import pins_of
from connectgen.jit.rng import sample
from connectgen.players import gumbel
from connectgen.players.evaluators import Evaluator
from connectgen.players.interface import POLICY, Player, Verdicts, tempered
from connectgen.players.spec import PlayerSpec

GAMES_A_TREE = 8  # in flight, so that the last games of a chunk leave few trees idle


class Network(Player):
    searches = True
    rows: int  # of the batch that is being filled

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        self.evaluate, self.batch = Evaluator(spec, rules), spec["batch"]
        self.forest = gumbel.Forest.planted(rules, self.batch, spec["sims"], spec["noise"])
        self._start_batch()

    @staticmethod
    def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
        return float(2e-7 * rules.cells * (spec["sims"] + 1))

    @staticmethod
    def games_at_once(spec: PlayerSpec) -> tuple[int, int]:
        return spec["batch"], GAMES_A_TREE * spec["batch"]

    @staticmethod
    def memory(spec: PlayerSpec, rules: Rules) -> int:
        node = gumbel.NODE.itemsize + (rules.cells + 1) * gumbel.EDGE.itemsize
        return int(spec["batch"] * (spec["sims"] + 1) * node)

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        finished, verdicts = self._search(positions, lanes, streams, wanted=len(lanes))
        order = np.argsort(finished)[np.argsort(np.argsort(lanes))]
        return Verdicts(*(column[order] if len(column) else column for column in verdicts))

    def take_turns(
        self, positions: Positions, lanes: Array, streams: Array, detail: int
    ) -> tuple[Array, Verdicts]:
        """Returns as soon as a batch would not be full, and keeps the other searches going."""
        return self._search(positions, lanes, streams, wanted=min(len(lanes), 1))

    def _search(
        self, positions: Positions, lanes: Array, streams: Array, wanted: int
    ) -> tuple[Array, Verdicts]:
        searched = np.zeros(len(positions.records) + 1, np.bool_)  # IDLE marks the spare one
        searched[self.forest.trees["lane"]] = True
        waiting, pins = lanes[~searched[lanes]], pins_of(self.game)
        verdicts = Verdicts.blank(self.rules, len(lanes), POLICY)
        counts = np.array([0, 0, self.rows])
        work = gumbel.Work(waiting, counts, np.empty_like(lanes), verdicts)
        while True:
            self.stop.check()
            gumbel.gather(
                self.game, pins, positions.records, streams, self.forest, work, self.planes
            )
            self.rows, done = counts[gumbel.ROWS], counts[gumbel.FINISHED]
            if self.rows < self.batch and done >= wanted:
                found = Verdicts(*(column[:done] for column in verdicts))
                return work.finished[:done], self._finish(found, streams, work.finished[:done])
            gumbel.absorb(self.forest, *self.evaluate(self.planes.shaped(self.rules)[: self.rows]))
            counts[gumbel.ROWS] = 0
            self._start_batch()

    def _start_batch(self) -> None:
        """In new memory, since the evaluator may have kept the last."""
        self.planes, self.rows = Planes.blank(self.rules, self.batch, np.float32), 0

    def _finish(self, verdicts: Verdicts, streams: Array, lanes: Array) -> Verdicts:
        if temperature := self.spec["temperature"]:
            weights = np.nan_to_num(verdicts.scores) if self.spec["sims"] else verdicts.policy
            verdicts.move[:] = sample(tempered(weights, temperature), streams, lanes)
        np.copyto(verdicts.scores, verdicts.policy, where=~np.isnan(verdicts.scores))
        return verdicts
