"""A game in PettingZoo's turn-based interface, the agent-environment cycle (AEC).

It keeps the conventions of PettingZoo's classic games. `connectgen.pettingzoo` is its public face.

An observation holds the *planes*: boards of zeros and ones, as a network is shown them. An *action*
is a cell or the pass, or a column in a game with *gravity*, where pieces fall as in Connect Four.
"""

import operator
from typing import Any

import gymnasium
import numpy as np
from pettingzoo import AECEnv

from connectgen.analysis.diagram import plain_board
from connectgen.core.batch import Array
from connectgen.core.errors import Argument, UsageError, log
from connectgen.games.playing.planes import plane_shape
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.spec import Rules

AGENTS = ("player_0", "player_1")  # X, who moves first, and O
RENDER_MODES = ("ansi", "human")  # `render` returns the board as text, or every step prints it
ILLEGAL_REWARD = -1  # the other agent then gets nothing, as it did nothing to earn a win


class TurnEnv(AECEnv[str, dict[str, Array], Any]):  # type: ignore[misc]
    """One game between two agents. A step is one ply, which is one action.

    In some games, such as Connect6, a turn has several plies, so an agent may act twice in a row.
    """

    def __init__(self, name: str, rules: Rules, render_mode: str | None) -> None:
        super().__init__()
        if render_mode not in (None, *RENDER_MODES):
            raise UsageError(Argument("render_mode"), f' is "ansi" or "human", not {render_mode!r}')
        self._game = Playthrough(rules)
        self._actions = len(self._game.actions.names)
        self.render_mode = render_mode
        self.metadata = {
            "name": f"connectgen_{name}_v0",
            "render_modes": list(RENDER_MODES),
            "is_parallelizable": False,
        }
        self.possible_agents = list(AGENTS)
        # Each agent has spaces of its own, since a space holds the random numbers of its `sample`.
        self.observation_spaces = {agent: self._new_observation_space() for agent in AGENTS}
        self.action_spaces = {agent: gymnasium.spaces.Discrete(self._actions) for agent in AGENTS}

    def _new_observation_space(self) -> gymnasium.spaces.Dict:
        """Return the space of an observation. The planes are the last axis, as in classic games."""
        planes, rows, columns = plane_shape(self._game.rules)
        return gymnasium.spaces.Dict(
            observation=gymnasium.spaces.Box(0, 1, (rows, columns, planes), np.int8),
            action_mask=gymnasium.spaces.Box(0, 1, (self._actions,), np.int8),
        )

    def observation_space(self, agent: str) -> gymnasium.spaces.Space[Any]:
        """Return the space of an agent's observations."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.spaces.Space[Any]:
        """Return the space of an agent's actions."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a game. Nothing in one is random, so the seed is not used."""
        self._game.restart()
        self.agents = list(AGENTS)
        self.agent_selection = AGENTS[self._game.side]
        self.rewards = dict.fromkeys(AGENTS, 0.0)
        self._cumulative_rewards = dict.fromkeys(AGENTS, 0.0)
        self.terminations = dict.fromkeys(AGENTS, False)
        self.truncations = dict.fromkeys(AGENTS, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in AGENTS}

    def observe(self, agent: str) -> dict[str, Array]:
        """Return the planes from an agent's side, and its legal actions: none if it is waiting."""
        game = self._game
        side = AGENTS.index(agent)
        planes = game.planes_for(side).view(np.int8)
        if side == game.side:
            mask = game.legal_actions.view(np.int8)  # a new array each time, so it needs no copy
        else:
            mask = np.zeros(self._actions, np.int8)
        return {"observation": planes.transpose(1, 2, 0).copy(), "action_mask": mask}

    def step(self, action: Any) -> None:
        """Take the selected agent's action. Once the game is over, each takes None, and leaves."""
        game = self._game
        agent = self.agent_selection
        if self.terminations[agent]:
            self._was_dead_step(action)
            return
        if not game.try_action(self._checked(action)):
            log.warning("%s made an illegal move, and loses: see its action_mask", agent)
            game.resign()
            self._finish({agent: ILLEGAL_REWARD})
        elif game.end:  # 0 until it is over; then `result` is +1 if X won, -1 if O did, or 0
            self._finish({AGENTS[0]: game.result, AGENTS[1]: -game.result})
        self.agent_selection = AGENTS[game.side]
        if self.render_mode == "human":
            self.render()

    def _checked(self, action: Any) -> int:
        """Return an action as an int, or raise UsageError if it is outside the space."""
        try:
            number = operator.index(action)
        except TypeError:
            number = -1  # which is refused below
        if not 0 <= number < self._actions:
            raise UsageError(
                f"an action is a whole number from 0 to {self._actions - 1}, not {action!r:.60}"
            )
        return number

    def _finish(self, rewards: dict[str, int]) -> None:
        """End the game for both agents, with these rewards."""
        self.rewards = {agent: float(rewards.get(agent, 0)) for agent in AGENTS}
        self.terminations = dict.fromkeys(AGENTS, True)
        self._accumulate_rewards()

    def render(self) -> str | None:
        """Return the board as text or print it, by the `render_mode`."""
        text = plain_board(self._game)
        if self.render_mode == "human":
            print(text)
        return text if self.render_mode == "ansi" else None

    def close(self) -> None:
        """Do nothing, since a game holds nothing outside this process."""
