"""A series of games at one board, whose sides are people or programs."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from connectgen.core.batch import Batch
from connectgen.core.errors import Argument, UsageError
from connectgen.core.numbers import SKILLS
from connectgen.datasets.writing.staging import uninterrupted
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.positions import LANE, RESIGN
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.jobs.convert import append
from connectgen.players.judge import judges
from connectgen.players.spec import PlayerSpec, parse_player
from connectgen.selfplay.settings import default_player

HUMAN = parse_player("human")


def choose_sides(
    rules: Rules, opponent: str | None, side: str | None, player_x: str | None, player_o: str | None
) -> Sequence[PlayerSpec]:
    """Return who plays X and who plays O, from the options of `play`.

    A side with no player named goes to the `opponent` if a person has the other side, and otherwise
    to a person. With neither named, the person plays `side`, or else X.
    """
    if side and (side.upper() not in ("X", "O") or player_x or player_o):
        raise UsageError(
            Argument("side"),
            " takes X or O, and goes with ",
            Argument("player"),
            ", not with ",
            Argument("player_x"),
            " or ",
            Argument("player_o"),
        )
    x, o = (parse_player(spec, rules) if spec else None for spec in (player_x, player_o))
    computer = parse_player(opponent, rules) if opponent else default_player(rules)
    if x is None:
        x = computer if o == HUMAN or side in ("o", "O") else HUMAN
    if o is None:
        o = computer if x == HUMAN else HUMAN
    return x, o


@dataclass
class Series:
    """Games between the same two entrants, with their score.

    For each game, call `begin`, make moves in `game` until it ends, and call `conclude`. An
    *entrant* is a player as the user named it. It has five *seats*, of which one is drawn for each
    game: the player `shuffle` has a different skill in each, and any other player takes them all.
    `players` are the seats that were drawn for X and O.
    """

    rules: Rules
    entrants: Sequence[PlayerSpec]  # X's and O's
    seed: int
    record: str | None  # a file that each finished game is added to

    def __enter__(self) -> Self:
        """Check that games can be recorded, and start every program that may have to play."""
        self.score = [0, 0, 0]  # X's wins, O's wins and draws
        if self.record:
            append(self.record, self.rules, None)  # with no games, this only checks the file
        seats = {seat for entrant in self.entrants for seat in entrant.seats()} - {HUMAN}
        with ExitStack() as seated:  # if one fails to start, those before it are stopped
            self._computers = {
                seat: seated.enter_context(judges(seat.with_keys(batch=1), self.rules))
                for seat in seats
            }
            self._seated = seated.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        """Stop the programs."""
        self._seated.close()

    def begin(self) -> None:
        """Start the next game. Its players and its random numbers follow from the seed."""
        number = sum(self.score)
        random = np.random.default_rng([self.seed, number])
        self.players = [entrant.seats()[random.integers(len(SKILLS))] for entrant in self.entrants]
        # The state of the random numbers that the programs draw in this game.
        self._streams = rng.streams_for(self.seed, rng.PLAYING, np.array([number]))
        self.game = Playthrough(self.rules)

    @property
    def human_to_move(self) -> bool:
        """Whether it is a person's turn."""
        return self.players[self.game.side] == HUMAN

    def let_computer_move(self) -> None:
        """Let the program that is to move play, or resign."""
        pool = self._computers[self.players[self.game.side]]
        task = pool.submit(
            lambda judge: judge.player.choose(self.game.positions, LANE, self._streams)
        )
        move = int(task()[0])
        if move == RESIGN:
            self.game.resign()
        else:
            self.game.play(move)

    def undo(self) -> None:
        """Go back to before a person's last move, or put back a piece that they have picked."""
        game = self.game
        own = [ply for ply, side in enumerate(game.movers) if self.players[side] == HUMAN]
        if not own:
            raise UsageError("there is no move of yours to take back")
        whole_moves = own[-1] // self.rules.plies_per_move
        game.restart(game.moves[: whole_moves * self.rules.plies_per_move])

    def conclude(self) -> None:
        """Add the finished game to the score, and to the record if there is one."""
        game = self.game
        x, o = self.players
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
