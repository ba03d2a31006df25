"""`net`: a search guided by the user's network, which is given full batches of positions."""

import math
from collections.abc import Callable

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.stop import Stop
from connectgen.games.interface import build_game
from connectgen.games.playing.planes import Planes
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.decorators import fixed_for
from connectgen.jit.methods import pins_of
from connectgen.jit.rng import sample
from connectgen.players.evaluators import Evaluator
from connectgen.players.interface import MOVE, Player, Verdicts, tempered
from connectgen.players.search import gumbel
from connectgen.players.spec import PlayerSpec

GAMES_A_TREE = 20  # in flight, so that the last games of a chunk leave few trees idle
_NO_ANSWERS = (np.empty(0, np.float32),) * 2


LEAD_WEIGHT = 0.2  # of a network's value, in a game that is counted: see `gumbel.Style`


def style_for(rules: Rules, sims: int) -> gumbel.Style:
    """The search that suits the networks of `train net`."""
    teaching = rules.teaching
    return gumbel.Style(
        considered=min(max(sims // 4, 4), 16),
        least_spread=0.05,
        surest=0.999,
        selective=True,
        first_pass=teaching.first_pass,
        haste=teaching.haste,
        lead_weight=LEAD_WEIGHT * rules.has_margin,
    )


class Network(Player):
    searches = True
    scores_apart = True

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        self.evaluate = Evaluator(spec, rules)
        self.batch = spec["batch"]
        is_ours = self.evaluate.header is not None
        style = style_for(rules, spec["sims"]) if is_ours else gumbel.Style()
        self.forest = gumbel.Forest.planted(rules, self.batch, spec["sims"], spec["noise"], style)
        self.planes = Planes.blank(rules, self.batch, np.float32, hints=is_ours)
        self.rows = 0
        self.pins = pins_of(self.game)
        self.advance: Callable[..., bool] | None = None

    @staticmethod
    def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
        return float(2e-7 * rules.cells * (spec["sims"] + 1))

    @staticmethod
    def games_at_once(spec: PlayerSpec) -> tuple[int, int]:
        return spec["batch"], GAMES_A_TREE * spec["batch"]

    @staticmethod
    def memory(spec: PlayerSpec, rules: Rules) -> int:
        node = gumbel.NODE.itemsize + (rules.cells + 1) * gumbel.EDGE.itemsize
        games = GAMES_A_TREE * build_game(rules).start.itemsize
        return int(spec["batch"] * ((spec["sims"] + 1) * node + games))

    def set_rules(self, rules: Rules) -> None:
        super().set_rules(rules)
        self.evaluate.set_rules(rules)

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
        searched = np.zeros(
            len(positions.records) + 1, np.bool_
        )  # an IDLE tree marks the extra entry
        searched[self.forest.trees["lane"]] = True
        scores, policy = np.empty((2, len(lanes), self.rules.cells + 1), np.float32)
        verdicts = Verdicts.blank(self.rules, len(lanes), MOVE)._replace(
            scores=scores, policy=policy
        )
        counts = np.array([0, 0, self.rows])
        work = gumbel.Work(lanes[~searched[lanes]], counts, np.empty_like(lanes), verdicts)
        state = self.game, self.pins, positions.records, streams, self.forest, work
        answers = _NO_ANSWERS
        shape = self.planes.shaped(self.rules).shape[1:]
        size = math.prod(shape)
        self.advance = self.advance or fixed_for(gumbel.advance, *state, *answers, self.planes)
        while self.advance(*state, *answers, self.planes):
            self.stop.check()
            _, done, self.rows = counts.tolist()
            if self.rows < self.batch and done >= wanted:
                found = Verdicts(*(column[:done] for column in verdicts))
                return work.finished[:done], self._finish(found, streams, work.finished[:done])
            answers = self.evaluate(self.planes.flat[: self.rows * size].reshape(-1, *shape))
            self.rows = counts[gumbel.ROWS] = 0
            # The next batch goes to new memory, since the evaluator may have kept this one.
            self.planes = Planes(np.empty_like(self.planes.flat), *self.planes[1:])
        raise self.evaluate.blame(*answers)

    def _finish(self, verdicts: Verdicts, streams: Array, lanes: Array) -> Verdicts:
        if temperature := self.spec["temperature"]:
            weights = np.nan_to_num(verdicts.scores) if self.spec["sims"] else verdicts.policy
            verdicts.move[:] = sample(tempered(weights, temperature), streams, lanes)
        np.copyto(verdicts.scores, verdicts.policy, where=~np.isnan(verdicts.scores))
        return verdicts
