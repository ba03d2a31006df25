"""Playing a range of games: the driver seats the players, picks a loop, and makes the batch.

The two loops give the same games. The skills, which are the players 1 to 5, take a few nanoseconds
a move, so they play whole games inside one jitted loop, in `skill_games`. Every other player is
asked for a move in many games at once, in `stepwise`, which lets it live in Python and be compiled
on its own.

A *seat* is a player as it sits down to one game: `shuffle` stands for five seats, one of each
skill. A *stream* is one game's random numbers, which follow from the seed and the game's number.
"""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Self

import numpy as np

from connectgen.core.batch import Array, Batch, concatenate, offsets_of
from connectgen.core.errors import Argument, UsageError
from connectgen.core.numbers import SKILLS
from connectgen.core.stop import Stop
from connectgen.games.playing.positions import Positions
from connectgen.jit import rng
from connectgen.jit.simd.wide import WIDTH
from connectgen.players.interface import PositionError
from connectgen.players.registry import make_player
from connectgen.players.spec import PlayerSpec
from connectgen.selfplay.opener import Opener
from connectgen.selfplay.settings import Settings
from connectgen.selfplay.skill_games import play_skills
from connectgen.selfplay.stepwise import StepwiseLoop, TargetLog

MAX_IN_FLIGHT = 1000  # games in the stepwise loop, unless a player asks for more


def require_search(settings: Settings, players: Iterable[PlayerSpec]) -> None:
    """Refuse to record targets, which are searches' values and policies, if no player searches."""
    if settings.targets and not any(spec.kind.searches for spec in players):
        raise UsageError(
            Argument("targets"),
            " records searches: add a player such as mcts or net, or one of your own "
            "that gives values",
        )


class SelfPlay:
    """One worker's players, ready to play any games. Use it in a `with`, to end outside engines.

    `stepwise` asks for the stepwise loop even where the skills' own would do.
    """

    def __init__(self, settings: Settings, stop: Stop, stepwise: bool = False) -> None:
        self.settings = settings
        self.stop = stop
        sides = [
            [seat for spec in side for seat in spec.seats()]
            for side in (settings.players_x, settings.players_o)
        ]
        self.seats = list(dict.fromkeys(sides[0] + sides[1]))
        # What each side draws from, as indices into `seats`. A repeat makes a seat likelier.
        self.choices = [np.array([self.seats.index(seat) for seat in side]) for side in sides]
        only_skills = all(seat.name in SKILLS for seat in self.seats)
        has_special_opening = bool(settings.paired or settings.openings or settings.balancer)
        self.stepwise = stepwise or has_special_opening or not only_skills
        # The number of games that are played side by side.
        self.lanes = max(MAX_IN_FLIGHT, settings.games_at_once[1]) if self.stepwise else WIDTH
        self.positions = Positions(settings.rules, self.lanes)
        with ExitStack() as closing:  # if one player cannot start, end those that have
            players = []
            if self.stepwise:
                for seat in self.seats:
                    players.append(make_player(seat, settings.rules, stop, settings.forfeit))
                    closing.callback(players[-1].close)
            if not settings.paired:  # in a tournament, some pairings may have no searcher
                searchers = (each.spec for each in players if each.searches and each.has_opinion())
                require_search(settings, searchers)
            self.opener = Opener(settings, self.positions, stop)
            self.loop = StepwiseLoop(self.positions, self.seats, players, stop)
            # Load or compile every kernel here, so that no game's time includes that.
            self.play(range(0))
            self.loop.warm_up()
            self._closing = closing.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    def play(self, games: range) -> Batch:
        """Play the games of these numbers."""
        settings = self.settings
        if self.stepwise and len(games) > self.lanes:
            starts = range(0, len(games), self.lanes)
            return concatenate(self.play(games[start : start + self.lanes]) for start in starts)
        numbers = np.arange(games.start, games.stop)
        seating = self._draw_seats(numbers)
        streams = rng.streams_for(settings.seed, rng.PLAYING, numbers)
        log = TargetLog(settings.rules) if settings.targets else None
        level = None  # whether each game's opening could be balanced, if that was asked for
        if self.stepwise:
            level = self.opener.play(numbers, streams)
            opening = self.positions.records["ply"][: len(numbers)].copy()
            try:
                moves, outcomes = self.loop.play(seating, streams, log)
            except PositionError as error:
                raise error.in_game(games[error.lane]) from None
        else:
            # The loop plays the opening itself, so move each stream past those that end the game.
            self.opener.skip_ended(np.arange(len(games)), streams)
            moves, outcomes = play_skills(
                self.positions, self.seats, seating, settings.opening, streams, settings.tailored
            )
            opening = np.minimum(outcomes.plies, min(settings.opening, settings.rules.max_plies))
        digits = np.array([seat.digit for seat in self.seats], np.uint8)
        # With a single seat, filling is quicker than looking each game's up.
        skills = digits.take(seating) if len(digits) > 1 else np.full(seating.shape, digits[0])
        offsets = offsets_of(outcomes.plies)
        return Batch(
            moves=moves,
            offsets=offsets,
            game_id=numbers,
            result=outcomes.result,
            end=outcomes.end,
            margin=outcomes.margin,
            skill_x=skills[0],
            skill_o=skills[1],
            player_x=seating[0],
            player_o=seating[1],
            players=tuple(seat.label for seat in self.seats),
            opening=opening.astype(np.int16) if "opening" in settings.columns else None,
            level=level,
            targets=log.for_games(offsets) if log else None,
        )

    def _draw_seats(self, numbers: Array) -> Array:
        """Return who plays the games of these numbers: an index into `seats`, by side and game."""
        seating = np.zeros((2, len(numbers)), np.int32)
        if len(self.seats) > 1:
            streams = rng.streams_for(self.settings.seed, rng.SEATING, numbers)
            lanes = np.arange(len(numbers))
            for side, choices in enumerate(self.choices):
                seating[side] = choices[(rng.uniforms(streams, lanes) * len(choices)).astype(int)]
        if self.settings.paired:  # a match has one player a side, and every second game swaps them
            return np.where(numbers % 2, seating[::-1], seating)
        return seating
