"""`program`: any program that reads a line of moves, and prints `MOVE` or `MOVE VALUE`."""

import math
import re
from functools import cached_property

from connectgen.core.batch import Array
from connectgen.engine.playthrough import Playthrough
from connectgen.players.outside.player import Answer, OutsidePlayer

# A move's name has a digit, which tells a wrong move from a line of chatter.
_ANSWER = re.compile(
    r"([a-z]{0,2}-?\d[\w,-]*|pass|swap|resign)(?:\s+([-+]?(?:[\d.]+(?:e[-+]?\d+)?|nan|inf)))?", re.I
)


class Program(OutsidePlayer):
    searches = True

    def has_opinion(self) -> bool:
        return self._gives_values

    @cached_property
    def _gives_values(self) -> bool:
        return not math.isnan(self.ask([], Playthrough(self.rules).legal, opinion=True).value)

    def ask(self, moves: list[int], legal: Array, opinion: bool) -> Answer:
        question = " ".join(map(self.rules.move_name, moves))
        self.process.send(question)
        for line in self.process.replies(question[-60:]):
            if found := _ANSWER.fullmatch(re.sub(r"\s*,\s*", ",", line)):
                break
            if line.lower() in self.rules.cells_by_name:  # an outside game's names may have none
                return Answer(line)
        assert found
        if not found[2]:
            return Answer(found[1])
        if found[2].count(".") > 1 or not found[2].strip("+-.") or not abs(float(found[2])) <= 1:
            raise self.process.failure(f"gave the value {found[2][:20]}, which is not from -1 to 1")
        return Answer(found[1], float(found[2]))
