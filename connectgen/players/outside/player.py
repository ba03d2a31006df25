"""What the protocols share: starting the engine, checking its moves, and handling its failures."""

import math
import shutil
import time
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import RunError, UsageError, log
from connectgen.core.stop import Stop, Stopped
from connectgen.games.playing.positions import FORFEIT_MOVE, RESIGN, Positions
from connectgen.games.spec import Rules
from connectgen.players.interface import MOVE, POLICY, Player, PositionError, Verdicts
from connectgen.players.outside.process import EngineFailure, EngineProcess, split_command
from connectgen.players.spec import PlayerSpec

LONGEST_PATIENCE = 5.0


class Answer(NamedTuple):
    move: str  # in the game's notation, or "resign"
    value: float = math.nan  # for the side to move
    policy: Mapping[int, float] | None = None  # by cell


class OutsidePlayer(Player):
    has_scores = False
    farewell = ""  # the command that asks the engine to quit
    line_end = "\n"

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        self.command = split_command(spec["cmd"])
        self.name = f"the {spec.name} engine {self.command[0]!r}"
        if not (program := shutil.which(self.command[0])):
            raise RunError(f"{self.name} was not found: give its full path")
        self.command[0] = str(Path(program).absolute())  # engines look for their files beside it
        self._process: EngineProcess | None = None
        self.known: list[int] | None = None  # the moves on the engine's board
        self.asking = self.slowest = 0.0  # seconds, for `_require_in_step`

    @staticmethod
    def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
        return 0.1

    @property
    def process(self) -> EngineProcess:
        if not self._process:
            self._process = EngineProcess(self.name, self.command, self.spec["timeout"], self.stop)
        return self._process

    @abstractmethod
    def ask(self, moves: list[int], legal: Array, opinion: bool) -> Answer:
        """The engine's move after these. With `opinion`, also any value and policy that it has."""

    @abstractmethod
    def is_answer(self, line: str) -> bool:
        """Whether `ask` would take this line for one."""

    def _require_in_step(self, detail: int) -> None:
        """An answer too many would shift all the later ones to the wrong positions.

        An engine that is one behind always has an answer on its way, and only waiting shows that.
        So a label waits after every batch, and a player whenever it costs little of its time.
        """
        patience = min(2 * self.slowest + 0.002, LONGEST_PATIENCE)
        if detail >= POLICY or self.asking > 30 * patience:
            self._require_silence(patience)
            self.asking = self.slowest = 0

    def _require_silence(self, patience: float) -> None:
        for line in filter(
            self.is_answer, self._process.unasked(patience) if self._process else ()
        ):
            raise self.process.failure(f"gave the answer {line[:40]!r}, which nobody asked for")

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        if positions.records["from_board"][lanes].any():
            raise UsageError(f"{self.name} is told the moves, so it cannot start from a board")
        verdicts = Verdicts.blank(self.rules, len(lanes), POLICY)
        verdicts.value[:] = np.nan
        for row, legal in enumerate(positions.view(lanes).legal):
            moves = positions.moves_in(lanes[row])
            began = time.monotonic()
            was_running = bool(self._process)
            try:
                self._require_silence(0)
                answer = self.ask(moves, legal, detail != MOVE)
                verdicts.move[row] = move = self._legal_move(answer.move, moves, legal)
                took = (time.monotonic() - began) * was_running  # starting up is no answer's time
                self.asking, self.slowest = self.asking + took, max(self.slowest, took)
                if row == len(lanes) - 1:
                    self._require_in_step(detail)
            except Stopped:  # it is still thinking, so there is no point in asking it to quit
                self.close(patience=0)
                raise
            except EngineFailure as failure:
                verdicts.move[row] = self._after_failure(failure, int(lanes[row]), moves)
                continue
            if move == RESIGN:  # so it takes every move for a loss
                verdicts.value[row] = -1
                verdicts.policy[row] = legal
                continue
            verdicts.value[row] = answer.value
            for cell, weight in (answer.policy or {move: 1}).items():
                verdicts.policy[row, cell] = weight * legal[cell]
        return verdicts

    def _legal_move(self, name: str, moves: list[int], legal: Array) -> int:
        if name.lower() == "resign":
            return RESIGN
        with suppress(UsageError):
            if legal[move := self.rules.parse_move(name, moves)]:
                return move
        raise self.process.failure(
            f"played the illegal move {name[:40]!r} at ply {len(moves)}{self.rules.gtp_advice}"
        )

    def _after_failure(self, failure: EngineFailure, lane: int, moves: list[int]) -> int:
        self.close(patience=0)
        line = " ".join(map(self.rules.move_name, moves)) or "none"
        error = PositionError(str(failure), f"{self.rules}, ply {len(moves)}, moves: {line}", lane)
        if not self.forfeits:
            raise error from None
        log.warning("a forfeit: %s", error)
        return FORFEIT_MOVE

    def set_rules(self, rules: Rules) -> None:
        super().set_rules(rules)
        self.known = None

    def close(self, patience: float = 1.0) -> None:
        process = self._process
        self._process = None
        self.known = None
        if process:
            if self.farewell:
                process.send(self.farewell, self.line_end)
            process.close(patience)
