"""Games against an opponent, in Gymnasium's two interfaces. `connectgen.gym` registers them."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from connectgen.api.arguments import naming_arguments, rules_from
from connectgen.api.stepping import Env
from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.numbers import whole_number
from connectgen.datasets.formats.text import prompts
from connectgen.datasets.formats.text.spelling import as_strings
from connectgen.games.playing.cells import name_table
from connectgen.games.playing.planes import plane_shape
from connectgen.players.skill import RANDOM
from connectgen.selfplay.default_opening import unasked_opening, varies
from connectgen.selfplay.settings import default_player, parse_players

Info = dict[str, Any]


SIDES = {"X": [0], "0": [0], "O": [1], "1": [1], "NONE": [0, 1], "EITHER": [0, 1]}
OPENING_DRAWS = 1000  # after which an opening that keeps ending the game is refused


class Episodes:
    """A step is the agent's move and the reply. Under gravity, an action stands for a column."""

    @naming_arguments
    def __init__(
        self, game: str, count: int, opponent: Any, side: Any, opening: int | None, **options: Any
    ) -> None:
        self.rules = rules_from(game, options)
        self._given = (game, count, options)
        opponents = (
            [default_player(self.rules)]
            if opponent is None
            else parse_players(opponent, self.rules)
        )
        if not opponents:
            raise UsageError("opponent is a player, or a list of at least one")
        if opening is None:  # the agent may have no randomness, so the opponent needs plenty
            is_varied = all(varies(each, varied_skills=3) for each in opponents)
            opening = 0 if is_varied else unasked_opening(self.rules)
        self._opening = whole_number("opening", opening)
        self._seats = [seat for each in opponents for seat in each.seats()]
        self._opponents = list(dict.fromkeys(self._seats))
        if (sides := SIDES.get(str(side).upper())) is None:
            raise UsageError(f'side is "X" or 0, "O" or 1, or None for either, not {side!r}')
        self._sides = sides
        self.env = Env(game, count, **options)
        self.all = np.ones(count, np.bool_)
        self._over = np.zeros(count, np.bool_)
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
        env = self.env
        rows = np.arange(len(moving))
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
        legal = self.env.legal
        cells = self._cells.T.astype(np.int16)
        numbered = legal.take(cells, axis=1) * (cells + 1)
        self._cell_now = numbered.max(axis=1) - 1
        # A finished game ignores its action, and an empty mask would make a softmax NaN.
        self.masks: Array = (self._cell_now >= 0) | self._over[:, None]


def _spaces(episodes: Episodes) -> tuple[Any, Any]:
    planes = gymnasium.spaces.Box(0, 1, plane_shape(episodes.rules), np.uint8)
    return planes, gymnasium.spaces.Discrete(episodes.actions)


def _actions(given: Any, count: int) -> Array:
    actions = np.asarray(given)
    if actions.size != count or actions.dtype.kind not in "iu":
        raise UsageError(
            f"a step takes a whole number for each of {count} games, not {given!r:.60}"
        )
    return actions.reshape(count).astype(np.int64)


def _drawn(episodes: Episodes) -> tuple[str, ...]:
    env = episodes.env
    stones = env.board.reshape(len(env), -1) * (1 - 2 * env.side[:, None])
    return tuple(as_strings([prompts.board(episodes.rules, stones)], len(env)))


