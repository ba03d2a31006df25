"""Games against an opponent, in Gymnasium's two interfaces. `connectgen.gym` registers them.

An observation is the *planes*: boards of zeros and ones, as a network is shown them. An *action* is
a cell or the pass, or under gravity a column. An illegal action loses the game.
"""

from collections.abc import Sequence
from typing import Any, ClassVar, Unpack

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from connectgen.api.arguments import rules_from
from connectgen.api.checking import checked
from connectgen.api.episodes import Episode, Episodes, Terms
from connectgen.api.stepping import INTEGERS
from connectgen.api.types import GameOptions, Players
from connectgen.core.batch import Array
from connectgen.core.errors import Argument, UsageError
from connectgen.core.numbers import whole_number
from connectgen.datasets.formats.text import prompts
from connectgen.datasets.formats.text.spelling import as_strings
from connectgen.games.playing.actions import actions_of
from connectgen.games.playing.planes import plane_shape
from connectgen.games.spec import Rules

Info = dict[str, Any]


class GameEnv(gymnasium.Env[Array, Any]):
    """One game against an opponent. An observation is the planes, from the agent's side.

    Args:
        game: The name of a game, such as "connect4".
        opponent: Any player, or a list to draw from for each episode. The default is skill 5.
        side: The agent's side: "X" or 0, "O" or 1, or None for either.
        opening: The random plies that begin an episode. By default, enough to vary the games.
        render_mode: "ansi", for `render` to return the board as text.
        **options: The game's own options, as in `GameOptions`.

    Example:
        >>> env = gymnasium.make("connectgen.gym:tictactoe-v0", opponent=3, side="X")
        >>> planes, info = env.reset(seed=1)
        >>> planes, reward, ended, _, info = env.step(4)
        >>> int(info["action_mask"].sum())
        7
    """

    metadata: ClassVar[Info] = {"render_modes": ["ansi"], "render_fps": 2}  # type: ignore[misc]

    @checked
    def __init__(
        self,
        game: str,
        opponent: Players | None = None,
        side: str | int | None = None,
        opening: int | None = None,
        render_mode: str | None = None,
        **options: Unpack[GameOptions],
    ) -> None:
        self._rules = rules_from(game, options)
        self._episode = Episode(Terms.of(self._rules, opponent, side, opening))
        self._actions = len(actions_of(self._rules).names)
        self._has_begun = False
        self.render_mode = render_mode
        self.observation_space = _observation_space(self._rules)
        self.action_space = gymnasium.spaces.Discrete(self._actions)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        """Begin an episode, and return its first observation and info."""
        super().reset(seed=seed)
        episode = self._episode
        if seed is not None:
            episode.seed(self.np_random)
        episode.begin(self.np_random)
        self._has_begun = True
        return episode.game.planes_for(episode.side), self._info()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, Info]:
        """Take an action, and let the opponent reply. A finished episode ignores it."""
        if not self._has_begun:
            raise gymnasium.error.ResetNeeded("call reset before the first step")
        number = int(_checked_actions(action, 1)[0])
        episode = self._episode
        game = episode.game
        reward = 0
        if not game.end:
            if game.try_action(number):
                episode.reply()
            else:
                game.resign()
            reward = episode.reward
        return game.planes_for(episode.side), float(reward), bool(game.end), False, self._info()

    def _info(self) -> Info:
        """Return the mask of legal actions, in the type that a space's `sample` takes."""
        return {"action_mask": self.action_masks().view(np.int8)}

    def action_masks(self) -> Array:
        """Return a mask of the legal actions, as sb3-contrib asks for it."""
        game = self._episode.game
        if game.end:  # any action is ignored, and an empty mask would make a softmax NaN
            return np.ones(self._actions, np.bool_)
        return game.legal_actions

    def render(self) -> Any:
        """Return the board as text, if there is a `render_mode`."""
        if not self.render_mode:
            return None
        (text,) = _drawn(self._rules, self._episode.game.board[None])
        return text

    def close(self) -> None:
        """End any outside engine."""
        self._episode.players.close()


