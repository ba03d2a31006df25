"""A pool on a Dask cluster. Dask itself retries the tasks of a worker that it loses.

A *job* sets a worker up, and gives it the function that does each *task*. The *window* is the most
tasks that are in flight at once. See `pool.py`.
"""

import logging
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from distributed import Client, KilledWorker

from connectgen.core.errors import Argument, ConnectgenError, RunError
from connectgen.core.stop import Stop
from connectgen.parallel.pool import TASKS_A_WORKER, Job, Pool

CONNECT_SECONDS = 10
SECONDS_WITHOUT_WORKERS = 60  # after which a run gives up
FEWEST_THREADS = 20  # the window is sized for at least this many, since more workers may join


class Cluster(Pool):
    """A pool on the Dask scheduler at `address`. A worker opens the job anew for each task."""

    def __init__(self, job: Job, address: str) -> None:
        self.job = job
        self.address = address
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # it logs each retry
        with self._reporting(), warnings.catch_warnings():
            # Dask warns if the libraries' versions differ. Only connectgen's engine version
            # matters, and the job checks that.
            warnings.simplefilter("ignore")
            self.client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
            self.window = TASKS_A_WORKER * max(self._threads(), FEWEST_THREADS)

    def submit(self, task: Any) -> Callable[[], Any]:
        """Send a task to the scheduler, and return the function that waits for its result."""
        with self._reporting():
            work = partial(_run, self.job, task)  # or Dask would take the task's tuples apart
            # `pure=False` spares Dask hashing the task to look for an equal one.
            return partial(self._wait, self.client.submit(work, pure=False))

    def _wait(self, future: Any) -> Any:
        """Wait for a result. Meanwhile, widen the window if workers join, or fail if all are gone.

        It polls an event, because each time-out of `future.result` would restart the download.
        """
        finished = threading.Event()
        last_had_workers = time.monotonic()
        future.add_done_callback(lambda _: finished.set())
        with self._reporting():
            while not finished.wait(1):
                if threads := self._threads():
                    last_had_workers = time.monotonic()
                    self.window = max(self.window, TASKS_A_WORKER * threads)
                elif time.monotonic() - last_had_workers > SECONDS_WITHOUT_WORKERS:
                    raise RunError(
                        f"the cluster at {self.address} has had no workers for "
                        f"{SECONDS_WITHOUT_WORKERS} s: start some with dask worker"
                    )
            return future.result()

    def _threads(self) -> int:
        """Return how many threads the cluster's workers have in all."""
        return sum(self.client.nthreads().values())

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Turn any failure of Dask's into a `RunError` that says what to check."""
        try:
            yield
        except ConnectgenError:
            raise
        except KilledWorker as error:
            raise RunError(
                f"workers of the cluster at {self.address} kept dying on the same games: see their "
                "logs, and if memory is short, give each more or lower ",
                Argument("part_size"),
            ) from error
        except Exception as error:
            # If a module is missing at the other end, Dask's own error only wraps that one.
            cause = str(error.__cause__ if isinstance(error.__cause__, ImportError) else error)
            cause = cause.partition("\n")[0][:200] or type(error).__name__
            raise RunError(
                f"the cluster at {self.address} failed: {cause}; check "
                "that the scheduler is up, and that it and the workers have this connectgen"
            ) from error

    def close(self) -> None:
        """Leave the cluster, which drops the tasks that remain."""
        with suppress(Exception):
            self.client.close(timeout=1)


def _run(job: Job, task: Any) -> Any:
    """Do one task, on a worker of the cluster."""
    with job(Stop()) as work:
        return work(task)
