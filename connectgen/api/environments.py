"""`Episodes` in Gymnasium's two interfaces. `connectgen.gym` registers them."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from connectgen.api.episodes import Episodes
from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.numbers import whole_number
from connectgen.engine.planes import plane_shape
from connectgen.storage.formats.text import prompts
from connectgen.storage.formats.text.spelling import spell

Info = dict[str, Any]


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
    letters, offsets = spell([prompts.board(episodes.rules, stones)], len(env))
    return tuple(text.tobytes().decode() for text in np.split(letters, offsets[1:-1]))


class GameEnv(gymnasium.Env[Array, Any]):
    metadata: ClassVar[Info] = {"render_modes": ["ansi"], "render_fps": 2}  # type: ignore[misc]

    def __init__(
        self, game: str, opponent: Any = None, side: str | int | None = None,
        opening: int | None = None, render_mode: str | None = None, **options: Any,
    ) -> None:  # fmt: skip
        self._episodes = Episodes(game, 1, opponent, side, opening, **options)
        self.render_mode, self._has_begun = render_mode, False
        self.observation_space, self.action_space = _spaces(self._episodes)
        self._is_over = True

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        episodes, self._is_over, self._has_begun = self._episodes, False, True
        if seed is not None:
            episodes.seed(self.np_random)
        episodes.advance(np.zeros(1, np.int64), ~episodes.all, episodes.all, self.np_random)
        return episodes.planes[0], self._info()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, Info]:
        if not self._has_begun:
            raise gymnasium.error.ResetNeeded("call reset before the first step")
        episodes, moving = self._episodes, np.array([not self._is_over])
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
        self.num_envs, self.render_mode = num_envs, render_mode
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
        episodes, final = self._episodes, {}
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
