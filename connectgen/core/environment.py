"""The environment variables that connectgen reads. None of them changes a game."""

import os

CACHE_DIR = "CONNECTGEN_CACHE_DIR"
GAMES_PATH = "CONNECTGEN_GAMES_PATH"
START_METHOD = "CONNECTGEN_START_METHOD"


def setting(name: str) -> str | None:
    """Return the value of an environment variable, or None if it is unset or empty."""
    return os.environ.get(name) or None