class VectorGameEnv(VectorEnv[Array, Array, Array]):
    """Many games against an opponent, which are all stepped in one call.

    It takes the arguments of `GameEnv`, and two more.

    Args:
        num_envs: The number of games.
        autoreset_mode: Whether a finished game begins anew on the next step, on the same one, or
            only when it is reset.

    Example:
        >>> games = gymnasium.make_vec("connectgen.gym:tictactoe-v0", 2, opponent=3, side="X")
        >>> planes, info = games.reset(seed=1)
        >>> planes, rewards, ended, _, info = games.step([4, 0])
        >>> ended.tolist()
        [False, False]
    """

    @checked
    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        opponent: Players | None = None,
        side: str | int | None = None,
        opening: int | None = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Unpack[GameOptions],
    ) -> None:
        self._rules = rules_from(game, options)
        self.num_envs = whole_number("num_envs", num_envs, least=1)
        self._episodes = Episodes(Terms.of(self._rules, opponent, side, opening), num_envs)
        self._mode = _checked_mode(autoreset_mode)
        self._ended = np.ones(num_envs, np.bool_)  # the episodes that wait to begin anew
        self.render_mode = render_mode
        self.metadata = GameEnv.metadata | {"autoreset_mode": self._mode}
        self.single_observation_space = _observation_space(self._rules)
        self.single_action_space = gymnasium.spaces.Discrete(self._episodes.masks.shape[1])
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Array, Info]:
        """Begin every episode anew, or those in `options["reset_mask"]`."""
        everything = np.ones(self.num_envs, np.bool_)
        mask = np.asarray((options or {}).get("reset_mask", everything))
        if mask.shape != (self.num_envs,) or mask.dtype != np.bool_:
            raise UsageError(f"reset_mask must hold a bool for each of the {self.num_envs} games")
        if np.ndim(seed):
            seed = self._merged(seed)
        super().reset(seed=seed)
        if seed is not None and mask.all():
            self._episodes.seed(self.np_random)
        self._restart(mask)
        return self._episodes.planes, self._info()

    def _merged(self, seeds: Sequence[int | None]) -> int | None:
        """Return one seed in place of one for each game, since the games share a generator."""
        if len(seeds) != self.num_envs:
            raise UsageError(f"a list of seeds must have one for each of {self.num_envs} games")
        given = [whole_number("seed", seed) for seed in seeds if seed is not None]
        if not given:
            return None
        return int(np.random.SeedSequence(given).generate_state(1)[0])

    def _restart(self, mask: Array) -> None:
        """Begin the masked episodes anew, without taking an action in any other."""
        actions = np.zeros(self.num_envs, np.int64)
        moving = np.zeros(self.num_envs, np.bool_)
        self._episodes.advance(actions, moving, mask, self.np_random)
        self._ended = self._ended & ~mask

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        """Take an action in each game, and let the opponents reply."""
        episodes = self._episodes
        actions = _checked_actions(actions, self.num_envs)
        restarting = self._ended & (self._mode == AutoresetMode.NEXT_STEP)
        rewards, ended = episodes.advance(actions, ~self._ended, restarting, self.np_random)
        self._ended = ended | (self._ended & ~restarting)
        final = {}
        if self._mode == AutoresetMode.SAME_STEP and ended.any():
            final = {
                "final_obs": episodes.planes,
                "final_info": self._info(),
                "_final_obs": ended,  # Gymnasium's way to say which games have the entry
                "_final_info": ended,
            }
            self._restart(ended)
        truncated = np.zeros_like(ended)
        return episodes.planes, rewards, ended, truncated, self._info() | final

    def _info(self) -> Info:
        """Return the masks of legal actions, with Gymnasium's flags for the games that have one."""
        return {
            "action_mask": self.action_masks().view(np.int8),
            "_action_mask": np.ones(self.num_envs, np.bool_),
        }

    def action_masks(self) -> Array:
        """Return a mask of each game's legal actions, as sb3-contrib asks for it."""
        return self._episodes.masks.copy()

    def render(self) -> Any:
        """Return each board as text, if there is a `render_mode`."""
        if not self.render_mode:
            return None
        env = self._episodes.env
        for_mover = env.board.reshape(self.num_envs, -1)  # +1 is the side to move, which may be O
        return _drawn(self._rules, np.where(env.side[:, None], -for_mover, for_mover))

    def close_extras(self, **_: Any) -> None:
        """End any outside engine."""
        self._episodes.env.close()


def _observation_space(rules: Rules) -> gymnasium.spaces.Box:
    """Return the space of one position's planes."""
    return gymnasium.spaces.Box(0, 1, plane_shape(rules), np.uint8)


def _checked_mode(given: AutoresetMode | str) -> AutoresetMode:
    """Return an `autoreset_mode` as Gymnasium's enum, or raise UsageError."""
    try:
        return AutoresetMode(given)
    except ValueError:
        names = ", ".join(mode.value for mode in AutoresetMode)
        raise UsageError(Argument("autoreset_mode"), f" is one of {names}, not {given!r}") from None


def _checked_actions(given: Any, count: int) -> Array:
    """Return a whole number for each of so many games, or raise UsageError."""
    actions = np.asarray(given)
    if actions.size != count or actions.dtype.kind not in INTEGERS:
        raise UsageError(
            f"a step takes a whole number for each of {count} games, not {given!r:.60}"
        )
    return actions.reshape(count).astype(np.int64)


def _drawn(rules: Rules, stones: Array) -> tuple[str, ...]:
    """Return a board in text for each row of stones, in which X is +1 and O is -1."""
    return tuple(as_strings([prompts.board(rules, stones)], len(stones)))
