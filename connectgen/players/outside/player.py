"""What the protocols share: starting the engine, checking its moves, and handling its failures.

An engine is asked about one position at a time, which it is told as a list of moves. It is started
on first need, and again after any failure. A protocol defines `ask` and `is_answer`.
"""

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

# How long to listen for an answer that nobody asked for, in seconds: see `_require_in_step`.
SHORTEST_PATIENCE = 0.002
LONGEST_PATIENCE = 5.0
WAITING_SHARE = 30  # a player spends at most one part in so many of its time on that


class Answer(NamedTuple):
    """What an engine says about one position."""

    move: str  # in the game's notation, or "resign"
    value: float = math.nan  # for the side to move
    policy: Mapping[int, float] | None = None  # by cell


class OutsidePlayer(Player):
    """A player that is another program, with which it exchanges lines of text."""

    has_scores = False
    farewell = ""  # the command that asks the engine to quit
    line_end = "\n"

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        self.command = split_command(spec["cmd"])
        self.name = f"the {spec.name} engine {self.command[0]!r}"
        program = shutil.which(self.command[0])
        if not program:
            raise RunError(f"{self.name} was not found: give its full path")
        self.command[0] = str(Path(program).absolute())  # engines look for their files beside it
        self._process: EngineProcess | None = None
        self.known: list[int] | None = None  # the moves on the engine's board, if we know them
        # Since `_require_in_step` last waited: the seconds of all answers, and of the slowest.
        self.asking = self.slowest = 0.0

    @staticmethod
    def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
        """Guess a tenth of a second, since nothing is known about the engine."""
        return 0.1

    @property
    def process(self) -> EngineProcess:
        """The engine's process, which is started here if it is not running."""
        if not self._process:
            self._process = EngineProcess(self.name, self.command, self.spec["timeout"], self.stop)
        return self._process

    @abstractmethod
    def ask(self, moves: list[int], legal: Array, opinion: bool) -> Answer:
        """Return the engine's move after these moves and, with `opinion`, any value and policy.

        `moves` are cells. `legal` has a flag for each cell, and last one for the pass.
        """

    @abstractmethod
    def is_answer(self, line: str) -> bool:
        """Return whether `ask` would take this line for an answer."""

    def _require_in_step(self, detail: int) -> None:
        """Wait a little, and fail if the engine gives more answers than it was asked for.

        An answer too many would shift all the later ones to the wrong positions. An engine that is
        one behind always has an answer on its way, and only waiting shows that. So for POLICY or
        SCORES, as in labelling, this waits after every batch. In play, it waits only when that
        costs little of the engine's time.
        """
        patience = min(2 * self.slowest + SHORTEST_PATIENCE, LONGEST_PATIENCE)
        if detail >= POLICY or self.asking > WAITING_SHARE * patience:
            self._require_silence(patience)
            self.asking = self.slowest = 0

    def _require_silence(self, patience: float) -> None:
        """Fail if a running engine has an answer waiting, or gives one within so many seconds."""
        if not self._process:
            return
        for line in self._process.unasked(patience):
            if self.is_answer(line):
                raise self.process.failure(f"gave the answer {line[:40]!r}, which nobody asked for")

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        """Ask the engine about each lane in turn. With no policy, its move gets all the weight."""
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
                move = self._legal_move(answer.move, moves, legal)
                if was_running:  # starting up is no answer's time
                    took = time.monotonic() - began
                    self.asking += took
                    self.slowest = max(self.slowest, took)
                if row == len(lanes) - 1:
                    self._require_in_step(detail)
            except Stopped:  # it is still thinking, so there is no point in asking it to quit
                self.close(patience=0)
                raise
            except EngineFailure as failure:
                verdicts.move[row] = self._after_failure(failure, int(lanes[row]), moves)
                continue
            verdicts.move[row] = move
            if move == RESIGN:  # so it takes every move for a loss
                verdicts.value[row] = -1
                verdicts.policy[row] = legal
                continue
            verdicts.value[row] = answer.value
            for cell, weight in (answer.policy or {move: 1}).items():
                verdicts.policy[row, cell] = weight * legal[cell]
        return verdicts

    def _legal_move(self, name: str, moves: list[int], legal: Array) -> int:
        """Return the cell that the engine has named, or RESIGN. Fail if the move is not legal."""
        if name.lower() == "resign":
            return RESIGN
        with suppress(UsageError):
            move = self.rules.parse_plies(name, moves)[0]
            if legal[move]:
                return move
        raise self.process.failure(
            f"played the illegal move {name[:40]!r} at ply {len(moves)}{self.rules.gtp_advice}"
        )

    def _after_failure(self, failure: EngineFailure, lane: int, moves: list[int]) -> int:
        """Kill the engine, and return FORFEIT_MOVE if it `forfeits`, or else raise the failure."""
        self.close(patience=0)
        line = self.rules.write_line(moves) or "none"
        error = PositionError(str(failure), f"{self.rules}, ply {len(moves)}, moves: {line}", lane)
        if not self.forfeits:
            raise error from None
        log.warning("a forfeit: %s", error)
        return FORFEIT_MOVE

    def set_rules(self, rules: Rules) -> None:
        """Change the rules, so that the engine's board is set up again before its next move."""
        super().set_rules(rules)
        self.known = None

    def close(self, patience: float = 1.0) -> None:
        """Ask a running engine to quit, and kill it after `patience` seconds."""
        process = self._process
        self._process = None
        self.known = None
        if process:
            if self.farewell:
                process.send(self.farewell, self.line_end)
            process.close(patience)
