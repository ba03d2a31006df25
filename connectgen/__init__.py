"""Board-game datasets from self-play. The names in `__all__` are the whole public API.

Example:
    >>> games = connectgen.generate("tictactoe", 1000, seed=1)
    >>> connectgen.stats(games)["games"]
    1000
"""

import logging
import os
from importlib import import_module
from typing import TYPE_CHECKING

from connectgen.core.errors import ConnectgenError, DataError, RunError, UsageError
from connectgen.core.version import VERSION as __version__

if TYPE_CHECKING:
    from connectgen.api.analysis import analyze, draw, move_names, prompt
    from connectgen.api.board import Board
    from connectgen.api.games import generate, generate_batches, lines, read, read_batches, write
    from connectgen.api.networks import Net, train_net
    from connectgen.api.reports import match, review, stats, sweep, verify
    from connectgen.api.rows import export, positions, tokens
    from connectgen.api.sequences import replay
    from connectgen.api.stepping import Env
    from connectgen.api.tasks import answer, grade, graded_reward, reward
    from connectgen.api.text_env import TextEnv
    from connectgen.api.types import GameOptions

__all__ = [
    "Board",
    "ConnectgenError",
    "DataError",
    "Env",
    "GameOptions",
    "Net",
    "RunError",
    "TextEnv",
    "UsageError",
    "__version__",
    "analyze",
    "answer",
    "draw",
    "export",
    "generate",
    "generate_batches",
    "grade",
    "graded_reward",
    "lines",
    "match",
    "move_names",
    "positions",
    "prompt",
    "read",
    "read_batches",
    "replay",
    "review",
    "reward",
    "stats",
    "sweep",
    "tokens",
    "train_net",
    "verify",
    "write",
]

# The same imports as above, by the module of api/. Each waits for its first use, because numba is
# slow to import.
_LAZY_IMPORTS = {
    "analysis": ("analyze", "draw", "move_names", "prompt"),
    "board": ("Board",),
    "games": ("generate", "generate_batches", "lines", "read", "read_batches", "write"),
    "networks": ("Net", "train_net"),
    "reports": ("match", "review", "stats", "sweep", "verify"),
    "rows": ("export", "positions", "tokens"),
    "sequences": ("replay",),
    "stepping": ("Env",),
    "tasks": ("answer", "grade", "graded_reward", "reward"),
    "text_env": ("TextEnv",),
    "types": ("GameOptions",),
}

# onnxruntime reports to its maker unless this is set before it is imported. Every worker imports
# this package first, so one place covers them all.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

logging.getLogger(__name__).addHandler(logging.NullHandler())


if not TYPE_CHECKING:  # a type checker that saw this would accept any mistyped name

    def __getattr__(name: str) -> object:
        """Import a public name, or else suggest the one that was probably meant."""
        for module, names in _LAZY_IMPORTS.items():
            if name in names:
                return getattr(import_module(f"{__name__}.api.{module}"), name)

        from difflib import get_close_matches

        message = f"module {__name__!r} has no attribute {name!r}"
        if close := get_close_matches(name, __all__, n=1):
            message += f": did you mean {close[0]!r}?"
        raise AttributeError(message, name=name)


def __dir__() -> list[str]:
    """List the public names, for completion and `help()`."""
    return __all__
