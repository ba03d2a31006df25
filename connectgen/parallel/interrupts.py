"""Holding back Ctrl-C and its kin while a file is between two valid states."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

TERMINATING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def uninterrupted() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    heard: list[int] = []
    usual = {
        number: signal.signal(number, lambda number, _: heard.append(number))
        for number in (signal.SIGINT, *TERMINATING)
    }
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
        if heard:
            signal.raise_signal(heard[0])
