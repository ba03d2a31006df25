"""How a long job tells its caller how far it has come."""

from collections.abc import Callable

Progress = Callable[[int, int | None], None]  # how much is done, and of how much if that is known


def silent(done: int, total: int | None) -> None:
    """The `Progress` that shows nothing."""
