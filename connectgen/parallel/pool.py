"""What every pool offers, and the choice between threads and processes.

A *job* says how to set up a worker, and a *task* is one piece of its work. Only the command line
may start processes. A Python program gets threads, which need no `__main__` guard in its script.
"""

import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Self

from connectgen.core.stop import Stop
from connectgen.parallel.limits import make_room_for_workers

TASKS_A_WORKER = 3  # in flight at once, so that no worker waits for its next

# The open files that one worker may need.
PROCESS_DESCRIPTORS = 3  # a socket, and the two pipes that multiprocessing keeps
THREAD_DESCRIPTORS = 6  # three pipes to each of two players that are other programs

# A worker opens a job once, and calls the function that it gets with one task after another.
# The job is given a `Stop`, which a pool of threads sets to abandon the tasks that are running.
Job = Callable[[Stop], AbstractContextManager[Callable[[Any], Any]]]


@dataclass(frozen=True)
class Apply:
    """The job that needs no setting up: it calls one function on each task."""

    function: Callable[[Any], Any]

    def __call__(self, stop: Stop) -> AbstractContextManager[Callable[[Any], Any]]:
        return nullcontext(self.function)


class Pool(ABC):
    """Workers that take tasks. Use it in a `with`, so that they are stopped."""

    window: int  # the most tasks in flight, which is what keeps memory flat

    @abstractmethod
    def submit(self, task: Any) -> Callable[[], Any]:
        """Start a task. Returns the function that waits for its result."""

    @abstractmethod
    def close(self) -> None:
        """Abandon whatever is still running."""

    def map(self, tasks: Iterable[Any]) -> Iterator[Any]:
        """Run the tasks, and yield their results in the same order."""
        waiting: deque[Callable[[], Any]] = deque()
        for task in tasks:
            waiting.append(self.submit(task))
            if len(waiting) >= self.window:
                oldest = waiting.popleft()
                yield oldest()
        while waiting:
            oldest = waiting.popleft()
            yield oldest()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


_command_process: int | None = None  # the id of the process that may start others


def allow_processes() -> None:
    """Let this process start worker processes. The command line calls it; the API does not."""
    global _command_process
    _command_process = os.getpid()


def has_processes() -> bool:
    """Return whether this process may start workers. A forked worker has another id, so may not."""
    return _command_process == os.getpid()


def open_pool(
    job: Job,
    workers: int,
    wants_processes: bool,
    on_threads: int | None = None,
    may_fork: bool = True,
) -> Pool:
    """Open a pool of processes if they are wanted and allowed, and otherwise a pool of threads.

    Under the Python API it is always threads, whatever is wanted: see `allow_processes`. There are
    then `on_threads` of them, if that is given, in place of `workers`. Clear `may_fork` if a
    library may have started threads of its own, which would make forking unsafe.
    """
    if wants_processes and has_processes():
        from connectgen.parallel.processes import Processes

        return Processes(job, make_room_for_workers(workers, PROCESS_DESCRIPTORS), may_fork)
    from connectgen.parallel.threads import Threads

    return Threads(job, make_room_for_workers(on_threads or workers, THREAD_DESCRIPTORS))
