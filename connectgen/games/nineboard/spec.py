"""Nine-board's option and notation: the board and then the slot, each 1 to 9, row by row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from connectgen.games.lines import lines_through
from connectgen.games.spec import Option, Rules, Symmetry, check_choice

if TYPE_CHECKING:
    from connectgen.core.batch import Array
    from connectgen.games.interface import Game
    from connectgen.games.outcomes import Shortcut
    from connectgen.games.playthrough import Playthrough

ANYWHERE = 9  # in place of the board that must be played in


@dataclass(frozen=True)
class NineboardRules(Rules):
    game = "nineboard"
    options = (Option("when_full", str, "nineboard: anywhere (default) or draw.", "RULE"),)
    has_scorer = sides_alike = True
    own_planes = ("wins", "threats")
    box_side = 3

    when_full: str = "anywhere"

    def __post_init__(self) -> None:
        self.check_sides(9, 9)
        check_choice("--when-full", self.when_full, "anywhere", "draw")

    def build(self) -> "Game":
        from connectgen.games.nineboard.engine import build

        return build(self)

    def shortcut(self, skill: int) -> "Shortcut | None":
        from connectgen.games.nineboard import random_games

        return random_games.play if skill == 1 else None

    def __str__(self) -> str:
        return f"nineboard, when full {self.when_full}"

    def file_words(self) -> list[object]:
        return [self.game, self.when_full]

    @property
    def branching(self) -> int:
        return 9

    @property
    def symmetries(self) -> Sequence[Symmetry]:
        return self.board_symmetries

    def cell_name(self, cell: int) -> str:
        b, a = divmod(cell, 9)
        return f"{b // 3 * 3 + a // 3 + 1}{b % 3 * 3 + a % 3 + 1}"

    def how_to_write(self) -> str:
        return "a board and a slot, each 1 to 9, such as 51"

    def axes(self) -> None:
        return None

    def winning_cells(self, board: "Array", last: int) -> set[int]:
        top, left = (3 * (place // 3) for place in divmod(last, 9))
        area = range(left, left + 3), range(top, top + 3)
        return lines_through(board.tolist(), 9, last, area, [3])

    def where_to_move(self, game: "Playthrough") -> str:
        return f" in board {_target(game)}" if _target(game) else ""

    def complete_move(self, game: "Playthrough", typed: str) -> str:
        return _target(game) + typed if len(typed) == 1 else typed

    def why_illegal(self, game: "Playthrough", cell: int) -> str:
        return f"the move must be in board {_target(game)}"


def _target(game: "Playthrough") -> str:
    return "" if game.record["target"] == ANYWHERE else str(game.record["target"] + 1)


PRESETS = {"nineboard": NineboardRules()}
