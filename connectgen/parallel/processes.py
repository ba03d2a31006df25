"""A pool of processes, each looked after by one thread of the parent.

Every worker has a socket of its own, so one that dies, even halfway through a result, shows as
that socket's end and holds up no other. The standard library's pools share one pipe, and can hang.
"""

import ctypes
import logging
import multiprocessing
import os
import pickle
import select
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, NamedTuple

from connectgen.core.environment import START_METHOD, setting
from connectgen.core.errors import ConnectgenError, RunError, UsageError, log, reporting
from connectgen.core.stop import Stop
from connectgen.parallel.limits import keep_freed_memory, usable_cpus
from connectgen.parallel.pool import Job
from connectgen.parallel.threads import Threads

ATTEMPTS = 3
LEAVING_SECONDS = 1.2  # for an idle worker to close its job, and so its outside engines


class Processes(Threads):
    def __init__(self, job: Job, workers: int, may_fork: bool = True) -> None:
        # Forking a process with threads is not safe, so all are started before any thread is.
        may_fork = may_fork and sys.platform == "linux" and threading.active_count() == 1
        method = setting(START_METHOD) or ("fork" if may_fork else "spawn")
        if method not in (methods := multiprocessing.get_all_start_methods()):
            raise UsageError(f"{START_METHOD} must be one of {', '.join(methods)}, not {method!r}")
        cores_each = max(usable_cpus() // workers, 1)
        self._workers = [_Worker(job, method, cores_each) for _ in range(workers)]
        self._idle = self._workers.copy()
        super().__init__(self._take_worker, workers)

    def _take_worker(self, stop: Stop) -> AbstractContextManager[Callable[[Any], Any]]:
        return nullcontext(self._idle.pop().run)

    def close(self) -> None:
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
    def __init__(self, job: Job, method: str, cores: int) -> None:
        self.job, self.cores, self.dismissed = job, cores, False
        self.talking, self.replacing = threading.Lock(), threading.Lock()
        self._start(method)

    def _start(self, method: str) -> None:
        with reporting(RunError, "start a worker"):
            self.socket, theirs = socket.socketpair()
            context: Any = multiprocessing.get_context(method)
            with theirs:
                arguments = self.job, theirs, self.cores
                self.process = context.Process(target=serve, args=arguments, daemon=True)
                self.process.start()
            self.channel = self.socket.makefile("rwb")

    def run(self, task: Any) -> Any:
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
            self._start("spawn")

    def ask_to_leave(self) -> bool:
        """Close its input, if it is idle. Returns whether it was: a busy one must be killed."""
        if self.dismissed or not self.talking.acquire(blocking=False):
            return False
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_WR)
        return True

    def await_farewell(self, deadline: float) -> None:
        select.select([self.socket], [], [], max(deadline - time.monotonic(), 0))
        self.dismiss()
        self.talking.release()

    def dismiss(self) -> None:
        with self.replacing:
            if not self.dismissed:
                self._kill()
            self.dismissed = True

    def _kill(self) -> None:
        self.process.kill()
        kill_group(self.process.pid)
        self.process.join()

    def hang_up(self) -> None:
        with suppress(OSError), self.socket:
            self.channel.close()


_PR_SET_PDEATHSIG = 1
_THREAD_COUNTS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


# The rest runs in a worker, which takes a task, replies, and ends when the parent does.


class Reply(NamedTuple):
    result: Any
    error: Exception | None
    messages: list[tuple[int, str]]  # logged on the way, with their levels

    def deliver(self) -> Any:
        for level, message in self.messages:
            log.log(level, "%s", message)
        if self.error:
            raise self.error
        return self.result


class _Outbox(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.messages: list[tuple[int, str]] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append((record.levelno, record.getMessage()))

    def reply(self, result: Any, error: Exception | None = None) -> Reply:
        messages, self.messages = self.messages, []
        return Reply(result, error, messages)


def send(channel: Any, message: Any) -> None:
    pickle.dump(message, channel, protocol=5)  # which writes arrays without copying them
    channel.flush()


def kill_group(leader: int) -> None:
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)


def serve(job: Job, connection: socket.socket, cores: int) -> None:
    """Runs in a session of its own, so that its outside engines can be killed with it."""
    if sys.platform != "win32":
        os.setsid()
    if sys.platform == "linux":  # a worker that was stopped must wake up to see its parent's end
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGCONT))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for name in _THREAD_COUNTS:  # for the libraries that the user's code is about to import
        os.environ.setdefault(name, str(cores))
    keep_freed_memory()
    threading.Thread(target=_follow_parent, daemon=True).start()
    channel, outbox = connection.makefile("rwb"), _Outbox()
    log.handlers, log.propagate = [outbox], False
    with suppress(EOFError, OSError):
        try:
            with job(Stop()) as work:
                for task in _tasks(channel):
                    send(channel, outbox.reply(work(task)))
        except Exception as error:
            if not isinstance(error, ConnectgenError):
                error.add_note(traceback.format_exc())
            send(channel, outbox.reply(None, error))
            for _ in _tasks(channel):  # stay, or the parent would take this for a death
                send(channel, outbox.reply(None, error))
        connection.shutdown(socket.SHUT_WR)
    _follow_parent()


def _tasks(channel: Any) -> Iterator[Any]:
    with suppress(EOFError):
        while True:
            yield pickle.load(channel)


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    kill_group(os.getpid())
    os._exit(1)
