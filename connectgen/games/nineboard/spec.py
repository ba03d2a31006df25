"""The description of nine-board tic-tac-toe, and its own option.

Each move sends the opponent to a small board. `when_full` says what happens if that board is full:
the opponent may play anywhere, or the game is drawn.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from connectgen.core.errors import Argument
from connectgen.games.kit.misere_spec import MISERE, MisereOption
from connectgen.games.kit.nested_spec import NestedRules
from connectgen.games.kit.winning_lines import lines_through
from connectgen.games.spec import Option, check_choice

if TYPE_CHECKING:
    from connectgen.core.batch import Array
    from connectgen.games.outcomes import Shortcut


@dataclass(frozen=True)
class NormalNineboardRules(NestedRules):
    """Nine-board in normal play. `NestedRules` gives the 9x9 grid and its notation."""

    game = "nineboard"
    options: ClassVar[tuple[Option, ...]] = (
        Option("when_full", str, "nineboard: anywhere (default) or draw.", "RULE"),
    )
    own_planes = ("wins", "threats")

    when_full: str = "anywhere"

    def __post_init__(self) -> None:
        """Refuse an unknown rule for full boards."""
        super().__post_init__()
        check_choice((Argument("when_full"),), self.when_full, "anywhere", "draw")

    @property
    def varied_skills(self) -> int:
        """The highest skill whose games vary enough without a random opening: here, all do."""
        return 5

    def shortcut(self, skill: int) -> "Shortcut | None":
        """Return a faster loop for whole games at this skill. Only random play has one."""
        from connectgen.games.nineboard import random_games

        return random_games.play if skill == 1 else None

    def __str__(self) -> str:
        """Describe the rules in a few words, for people."""
        return f"nineboard, when full {self.when_full}"

    def file_words(self) -> list[object]:
        """Return the parts of a default file name."""
        return [self.game, self.when_full]

    def summary(self) -> str:
        """Return the rules in words, for a language model's prompt."""
        then = "the game is drawn" if self.when_full == "draw" else "any board will do"
        return (
            f"{super().summary()} If that board is full, {then}. The first with three in a row in "
            "any one board wins."
        )

    def winning_cells(self, board: "Array", last: int) -> set[int]:
        """Return the cells of the winning lines through the last move, within its small board."""
        top, left = (3 * (place // 3) for place in divmod(last, 9))
        area = range(left, left + 3), range(top, top + 3)
        return lines_through(board.tolist(), 9, last, area, [3])  # nine columns, lines of three


@dataclass(frozen=True)
class NineboardRules(MisereOption, NormalNineboardRules):
    """The rules of nine-board, in normal or misère play."""

    options = (*NormalNineboardRules.options, MISERE)


# The game's name on the command line.
PRESETS = {"nineboard": NineboardRules()}
