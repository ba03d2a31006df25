"""What the games on nine small boards of tic-tac-toe declare alike. No numba is imported here.

The small *boards*, and the *slots* within one, count row by row: from 0 in the code, and from 1 for
people. A move is named by its board and then its slot. The slot just marked names the *target*, the
board in which the opponent must play.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from connectgen.games.spec import Rules, Symmetry

if TYPE_CHECKING:
    from connectgen.games.playing.playthrough import Playthrough

ANYWHERE = 9  # in a position's `target`, in place of the board that must be played in

# The slots of the eight lines of a small board. The same numbers are the lines of three boards.
LINE_SLOTS = (
    (0, 1, 2),  # the rows
    (3, 4, 5),
    (6, 7, 8),
    (0, 3, 6),  # the columns
    (1, 4, 7),
    (2, 5, 8),
    (0, 4, 8),  # the diagonals
    (2, 4, 6),
)


@dataclass(frozen=True)
class NestedRules(Rules):
    """The base of such a game's rules. `Rules` says who uses each member."""

    has_scorer = sides_alike = True
    box_side = 3  # the grid is drawn as boxes of 3x3 cells

    def __post_init__(self) -> None:
        """Refuse any grid but 9x9."""
        self.check_sides(9, 9)

    def expertise(self) -> Any:
        """Return what `master` needs, from the `patterns.py` in the game's own folder."""
        return self.own("patterns:expertise")(self)

    @property
    def branching(self) -> int:
        """About how many moves a position has: those of one small board."""
        return 9

    @property
    def symmetries(self) -> Sequence[Symmetry]:
        """All eight symmetries of the square, as each keeps a game legal."""
        return self.board_symmetries

    def cell_name(self, cell: int) -> str:
        """Return the name of a cell of the 9x9 grid: its board and its slot, such as 51."""
        row, column = divmod(cell, 9)
        board = 3 * (row // 3) + column // 3
        slot = 3 * (row % 3) + column % 3
        return f"{board + 1}{slot + 1}"

    def how_to_write(self) -> str:
        """Say how a move is written, for prompts and error messages."""
        return "a board and a slot, each 1 to 9, such as 51"

    def summary(self) -> str:
        """Return the rules that these games share, for a language model's prompt."""
        return (
            "X and O take turns to mark a slot in one of nine small 3x3 boards. Boards and slots "
            "both count from 1 to 9, row by row. The slot just marked names the board in which "
            "the opponent must play."
        )

    def axes(self) -> None:
        """Return no headings for the drawn grid, so that each cell shows its own name."""
        return None

    def where_to_move(self, game: "Playthrough") -> str:
        """Return words to add to the prompt in `play`, if the mover is sent to one board."""
        return f" in board {_target(game)}" if _target(game) else ""

    def complete_move(self, game: "Playthrough", typed: str) -> str:
        """Return a typed move's full name. A single digit is a slot of the target board."""
        return _target(game) + typed if len(typed) == 1 else typed

    def why_illegal(self, game: "Playthrough", cell: int) -> str:
        """Say why the side to move may not play on this empty cell."""
        target = _target(game)
        return f"the move must be in board {target}" if target else "that board is closed"


def _target(game: "Playthrough") -> str:
    """Return the name of the board that must be played in, or "" if the choice is free."""
    return "" if game.record["target"] == ANYWHERE else str(game.record["target"] + 1)
