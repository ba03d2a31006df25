"""The executor seam: one kind of job, run on threads, on processes or on a Dask cluster."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, Self

from connectgen.core.stop import Stop

# A worker opens a job once, and calls the function that it gets with one task after another.
Job = Callable[[Stop], AbstractContextManager[Callable[[Any], Any]]]


class Pool(ABC):
    window: int  # the most tasks in flight, which is what keeps memory flat

    @abstractmethod
    def submit(self, task: Any) -> Callable[[], Any]:
        """Start a task. Returns the function that waits for its result."""

    @abstractmethod
    def close(self) -> None:
        """Abandon whatever is still running."""

    def map(self, tasks: Iterable[Any]) -> Iterator[Any]:
        """The results, in the order of the tasks."""
        waiting: deque[Callable[[], Any]] = deque()
        for task in tasks:
            waiting.append(self.submit(task))
            if len(waiting) >= self.window:
                yield waiting.popleft()()
        while waiting:
            yield waiting.popleft()()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
