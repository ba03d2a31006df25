"""The environment variables that connectgen reads. None of them changes a game."""

import os

CACHE_DIR = "CONNECTGEN_CACHE_DIR"  # where compiled code is kept
GAMES_PATH = "CONNECTGEN_GAMES_PATH"  # where to find the user's own games
START_METHOD = "CONNECTGEN_START_METHOD"  # how multiprocessing starts a worker


def setting(name: str) -> str | None:
    """Return the value of an environment variable, or None if it is unset or empty."""
    return os.environ.get(name) or None
