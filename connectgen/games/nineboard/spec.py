"""Nine-board's option."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from connectgen.games.kit.nested_spec import NestedRules
from connectgen.games.kit.winning_lines import lines_through
from connectgen.games.spec import Option, check_choice

if TYPE_CHECKING:
    from connectgen.core.batch import Array
    from connectgen.games.outcomes import Shortcut


@dataclass(frozen=True)
class NineboardRules(NestedRules):
    game = "nineboard"
    options = (Option("when_full", str, "nineboard: anywhere (default) or draw.", "RULE"),)
    own_planes = ("wins", "threats")

    when_full: str = "anywhere"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("--when-full", self.when_full, "anywhere", "draw")

    @property
    def varied_skills(self) -> int:
        return 5

    def shortcut(self, skill: int) -> "Shortcut | None":
        from connectgen.games.nineboard import random_games

        return random_games.play if skill == 1 else None

    def __str__(self) -> str:
        return f"nineboard, when full {self.when_full}"

    def file_words(self) -> list[object]:
        return [self.game, self.when_full]

    def summary(self) -> str:
        then = "the game is drawn" if self.when_full == "draw" else "any board will do"
        return (
            f"{super().summary()} If that board is full, {then}. The first with three in a row in "
            "any one board wins."
        )

    def winning_cells(self, board: "Array", last: int) -> set[int]:
        top, left = (3 * (place // 3) for place in divmod(last, 9))
        area = range(left, left + 3), range(top, top + 3)
        return lines_through(board.tolist(), 9, last, area, [3])


PRESETS = {"nineboard": NineboardRules()}
