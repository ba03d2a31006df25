"""The player `net`: the Gumbel search, guided by a network.

A network is quick only on a full batch, so this player searches `batch` positions side by side,
each in a tree of its own. It calls the search's kernel and the evaluator in turn.
"""

from collections.abc import Callable
from functools import lru_cache
from math import isqrt, prod

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import RunError
from connectgen.core.stop import Stop
from connectgen.games.interface import build_game
from connectgen.games.playing.planes import Planes
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.decorators import fixed_for
from connectgen.jit.methods import pins_of
from connectgen.jit.rng import STREAM, sample
from connectgen.players.evaluators import Evaluator, OwnEvaluator, open_evaluator
from connectgen.players.interface import MOVE, Player, Verdicts, tempered
from connectgen.players.search import gumbel
from connectgen.players.search.forest import EDGE, NODE, NONE, Forest, Style
from connectgen.players.search.gumbel_selection import FEWEST_CONSIDERED
from connectgen.players.spec import PlayerSpec

GAMES_A_TREE = 20  # in flight, so that the last games of a chunk leave few trees idle
LEAD_WEIGHT = 0.2  # the share of a network's value that the margin makes up, in a counted game
# `Style.least_spread` grows from the first of these to the second, with the size of the search.
LEAST_SPREAD = 0.05
LONG_SEARCH_SPREAD = 0.5
SPREAD_A_SIM = 1 / 1200
_NO_ANSWERS = np.empty(0, np.float32)


def style_for(rules: Rules, sims: int) -> Style:
    """Return the settings of the search that suit the networks of `train net`."""
    teaching = rules.teaching
    # A long search magnifies the differences between moves, and would follow the network's noise.
    # In a game that is counted, though, small differences are real points.
    least_spread = LEAST_SPREAD
    if not rules.has_margin:
        least_spread = min(max(sims * SPREAD_A_SIM, LEAST_SPREAD), LONG_SEARCH_SPREAD)
    return Style(
        max_considered=min(max(isqrt(sims), FEWEST_CONSIDERED), 16),
        least_spread=least_spread,
        value_limit=0.999,
        proves=True,
        first_pass=teaching.first_pass,
        haste=teaching.haste,
        lead_weight=LEAD_WEIGHT if rules.has_margin else 0.0,
        swap=rules.cells if rules.has_swap else NONE,
    )


@lru_cache(maxsize=16)
def _kernel_for(rules: Rules, style: Style) -> Callable[..., bool]:
    """Return the search's kernel for a game. Finding its types takes longer than a small search."""
    game = build_game(rules)
    no_lanes = np.arange(0)
    return fixed_for(
        gumbel.advance,
        game,
        pins_of(game),
        Positions(rules).records,
        np.empty(0, STREAM),
        Forest.allocate(rules, 1, 0, 0.0, style),
        gumbel.Work(no_lanes, no_lanes, no_lanes, Verdicts.blank(rules, 0, MOVE)),
        _NO_ANSWERS,
        _NO_ANSWERS,
        Planes.blank(rules, 0, np.float32),
    )


