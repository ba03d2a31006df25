"""The loop that serves every player: it asks each for a move in all the games where it is to play.

Python runs once for each ply and player, and never once for each game. A *lane* is one game's place
among the positions, and a *stream* is its random numbers.
"""

import time
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from connectgen.core.batch import Array, Targets, offsets_of
from connectgen.core.stop import Stop
from connectgen.games.outcomes import Outcomes
from connectgen.games.playing.cells import hash_table
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.players.interface import MOVE, TARGETS, Player, Verdicts
from connectgen.players.spec import PlayerSpec


class TargetLog:
    """The value and policy of each search, kept turn by turn, and sorted by game at the end."""

    def __init__(self, rules: Rules) -> None:
        self.hash_of = hash_table(rules)
        self.turns: list[tuple[Array, Array, Targets]] = []  # lanes, plies, and their targets

    def add(self, lanes: Array, plies: Array, verdicts: Verdicts) -> None:
        """Keep one turn's searches. Each policy is scaled to add up to 1, without its zeros."""
        verdicts.policy[np.isnan(verdicts.value)] = 0  # a move without a value was no search
        totals = verdicts.policy.sum(axis=1)
        rows, cells = np.nonzero(verdicts.policy)
        targets = Targets(
            np.where(totals > 0, verdicts.value, np.float32(np.nan)),
            offsets_of(np.bincount(rows, minlength=len(lanes))),
            self.hash_of[cells],
            verdicts.policy[rows, cells] / totals[rows],
        )
        played = np.flatnonzero(verdicts.move >= 0)  # a resignation is no ply
        self.turns.append((lanes[played], plies[played], targets.take(played)))

    def for_games(self, offsets: Array) -> Targets:
        """Return a target for every ply, game after game. `offsets` is where each game starts."""
        entries = [Targets.none(1)]  # entry 0 is for the plies that had no search
        entry_of_ply = np.zeros(offsets[-1], np.int64)
        first = 1
        for lanes, plies, targets in self.turns:
            entries.append(targets)
            entry_of_ply[offsets[lanes] + plies] = first + np.arange(len(lanes))
            first += len(lanes)
        return Targets.joined(entries).take(entry_of_ply)


@dataclass
class StepwiseLoop:
    """Plays on from `positions` until every game is over, and times the players as it goes."""

    positions: Positions
    seats: list[PlayerSpec]
    players: list[Player]  # one for each of `seats`
    stop: Stop
    thinking: Counter[str] = field(default_factory=Counter)  # nanoseconds, by player
    turns: Counter[str] = field(default_factory=Counter)  # moves, by player

    def warm_up(self) -> None:
        """Load or compile each player's kernels, by asking it to move in no games."""
        nowhere = np.arange(0)
        for player in self.players:
            _, verdicts = player.take_turns(self.positions, nowhere, np.empty(0, rng.STREAM), MOVE)
            self.positions.play(nowhere, verdicts.move)

    def play(self, seating: Array, streams: Array, log: TargetLog | None) -> tuple[Array, Outcomes]:
        """Finish one game for each stream. Return all their moves as hashes, and their outcomes.

        `seating` holds an index into `seats`, by side and game.
        """
        records = self.positions.records[: len(streams)]
        plies = records["ply"]  # these two are views, which follow the play
        sides = records["side"]
        while len(live := np.flatnonzero(records["end"] == 0)):
            self.stop.check()
            to_move = seating[sides[live], live]
            for seat in np.flatnonzero(np.bincount(to_move)):  # each seat that has a move to make
                self._take_turns(int(seat), live[to_move == seat], streams, log)
        outcomes = Outcomes(*(records[name].copy() for name in ("ply", "end", "result", "margin")))
        longest = plies.max(initial=0)
        is_played = np.arange(longest) < plies[:, None]
        cells = records["moves"][:, :longest][is_played]
        return hash_table(self.positions.rules)[cells], outcomes

    def _take_turns(self, seat: int, lanes: Array, streams: Array, log: TargetLog | None) -> None:
        """Have one seat move in these lanes. It may answer for only some, and is asked again."""
        player = self.players[seat]
        name = str(self.seats[seat])
        detail = TARGETS if log and player.searches else MOVE
        began = time.perf_counter_ns()
        lanes, verdicts = player.take_turns(self.positions, lanes, streams, detail)
        self.thinking[name] += time.perf_counter_ns() - began
        self.turns[name] += len(lanes)
        if log and detail == TARGETS:
            log.add(lanes, self.positions.records["ply"][lanes], verdicts)
        self.positions.play(lanes, verdicts.move)
