"""An outside engine's process: lines in and out, with a time limit, and never through a shell.

A read or a write on a pipe cannot time out on every system. So threads do those, and pass the lines
through queues. In both directions, an empty message stands for the end.
"""

import io
import os
import queue
import re
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from subprocess import DEVNULL, PIPE
from typing import Any

from connectgen.core.errors import RunError, UsageError, reporting
from connectgen.core.stop import Stop

MAX_LINE = 1 << 16  # characters; a longer line is read in pieces
QUIT_SECONDS = 1.0  # that an engine gets to quit by itself
POLL_SECONDS = 0.1  # between looks at Ctrl-C, while an answer is awaited
# The *warden* is a shell that leads the engine's process group, and kills the whole group once its
# own input closes. The system closes that input however connectgen ends, so neither an engine nor
# its children can outlive the run.
_WARDEN = ["/bin/sh", "-c", "read _; kill -KILL 0"]
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")  # dropped, as GTP 2, 3.1 says


class EngineFailure(RunError):
    """The engine died, hung or answered wrongly. It can be started again."""


def split_command(text: str) -> list[str]:
    """Split a command into words as a shell would, but on Windows keep the backslashes of paths."""
    words = shlex.shlex(text, posix=True)
    words.whitespace_split = True
    words.commenters = ""
    if sys.platform == "win32":
        words.escape = ""
    try:
        return list(words)
    except ValueError as error:
        raise UsageError(f"cannot read the engine's cmd: {error}") from None


class EngineProcess:
    """A running engine. Its `complaints` are its last lines on stderr, which failures quote."""

    def __init__(self, name: str, command: list[str], timeout: float, stop: Stop) -> None:
        self.name = name
        self.timeout = timeout
        self.stop = stop
        with reporting(RunError, f"start {name}"), ExitStack() as started:
            self.warden = None
            if sys.platform != "win32":
                self.warden = subprocess.Popen(_WARDEN, stdin=PIPE, stdout=DEVNULL, process_group=0)
                started.enter_context(self.warden)
            group = self.warden.pid if self.warden else None
            self.process = subprocess.Popen(
                command, stdin=PIPE, stdout=PIPE, stderr=PIPE, process_group=group
            )
            started.pop_all()
        self.outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=_write, args=(self.outbox, self.process.stdin), daemon=True).start()
        self.lines: queue.Queue[str] = queue.Queue(maxsize=1000)
        self.complaints: deque[str] = deque(maxlen=3)
        _listen(self.process.stdout, self.lines.put)
        self.stderr_listener = _listen(self.process.stderr, self._note_complaint)

    def _note_complaint(self, line: str) -> None:
        """Keep the start of a line from stderr, unless it is blank."""
        if line.strip():
            self.complaints.append(line.strip()[:300])

    def send(self, text: str, end: str = "\n") -> None:
        """Queue one or more lines for the engine, each with this line ending."""
        self.outbox.put(f"{text}\n".replace("\n", end).encode())

    def unasked(self, patience: float = 0) -> Iterator[str]:
        """Yield the lines printed since its last answer, waiting `patience` seconds for more."""
        deadline = time.monotonic() + patience
        with suppress(queue.Empty):
            for _ in range(self.lines.maxsize):
                line = self.lines.get(timeout=max(deadline - time.monotonic(), 0))
                if not line:
                    self.lines.put(line)  # its death shows when an answer is awaited
                    return
                yield _plain(line)

    def replies(self, question: str, reminder: Callable[[], None] | None = None) -> Iterator[str]:
        """Yield its next lines, stripped. Raise EngineFailure if it dies or the time runs out.

        The `question` is only for those errors. The `reminder` is called once, if the engine is
        silent for POLL_SECONDS.
        """
        deadline = time.monotonic() + self.timeout
        said = ""
        while time.monotonic() < deadline:
            self.stop.check()
            try:
                line = self.lines.get(timeout=POLL_SECONDS)
            except queue.Empty:
                if reminder:
                    reminder()
                reminder = None
                continue
            if not line:
                self.stderr_listener.join(QUIT_SECONDS)
                raise self.failure(f"died before it answered {question!r}")
            line = _plain(line)
            yield line
            if line:
                said = f", and printed {line[:80]!r} last"
        raise self.failure(
            f"did not answer {question!r} in {self.timeout:g} s{said}: if it is only slow, "
            "raise timeout=, and otherwise check that it flushes its output"
        )

    def failure(self, what: str) -> EngineFailure:
        """Return an error that says what the engine did, and quotes its last lines on stderr."""
        words = f"; its last words: {' | '.join(self.complaints)}" if self.complaints else ""
        return EngineFailure(f"{self.name} {what}{words}")

    def close(self, patience: float = QUIT_SECONDS) -> None:
        """Close its input, give it `patience` seconds to quit, then kill it and its children."""
        self.outbox.put(b"")
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(patience)
        if self.warden:
            with self.warden, suppress(OSError):
                os.killpg(self.warden.pid, signal.SIGKILL)
        self.process.kill()
        self.process.wait()
        self.lines.maxsize = 0  # so that the thread that fills it can finish
        with suppress(queue.Empty):
            self.lines.get_nowait()


def _plain(line: str) -> str:
    """Return a line without its control characters and outer spaces."""
    return _CONTROL_CHARACTERS.sub("", line).strip()


def _write(outbox: queue.SimpleQueue[bytes], pipe: Any) -> None:
    """Write the messages to a pipe, until an empty one. A dead engine is noticed by its reader."""
    with suppress(OSError), pipe:
        while message := outbox.get():
            pipe.write(message)
            pipe.flush()


def _listen(output: Any, hear: Callable[[str], None]) -> threading.Thread:
    """Start a thread that passes each line of a pipe to `hear`, and at its end an empty one."""

    def listen() -> None:
        """Read the pipe to its end, with a placeholder for any bytes that are not UTF-8."""
        with io.TextIOWrapper(output, "utf-8", "replace") as text:
            while line := text.readline(MAX_LINE):
                hear(line)
        hear("")

    thread = threading.Thread(target=listen, daemon=True)
    thread.start()
    return thread
