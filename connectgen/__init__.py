"""Board-game datasets from self-play. The names in `__all__` are the whole public API."""

import logging
import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from connectgen.core.errors import ConnectgenError, DataError, RunError, UsageError
from connectgen.core.version import VERSION as __version__

if TYPE_CHECKING:
    from connectgen.api.analysis import analyze, draw, move_names, prompt, replay
    from connectgen.api.games import (
        Net,
        generate,
        generate_batches,
        match,
        read,
        read_batches,
        write,
    )
    from connectgen.api.rows import positions, tokens
    from connectgen.api.stepping import Env
    from connectgen.api.tasks import answer, grade, graded_reward, reward

__all__ = [
    "ConnectgenError", "DataError", "Env", "Net", "RunError", "UsageError", "__version__",
    "analyze", "answer", "draw", "generate", "generate_batches", "grade", "graded_reward", "match",
    "move_names", "positions", "prompt", "read", "read_batches", "replay", "reward", "tokens",
    "write",
]  # fmt: skip
_MODULES = {  # the rest are in `games`
    "Env": "stepping",
    **dict.fromkeys(("answer", "grade", "graded_reward", "reward"), "tasks"),
    **dict.fromkeys(("analyze", "draw", "move_names", "prompt", "replay"), "analysis"),
    **dict.fromkeys(("positions", "tokens"), "rows"),
}

# onnxruntime reports to its maker unless this is set before it is imported. Every worker imports
# this package first, so one place covers them all.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

logging.getLogger(__name__).addHandler(logging.NullHandler())


def __getattr__(name: str) -> Any:
    """The functions are imported on first use, because numba is slow to import."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.api.{_MODULES.get(name, 'games')}"), name)


def __dir__() -> list[str]:
    return __all__
