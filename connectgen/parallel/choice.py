"""The one place that chooses between threads and processes."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from connectgen.parallel.pool import Job, Pool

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

        return Processes(job, workers, may_fork)
    from connectgen.parallel.threads import Threads  # late, so that --help does not load numpy

    return Threads(job, on_threads or workers)
