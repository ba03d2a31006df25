"""What every pool offers, and the choice between threads and processes."""

import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Self

from connectgen.core.stop import Stop
from connectgen.parallel.limits import make_room_for_workers

PROCESS_DESCRIPTORS = 3  # a socket, and the two pipes that multiprocessing keeps
THREAD_DESCRIPTORS = 6  # three pipes to each of two outside engines

# A worker opens a job once, and calls the function that it gets with one task after another.
Job = Callable[[Stop], AbstractContextManager[Callable[[Any], Any]]]


@dataclass(frozen=True)
class Apply:
    """The job that needs no setting up."""

    function: Callable[[Any], Any]

    def __call__(self, stop: Stop) -> AbstractContextManager[Callable[[Any], Any]]:
        return nullcontext(self.function)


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


_command_process: int | None = None


def allow_processes() -> None:
    """For the command line. The Python API keeps to threads, which need no `__main__` guard."""
    global _command_process
    _command_process = os.getpid()


def has_processes() -> bool:
    return _command_process == os.getpid()


def open_pool(
    job: Job,
    workers: int,
    wants_processes: bool,
    on_threads: int | None = None,
    may_fork: bool = True,
) -> Pool:
    """Processes if they are wanted and allowed, or else threads: `on_threads` of them, if given."""
    if wants_processes and has_processes():
        from connectgen.parallel.processes import Processes

        return Processes(job, make_room_for_workers(workers, PROCESS_DESCRIPTORS), may_fork)
    from connectgen.parallel.threads import Threads

    return Threads(job, make_room_for_workers(on_threads or workers, THREAD_DESCRIPTORS))
