"""Games against an opponent, as an agent sees them: one of its moves and the reply are one step."""

from typing import Any

import numpy as np

from connectgen.api.arguments import naming_arguments, rules_from
from connectgen.api.stepping import Env
from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.engine.cells import name_table
from connectgen.selfplay.settings import default_player, parse_players

SIDES = {"X": [0], "O": [1], "EITHER": [0, 1]}


class Episodes:
    """An action stands for a move's name, so under gravity it is a column."""

    @naming_arguments
    def __init__(self, game: str, count: int, opponent: Any, side: Any, **options: Any) -> None:
        self.rules, self._given = rules_from(game, options), (game, count, options)
        opponents = [default_player(self.rules)] if opponent is None else parse_players(opponent)
        self._seats = [seat for each in opponents for seat in each.seats()]
        self._opponents = list(dict.fromkeys(self._seats))
        if (sides := SIDES.get(str(side or "either").upper())) is None:
            raise UsageError(f'side is "X", "O", or None for either, not {side!r}')
        self._sides, self.env = sides, Env(game, count, **options)
        self.all = np.ones(count, np.bool_)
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
        if fresh := int(restarting.sum()):
            env.reset(restarting)
            self.side[restarting] = random.choice(self._sides, fresh)
            codes = [self._opponents.index(seat) for seat in self._seats]
            self._opponent[restarting] = random.choice(codes, fresh)
        resigned = self._reply((moved | (restarting & (self.side == 1))) & ~env.done)
        self._look()
        rewards = (env.result * (1 - 2 * self.side) * moved).astype(np.float32) + resigned - lost
        return rewards, moving & (env.done | lost | resigned)

    def _reply(self, due: Array) -> Array:
        """Returns where the opponent gave up, which it does by a pass that is not legal."""
        resigned = np.zeros_like(due)
        for code, opponent in enumerate(self._opponents):
            own = due & (self._opponent == code)
            cells = self.env.choose(opponent, own)
            if opponent.is_outside:
                resigned |= own & (cells == self.rules.cells) & ~self.env.legal[:, -1]
            self.env.step(cells, own & ~resigned)
        return resigned

    def _look(self) -> None:
        """Find the legal cell of each action in each game, or -1."""
        legal, cells = self.env.legal, self._cells.T.astype(np.int16)
        numbered = legal.take(cells, axis=1) * (cells + 1)
        self._cell_now = numbered.max(axis=1) - 1
        self.masks: Array = self._cell_now >= 0
