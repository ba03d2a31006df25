"""Episodes: games between an *agent*, whose moves come from outside, and one of our players.

A step is one ply of the agent's, and then the opponent's whole turn if that has come. So the agent
may move twice in a row. It gives an *action*: a cell or the pass, or under gravity a column. An
illegal action loses the game.

`Episode` plays one game in plain Python, and `Episodes` plays many in arrays, whose cost for each
call would swamp a single game. From the same seed, they play the same first game.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from connectgen.api.players import KeptPlayers
from connectgen.api.stepping import Env
from connectgen.api.types import Players
from connectgen.core.batch import Array
from connectgen.core.errors import Argument, UsageError
from connectgen.core.numbers import choose_seed, whole_number
from connectgen.datasets.reading.stated import Stated
from connectgen.games.playing.actions import ILLEGAL, actions_of
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.positions import LANE, RESIGN
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.players.skill import RANDOM
from connectgen.players.spec import PlayerSpec
from connectgen.selfplay.default_opening import unasked_opening, varies
from connectgen.selfplay.settings import default_player, parse_players

# The sides that the agent may get, by what a user writes, in upper case.
SIDES = {"X": [0], "0": [0], "O": [1], "1": [1], "NONE": [0, 1], "EITHER": [0, 1]}
# Skills up to this one are random enough to need no opening, even if the agent is not random.
VARIED_SKILLS = 3
OPENING_DRAWS = 1000  # after which an opening that keeps ending the game is refused
SEEDS = 1 << 48  # a seed for the opponent is drawn from below this


@dataclass(frozen=True)
class Terms:
    """The settings of all the episodes, from which each draws its opponent and its side."""

    rules: Rules
    seats: list[PlayerSpec]  # the opponents, each entry equally likely; a player may have several
    sides: list[int]  # those that the agent may get: 0 for X and 1 for O
    opening: int  # the number of random plies that begin an episode

    @classmethod
    def of(
        cls, rules: Rules, opponent: Players | None, side: str | int | None, opening: int | None
    ) -> Self:
        """Check what a user wrote, and fill in the defaults."""
        opponents = parse_players(default_player(rules) if opponent is None else opponent, rules)
        if not opponents:
            raise UsageError(Argument("opponent"), " is a player, or a list of at least one")
        if opening is None:
            is_varied = all(varies(each, VARIED_SKILLS) for each in opponents)
            opening = 0 if is_varied else unasked_opening(rules)
        sides = SIDES.get(str(side).upper())
        if sides is None:
            raise UsageError(
                Argument("side"), f' is "X" or 0, "O" or 1, or None for either, not {side!r}'
            )
        seats = [seat for each in opponents for seat in each.seats()]
        return cls(rules, seats, sides, min(whole_number("opening", opening), rules.max_plies))

    @property
    def opponents(self) -> list[PlayerSpec]:
        """The players in `seats`, once each."""
        return list(dict.fromkeys(self.seats))


def _ending_too_soon() -> UsageError:
    """Make the error for openings that never leave the agent a move."""
    return UsageError(
        "the games keep ending before the agent's first move: lower ", Argument("opening")
    )


class Episode:
    """One episode at a time. Call `begin`, and then by turns move in `game` and call `reply`.

    Attributes:
        game: The game, which is a new one for each episode.
        side: The agent's side in it.
        players: The opponents, which stay ready from one episode to the next.
    """

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._opponent = terms.seats[0]
        # The state of the random numbers that the openings and the opponents draw.
        self._streams = rng.streams_for(choose_seed(None), rng.PLAYING, LANE)
        self.game = Playthrough(terms.rules)
        self.side = 0
        self.players = KeptPlayers(terms.rules)
        # Ask each opponent to move in no game at all, so that one that cannot play is refused now.
        for each in terms.opponents:
            self.players.choose(each, self.game.positions, LANE[:0], self._streams)

    @property
    def reward(self) -> int:
        """The result for the agent: 1 for a win, -1 for a loss, and otherwise 0."""
        return -self.game.result if self.side else self.game.result

    def seed(self, random: np.random.Generator) -> None:
        """Seed the openings and the opponents."""
        self._streams = rng.streams_for(int(random.integers(SEEDS)), rng.PLAYING, LANE)

    def begin(self, random: np.random.Generator) -> None:
        """Play a new game up to the agent's first turn. One that ends sooner is drawn again."""
        terms = self._terms
        self.side = terms.sides[random.integers(len(terms.sides))]
        self._opponent = terms.seats[random.integers(len(terms.seats))]
        for _ in range(OPENING_DRAWS):
            self.game = Playthrough(terms.rules)
            for _ in range(terms.opening):
                if not self.game.end:
                    self._let_move(RANDOM)
            self.reply()
            if not self.game.end:
                return
        raise _ending_too_soon()

    def reply(self) -> None:
        """Let the opponent move, until the game is over or it is the agent's turn."""
        game = self.game
        while game.side != self.side and not game.end:
            self._let_move(self._opponent)

    def _let_move(self, player: PlayerSpec) -> None:
        """Let a player make one ply, or resign."""
        cell = int(self.players.choose(player, self.game.positions, LANE, self._streams)[0])
        if cell == RESIGN:
            self.game.resign()
        else:
            self.game.play(cell)


