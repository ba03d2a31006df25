"""A pool of threads. Kernels release the GIL, and the main thread stays free to hear Ctrl-C."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from typing import Any

from connectgen.core.stop import Stop
from connectgen.parallel import Job, Pool

GRACE_SECONDS = 0.5  # for running tasks to notice the stop flag


class Threads(Pool):
    def __init__(self, job: Job, workers: int) -> None:
        self.window = 3 * workers
        self._job, self._stop = job, Stop()
        self._threads = ThreadPoolExecutor(workers)
        self._own = threading.local()
        self._opened = ExitStack()
        self._unfinished: set[Future[Any]] = set()

    def submit(self, task: Any) -> Callable[[], Any]:
        future = self._threads.submit(self._run, task)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future.result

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
