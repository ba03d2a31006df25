"""Gymnasium environments: `gymnasium.make("connectgen.gym:connect4-v0", opponent=3)`.

Importing this module registers one for each game. They need the `gym` extra.
"""

from connectgen.core.errors import require_extra
from connectgen.games.registry import PRESETS

require_extra("gymnasium", "gym", "connectgen.gym")

import gymnasium  # noqa: E402

for _game in PRESETS:
    gymnasium.register(
        f"{_game}-v0",
        entry_point="connectgen.api.environments:GameEnv",
        vector_entry_point="connectgen.api.environments:VectorGameEnv",
        kwargs={"game": _game},
        order_enforce=False,  # this wrapper and the next would hide `action_masks`
        disable_env_checker=True,
    )
