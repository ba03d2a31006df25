"""Games between two agents, in PettingZoo's turn-based interface. Needs the `pettingzoo` extra."""

from typing import Any, Unpack

from connectgen.api.arguments import rules_from
from connectgen.api.checking import checked
from connectgen.api.types import GameOptions
from connectgen.core.errors import require_extra
from connectgen.games.registry import DEFAULT_GAME

require_extra("pettingzoo", "pettingzoo", "connectgen.pettingzoo")

from pettingzoo import AECEnv  # noqa: E402
from pettingzoo.utils.wrappers import OrderEnforcingWrapper  # noqa: E402

from connectgen.api.aec import TurnEnv  # noqa: E402

__all__ = ["env"]


@checked
def env(
    game: str = DEFAULT_GAME, *, render_mode: str | None = None, **options: Unpack[GameOptions]
) -> AECEnv[str, Any, Any]:
    """Make an environment with the conventions of PettingZoo's classic games.

    The agents are `player_0`, who is X, and `player_1`. An observation holds the planes from the
    agent's side, by row, column and plane, and an `action_mask`. An action is a cell, or under
    gravity a column, and any pass is the last. A win earns 1, and a loss -1. An illegal action ends
    the game, with -1 for its agent and 0 for the other.

    Args:
        game: The name of a game, such as "connect4".
        render_mode: "ansi" for `render` to return the board as text, or "human" to print it.
        **options: The game's own options, as in `GameOptions`.

    Returns:
        The environment, which must be `reset` before its first step.

    Example:
        >>> import connectgen.pettingzoo
        >>> game = connectgen.pettingzoo.env("tictactoe")
        >>> game.reset()
        >>> game.step(4)
        >>> game.agent_selection
        'player_1'
    """
    return OrderEnforcingWrapper(TurnEnv(game, rules_from(game, options), render_mode))
