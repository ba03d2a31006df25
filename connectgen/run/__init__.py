"""Whole jobs: each module takes settings or datasets, spreads the work, and returns a report."""

from collections.abc import Callable

Progress = Callable[[int, int | None], None]  # how much is done, and of how much if that is known


def silent(done: int, total: int | None) -> None:
    """The `Progress` that shows nothing."""