class GameEnv(gymnasium.Env[Array, Any]):
    metadata: ClassVar[Info] = {"render_modes": ["ansi"], "render_fps": 2}  # type: ignore[misc]

    def __init__(
        self, game: str, opponent: Any = None, side: str | int | None = None,
        opening: int | None = None, render_mode: str | None = None, **options: Any,
    ) -> None:  # fmt: skip
        self._episodes = Episodes(game, 1, opponent, side, opening, **options)
        self.render_mode = render_mode
        self._has_begun = False
        self.observation_space, self.action_space = _spaces(self._episodes)
        self._is_over = True

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        episodes = self._episodes
        self._is_over = False
        self._has_begun = True
        if seed is not None:
            episodes.seed(self.np_random)
        episodes.advance(np.zeros(1, np.int64), ~episodes.all, episodes.all, self.np_random)
        return episodes.planes[0], self._info()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, Info]:
        if not self._has_begun:
            raise gymnasium.error.ResetNeeded("call reset before the first step")
        episodes = self._episodes
        moving = np.array([not self._is_over])
        rewards, ends = episodes.advance(_actions(action, 1), moving, ~episodes.all, self.np_random)
        self._is_over |= bool(ends[0])
        return episodes.planes[0], float(rewards[0]), self._is_over, False, self._info()

    def _info(self) -> Info:
        return {"action_mask": self.action_masks().view(np.int8)}  # the type that `sample` takes

    def action_masks(self) -> Array:
        mask: Array = self._episodes.masks[0].copy()
        return mask

    def render(self) -> Any:
        return _drawn(self._episodes)[0] if self.render_mode else None

    def close(self) -> None:
        self._episodes.env.close()


class VectorGameEnv(VectorEnv[Array, Array, Array]):
    """A finished game begins anew on the next step or, by `autoreset_mode`, on the same one."""

    def __init__(
        self, game: str, num_envs: int = 1, opponent: Any = None, side: str | int | None = None,
        opening: int | None = None, render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP, **options: Any,
    ) -> None:  # fmt: skip
        self._episodes = Episodes(game, num_envs, opponent, side, opening, **options)
        self.num_envs = num_envs
        self.render_mode = render_mode
        self._mode, self._ended = AutoresetMode(autoreset_mode), self._episodes.all
        self.metadata = GameEnv.metadata | {"autoreset_mode": self._mode}
        self.single_observation_space, self.single_action_space = _spaces(self._episodes)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Array, Info]:
        mask = np.asarray((options or {}).get("reset_mask", self._episodes.all))
        if mask.shape != (self.num_envs,) or mask.dtype != np.bool_:
            raise UsageError(f"reset_mask must hold a bool for each of the {self.num_envs} games")
        if np.ndim(seed):  # the games share one generator, which all of their seeds then seed
            if len(seed) != self.num_envs:
                raise UsageError(f"a list of seeds must have one for each of {self.num_envs} games")
            given = [whole_number("seed", each) for each in seed if each is not None]
            seed = int(np.random.SeedSequence(given).generate_state(1)[0]) if given else None
        super().reset(seed=seed)
        if seed is not None and mask.all():
            self._episodes.seed(self.np_random)
        self._restart(mask)
        return self._episodes.planes, self._info()

    def _restart(self, mask: Array) -> None:
        nothing = np.zeros(self.num_envs, np.int64)
        self._episodes.advance(nothing, nothing > 0, mask, self.np_random)
        self._ended = self._ended & ~mask

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        episodes = self._episodes
        final = {}
        restarting = self._ended & (self._mode == AutoresetMode.NEXT_STEP)
        rewards, ends = episodes.advance(
            _actions(actions, self.num_envs), ~self._ended, restarting, self.np_random
        )
        self._ended = ends | (self._ended & ~restarting)
        if self._mode == AutoresetMode.SAME_STEP and ends.any():
            final = {"final_obs": episodes.planes, "final_info": self._info()}
            final |= {"_final_obs": ends, "_final_info": ends}
            self._restart(ends)
        return episodes.planes, rewards, ends, np.zeros_like(ends), self._info() | final

    def _info(self) -> Info:
        masks = self.action_masks().view(np.int8)
        return {"action_mask": masks, "_action_mask": self._episodes.all.copy()}

    def action_masks(self) -> Array:
        return self._episodes.masks.copy()

    def render(self) -> Any:
        return _drawn(self._episodes) if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        self._episodes.env.close()
