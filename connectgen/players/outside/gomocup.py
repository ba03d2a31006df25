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

_MOVE = re.compile(r"(SUGGEST )?(-?\d+) *, *(-?\d+)")
_NO_LIMIT = 2**31 - 1  # in milliseconds
LINE_END = "\r\n"
REST_SECONDS = 0.005


class Gomocup(OutsidePlayer):
    farewell = "END"
    line_end = LINE_END
    rested_at = 0.0

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        if (rule := rules.gomocup_rule) is None:
            raise UsageError(f"a gomocup engine plays five in a row without gravity, not {rules}")
        ms = spec["ms"] or (30_000 if spec["nodes"] else 1000)
        super().__init__(spec.with_keys(timeout=spec["timeout"] + spec["ms"] / 1000), rules, stop)
        self.settings = {
            "timeout_turn": ms,
            "timeout_match": 0,
            "time_left": _NO_LIMIT,
            "rule": rule,
        }
        self.settings |= {"max_node": spec["nodes"]} if spec["nodes"] else {}

    def has_opinion(self) -> bool:
        return False

    def is_answer(self, line: str) -> bool:
        return bool(_MOVE.fullmatch(line))

    def ask(self, moves: list[int], legal: Array, opinion: bool) -> Answer:
        time.sleep(max(self.rested_at - time.monotonic(), 0))
        points = [self.rules.cell_name(cell) for cell in moves]
        if moves and self.known == moves[:-1]:
            lines = [f"TURN {points[-1]}"]
        else:
            self._new_game()
            stones = [f"{at},{1 + (len(moves) - ply & 1)}" for ply, at in enumerate(points)]
            lines = ["BOARD", *stones, "DONE"] if moves else ["BEGIN"]
        self.process.send("\n".join(lines), LINE_END)
        for line in self.process.replies(lines[0]):
            if line.upper().startswith("ERROR") and lines[0].startswith("TURN"):
                self.known = [-1]
                return self.ask(moves, legal, opinion)
            if line.upper().startswith(("ERROR", "UNKNOWN")):
                raise self.process.failure(f"answered {lines[0]!r} with {line[:80]!r}")
            if found := _MOVE.fullmatch(line):
                break
        assert found
        a = int(found[2])
        b = int(found[3])
        if found[1]:  # it waits to be told to make the move that it suggests, and then repeats it
            self.process.send(f"PLAY {a},{b}", LINE_END)
            next(filter(_MOVE.fullmatch, self.process.replies("PLAY")))
        self.known = [*moves, b * self.rules.columns + a]
        self.rested_at = time.monotonic() + REST_SECONDS
        return Answer(f"{a},{b}")

    def _new_game(self) -> None:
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
        send = partial(self.process.send, command, LINE_END)
        send()
        replies = self.process.replies(command, send if command == "RESTART" else None)
        words = (line.upper().partition(" ")[0] for line in replies)
        return next(word for word in words if word in ("OK", "ERROR", "UNKNOWN")) == "OK"