class Episodes:
    """Many episodes at once. A mask has a bool for each of them.

    Attributes:
        env: The games.
        side: The agent's side in each.
        masks: The legal actions in each. A finished game ignores its action, and has them all,
            because an empty mask would make a softmax NaN.
    """

    def __init__(self, terms: Terms, count: int) -> None:
        rules = terms.rules
        self._terms = terms
        self._opponents = terms.opponents
        self.env = _new_env(rules, count, seed=None)
        self.side = np.zeros(count, np.int8)
        self._opponent = np.zeros(count, np.int8)  # an index into `_opponents`
        self._is_over = np.zeros(count, np.bool_)
        # Ask each opponent to move in no game at all, so that one that cannot play is refused now.
        for each in self._opponents:
            self.env.choose(each, np.zeros(count, np.bool_))
        self._cells = actions_of(rules).cells.T  # a column of the cells that each action can mean
        self._find_legal_actions()

    @property
    def planes(self) -> Array:
        """The planes of each game, from the agent's side."""
        return self.env.planes_for(self.side)

    def seed(self, random: np.random.Generator) -> None:
        """Seed the openings and the opponents. Every episode must then begin anew."""
        self.env.close()
        self.env = _new_env(self._terms.rules, len(self.env), int(random.integers(SEEDS)))

    def advance(
        self, actions: Array, moving: Array, restarting: Array, random: np.random.Generator
    ) -> tuple[Array, Array]:
        """Take the actions of the `moving` episodes, and begin the `restarting` ones anew.

        `moving` and `restarting` are masks. `random` draws the side and opponent of each new game.
        Return the rewards, and a mask of the episodes that this step ended.
        """
        env = self.env
        in_range = np.clip(actions, 0, self.masks.shape[1] - 1)
        cells = self._legal_cells[np.arange(len(env)), in_range]
        forfeited = moving & ((cells == ILLEGAL) | (in_range != actions))
        moved = moving & ~forfeited
        env.step(cells, moved)
        self._reply(moved)
        self._begin(restarting, random)
        ended = moving & (env.done | forfeited)
        self._is_over = ended | (self._is_over & ~restarting)
        self._find_legal_actions()
        for_agent = np.where(self.side, -env.result, env.result)
        rewards = np.where(moved, for_agent, 0).astype(np.float32)
        rewards[forfeited] = -1
        return rewards, ended

    def _begin(self, starting: Array, random: np.random.Generator) -> None:
        """Play new games up to the agent's first turn. One that ends sooner is drawn again."""
        env = self.env
        count = int(starting.sum())
        if not count:
            return
        self.side[starting] = random.choice(self._terms.sides, count)
        seats = [self._opponents.index(seat) for seat in self._terms.seats]
        self._opponent[starting] = random.choice(seats, count)
        for _ in range(OPENING_DRAWS):
            env.reset(starting)
            for _ in range(self._terms.opening):
                env.step(env.choose(RANDOM, starting), starting)
            self._reply(starting)
            starting = starting & env.done
            if not starting.any():
                return
        raise _ending_too_soon()

    def _reply(self, games: Array) -> None:
        """Let the opponents move in these games, until each is over or it is the agent's turn."""
        env = self.env
        while (due := games & (env.side != self.side) & ~env.done).any():
            for index, opponent in enumerate(self._opponents):
                own = due & (self._opponent == index)
                if own.any():
                    env.step(env.choose(opponent, own), own)

    def _find_legal_actions(self) -> None:
        """Find the legal cell of each action in each game, or ILLEGAL, and set `masks`."""
        is_legal = self.env.legal.take(self._cells, axis=1)
        # At most one cell of an action is legal. A product picks it faster than `np.where`: less
        # ILLEGAL, which is -1, every cell is positive, so only an action with none gives 0.
        self._legal_cells = (is_legal * (self._cells - ILLEGAL)).max(axis=1) + ILLEGAL
        self.masks: Array = (self._legal_cells != ILLEGAL) | self._is_over[:, None]


def _new_env(rules: Rules, count: int, seed: int | None) -> Env:
    """Return an `Env` of so many games by these rules."""
    options: Mapping[str, Any] = Stated.of(rules).options
    return Env(rules.game, count, seed=seed, **options)
