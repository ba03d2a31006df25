"""A pool of processes, each looked after by one thread of the parent.

Every worker has a socket of its own, so one that dies, even halfway through a result, shows as
that socket's end and holds up no other. The standard library's pools share one pipe, and can hang.

A *job* sets a worker up, and gives it the function that does each *task*. A job may start *outside
engines*, other programs that play, which must end when their worker does.
"""

import multiprocessing
import pickle
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from multiprocessing.connection import wait
from typing import Any

from connectgen.core.environment import START_METHOD, setting
from connectgen.core.errors import RunError, UsageError, reporting
from connectgen.core.stop import Stop
from connectgen.parallel.limits import usable_cpus
from connectgen.parallel.pool import Job
from connectgen.parallel.threads import Threads
from connectgen.parallel.worker import kill_group, send, serve

ATTEMPTS = 3  # at one task, each in a new process if the last has died
LEAVING_SECONDS = 1.2  # for an idle worker to close its job, and so its outside engines


class Processes(Threads):
    """A pool of threads, each of which passes its tasks on to one worker process."""

    def __init__(self, job: Job, workers: int, may_fork: bool = True) -> None:
        # Forking a process with threads is not safe, so all are started before any thread is.
        may_fork = may_fork and sys.platform == "linux" and threading.active_count() == 1
        method = setting(START_METHOD) or ("fork" if may_fork else "spawn")
        methods = multiprocessing.get_all_start_methods()
        if method not in methods:
            raise UsageError(f"{START_METHOD} must be one of {', '.join(methods)}, not {method!r}")
        cores_each = max(usable_cpus() // workers, 1)
        self._workers = [_Worker(job, method, cores_each) for _ in range(workers)]
        self._idle = self._workers.copy()
        super().__init__(self._take_worker, workers)

    def _take_worker(self, stop: Stop) -> AbstractContextManager[Callable[[Any], Any]]:
        """Give the calling thread a process of its own. This is the job that the threads open."""
        return nullcontext(self._idle.pop().run)

    def close(self) -> None:
        """Give idle workers a moment to close their jobs, and then kill them all."""
        leaving = [worker for worker in self._workers if worker.ask_to_leave()]
        deadline = time.monotonic() + LEAVING_SECONDS
        for worker in leaving:
            worker.await_farewell(deadline)
        for worker in self._workers:
            worker.dismiss()
        super().close()
        for worker in self._workers:
            worker.hang_up()


class _Worker:
    """The parent's handle on one worker process, which it replaces if that dies."""

    def __init__(self, job: Job, method: str, cores: int) -> None:
        self.job = job
        self.cores = cores  # the most threads that its numerical libraries should start
        self.dismissed = False  # once set, no process is started again
        self.talking = threading.Lock()  # held while a task is out
        self.replacing = threading.Lock()  # held while the process is killed or replaced
        self._start(method)

    def _start(self, method: str) -> None:
        """Start the process, by one of multiprocessing's start methods."""
        with reporting(RunError, "start a worker"):
            self.socket, theirs = socket.socketpair()
            context: Any = multiprocessing.get_context(method)
            with theirs:
                self.process = context.Process(
                    target=serve, args=(self.job, theirs, self.cores), daemon=True
                )
                self.process.start()
            self.channel = self.socket.makefile("rwb")

    def run(self, task: Any) -> Any:
        """Send a task and return its result. If the process dies, try again in a new one."""
        with self.talking:
            for attempt in range(1, ATTEMPTS + 1):
                try:
                    send(self.channel, task)
                    reply = pickle.load(self.channel)
                except (EOFError, OSError, ValueError, pickle.UnpicklingError):
                    self._replace(last=attempt == ATTEMPTS)
                    continue
                return reply.deliver()

    def _replace(self, last: bool) -> None:
        """Start a process in place of a dead one, or give up if that was the last attempt."""
        with self.replacing:
            if self.dismissed:
                raise RunError("the pool was closed")
            self._kill()
            self.hang_up()
            if last:
                self.dismissed = True
                raise RunError(
                    f"a worker died {ATTEMPTS} times on the same games (exit status "
                    f"{self.process.exitcode}): if memory is short, use fewer with -j"
                )
            self._start("spawn")  # the parent has threads by this time, so it may not fork

    def ask_to_leave(self) -> bool:
        """Close its input, if it is idle. Returns whether it was: a busy one must be killed."""
        if self.dismissed or not self.talking.acquire(blocking=False):
            return False
        # `talking` stays held, so that no task is sent, until `await_farewell` releases it.
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_WR)
        return True

    def await_farewell(self, deadline: float) -> None:
        """Wait until a worker that was asked to leave has closed its job, and dismiss it."""
        wait([self.socket], max(deadline - time.monotonic(), 0))
        self.dismiss()
        self.talking.release()

    def dismiss(self) -> None:
        """Kill the process for good."""
        with self.replacing:
            if not self.dismissed:
                self._kill()
            self.dismissed = True

    def _kill(self) -> None:
        """Kill the process, and any outside engines that it started."""
        self.process.kill()
        kill_group(self.process.pid)
        self.process.join()

    def hang_up(self) -> None:
        """Close the parent's end of the socket."""
        with suppress(OSError), self.socket:
            self.channel.close()
