"""The environment variables that connectgen reads. None of them changes a game."""

import os

CACHE_DIR = "CONNECTGEN_CACHE_DIR"
GAMES_PATH = "CONNECTGEN_GAMES_PATH"
START_METHOD = "CONNECTGEN_START_METHOD"


# Whether a worker process may import the program again. A user's script may not allow for that.
main_is_guarded = False


def setting(name: str) -> str | None:
    return os.environ.get(name) or None
