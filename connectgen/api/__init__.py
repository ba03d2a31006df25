"""The Python face of connectgen. It runs the commands' own jobs, on threads, and prints nothing."""

from connectgen.api.games import generate, generate_batches, match, read, read_batches, write
from connectgen.api.net import Net
from connectgen.api.rows import positions, tokens
from connectgen.api.sequences import replay
from connectgen.api.stepping import Env

__all__ = [
    "Env",
    "Net",
    "generate",
    "generate_batches",
    "match",
    "positions",
    "read",
    "read_batches",
    "replay",
    "tokens",
    "write",
]
