"""Episodes: games between an *agent*, whose moves come from outside, and one of our players.

A step is one ply of the agent's, and any reply. An *action* is the number of a move's name, so
under gravity it stands for a column. An illegal action loses the game.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from connectgen.api.stepping import Env
from connectgen.api.types import Players
from connectgen.core.batch import Array
from connectgen.core.errors import Argument, UsageError
from connectgen.core.numbers import whole_number
from connectgen.datasets.reading.stated import Stated
from connectgen.games.playing.cells import name_table
from connectgen.games.spec import Rules
from connectgen.players.skill import RANDOM
from connectgen.players.spec import PlayerSpec
from connectgen.selfplay.default_opening import unasked_opening, varies
from connectgen.selfplay.settings import default_player, parse_players

# The sides that the agent may get, by what a user writes, in upper case.
SIDES = {"X": [0], "0": [0], "O": [1], "1": [1], "NONE": [0, 1], "EITHER": [0, 1]}
VARIED_SKILLS = 3  # the agent may have no randomness, so only the opponents up to here vary enough
OPENING_DRAWS = 1000  # after which an opening that keeps ending the game is refused
SEEDS = 1 << 48  # the number that a seed for the opponent is drawn from
ILLEGAL = -1  # in place of an action's cell


@dataclass(frozen=True)
class Terms:
    """What each episode is drawn from."""

    rules: Rules
    seats: list[PlayerSpec]  # equally likely opponents, among which a player may come up again
    sides: list[int]  # for the agent
    opening: int  # random plies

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
        for each in self._opponents:  # asked about no game, so that one that cannot play is refused
            self.env.choose(each, np.zeros(count, np.bool_))
        names = dict.fromkeys(name_table(rules)[: rules.cells + rules.has_pass])
        # A column for each action, of the cells that it can stand for.
        self._cells = np.array([rules.cells_by_name[name.lower()] for name in names], np.int16).T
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
            self._reply(starting & (env.side != self.side))
            starting = starting & env.done
            if not starting.any():
                return
        raise _ending_too_soon()

    def _reply(self, due: Array) -> None:
        """Let the opponents move in these games."""
        for index, opponent in enumerate(self._opponents):
            own = due & (self._opponent == index)
            self.env.step(self.env.choose(opponent, own), own)

    def _find_legal_actions(self) -> None:
        """Find the legal cell of each action in each game, or ILLEGAL, and set `masks`."""
        is_legal = self.env.legal.take(self._cells, axis=1)
        # At most one cell of an action is legal. A product picks it faster than `np.where`.
        self._legal_cells = (is_legal * (self._cells - ILLEGAL)).max(axis=1) + ILLEGAL
        self.masks: Array = (self._legal_cells != ILLEGAL) | self._is_over[:, None]


def _new_env(rules: Rules, count: int, seed: int | None) -> Env:
    """Return an `Env` of so many games by these rules."""
    options: Mapping[str, Any] = Stated.of(rules).options
    return Env(rules.game, count, seed=seed, **options)
