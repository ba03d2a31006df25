"""`program`: any program that reads a line of moves, and prints `MOVE` or `MOVE VALUE`."""

import re

from connectgen.core.batch import Array
from connectgen.players.outside.player import Answer, OutsidePlayer

# A move's name has a digit, which tells a wrong move from a line of chatter.
_ANSWER = re.compile(
    r"([a-z]{0,2}-?\d[\w,-]*|pass|swap|resign)(?:\s+([-+]?(?:[\d.]+(?:e[-+]?\d+)?|nan|inf)))?", re.I
)


class Program(OutsidePlayer):
    searches = True

    def has_opinion(self) -> bool:
        return self.gives_any_value()

    def is_answer(self, line: str) -> bool:
        return self._parse(line) is not None

    def _parse(self, line: str) -> tuple[str, str | None] | None:
        if found := _ANSWER.fullmatch(re.sub(r"\s*,\s*", ",", line)):
            return found[1], found[2]
        is_name = line.isalpha() and line.lower() in self.rules.cells_by_name  # in an outside game
        return (line, None) if is_name else None

    def ask(self, moves: list[int], legal: Array, opinion: bool) -> Answer:
        question = " ".join(map(self.rules.move_name, moves))
        self.process.send(question)
        move, value = next(filter(None, map(self._parse, self.process.replies(question[-60:]))))
        if not value:
            return Answer(move)
        if value.count(".") > 1 or not value.strip("+-.") or not abs(float(value)) <= 1:
            raise self.process.failure(f"gave the value {value[:20]}, which is not from -1 to 1")
        return Answer(move, float(value))