class Network(Player):
    """A player that searches with a network, and may keep searches going between its turns."""

    searches = True
    scores_apart = True

    def __init__(
        self, spec: PlayerSpec, rules: Rules, stop: Stop, evaluator: Evaluator | None = None
    ) -> None:
        """Open the network that `spec` names, unless another player's `evaluator` is given."""
        super().__init__(spec, rules, stop)
        self.evaluate = evaluator or open_evaluator(spec, rules)
        self.batch = spec["batch"]
        is_ours = isinstance(self.evaluate, OwnEvaluator)
        style = style_for(rules, spec["sims"]) if is_ours else Style()
        self.forest = Forest.allocate(rules, self.batch, spec["sims"], spec["noise"], style)
        room = self.batch + style.max_considered  # a batch ends with a whole round
        self.planes = Planes.blank(rules, room, np.float32, hints=is_ours)
        self.rows = 0  # the leaves in `planes` that wait for the network
        self.pins = pins_of(self.game)
        self.advance = _kernel_for(rules, style)

    @staticmethod
    def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
        """Guess a move's cost from the number of evaluations and the size of the board."""
        return float(2e-7 * rules.cells * (spec["sims"] + 1))

    @staticmethod
    def games_at_once(spec: PlayerSpec) -> tuple[int, int]:
        """Ask for a game for every tree at least, and for many more to take their places."""
        return spec["batch"], GAMES_A_TREE * spec["batch"]

    @staticmethod
    def memory(spec: PlayerSpec, rules: Rules) -> int:
        """Count the bytes of the trees, and of the positions that wait for them."""
        node = 2 * NODE.itemsize + (rules.cells + 2) * EDGE.itemsize  # and a forced move's
        games = GAMES_A_TREE * build_game(rules).start.itemsize
        return int(spec["batch"] * ((spec["sims"] + 1) * node + games))

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        """Search every lane to the end, and return the verdicts in the order of `lanes`."""
        finished, verdicts = self._search(positions, lanes, streams, wanted=len(lanes))
        ranks = lanes.argsort().argsort()
        order = finished.argsort()[ranks]
        return Verdicts(*(column[order] if len(column) else column for column in verdicts))

    def take_turns(
        self, positions: Positions, lanes: Array, streams: Array, detail: int
    ) -> tuple[Array, Verdicts]:
        """Return finished searches as soon as a batch would not be full. The others go on later."""
        return self._search(positions, lanes, streams, wanted=min(len(lanes), 1))

    def _search(
        self, positions: Positions, lanes: Array, streams: Array, wanted: int
    ) -> tuple[Array, Verdicts]:
        """Search until `wanted` lanes are finished and the next batch would not be full.

        Returns the finished lanes, and their verdicts.
        """
        has_tree = np.zeros(len(positions.records) + 1, bool)  # IDLE trees mark the extra entry
        has_tree[self.forest.trees["lane"]] = True
        # The kernel clears each row that it fills, and most calls fill only a few.
        scores, policy = np.empty((2, len(lanes), self.rules.cells + 1), np.float32)
        verdicts = Verdicts.blank(self.rules, len(lanes), MOVE)
        verdicts = verdicts._replace(scores=scores, policy=policy)
        counts = np.array([0, 0, self.rows])  # by gumbel.TAKEN, FINISHED and ROWS
        work = gumbel.Work(lanes[~has_tree[lanes]], counts, np.empty_like(lanes), verdicts)

        state = (self.game, self.pins, positions.records, streams, self.forest, work)
        logits = values = _NO_ANSWERS
        shape = self.planes.shaped(self.rules).shape
        while self.advance(*state, logits, values, self.planes):
            self.stop.check()
            _, done, self.rows = counts.tolist()
            if self.rows < self.batch and done >= wanted:
                finished = work.finished[:done]
                found = Verdicts(*(column[:done] for column in verdicts))
                return finished, self._finish(found, streams, finished)
            leaves = self.planes.flat[: prod(shape)].reshape(shape)[: self.rows]
            logits, values = self.evaluate(leaves, self.rules)
            self.rows = counts[gumbel.ROWS] = 0
            # The next batch goes to new memory, since the evaluator may have kept this one.
            self.planes = Planes(np.empty_like(self.planes.flat), *self.planes[1:])

        # The kernel has refused the network's answers.
        if not logits.max() < np.inf or np.isnan(values).any():
            raise RunError(f"{self.evaluate.name} returned NaN or infinity")
        raise RunError(
            f"{self.evaluate.name} returned a value of size {abs(values).max():g}, out of the "
            "range from -1 to 1: end the value head with tanh"
        )

    def _finish(self, verdicts: Verdicts, streams: Array, lanes: Array) -> Verdicts:
        """Draw the moves by any temperature, and replace the visits in `scores` by the policy."""
        if temperature := self.spec["temperature"]:
            weights = np.nan_to_num(verdicts.scores) if self.spec["sims"] else verdicts.policy
            verdicts.move[:] = sample(tempered(weights, temperature), streams, lanes)
        np.copyto(verdicts.scores, verdicts.policy, where=~np.isnan(verdicts.scores))
        return verdicts
