"""An outside engine's process, and the Go Text Protocol's questions and answers."""

import queue
import re
import shlex
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from connectgen.core.errors import RunError, UsageError, reporting
from connectgen.core.stop import Stop

MAX_LINE = 1 << 16
QUIT_SECONDS = 1.0
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")  # dropped, as GTP 2, 3.1 says


def split_command(text: str) -> list[str]:
    """As a shell would, but on Windows a backslash is part of a path."""
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""
    try:
        return list(words)
    except ValueError as error:
        raise UsageError(f"player gtp: cannot read cmd: {error}") from None


class GtpEngine:
    """Threads read its output, so that waiting for an answer can time out."""

    def __init__(self, command: list[str], timeout: float, stop: Stop) -> None:
        self.name, self.timeout, self.stop = command[0], timeout, stop
        with reporting(RunError, f"start the gtp engine {self.name!r}"):
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
            )
        self.lines: queue.Queue[str] = queue.Queue(maxsize=1000)
        self.complaints: deque[str] = deque(maxlen=3)
        self.known_commands: dict[str, bool] = {}
        _listen(self.process.stdout, self.lines.put)
        self.stderr_listener = _listen(self.process.stderr, self._note_complaint)

    def _note_complaint(self, line: str) -> None:
        if line.strip():
            self.complaints.append(line.strip()[:300])

    def knows(self, command: str) -> bool:
        if command not in self.known_commands:
            answer = self._exchange(f"known_command {command}")
            self.known_commands[command] = answer[1:].strip().lower() == "true"
        return self.known_commands[command]

    def ask(self, command: str) -> str:
        answer = self._exchange(command)
        if not answer.startswith("="):
            raise self.failure(f"answered {command!r} with {answer[:80]!r}")
        return answer[1:].strip()

    def _exchange(self, command: str) -> str:
        """The first line of the answer. Banners and progress reports before it are skipped."""
        with suppress(OSError):  # a dead engine shows in the answer
            print(command, file=self.process.stdin, flush=True)
        deadline, answer = time.monotonic() + self.timeout, ""
        while (line := self._next_line(command, deadline)) or not answer:
            if not answer and re.match(r"[=?](?![=?])", line):
                answer = line
        return answer

    def _next_line(self, command: str, deadline: float) -> str:
        while time.monotonic() < deadline:
            self.stop.check()
            with suppress(queue.Empty):
                if line := self.lines.get(timeout=0.1):
                    return _CONTROL_CHARACTERS.sub("", line).strip()
                self.stderr_listener.join(QUIT_SECONDS)
                raise self.failure(f"died before it answered {command!r}{self._last_words()}")
        raise self.failure(
            f"did not answer {command!r} in {self.timeout:g} s: if it is only slow, raise timeout="
            + self._last_words()
        )

    def _last_words(self) -> str:
        return f"; its last words: {' | '.join(self.complaints)}" if self.complaints else ""

    def failure(self, what: str) -> RunError:
        return RunError(f"the gtp engine {self.name!r} {what}")

    def close(self) -> None:
        with suppress(OSError, subprocess.TimeoutExpired):
            self.process.stdin.write("quit\n")  # type: ignore[union-attr]
            self.process.stdin.close()  # type: ignore[union-attr]
            self.process.wait(QUIT_SECONDS)
        self.process.kill()
        self.process.wait()


def _listen(output: Any, hear: Callable[[str], None]) -> threading.Thread:
    """Pass on each line, and then an empty one."""

    def listen() -> None:
        with output:
            while line := output.readline(MAX_LINE):
                hear(line)
        hear("")

    thread = threading.Thread(target=listen, daemon=True)
    thread.start()
    return thread
