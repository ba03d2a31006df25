"""A pool of threads. Kernels release the GIL, and the main thread stays free to hear Ctrl-C."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, TypeVar

from connectgen.core.stop import Stop
from connectgen.parallel.pool import Apply, Job, Pool

T = TypeVar("T")

GRACE_SECONDS = 0.5  # for running tasks to notice the stop flag


class Threads(Pool):
    def __init__(self, job: Job, workers: int) -> None:
        self.window = 3 * workers
        self._job = job
        self._stop = Stop()
        self._threads = ThreadPoolExecutor(workers)
        self._own = threading.local()
        self._opened = ExitStack()
        self._unfinished: set[Future[Any]] = set()

    def submit(self, task: Any) -> Callable[[], Any]:
        future = self._threads.submit(self._run, task)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return partial(_result, future)

    def _run(self, task: Any) -> Any:
        if not hasattr(self._own, "work"):
            self._own.work = self._opened.enter_context(self._job(self._stop))
        return self._own.work(task)

    def close(self) -> None:
        self._stop.set()
        self._threads.shutdown(wait=False, cancel_futures=True)
        if not wait(self._unfinished.copy(), GRACE_SECONDS).not_done:
            self._threads.shutdown()
        self._opened.close()


def _result(future: Future[T]) -> T:
    """Wakes now and then, or the main thread would miss a signal that lands on another."""
    while True:
        with suppress(TimeoutError):
            future.exception(timeout=0.2)
            break
    return future.result()


class Inline(Pool):
    """One worker, which is the caller itself."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function
        self.window = 1

    def submit(self, task: Any) -> Callable[[], Any]:
        return partial(self.function, task)

    def close(self) -> None:
        pass


def pool_for(function: Callable[[Any], Any], workers: int) -> Pool:
    """For tasks that are too short to hold up Ctrl-C."""
    return Threads(Apply(function), workers) if workers > 1 else Inline(function)


def map_on_threads(function: Callable[[Any], T], tasks: Iterable[Any], workers: int) -> Iterator[T]:
    with pool_for(function, workers) as pool:
        yield from pool.map(tasks)
