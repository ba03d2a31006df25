"""`gtp`: an outside Go engine, spoken to over the Go Text Protocol, version 2."""

import logging
import shutil
from contextlib import suppress

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import RunError, UsageError
from connectgen.core.stop import Stop
from connectgen.engine.positions import RESIGN, Positions
from connectgen.games.spec import Rules
from connectgen.players.gtp_engine import GtpEngine, split_command
from connectgen.players.interface import POLICY, Player, Verdicts
from connectgen.players.spec import PlayerSpec

COLOURS = ("black", "white")
CLEANUP = "kgs-genmove_cleanup"
STATUS = "final_status_list"

log = logging.getLogger(__name__)


class Gtp(Player):
    has_value = has_scores = False

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        if not rules.has_sgf or rules.columns != rules.rows:
            raise UsageError(f"a gtp engine plays go on square boards, not {rules}")
        self.command = split_command(spec["cmd"])
        if not shutil.which(self.command[0]):
            raise RunError(f"the gtp engine {self.command[0]!r} was not found: give its full path")

        self.engine: GtpEngine | None = None
        self.warned = False
        self.known: list[int] | None = None  # the moves on the engine's board

    @staticmethod
    def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
        return 0.1

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        verdicts = Verdicts.blank(self.rules, len(lanes), POLICY)
        for row, legal in enumerate(positions.view(lanes).legal):
            verdicts.move[row] = self._generate(positions.moves_in(lanes[row]), legal)
        verdicts.value[:] = np.nan
        verdicts.policy[np.arange(len(lanes)), verdicts.move] = verdicts.move != RESIGN
        return verdicts

    def set_rules(self, rules: Rules) -> None:
        super().set_rules(rules)
        self.known = None

    def _generate(self, moves: list[int], legal: Array) -> int:
        self.engine = self.engine or GtpEngine(self.command, self.spec["timeout"], self.stop)
        answer = self._ask_for_move(self.engine, "genmove", moves)
        if answer.lower() == "pass":
            answer = self._instead_of_passing(self.engine, moves)
        if answer.lower() == "resign":
            return RESIGN
        with suppress(UsageError):
            if legal[move := self.rules.parse_move(answer)]:
                self.known = [*moves, move]
                return move
        raise self.engine.failure(
            f"played the illegal move {answer[:40]!r} at ply {len(moves)} ({self.rules}): "
            "check its ko and suicide settings"
        )

    def _ask_for_move(self, engine: GtpEngine, verb: str, moves: list[int]) -> str:
        known, self.known = self.known, None
        if known is None or known != moves[: len(known)]:
            known = []
            size, komi = self.rules.columns, self.rules.varying["komi"]
            for command in (f"boardsize {size}", "clear_board", f"komi {komi:g}"):
                engine.ask(command)
        for ply in range(len(known), len(moves)):
            engine.ask(f"play {COLOURS[ply & 1]} {self.rules.move_name(moves[ply])}")
        return engine.ask(f"{verb} {COLOURS[len(moves) & 1]}")

    def _instead_of_passing(self, engine: GtpEngine, moves: list[int]) -> str:
        """Engines pass once the result is clear, but the count takes every stone for alive."""
        if engine.knows(CLEANUP):
            return self._ask_for_move(engine, CLEANUP, moves)
        if not self.warned and (not engine.knows(STATUS) or engine.ask(f"{STATUS} dead")):
            self._warn(engine)
        return "pass"

    def _warn(self, engine: GtpEngine) -> None:
        self.warned = True
        log.warning(
            "the gtp engine %r does not know %s, so it may pass with dead stones on the board, "
            "and lose games that it has won: set it up to capture them before it passes",
            engine.name,
            CLEANUP,
        )

    def close(self) -> None:
        if self.engine:
            self.engine.close()
