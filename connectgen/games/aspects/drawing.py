"""How a game's board is drawn, in the terminal and in pictures. `Rules.look` gives the colours."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from connectgen.games.aspects.grid import Grid

if TYPE_CHECKING:
    from connectgen.core.batch import Array
    from connectgen.games.playing.playthrough import Playthrough


class Drawing(Grid):
    """The members of `Rules` that lay out the board and mark things on it."""

    # A *box* is a small board within the board, as in ultimate tic-tac-toe.
    box_side: ClassVar[int] = 0  # the cells along a box's side, or 0 if there are no boxes
    slanted: ClassVar[bool] = False  # each row is drawn half a cell to the right of the one above

    def axes(self) -> tuple[Sequence[str], Sequence[str]] | None:
        """Return the headings of the columns, and of the rows from the top down.

        Return None to have each cell show its `cell_name` instead, as 1 to 9 do in tic-tac-toe.
        """
        return self.numbered_axes()

    def numbered_axes(self) -> tuple[Sequence[str], Sequence[str]]:
        """Return headings that number the columns and the rows from 0."""
        return list(map(str, range(self.columns))), list(map(str, range(self.rows)))

    def winning_cells(self, board: "Array", last: int) -> set[int]:
        """Return the cells to highlight in a won game.

        It is asked after a line, or an ending that only this game has, such as Hex's "connected".
        `board` has +1 for X and -1 for O, by cell. `last` is the cell of the final move, as
        `row * columns + column`.
        """
        return set()

    def blocked_cells(self, game: "Playthrough") -> set[int]:
        """Return the empty cells that are out of play, which are drawn filled in."""
        return set()

    def won_boxes(self, game: "Playthrough") -> dict[int, int]:
        """Return the winner of each won box, by the cell at its centre: +1 for X and -1 for O."""
        return {}

    def caption(self, game: "Playthrough") -> str:
        """Return a sentence to go under the board, for what the stones alone do not show."""
        return ""
