"""`gtp`: an outside Go engine, spoken to over the Go Text Protocol, version 2."""

import queue
import shlex
import shutil
import subprocess
import threading
import time
from contextlib import suppress
from typing import IO

from connectgen.engine.players.interface import MOVE, Player, Verdicts
from connectgen.engine.positions import RESIGN, Positions
from connectgen.engine.stop import Stop
from connectgen.model.batch import Array
from connectgen.model.errors import RunError, UsageError, reporting
from connectgen.model.notation import move_name, parse_move
from connectgen.model.players import PlayerSpec
from connectgen.model.rules import GoRules, Rules

COLOURS = ("black", "white")
MAX_LINE = 1 << 16


class Gtp(Player):
    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        if not isinstance(rules, GoRules) or rules.columns != rules.rows:
            raise UsageError(f"a gtp engine plays go on square boards, not {rules}")
        try:
            self.command = shlex.split(spec["cmd"])
        except ValueError as error:
            raise UsageError(f"player gtp: cannot read cmd: {error}") from None
        if not shutil.which(self.command[0]):
            raise RunError(f"the gtp engine {self.command[0]!r} was not found: give its full path")
        self.setup = (f"boardsize {rules.columns}", "clear_board", f"komi {rules.komi:g}")
        self.engine: _Engine | None = None
        self.known: list[int] | None = None  # the moves on the engine's board

    @staticmethod
    def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
        return 0.1

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        if detail != MOVE:
            raise UsageError("a gtp engine gives moves but no values: use a built-in player here")
        verdicts = Verdicts.blank(self.rules, len(lanes), detail)
        for row, legal in enumerate(positions.view(lanes).legal):
            verdicts.move[row] = self._generate(positions.moves_in(lanes[row]), legal)
        return verdicts

    def _generate(self, moves: list[int], legal: Array) -> int:
        engine = self.engine = self.engine or _Engine(self.command, self.spec["timeout"], self.stop)
        if self.known is None or self.known != moves[: len(self.known)]:
            self.known = []
            for command in self.setup:
                engine.ask(command)
        for ply in range(len(self.known), len(moves)):
            engine.ask(f"play {COLOURS[ply & 1]} {move_name(self.rules, moves[ply])}")
        answer = engine.ask(f"genmove {COLOURS[len(moves) & 1]}")
        if answer.lower() == "resign":
            self.known = None
            return RESIGN
        with suppress(UsageError):
            if legal[move := parse_move(self.rules, answer)]:
                self.known = [*moves, move]
                return move
        raise engine.failure(
            f"played the illegal move {answer[:40]!r} at ply {len(moves)} ({self.rules}): "
            "check its ko and suicide settings"
        )

    def close(self) -> None:
        if self.engine:
            self.engine.close()


class _Engine:
    """The process. A thread reads its output, so that waiting for an answer can time out."""

    def __init__(self, command: list[str], timeout: float, stop: Stop) -> None:
        self.name, self.timeout, self.stop = command[0], timeout, stop
        with reporting(RunError, f"start the gtp engine {self.name!r}"):
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                encoding="utf-8",
                errors="replace",
            )
        self.lines: queue.Queue[str] = queue.Queue(maxsize=1000)
        threading.Thread(target=self._listen, args=[self.process.stdout], daemon=True).start()

    def _listen(self, output: IO[str]) -> None:
        with output:
            while line := output.readline(MAX_LINE):
                self.lines.put(line)
        self.lines.put("")

    def ask(self, command: str) -> str:
        with suppress(OSError):  # a dead engine shows in the answer
            print(command, file=self.process.stdin, flush=True)
        deadline, answer = time.monotonic() + self.timeout, ""
        while (line := self._next_line(command, deadline).strip()) or not answer:
            answer = answer or line
        if not answer.startswith("="):
            raise self.failure(f"answered {command!r} with {answer[:80]!r}")
        return answer[1:].strip()

    def _next_line(self, command: str, deadline: float) -> str:
        while time.monotonic() < deadline:
            self.stop.check()
            with suppress(queue.Empty):
                if line := self.lines.get(timeout=0.1):
                    return line
                raise self.failure(f"died before it answered {command!r}")
        raise self.failure(
            f"did not answer {command!r} in {self.timeout:g} s: if it is only slow, raise timeout="
        )

    def failure(self, what: str) -> RunError:
        return RunError(f"the gtp engine {self.name!r} {what}")

    def close(self) -> None:
        with suppress(OSError, subprocess.TimeoutExpired):
            self.process.stdin.write("quit\n")  # type: ignore[union-attr]
            self.process.stdin.close()  # type: ignore[union-attr]
            self.process.wait(timeout=0.3)
        self.process.kill()
        self.process.wait()
