"""Self-play: from settings and game numbers to a batch of games.

There are two drivers, and they give the same games. Skills take a few nanoseconds a move, so they
play whole games inside one jitted loop, in `skill_games`. Every other player is asked for a move
in many games at once, which lets it live in Python and be compiled on its own.
"""

import hashlib
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from connectgen.core.batch import Array, Batch, Targets, concatenate, offsets_of
from connectgen.core.errors import UsageError
from connectgen.core.numbers import SKILLS
from connectgen.core.stop import Stop
from connectgen.games.outcomes import Outcomes
from connectgen.games.playing.cells import cell_table, hash_table
from connectgen.games.playing.positions import Positions
from connectgen.games.playing.redrawing import skip_ended_openings
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.jit.simd.wide import WIDTH
from connectgen.players.interface import MOVE, TARGETS, Player, PositionError, Verdicts
from connectgen.players.registry import make_player
from connectgen.players.skill import RANDOM
from connectgen.players.spec import PlayerSpec
from connectgen.selfplay.settings import Settings
from connectgen.selfplay.skill_games import play_skills

LEVEL = 0.15  # the largest value, for either side, of an opening that counts as level
MOST_DRAWS = 100  # the tries to find a level opening
MAX_IN_FLIGHT = 1000  # unless a player asks for more


@dataclass(frozen=True)
class Openings:
    """Legal, unfinished openings, which games take in turn."""

    digest: str  # of the moves, so that a file saved another way has the same
    cells: Array = field(compare=False)
    offsets: Array = field(compare=False)

    @classmethod
    def of(cls, rules: Rules, games: Batch) -> "Openings":
        content = games.offsets.astype("<i4").tobytes() + games.moves.astype("<u2").tobytes()
        cells = cell_table(rules)[games.moves].astype(np.int64)
        return cls(hashlib.sha256(content).hexdigest(), cells, games.offsets)

    @property
    def longest(self) -> int:
        return int(np.diff(self.offsets).max())

    def play(self, positions: Positions, numbers: Array) -> None:
        """Play opening `numbers[lane]`, counted cyclically, in each of the first lanes."""
        rows = numbers % (len(self.offsets) - 1)
        first = self.offsets[rows]
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        for ply in range(lengths.max(initial=0)):
            lanes = np.flatnonzero(lengths > ply)
            positions.play(lanes, self.cells[first[lanes] + ply])


def game_seconds(settings: Settings) -> float:
    """A rough cost of one game, from the settings alone: sizes must never follow a clock."""
    rules = settings.rules
    return rules.max_plies * max(spec.kind.move_seconds(spec, rules) for spec in settings.thinkers)


def games_at_once(settings: Settings) -> tuple[int, int]:
    """The fewest and the most games that its players want in flight."""
    return max(spec.kind.games_at_once(spec) for spec in settings.thinkers)


def require_search(settings: Settings, players: Iterable[PlayerSpec]) -> None:
    if settings.targets and not any(spec.kind.searches for spec in players):
        raise UsageError(
            "--targets records searches: add a player such as mcts or net, or one of your own "
            "that gives values"
        )


