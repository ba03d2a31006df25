"""`gomocup`: a five-in-a-row engine that speaks Petr Lastovicka's protocol for Piskvork.

Some engines, such as Rapfi, drop a command that comes at once after their move, when they still
count themselves as thinking. So an engine gets a short rest after each move, a refused TURN is
followed by the whole board, and an unanswered RESTART is said again.
"""

import re
import time
from functools import partial

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.stop import Stop
from connectgen.games.spec import Rules
from connectgen.players.outside.player import Answer, OutsidePlayer
from connectgen.players.spec import PlayerSpec

_MOVE = re.compile(r"(?P<suggests>SUGGEST )?(?P<column>-?\d+) *, *(?P<row>-?\d+)")
_NO_LIMIT = 2**31 - 1  # in milliseconds
LINE_END = "\r\n"
REST_SECONDS = 0.005
# The time for a move where `ms` is not given. With `nodes`, it is long, so the nodes run out first.
DEFAULT_MS = 1000
DEFAULT_MS_WITH_NODES = 30_000


class Gomocup(OutsidePlayer):
    """An engine that is told each move by TURN, or a whole position by BOARD."""

    farewell = "END"
    line_end = LINE_END
    rested_at = 0.0  # the time from which it may be sent the next command

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        if not rules.is_plain or rules.gomocup_rule is None:
            raise UsageError(
                f"a gomocup engine plays plain five in a row without gravity, not {rules}: "
                "program:cmd= serves any game"
            )
        ms = spec["ms"] or (DEFAULT_MS_WITH_NODES if spec["nodes"] else DEFAULT_MS)
        super().__init__(spec.with_keys(timeout=spec["timeout"] + spec["ms"] / 1000), rules, stop)
        self.settings = {
            "timeout_turn": ms,
            "timeout_match": 0,
            "time_left": _NO_LIMIT,
            "rule": rules.gomocup_rule,
        }
        if spec["nodes"]:
            self.settings["max_node"] = spec["nodes"]

    def has_opinion(self) -> bool:
        """Return False, since the protocol has no values."""
        return False

    def is_answer(self, line: str) -> bool:
        """Return whether the line is a move."""
        return bool(_MOVE.fullmatch(line))

    def ask(self, moves: list[int], legal: Array, opinion: bool) -> Answer:
        """Tell the engine the last move if it knows the others, or else the whole board."""
        time.sleep(max(self.rested_at - time.monotonic(), 0))
        is_turn = moves and self.known == moves[:-1]
        if is_turn:
            command = text = f"TURN {self.rules.cell_name(moves[-1])}"
        else:
            self._new_game()
            command = "BOARD" if moves else "BEGIN"
            text = self._board(moves) if moves else command
        self.process.send(text, LINE_END)

        for line in self.process.replies(command):
            if is_turn and line.upper().startswith("ERROR"):
                self.known = [-1]  # no game's moves, so it is sent RESTART and the whole board
                return self.ask(moves, legal, opinion)
            if line.upper().startswith(("ERROR", "UNKNOWN")):
                raise self.process.failure(f"answered {command!r} with {line[:80]!r}")
            if found := _MOVE.fullmatch(line):
                break
        assert found
        column = int(found["column"])
        row = int(found["row"])
        point = f"{column},{row}"
        if found["suggests"]:  # it waits to be told to make that move, and then repeats it
            self.process.send(f"PLAY {point}", LINE_END)
            next(filter(_MOVE.fullmatch, self.process.replies("PLAY")))
        self.known = [*moves, row * self.rules.columns + column]
        self.rested_at = time.monotonic() + REST_SECONDS
        return Answer(point)

    def _board(self, moves: list[int]) -> str:
        """Return the BOARD command, in which the engine's stones are 1 and its opponent's 2."""
        stones = [
            f"{self.rules.cell_name(cell)},{1 + (len(moves) - ply) % 2}"
            for ply, cell in enumerate(moves)
        ]
        return "\n".join(["BOARD", *stones, "DONE"])

    def _new_game(self) -> None:
        """Clear the engine's board, starting it anew if need be, and tell it the settings."""
        if self.known is None or not self._accepts("RESTART"):
            self.close()  # the protocol's way with an engine that does not know RESTART
            columns = self.rules.columns
            rows = self.rules.rows
            start = f"START {rows}" if columns == rows else f"RECTSTART {columns},{rows}"
            if not self._accepts(start):
                raise self.process.failure(f"refused {start!r}, so it cannot play on this board")
        for key, value in self.settings.items():
            self.process.send(f"INFO {key} {value}", LINE_END)

    def _accepts(self, command: str) -> bool:
        """Send a command, and return whether the engine says OK. RESTART may be said twice."""
        send = partial(self.process.send, command, LINE_END)
        send()
        replies = self.process.replies(command, send if command == "RESTART" else None)
        words = (line.upper().partition(" ")[0] for line in replies)
        return next(word for word in words if word in ("OK", "ERROR", "UNKNOWN")) == "OK"
