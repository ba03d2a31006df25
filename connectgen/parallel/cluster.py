"""A pool on a Dask cluster. Dask itself retries the tasks of a worker that it loses."""

import logging
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from distributed import Client

from connectgen.core.errors import ConnectgenError, RunError
from connectgen.core.stop import Stop
from connectgen.parallel import Job, Pool

CONNECT_SECONDS = 10
SECONDS_WITHOUT_WORKERS = 60


class Cluster(Pool):
    def __init__(self, job: Job, address: str) -> None:
        self.job, self.address = job, address
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # it logs each retry
        with self._reporting(), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of library versions: the job checks the engine's
            self.client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
            self.window = 3 * max(self._threads(), 20)

    def submit(self, task: Any) -> Callable[[], Any]:
        with self._reporting():
            return partial(self._wait, self.client.submit(_run, self.job, task, pure=False))

    def _wait(self, future: Any) -> Any:
        staffed = time.monotonic()
        with self._reporting():
            while time.monotonic() - staffed < SECONDS_WITHOUT_WORKERS:
                with suppress(TimeoutError):
                    return future.result(timeout=1)
                if threads := self._threads():
                    staffed, self.window = time.monotonic(), max(self.window, 3 * threads)
        raise RunError(
            f"the cluster at {self.address} has had no workers for {SECONDS_WITHOUT_WORKERS} s: "
            "start some with dask worker"
        )

    def _threads(self) -> int:
        return sum(self.client.nthreads().values())

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except ConnectgenError:
            raise
        except Exception as error:
            cause = str(error.__cause__ if isinstance(error.__cause__, ImportError) else error)
            raise RunError(
                f"the cluster at {self.address} failed: {cause.partition(chr(10))[0][:200]}; check "
                "that the scheduler is up, and that it and the workers have this connectgen"
            ) from error

    def close(self) -> None:
        with suppress(Exception):
            self.client.close(timeout=1)


def _run(job: Job, task: Any) -> Any:
    with job(Stop()) as work:
        return work(task)
