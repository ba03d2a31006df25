"""The player `program`: any program that reads a line of moves, and prints `MOVE` or `MOVE VALUE`.

Any other line that it prints is taken for chatter, and skipped. It is asked once for each ply.
Where pieces move, it may answer with a whole move both times, and the ply that is due is taken.
"""

import re
from contextlib import suppress

from connectgen.core.batch import Array
from connectgen.players.outside.player import Answer, OutsidePlayer

# A move's name has a digit, which tells a wrong move from a line of chatter.
_ANSWER = re.compile(
    r"""
    (?P<move> [a-z]{0,2} -? \d [\w,-]* | pass | swap | resign )
    (?: \s+ (?P<value> [-+]? (?: [\d.]+ (?:e[-+]?\d+)? | nan | inf ) ) )?
    """,
    re.IGNORECASE | re.VERBOSE,
)


class Program(OutsidePlayer):
    """An engine that keeps no board: each question is the whole game so far."""

    searches = True

    def has_opinion(self) -> bool:
        """Return whether the program gives values, by trying it."""
        return self.gives_any_value()

    def is_answer(self, line: str) -> bool:
        """Return whether the line is a move, with or without a value."""
        return self._parse(line) is not None

    def _parse(self, line: str) -> tuple[str, str | None] | None:
        """Return the text of a line's move and of any value, or None if the line is chatter."""
        if found := _ANSWER.fullmatch(re.sub(r"\s*,\s*", ",", line)):  # "3, 4" is one move
            return found["move"], found["value"]
        is_name = line.isalpha() and line.lower() in self.rules.cells_by_name  # in an outside game
        return (line, None) if is_name else None

    def ask(self, moves: list[int], legal: Array, opinion: bool) -> Answer:
        """Send the moves as one line, and read lines until one is an answer."""
        question = self.rules.write_line(moves)
        self.process.send(question)
        lines = self.process.replies(question[-60:])  # an error quotes only the last moves
        move, value = next(filter(None, map(self._parse, lines)))
        if not value:
            return Answer(move)
        with suppress(ValueError):
            if abs(float(value)) <= 1:
                return Answer(move, float(value))
        raise self.process.failure(f"gave the value {value[:20]}, which is not from -1 to 1")
