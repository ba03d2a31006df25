"""A pool of processes, each looked after by one thread of the parent.

Every worker has a socket of its own, so one that dies, even halfway through a result, shows as
that socket's end and holds up no other. The standard library's pools share one pipe, and can hang.
"""

import multiprocessing
import os
import pickle
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

from connectgen.core.environment import START_METHOD, setting
from connectgen.core.errors import ConnectgenError, RunError, UsageError, reporting
from connectgen.core.stop import Stop
from connectgen.parallel import Job
from connectgen.parallel.threads import Threads

ATTEMPTS = 3


class Processes(Threads):
    def __init__(self, job: Job, workers: int, may_fork: bool = True) -> None:
        method = setting(START_METHOD) or (
            "fork" if may_fork and sys.platform == "linux" else "spawn"
        )
        if method not in (methods := multiprocessing.get_all_start_methods()):
            raise UsageError(f"{START_METHOD} must be one of {', '.join(methods)}, not {method!r}")
        # All are started before any thread is: forking a process with threads is not safe.
        self._workers = [_Worker(job, method) for _ in range(workers)]
        self._idle = self._workers.copy()
        super().__init__(self._take_worker, workers)

    def _take_worker(self, stop: Stop) -> AbstractContextManager[Callable[[Any], Any]]:
        return nullcontext(self._idle.pop().run)

    def close(self) -> None:
        for worker in self._workers:
            worker.dismiss()
        super().close()
        for worker in self._workers:
            worker.hang_up()


class _Worker:
    def __init__(self, job: Job, method: str) -> None:
        self.job, self.dismissed, self.lock = job, False, threading.Lock()
        self._start(method)

    def _start(self, method: str) -> None:
        with reporting(RunError, "start a worker"):
            ours, theirs = socket.socketpair()
            context: Any = multiprocessing.get_context(method)
            with ours, theirs:
                self.process = context.Process(target=_serve, args=(self.job, theirs), daemon=True)
                self.process.start()
                self.channel = ours.makefile("rwb")

    def run(self, task: Any) -> Any:
        for attempt in range(1, ATTEMPTS + 1):
            try:
                _send(self.channel, task)
                succeeded, outcome = pickle.load(self.channel)
            except (EOFError, OSError, pickle.UnpicklingError):
                self._replace(last=attempt == ATTEMPTS)
                continue
            if not succeeded:
                raise outcome
            return outcome

    def _replace(self, last: bool) -> None:
        with self.lock:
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
            self._start("spawn")

    def dismiss(self) -> None:
        with self.lock:
            if not self.dismissed:
                self._kill()
            self.dismissed = True

    def _kill(self) -> None:
        self.process.kill()
        _kill_group(self.process.pid)
        self.process.join()

    def hang_up(self) -> None:
        with suppress(OSError):
            self.channel.close()


def _send(channel: Any, message: Any) -> None:
    pickle.dump(message, channel, protocol=5)  # which writes arrays without copying them
    channel.flush()


def _kill_group(leader: int) -> None:
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)


def _serve(job: Job, connection: socket.socket) -> None:
    """The worker's life. It leads a process group, so that its outside engines end with it."""
    if sys.platform != "win32":
        os.setpgid(0, 0)
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # it may still print
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_follow_parent, daemon=True).start()
    channel = connection.makefile("rwb")
    with suppress(EOFError, OSError):
        try:
            with job(Stop()) as work:
                while True:
                    _send(channel, (True, work(pickle.load(channel))))
        except Exception as error:
            if not isinstance(error, ConnectgenError):
                error.add_note(traceback.format_exc())
            while True:  # stay, or the parent would take this for a death and try again
                _send(channel, (False, error))
                pickle.load(channel)
    _follow_parent()


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    _kill_group(os.getpid())
    os._exit(1)
