"""Playing the openings of many games at once, before the players take over.

An opening is either given by the user or random. Random ones may be *balanced*: drawn again until
a judge finds the position *level*, with neither side clearly ahead. A *lane* is one game's place
among the positions, and a *stream* is its random numbers.
"""

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.stop import Stop
from connectgen.games.playing.positions import Positions
from connectgen.games.playing.redrawing import skip_ended_openings
from connectgen.jit import rng
from connectgen.players.interface import TARGETS, Player
from connectgen.players.registry import make_player
from connectgen.players.skill import RANDOM
from connectgen.selfplay.settings import Settings

LEVEL = 0.15  # the largest value, for either side, of an opening that counts as level
MOST_DRAWS = 100  # the tries to find a level opening


class Opener:
    """Starts games in the lanes of `positions`, with the opening that the settings ask for."""

    def __init__(self, settings: Settings, positions: Positions, stop: Stop) -> None:
        self.settings = settings
        self.positions = positions
        self.scratch = Positions(settings.rules).records[0]
        self.random = make_player(RANDOM, settings.rules, stop)
        self.judge = None
        if settings.balancer:
            self.judge = make_player(settings.balancer, settings.rules, stop)

    def play(self, numbers: Array, streams: Array) -> Array | None:
        """Start the games of these numbers in the first lanes.

        Returns which of the openings are level, or None if they are not balanced.
        """
        settings = self.settings
        lanes = np.arange(len(numbers))
        if settings.paired:  # both games of a pair get the opening of the pair's number
            numbers = numbers // 2
            streams = rng.streams_for(settings.seed, rng.OPENING, numbers)
        if settings.openings:
            self.positions.reset(lanes)
            settings.openings.play(self.positions, numbers)
            return None
        self._draw(lanes, streams)
        return self._balance(self.judge, lanes, streams) if self.judge else None

    def skip_ended(self, lanes: Array, streams: Array) -> None:
        """Move the streams past any openings that would end the game, or stop within a round.

        This does nothing unless the opening is the default one.
        """
        if self.settings.redrawn:
            game = self.positions.game
            skip_ended_openings(game, self.scratch, self.settings.opening, streams, lanes)

    def _draw(self, lanes: Array, streams: Array) -> None:
        """Start these lanes afresh, and play the random plies."""
        self.skip_ended(lanes, streams)
        self.positions.reset(lanes)
        for _ in range(min(self.settings.opening, self.settings.rules.max_plies)):
            self.positions.play(lanes, self.random.choose(self.positions, lanes, streams))
            lanes = lanes[self.positions.records["end"][lanes] == 0]

    def _balance(self, judge: Player, lanes: Array, streams: Array) -> Array:
        """Draw each opening again until it is level, or else keep the most level one.

        Returns, for each lane, whether its opening is level.
        """
        positions = self.positions
        count = len(lanes)
        best = positions.as_bytes[:count].copy()
        least_lead = np.full(count, np.inf)
        for _ in range(MOST_DRAWS):
            live = lanes[positions.records["end"][lanes] == 0]
            # The judge has streams of its own, so that judging uses up none of the games' numbers.
            lead = abs(judge.judge(positions, live, np.zeros(count, rng.STREAM), TARGETS).value)
            improved = live[lead < least_lead[live]]
            best[improved] = positions.as_bytes[improved]
            least_lead[live] = np.minimum(least_lead[live], lead)
            lanes = lanes[least_lead[lanes] > LEVEL]
            if not len(lanes):
                break
            self._draw(lanes, streams)
        positions.as_bytes[:count] = best
        return least_lead <= LEVEL
