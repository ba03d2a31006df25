"""A pool of threads. Compiled code releases the GIL, and the main thread is free to hear Ctrl-C.

A *job* sets a worker up, and gives it the function that does each *task*. A pool's `window` is the
most tasks that are in flight at once. See `pool.py`.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from connectgen.core.stop import Stop
from connectgen.parallel.pool import TASKS_A_WORKER, Apply, Job, Pool

T = TypeVar("T")

GRACE_SECONDS = 0.5  # for running tasks to notice the stop flag
WAKING_SECONDS = 0.2  # how often a thread that waits for a result looks for signals


class Threads(Pool):
    """A pool in which each thread opens the job for itself, when it gets its first task."""

    def __init__(self, job: Job, workers: int) -> None:
        self.window = TASKS_A_WORKER * workers
        self._job = job
        self._stop = Stop()
        self._threads = ThreadPoolExecutor(workers)
        self._own = threading.local()  # what each thread got from opening the job
        self._opened = ExitStack()  # every thread's job
        self._unfinished: set[Future[Any]] = set()

    def submit(self, task: Any) -> Callable[[], Any]:
        """Queue a task, and return the function that waits for its result."""
        future = self._threads.submit(self._run, task)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return partial(_result, future)

    def _run(self, task: Any) -> Any:
        """Do a task, on one of the pool's threads."""
        if not hasattr(self._own, "work"):
            self._own.work = self._opened.enter_context(self._job(self._stop))
        return self._own.work(task)

    def close(self) -> None:
        """Tell running tasks to stop, and close the jobs. A stuck task is not waited for."""
        self._stop.set()
        self._threads.shutdown(wait=False, cancel_futures=True)
        if not wait(self._unfinished.copy(), GRACE_SECONDS).not_done:
            self._threads.shutdown()  # all have stopped, so joining the threads cannot hang
        self._opened.close()


def _result(future: Future[T]) -> T:
    """Wait for a result. Wake at times, to handle any signal that another thread received."""
    while not future.done():
        with suppress(TimeoutError):
            future.exception(WAKING_SECONDS)  # unlike `result`, it raises no error of the task's
    return future.result()


@dataclass
class Inline(Pool):
    """One worker, which is the caller itself."""

    function: Callable[[Any], Any]
    window = 1

    def submit(self, task: Any) -> Callable[[], Any]:
        """Put the task off until its result is asked for."""
        return partial(self.function, task)

    def close(self) -> None:
        """Do nothing, since no task runs in the background."""


def pool_for(function: Callable[[Any], Any], workers: int) -> Pool:
    """Return a pool for tasks too short to hold up Ctrl-C. A single worker is the caller itself."""
    return Threads(Apply(function), workers) if workers > 1 else Inline(function)


def map_on_threads(function: Callable[[Any], T], tasks: Iterable[Any], workers: int) -> Iterator[T]:
    """Yield the function's result for each of these short tasks, in order."""
    with pool_for(function, workers) as pool:
        yield from pool.map(tasks)
