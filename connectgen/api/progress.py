"""The bar that `progress=True` shows, in a terminal or a notebook."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from connectgen.core.errors import Progress, silent


@contextmanager
def progress_bar(is_wanted: bool, unit: str = "games") -> Iterator[Progress]:
    """Yield a `Progress` that draws a bar, or one that shows nothing if none is wanted.

    The bar appears at the first update, so that a call that is refused leaves none behind.
    """
    bar = None

    def update(done: int, total: int | None) -> None:
        """Move the bar, after making it if need be."""
        nonlocal bar
        if bar is None:
            bar = _new_bar(total, unit)
        bar.total = total  # which may be an estimate that improves
        bar.update(done - bar.n)

    try:
        yield update if is_wanted else silent
    finally:
        if bar is not None:
            bar.close()


def _new_bar(total: int | None, unit: str) -> Any:
    """Return a tqdm bar: a widget in a notebook that can show one, and otherwise text on stderr."""
    with warnings.catch_warnings(action="ignore"):  # tqdm warns of a notebook without ipywidgets
        from tqdm.auto import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        """A bar with settings of its own, which leaves those of the program's bars alone."""

        monitor_interval = 0  # any other would start a thread

    Bar.set_lock(threading.RLock())  # tqdm's own would start a process
    is_large = total is None or total >= 1000  # a small count reads better as 7 than as 7.00
    return Bar(total=total, unit=f" {unit}", unit_scale=is_large, miniters=1)
