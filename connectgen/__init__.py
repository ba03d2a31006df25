"""Board-game datasets from self-play. The names in `__all__` are the whole public API."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from connectgen.core.errors import ConnectgenError, DataError, RunError, UsageError
from connectgen.core.version import VERSION as __version__

if TYPE_CHECKING:
    from connectgen.api import generate, generate_batches, positions, read, read_batches

__all__ = [
    "ConnectgenError",
    "DataError",
    "RunError",
    "UsageError",
    "__version__",
    "generate",
    "generate_batches",
    "positions",
    "read",
    "read_batches",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())


def __getattr__(name: str) -> Any:
    """The functions are imported on first use, because numba is slow to import."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.api"), name)


def __dir__() -> list[str]:
    return __all__
