"""Self-play: from settings and game numbers to a batch of games.

There are two drivers, and they give the same games. Skills take a few nanoseconds a move, so they
play whole games inside one jitted loop, in `skill_games`. Every other player is asked for a move
in many games at once, ply by ply, which lets it live in Python and be compiled on its own.
"""

import time
from collections import Counter
from contextlib import ExitStack
from typing import Self

import numpy as np

from connectgen.core.batch import SKILLS, Array, Batch, concatenate, offsets_of
from connectgen.core.stop import Stop
from connectgen.games.cells import hash_table
from connectgen.games.outcomes import Outcomes
from connectgen.games.positions import Positions
from connectgen.jit import rng
from connectgen.players.interface import Player
from connectgen.players.registry import make_player, move_seconds
from connectgen.players.skill import RANDOM
from connectgen.players.spec import PlayerSpec
from connectgen.selfplay.settings import Settings
from connectgen.selfplay.skill_games import LANES, play_skills

MAX_LANES = 1000


def game_seconds(settings: Settings) -> float:
    """A rough cost of one game, from the settings alone: sizes must never follow a clock."""
    rules = settings.rules
    return rules.max_plies * max(move_seconds(spec, rules) for spec in settings.players)


class SelfPlay:
    """One worker's players. Close it, or use it in a `with`, to end any outside engines."""

    def __init__(self, settings: Settings, stop: Stop, stepwise: bool = False) -> None:
        self.settings, self.stop = settings, stop
        draws = [
            [seat for spec in side for seat in spec.seats()]
            for side in (settings.players_x, settings.players_o)
        ]
        self.seats = list(dict.fromkeys(draws[0] + draws[1]))
        self.draws = [np.array([self.seats.index(seat) for seat in side]) for side in draws]
        self.stepwise = (
            stepwise or settings.paired or any(seat.name not in SKILLS for seat in self.seats)
        )
        self.positions = Positions(settings.rules, MAX_LANES if self.stepwise else LANES)
        self.thinking: Counter[str] = Counter()  # nanoseconds and moves by player, when stepwise
        self.turns: Counter[str] = Counter()
        self._exits = ExitStack()
        self.players: dict[PlayerSpec, Player] = {}
        if self.stepwise:
            for seat in dict.fromkeys([RANDOM, *self.seats]):
                self.players[seat] = make_player(seat, settings.rules, stop)
                self._exits.callback(self.players[seat].close)
        self._warm_up()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def _warm_up(self) -> None:
        """Load or compile every kernel now, so that no game's time includes that."""
        self.play(range(0))
        nowhere = np.arange(0)
        for player in self.players.values():
            moves = player.choose(self.positions, nowhere, np.empty(0, rng.STREAM))
            self.positions.play(nowhere, moves)

    def play(self, games: range) -> Batch:
        if self.stepwise and len(games) > MAX_LANES:
            starts = range(0, len(games), MAX_LANES)
            return concatenate(self.play(games[start : start + MAX_LANES]) for start in starts)
        numbers = np.arange(games.start, games.stop)
        seats = self._draw_seats(numbers)
        streams = rng.streams_for(self.settings.seed, rng.PLAYING, numbers)
        if self.stepwise:
            moves, outcomes = self._play_stepwise(numbers, seats, streams)
        else:
            moves, outcomes = play_skills(
                self.positions, self.seats, seats, self.settings.opening, streams
            )
        digits = np.array([seat.digit for seat in self.seats], np.uint8)
        return Batch(
            moves=moves,
            offsets=offsets_of(outcomes.plies),
            game_id=numbers,
            result=outcomes.result,
            end=outcomes.end,
            margin=outcomes.margin,
            skill_x=digits[seats[0]],
            skill_o=digits[seats[1]],
            player_x=seats[0],
            player_o=seats[1],
            players=tuple(map(str, self.seats)),
        )

    def _draw_seats(self, numbers: Array) -> Array:
        """Who plays each game, by side."""
        seats = np.zeros((2, len(numbers)), np.int32)
        if len(self.seats) > 1:
            streams = rng.streams_for(self.settings.seed, rng.SEATING, numbers)
            lanes = np.arange(len(numbers))
            for side, draws in enumerate(self.draws):
                seats[side] = draws[(rng.uniforms(streams, lanes) * len(draws)).astype(int)]
        return np.where(numbers & 1, seats[::-1], seats) if self.settings.paired else seats

    def _play_stepwise(
        self, numbers: Array, seats: Array, streams: Array
    ) -> tuple[Array, Outcomes]:
        settings, positions = self.settings, self.positions
        records = positions.records[: len(numbers)]
        shared = rng.streams_for(settings.seed, rng.OPENING, numbers // 2)
        live, ply = np.arange(len(numbers)), 0
        positions.reset(live)
        while len(live):
            self.stop.check()
            if ply < settings.opening:
                opening = shared if settings.paired else streams
                positions.play(live, self.players[RANDOM].choose(positions, live, opening))
            else:
                to_move = seats[ply & 1, live]
                for seat in np.unique(to_move):
                    self._take_turn(self.seats[seat], live[to_move == seat], streams)
            live, ply = live[records["end"][live] == 0], ply + 1
        outcomes = Outcomes(*(records[name].copy() for name in ("ply", "end", "result", "margin")))
        cells = records["moves"][:, :ply][np.arange(ply) < outcomes.plies[:, None]]
        return hash_table(settings.rules)[cells], outcomes

    def _take_turn(self, seat: PlayerSpec, lanes: Array, streams: Array) -> None:
        began = time.perf_counter_ns()
        moves = self.players[seat].choose(self.positions, lanes, streams)
        self.thinking[str(seat)] += time.perf_counter_ns() - began
        self.turns[str(seat)] += len(lanes)
        self.positions.play(lanes, moves)
