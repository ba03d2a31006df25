"""What runs in a worker process: it takes a task, replies, and ends when the parent does.

A *job* sets the worker up, and gives it the function that does each *task*. A job may start
*outside engines*, other programs that play, which must end when the worker does.
"""

import ctypes
import logging
import multiprocessing
import os
import pickle
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from connectgen.core.errors import ConnectgenError, log
from connectgen.core.stop import Stop
from connectgen.parallel.limits import keep_freed_memory
from connectgen.parallel.pool import Job

_PR_SET_PDEATHSIG = 1  # asks Linux's prctl for a signal when the parent ends
_THREAD_COUNTS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class Reply(NamedTuple):
    """What a worker sends back for a task."""

    result: Any
    error: Exception | None
    messages: list[tuple[int, str]]  # logged on the way, with their levels

    def deliver(self) -> Any:
        """In the parent, log the messages, and then return the result or raise the error."""
        for level, message in self.messages:
            log.log(level, "%s", message)
        if self.error:
            raise self.error
        return self.result


class _Outbox(logging.Handler):
    """Keeps what a worker logs, to go with its next reply."""

    def __init__(self) -> None:
        super().__init__()
        self.messages: list[tuple[int, str]] = []

    def emit(self, record: logging.LogRecord) -> None:
        """Keep one message."""
        self.messages.append((record.levelno, record.getMessage()))

    def reply(self, result: Any, error: Exception | None = None) -> Reply:
        """Return a reply that carries the messages so far, and forget them."""
        messages = self.messages
        self.messages = []
        return Reply(result, error, messages)


def send(channel: Any, message: Any) -> None:
    """Send one task or reply."""
    pickle.dump(message, channel, protocol=5)  # which writes arrays without copying them
    channel.flush()


def kill_group(leader: int) -> None:
    """Kill a process group, if the system has such things and this one is still there."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)


def _detach(cores: int) -> None:
    """Make this process a worker that leaves Ctrl-C to its parent, and keeps to so many cores.

    It leads a process group of its own, so that its outside engines can be killed with it.
    """
    if sys.platform != "win32":
        os.setsid()
    if sys.platform == "linux":  # a suspended worker must be woken to see that its parent has ended
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGCONT))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for name in _THREAD_COUNTS:  # for the libraries that the user's code is about to import
        os.environ.setdefault(name, str(cores))


def serve(job: Job, connection: socket.socket, cores: int) -> None:
    """Open the job, and answer tasks until the parent sends no more. This is a worker's main."""
    _detach(cores)
    keep_freed_memory()
    threading.Thread(target=_follow_parent, daemon=True).start()
    channel = connection.makefile("rwb")
    outbox = _Outbox()
    log.handlers = [outbox]
    log.propagate = False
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
        connection.shutdown(socket.SHUT_WR)  # which tells the parent that the job is closed
    _follow_parent()  # the parent normally kills this process first


def _tasks(channel: Any) -> Iterator[Any]:
    """Yield the tasks as they come, until the parent closes its end."""
    with suppress(EOFError):
        while True:
            yield pickle.load(channel)


def _follow_parent() -> None:
    """Wait for the parent to end, and then end this process and its outside engines."""
    if parent := multiprocessing.parent_process():
        parent.join()
    kill_group(os.getpid())
    os._exit(1)
