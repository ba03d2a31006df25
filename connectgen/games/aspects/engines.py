"""How outside engines are told about a game: by the Go Text Protocol (GTP), or by Gomocup's."""

from collections.abc import Sequence
from typing import ClassVar

from connectgen.games.aspects.notation import Notation


class OutsideEngines(Notation):
    """The members of `Rules` that let other programs play. By default, none can."""

    has_dead_stones: ClassVar[bool] = False  # engines pass with dead stones still on the board
    gtp_advice: ClassVar[str] = ""  # appended to the error when an engine plays an illegal move

    def gtp_setup(self) -> list[str]:
        """Return the GTP commands that start a game, or none if GTP cannot express these rules."""
        return []

    def gtp_moves(self, moves: Sequence[int]) -> list[tuple[int, str]]:
        """Return what an engine must be told to reach a position: a side and a name for each move.

        `moves` are the cells that were played. A side is 0 for X and 1 for O.
        """
        return [(ply & 1, self.move_name(move)) for ply, move in enumerate(moves)]

    @property
    def gomocup_rule(self) -> int | None:
        """The number for these rules in Gomocup's protocol, or None if it has none."""
        return None
