"""A series of games at one board, whose sides are people or programs."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Self

import numpy as np

from connectgen.core.batch import Batch
from connectgen.core.errors import UsageError
from connectgen.datasets.writing.staging import uninterrupted
from connectgen.games.playing.playthrough import LANE, Playthrough
from connectgen.games.playing.positions import RESIGN
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.jobs.convert import append
from connectgen.players.judge import judges
from connectgen.players.spec import PlayerSpec, parse_player

HUMAN = parse_player("human")


class Series:
    def __init__(
        self, rules: Rules, entrants: tuple[PlayerSpec, PlayerSpec], seed: int, record: str | None
    ) -> None:
        self.rules = rules
        self.seed = seed
        self.record = record
        self.entrants = [each.for_rules(rules) for each in entrants]
        self.score = [0, 0, 0]  # X's wins, O's wins and draws

    def __enter__(self) -> Self:
        if self.record:
            append(self.record, self.rules, None)
        seats = {seat for entrant in self.entrants for seat in entrant.seats()} - {HUMAN}
        with ExitStack() as seated:
            self._computers = {
                seat: seated.enter_context(judges(seat.with_keys(batch=1), self.rules))
                for seat in seats
            }
            self._seated = seated.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._seated.close()

    def begin(self) -> None:
        number = sum(self.score)
        random = np.random.default_rng([self.seed, number])
        self.players = [entrant.seats()[random.integers(5)] for entrant in self.entrants]
        self._streams = rng.streams_for(self.seed, rng.PLAYING, np.array([number]))
        self.game = Playthrough(self.rules)

    @property
    def human_to_move(self) -> bool:
        return self.players[self.game.side] == HUMAN

    def let_computer_move(self) -> int:
        pool = self._computers[self.players[self.game.side]]
        asked = (self.game.positions, LANE, self._streams)
        move = int(pool.submit(lambda judge: judge.player.choose(*asked))()[0])
        self.game.resign() if move == RESIGN else self.game.play(move)
        return move

    def undo(self) -> None:
        """Go back to before a person's last move."""
        moves = self.game.moves
        theirs = [ply for ply in range(len(moves)) if self.players[ply & 1] == HUMAN]
        if not theirs:
            raise UsageError("there is no move of yours to take back")
        self.game = Playthrough(self.rules, moves[: theirs[-1]])

    def conclude(self) -> None:
        game = self.game
        (x, o) = self.players
        self.score[(1, -1, 0).index(game.result)] += 1
        if self.record:
            batch = replace(
                Batch.of([(game.hashes, game.result, x.digit, o.digit)]),
                end=np.array([game.end], np.int8),
                margin=np.array([game.margin], np.float32),
                player_x=np.array([0], np.int32),
                player_o=np.array([1], np.int32),
                players=(x.label, o.label),
            )
            with uninterrupted():
                append(self.record, self.rules, batch)
