"""What every player offers: a move, or a full judgement, for many positions at once."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.stop import Stop
from connectgen.games.interface import build_game
from connectgen.games.positions import Positions
from connectgen.games.spec import Rules
from connectgen.players.spec import PlayerSpec

# How much a player is asked for. Each step costs a search more than the last.
MOVE, POLICY, SCORES = range(3)


class Verdicts(NamedTuple):
    """A row for each position. For a bare MOVE, only `move` is certain to be filled."""

    move: Array  # a cell
    value: Array  # -1 to 1, for the side to move
    plies_left: Array  # where a win or loss is proven, and otherwise 0
    scores: Array  # by cell, higher is better; NaN for a move not considered
    policy: Array  # by cell: the chance of each move

    @classmethod
    def blank(cls, rules: Rules, rows: int, detail: int) -> "Verdicts":
        by_cell = (0 if detail == MOVE else rows, rules.cells + 1)
        return cls(
            np.zeros(rows, np.int64),
            np.zeros(rows, np.float32),
            np.zeros(rows, np.int64),
            np.full(by_cell, np.nan, np.float32),
            np.zeros(by_cell, np.float32),
        )


class Player(ABC):
    """A verdict depends only on the position and its stream, never on what was asked before."""

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        self.spec, self.rules, self.stop = spec, rules, stop
        self.game = build_game(rules)

    @staticmethod
    def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
        """A guess at the cost of a move, good to a factor of ten or so."""
        return 2e-6

    @abstractmethod
    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        """Judge the unfinished positions in `lanes`, drawing on `streams[lanes]`.

        The policy may be left as weights. Called with no lanes, this only compiles.
        """

    def choose(self, positions: Positions, lanes: Array, streams: Array) -> Array:
        return self.think(positions, lanes, streams, MOVE).move

    def judge(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        """A verdict with its policy as shares, which leaves the positions exactly as they were."""
        with positions.unchanged(lanes):
            verdicts = self.think(positions, lanes, streams, detail)
        verdicts.policy[:] /= verdicts.policy.sum(axis=1, keepdims=True)
        return verdicts

    def close(self) -> None:  # noqa: B027
        """Release whatever lives outside this process."""


def best_moves(scores: Array) -> Array:
    """Which moves share the top score of their row."""
    best: Array = scores == np.nanmax(scores, axis=1, keepdims=True, initial=-np.inf)
    return best
