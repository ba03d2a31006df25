"""`master` with a network from `train net`: the player `net`, with settings that suit the file."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.stop import Stop
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.rng import STREAM
from connectgen.players.interface import POLICY, SCORES, Verdicts
from connectgen.players.net import Network
from connectgen.players.spec import SHIPPED, PlayerSpec, make_spec

# trees at a time, and the nodes in all of them
BATCH = 64
MOST_NODES = 100_000
SCORING_SHARE = 8  # each move's score takes a search with this part of the nodes


def _batch(spec: PlayerSpec) -> int:
    return int(min(BATCH, MOST_NODES // spec["nodes"] + 1))


def _as_net(spec: PlayerSpec, rules: Rules) -> PlayerSpec:
    """A node is one evaluation, and the first is the root's own."""
    path = spec["path"] or str(SHIPPED / f"{rules.teaching.shipped}.onnx")
    keys = {
        "sims": spec["nodes"] - 1,
        "noise": spec["temperature"],
        "batch": _batch(spec),
        "epsilon": spec["epsilon"],
    }
    return make_spec("net", {"path": path, "name": spec.label}).with_keys(**keys)


class NetworkMaster(Network):
    scores_are_values = True

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        net = _as_net(spec, rules)
        super().__init__(replace(net, digest=spec.digest), rules, stop)
        if not self.evaluate.header:
            raise UsageError(
                f"{net['path']} is not from connectgen train net: play it as net:path="
            )
        self.header = self.evaluate.header

    @staticmethod
    def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
        return float(1e-6 * rules.cells * spec["nodes"])

    @staticmethod
    def games_at_once(spec: PlayerSpec) -> tuple[int, int]:
        return 1, 2 * _batch(spec)

    @staticmethod
    def memory(spec: PlayerSpec, rules: Rules) -> int:
        return Network.memory(_as_net(spec, rules), rules)

    def take_turns(
        self, positions: Positions, lanes: Array, streams: Array, detail: int
    ) -> tuple[Array, Verdicts]:
        done, verdicts = super().take_turns(positions, lanes, streams, detail)
        return done, verdicts.calibrated(self.header, positions, done, detail)

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        verdicts = super().think(positions, lanes, streams, detail)
        verdicts.scores[:] = np.nan
        if detail == SCORES:
            for rows in np.split(np.arange(len(lanes)), range(BATCH // 4, len(lanes), BATCH // 4)):
                self._score(positions, lanes[rows], rows, verdicts.scores)
        return verdicts.calibrated(self.header, positions, lanes, detail)

    @cached_property
    def _scorer(self) -> Network:
        sims = self.spec["sims"] // SCORING_SHARE
        return Network(self.spec.with_keys(sims=sims, noise=0.0), self.rules, self.stop)

    def _score(self, positions: Positions, lanes: Array, rows: Array, scores: Array) -> None:
        """The search tries only a few moves, so each legal one is played and searched apart."""
        parents, moves = np.nonzero(positions.view(lanes).legal)
        children = Positions(self.rules, len(moves))
        children.as_bytes[:] = positions.as_bytes[lanes[parents]]
        children.play(np.arange(len(moves)), moves)
        live = np.flatnonzero(children.records["end"] == 0)
        values = -children.results
        self._scorer.set_rules(self.rules)
        values[live] = -self._scorer.think(
            children, live, np.zeros(len(moves), STREAM), POLICY
        ).value
        scores[rows[parents], moves] = values
