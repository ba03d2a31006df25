"""Games against an opponent, as an agent sees them: one of its moves and the reply are one step."""

from typing import Any

import numpy as np

from connectgen.analysis.opening import varied_opening, varies
from connectgen.api.arguments import naming_arguments, rules_from
from connectgen.api.stepping import Env
from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.numbers import whole_number
from connectgen.engine.cells import name_table
from connectgen.players.skill import RANDOM
from connectgen.selfplay.settings import default_player, parse_players

SIDES = {"X": [0], "0": [0], "O": [1], "1": [1], "NONE": [0, 1], "EITHER": [0, 1]}
OPENING_DRAWS = 100  # after which an opening that keeps ending the game is refused


class Episodes:
    """An action stands for a move's name, so under gravity it is a column."""

    @naming_arguments
    def __init__(
        self, game: str, count: int, opponent: Any, side: Any, opening: int | None, **options: Any
    ) -> None:
        self.rules, self._given = rules_from(game, options), (game, count, options)
        opponents = [default_player(self.rules)] if opponent is None else parse_players(opponent)
        if not opponents:
            raise UsageError("opponent is a player, or a list of at least one")
        if opening is None:  # the agent may have no randomness, so the opponent needs plenty
            is_varied = all(varies(each, varied_skills=3) for each in opponents)
            opening = 0 if is_varied else varied_opening(self.rules)
        self._opening = whole_number("opening", opening)
        self._seats = [seat for each in opponents for seat in each.seats()]
        self._opponents = list(dict.fromkeys(self._seats))
        if (sides := SIDES.get(str(side).upper())) is None:
            raise UsageError(f'side is "X" or 0, "O" or 1, or None for either, not {side!r}')
        self._sides, self.env = sides, Env(game, count, **options)
        self.all, self._over = np.ones(count, np.bool_), np.zeros(count, np.bool_)
        self.side, self._opponent = np.zeros((2, count), np.int8)
        for each in self._opponents:  # so that one that cannot play is refused now
            self.env.choose(each, ~self.all)
        names = name_table(self.rules)[: self.rules.cells + self.rules.has_pass]
        self._cells = np.array([self.rules.cells_by_name[n.lower()] for n in dict.fromkeys(names)])
        self.actions = len(self._cells)
        self._look()

    def seed(self, random: np.random.Generator) -> None:
        game, count, options = self._given
        self.env.close()
        self.env = Env(game, count, seed=int(random.integers(1 << 48)), **options)

    def advance(
        self, actions: Array, moving: Array, restarting: Array, random: np.random.Generator
    ) -> tuple[Array, Array]:
        """Some games take their actions, and others begin anew. Returns rewards and ends."""
        env, rows = self.env, np.arange(len(moving))
        within = np.clip(actions, 0, self.actions - 1)
        cells = self._cell_now[rows, within]
        lost = moving & ((cells < 0) | (within != actions))
        env.step(cells, moved := moving & ~lost)
        self._reply(moved)
        self._begin(restarting, random)
        ends = moving & (env.done | lost)
        self._over = ends | (self._over & ~restarting)
        self._look()
        return (env.result * (1 - 2 * self.side) * moved).astype(np.float32) - lost, ends

    def _begin(self, starting: Array, random: np.random.Generator) -> None:
        """Up to the agent's first turn. A game that ends before that is drawn again."""
        env = self.env
        if not (fresh := int(starting.sum())):
            return
        self.side[starting] = random.choice(self._sides, fresh)
        codes = [self._opponents.index(seat) for seat in self._seats]
        self._opponent[starting] = random.choice(codes, fresh)
        for _ in range(OPENING_DRAWS):
            env.reset(starting)
            for _ in range(min(self._opening, self.rules.max_plies)):
                env.step(env.choose(RANDOM, starting), starting)
            self._reply(starting & (env.side != self.side))
            if not (starting := starting & env.done).any():
                return
        raise UsageError("the games keep ending before the agent's first move: lower opening")

    def _reply(self, due: Array) -> None:
        for code, opponent in enumerate(self._opponents):
            own = due & (self._opponent == code)
            self.env.step(self.env.choose(opponent, own), own)

    @property
    def planes(self) -> Array:
        return self.env.planes_for(self.side)

    def _look(self) -> None:
        """Find the legal cell of each action in each game, or -1."""
        legal, cells = self.env.legal, self._cells.T.astype(np.int16)
        numbered = legal.take(cells, axis=1) * (cells + 1)
        self._cell_now = numbered.max(axis=1) - 1
        # A finished game ignores its action, and an empty mask would make a softmax NaN.
        self.masks: Array = (self._cell_now >= 0) | self._over[:, None]
