"""What games on nine small boards declare alike. A move is named by its board and then its slot."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from connectgen.games.spec import Rules, Symmetry

if TYPE_CHECKING:
    from connectgen.engine.playthrough import Playthrough

ANYWHERE = 9  # in a position's `target`, in place of the board that must be played in


@dataclass(frozen=True)
class NestedRules(Rules):
    has_scorer = sides_alike = True
    box_side = 3

    def __post_init__(self) -> None:
        self.check_sides(9, 9)

    def expertise(self) -> Any:
        return self.own("patterns:expertise")(self)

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

    def summary(self) -> str:
        return (
            "X and O take turns to mark a slot in one of nine small 3x3 boards. Boards and slots "
            "both count from 1 to 9, row by row. The slot just marked names the board in which "
            "the opponent must play."
        )

    def axes(self) -> None:
        return None

    def where_to_move(self, game: "Playthrough") -> str:
        return f" in board {_target(game)}" if _target(game) else ""

    def complete_move(self, game: "Playthrough", typed: str) -> str:
        return _target(game) + typed if len(typed) == 1 else typed

    def why_illegal(self, game: "Playthrough", cell: int) -> str:
        target = _target(game)
        return f"the move must be in board {target}" if target else "that board is closed"


def _target(game: "Playthrough") -> str:
    return "" if game.record["target"] == ANYWHERE else str(game.record["target"] + 1)
