"""What the players from `train` share: a model file, and playing its favourite legal move."""

from abc import abstractmethod
from pathlib import Path

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.stop import Stop
from connectgen.engine.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.rng import sample
from connectgen.players.interface import POLICY, Player, Verdicts, best_moves
from connectgen.players.model_file import load_model
from connectgen.players.spec import PlayerSpec


class Learned(Player):
    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        self.model = load_model(self.file(), spec.name, rules, spec.digest)

    def file(self) -> Path:
        return Path(self.spec["path"])

    @abstractmethod
    def favour(self, positions: Positions, lanes: Array) -> Array:
        """How much the model likes each move: a row for each lane, NaN where illegal."""

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        verdicts = Verdicts.blank(self.rules, len(lanes), POLICY)
        scores = verdicts.scores
        scores[:] = self.favour(positions, lanes)
        verdicts.policy[:] = best_moves(-scores if self.spec["mode"] == "worst" else scores)
        verdicts.move[:] = sample(verdicts.policy, streams, lanes)
        verdicts.value[:] = np.clip(scores[np.arange(len(lanes)), verdicts.move], -1, 1)
        return verdicts