class SelfPlay:
    """One worker's players. Close it, or use it in a `with`, to end any outside engines."""

    def __init__(self, settings: Settings, stop: Stop, stepwise: bool = False) -> None:
        self.settings = settings
        self.stop = stop
        draws = [
            [seat for spec in side for seat in spec.seats()]
            for side in (settings.players_x, settings.players_o)
        ]
        self.seats = list(dict.fromkeys(draws[0] + draws[1]))
        self.draws = [np.array([self.seats.index(seat) for seat in side]) for side in draws]
        only_skills = all(seat.name in SKILLS for seat in self.seats) and not settings.balancer
        self.stepwise = stepwise or settings.paired or bool(settings.openings) or not only_skills
        self.lanes = max(MAX_IN_FLIGHT, games_at_once(settings)[1]) if self.stepwise else WIDTH
        self.positions = Positions(settings.rules, self.lanes)
        self._scratch = Positions(settings.rules).records[0]
        self.thinking: Counter[str] = Counter()  # nanoseconds and moves by player, when stepwise
        self.turns: Counter[str] = Counter()
        self.players: dict[PlayerSpec, Player] = {}
        opens_at_random = bool(settings.opening and not settings.openings)
        with ExitStack() as seated:
            for seat in (
                dict.fromkeys([RANDOM] * opens_at_random + self.seats) if self.stepwise else ()
            ):
                self.players[seat] = make_player(seat, settings.rules, stop, settings.forfeit)
                seated.callback(self.players[seat].close)
            if not settings.paired:  # in a match, one pair may do without
                players = self.players.items()
                require_search(settings, (s for s, p in players if p.searches and p.has_opinion()))
            self.balancer = settings.balancer and make_player(
                settings.balancer, settings.rules, stop
            )
            self._warm_up()
            self._exits = seated.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def _warm_up(self) -> None:
        """Load or compile every kernel now, so that no game's time includes that."""
        self.play(range(0))
        nowhere = np.arange(0)
        for player in self.players.values():
            _, verdicts = player.take_turns(self.positions, nowhere, np.empty(0, rng.STREAM), MOVE)
            self.positions.play(nowhere, verdicts.move)

    def play(self, games: range) -> Batch:
        settings = self.settings
        if self.stepwise and len(games) > self.lanes:
            starts = range(0, len(games), self.lanes)
            return concatenate(self.play(games[start : start + self.lanes]) for start in starts)
        numbers = np.arange(games.start, games.stop)
        seats = self._draw_seats(numbers)
        streams = rng.streams_for(settings.seed, rng.PLAYING, numbers)
        log = TargetLog(settings.rules) if settings.targets else None
        level = None
        if self.stepwise:
            level = self._play_openings(numbers, streams)
            opening = self.positions.records["ply"][: len(numbers)].copy()
            try:
                moves, outcomes = self._play_stepwise(seats, streams, log)
            except PositionError as error:
                raise error.in_game(games[error.lane]) from None
        else:
            self._skip_ended_openings(np.arange(len(numbers)), streams)
            moves, outcomes = play_skills(
                self.positions, self.seats, seats, settings.opening, streams
            )
            opening = np.minimum(outcomes.plies, min(settings.opening, settings.rules.max_plies))
        digits = np.array([seat.digit for seat in self.seats], np.uint8)
        skill_x, skill_o = digits.take(seats) if len(digits) > 1 else np.full(seats.shape, *digits)
        offsets = offsets_of(outcomes.plies)
        return Batch(
            moves=moves,
            offsets=offsets,
            game_id=numbers,
            result=outcomes.result,
            end=outcomes.end,
            margin=outcomes.margin,
            skill_x=skill_x,
            skill_o=skill_o,
            player_x=seats[0],
            player_o=seats[1],
            players=tuple(seat.label for seat in self.seats),
            opening=opening.astype(np.int16) if "opening" in settings.columns else None,
            level=level,
            targets=log.for_games(offsets) if log else None,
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

    def _play_openings(self, numbers: Array, streams: Array) -> Array | None:
        """Start the games in the first lanes. If they are balanced, return which are level."""
        settings = self.settings
        lanes = np.arange(len(numbers))
        if settings.paired:
            numbers = numbers // 2
            streams = rng.streams_for(settings.seed, rng.OPENING, numbers)
        if settings.openings:
            self.positions.reset(lanes)
            settings.openings.play(self.positions, numbers)
            return None
        self._draw_openings(lanes, streams)
        return self._balance(self.balancer, lanes, streams) if self.balancer else None

    def _draw_openings(self, lanes: Array, streams: Array) -> None:
        """Start these lanes afresh, and play the random plies."""
        self._skip_ended_openings(lanes, streams)
        self.positions.reset(lanes)
        for _ in range(min(self.settings.opening, self.settings.rules.max_plies)):
            self.positions.play(lanes, self.players[RANDOM].choose(self.positions, lanes, streams))
            lanes = lanes[self.positions.records["end"][lanes] == 0]

    def _skip_ended_openings(self, lanes: Array, streams: Array) -> None:
        if self.settings.redrawn:
            game = self.positions.game
            skip_ended_openings(game, self._scratch, self.settings.opening, streams, lanes)

    def _balance(self, judge: Player, lanes: Array, streams: Array) -> Array:
        """Draw each opening again until it is level, or else keep the most level one.

        Returns, for each lane, whether its opening is level.
        """
        positions = self.positions
        count = len(lanes)
        kept = positions.as_bytes[:count].copy()
        least_tilt = np.full(count, np.inf)
        for _ in range(MOST_DRAWS):
            live = lanes[positions.records["end"][lanes] == 0]
            tilt = abs(judge.judge(positions, live, np.zeros(count, rng.STREAM), TARGETS).value)
            better = live[tilt < least_tilt[live]]
            kept[better] = positions.as_bytes[better]
            least_tilt[live] = np.minimum(least_tilt[live], tilt)
            lanes = lanes[least_tilt[lanes] > LEVEL]
            if not len(lanes):
                break
            self._draw_openings(lanes, streams)
        positions.as_bytes[:count] = kept
        return least_tilt <= LEVEL

    def _play_stepwise(
        self, seats: Array, streams: Array, log: "TargetLog | None"
    ) -> tuple[Array, Outcomes]:
        records = self.positions.records[: len(streams)]
        ends = records["end"]
        plies = records["ply"]
        while len(live := np.flatnonzero(ends == 0)):
            self.stop.check()
            to_move = seats[plies[live] & 1, live]
            for seat in np.flatnonzero(np.bincount(to_move)):
                self._take_turns(self.seats[seat], live[to_move == seat], streams, log)
        outcomes = Outcomes(*(records[name].copy() for name in ("ply", "end", "result", "margin")))
        longest = plies.max(initial=0)
        cells = records["moves"][:, :longest][np.arange(longest) < outcomes.plies[:, None]]
        return hash_table(self.settings.rules)[cells], outcomes

    def _take_turns(
        self, seat: PlayerSpec, lanes: Array, streams: Array, log: "TargetLog | None"
    ) -> None:
        player = self.players[seat]
        began = time.perf_counter_ns()
        detail = TARGETS if log and player.searches else MOVE
        lanes, verdicts = player.take_turns(self.positions, lanes, streams, detail)
        self.thinking[str(seat)] += time.perf_counter_ns() - began
        self.turns[str(seat)] += len(lanes)
        if log and detail == TARGETS:
            log.add(lanes, self.positions.records["ply"][lanes], verdicts)
        self.positions.play(lanes, verdicts.move)


class TargetLog:
    """Keeps what the searches thought, turn by turn, and sorts it by game and ply at the end."""

    def __init__(self, rules: Rules) -> None:
        self.hash_of = hash_table(rules)
        self.turns: list[tuple[Array, Array, Targets]] = []

    def add(self, lanes: Array, plies: Array, verdicts: Verdicts) -> None:
        verdicts.policy[np.isnan(verdicts.value)] = 0  # a move without a value was no search
        totals = verdicts.policy.sum(axis=1)
        rows, cells = np.nonzero(verdicts.policy)
        thought = Targets(
            np.where(totals > 0, verdicts.value, np.float32(np.nan)),
            offsets_of(np.bincount(rows, minlength=len(lanes))),
            self.hash_of[cells],
            verdicts.policy[rows, cells] / totals[rows],
        )
        played = np.flatnonzero(verdicts.move >= 0)  # a resignation is no ply
        self.turns.append((lanes[played], plies[played], thought.take(played)))

    def for_games(self, offsets: Array) -> Targets:
        # entry 0 stands for no search
        entry_of = np.zeros(offsets[-1], np.int64)
        first = 1
        for lanes, plies, _ in self.turns:
            entry_of[offsets[lanes] + plies] = first + np.arange(len(lanes))
            first += len(lanes)
        return Targets.joined([Targets.none(1), *(turn[2] for turn in self.turns)]).take(entry_of)
