"""Refusing to go on with an iterator in a forked process, such as a DataLoader's worker.

The threads that feed it do not survive the fork, so it would hang.
"""

import os
from collections.abc import Generator, Iterator
from typing import TypeVar

from connectgen.core.errors import RunError

T = TypeVar("T")

# Iterators from before a fork. They are kept alive, since closing one would harm the parent's run.
_INHERITED: list[object] = []


def in_one_process(items: Iterator[T]) -> Iterator[T]:
    """Pass the items on, but raise RunError if they are asked for in a second process."""
    owner = os.getpid()
    try:
        for item in items:
            yield item
            if os.getpid() != owner:
                raise RunError(
                    "this iterator was begun in another process, and its threads do not "
                    "survive a fork: make a new one in each worker, with its own shard"
                )
    finally:
        if os.getpid() != owner:
            _INHERITED.append(items)
        elif isinstance(items, Generator):
            items.close()
