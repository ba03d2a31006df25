"""The player `master` with a network from `train net`.

It is the player `net`, with settings that suit such a file. Its values are calibrated, and it can
score every legal move, which the Gumbel search alone does not.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.stop import Stop
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.rng import STREAM
from connectgen.players.evaluators import OwnEvaluator
from connectgen.players.identity import shipped_file
from connectgen.players.interface import POLICY, SCORES, Verdicts
from connectgen.players.net import Network
from connectgen.players.spec import PlayerSpec, make_spec

BATCH = 64  # the most trees at a time
MOST_NODES = 100_000  # in all the trees together
SCORED_AT_ONCE = 16  # positions, all of whose children are held in memory
SCORING_SHARE = 8  # each move's score takes a search with this part of the nodes


def _batch(spec: PlayerSpec) -> int:
    """Return how many trees to search side by side: fewer, the larger each is."""
    return int(min(BATCH, MOST_NODES // spec["nodes"] + 1))


def _as_net(spec: PlayerSpec, rules: Rules) -> PlayerSpec:
    """Return the `net` player that this `master` is."""
    path = spec["path"] or str(shipped_file(rules))
    return make_spec("net", {"path": path, "name": spec.label}).with_keys(
        sims=spec["nodes"] - 1,  # a node is one evaluation, and the first is the root's own
        noise=spec["temperature"],
        batch=_batch(spec),
        epsilon=spec["epsilon"],
    )


class NetworkMaster(Network):
    """`master` for a game that has a network. Its `spec` is that of the `net` player it becomes."""

    scores_are_values = True

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        net = _as_net(spec, rules)
        super().__init__(replace(net, digest=spec.digest), rules, stop)
        if not isinstance(self.evaluate, OwnEvaluator):
            raise UsageError(
                f"{net['path']} is not from connectgen train net: play it as net:path="
            )
        self.header = self.evaluate.header

    @staticmethod
    def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
        """Guess a move's cost from the number of evaluations and the size of the board."""
        return float(1e-6 * rules.cells * spec["nodes"])

    @staticmethod
    def games_at_once(spec: PlayerSpec) -> tuple[int, int]:
        """Ask for up to two games a tree. These networks are quick on small batches too."""
        return 1, 2 * _batch(spec)

    @staticmethod
    def memory(spec: PlayerSpec, rules: Rules) -> int:
        """Count the bytes of the `net` player that it becomes."""
        return Network.memory(_as_net(spec, rules), rules)

    def take_turns(
        self, positions: Positions, lanes: Array, streams: Array, detail: int
    ) -> tuple[Array, Verdicts]:
        """Play as `net` does, with calibrated values."""
        done, verdicts = super().take_turns(positions, lanes, streams, detail)
        return done, verdicts.calibrated(self.header, positions, done, detail)

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        """Judge as `net` does, but for SCORES give each move its own value as its score."""
        verdicts = super().think(positions, lanes, streams, detail)
        verdicts.scores[:] = np.nan
        if detail == SCORES:
            for first in range(0, len(lanes) or 1, SCORED_AT_ONCE):  # once with none, to compile
                rows = slice(first, first + SCORED_AT_ONCE)
                self._score(positions, lanes[rows], verdicts.scores[rows])
        return verdicts.calibrated(self.header, positions, lanes, detail)

    @cached_property
    def _scorer(self) -> Network:
        """A smaller search with no noise, for the positions after each move."""
        nodes = max((self.spec["sims"] + 1) // SCORING_SHARE, 1)
        spec = self.spec.with_keys(sims=nodes - 1, noise=0.0)
        return Network(spec, self.rules, self.stop, self.evaluate)

    def _score(self, positions: Positions, lanes: Array, scores: Array) -> None:
        """Fill in `scores`, a row for each lane, by playing every legal move and searching it."""
        parents, moves = np.nonzero(positions.view(lanes).legal)
        children = Positions(self.rules, len(moves))
        children.as_bytes[:] = positions.as_bytes[lanes[parents]]
        children.play(np.arange(len(moves)), moves)
        live = np.flatnonzero(children.records["end"] == 0)
        values = children.results
        self._scorer.set_rules(self.rules)
        streams = np.zeros(len(moves), STREAM)
        values[live] = self._scorer.think(children, live, streams, POLICY).value
        goes_on = children.records["side"] == positions.records["side"][lanes[parents]]
        scores[parents, moves] = np.where(goes_on, values, -values)
