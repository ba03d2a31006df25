"""What Breakthrough declares about itself: its option, notation and drawing. `engine.py` plays it.

Cells are named as in chess, so `a1` is at the bottom left, on X's *home row*. A side wins by
reaching the other's home row. A whole move is two plies: a piece is *picked*, then its target.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from connectgen.core.endings import new_ending
from connectgen.games.spec import (
    BLACK_AND_WHITE,
    BOARD,
    WOOD,
    Costs,
    Look,
    Rules,
    Symmetry,
    Teaching,
)

if TYPE_CHECKING:
    from connectgen.core.batch import Array
    from connectgen.games.playing.playthrough import Playthrough

SHORTEST_SIDE = 5
LONGEST_SIDE = 10
LETTERS = "abcdefghij"  # of the columns
REACHED = new_ending("reached")  # a piece stands on the opponent's home row
ELIMINATED = new_ending("eliminated")  # a side has no piece left
PICKED_PLANE = "picked piece"
# The extra planes, for each side, that a network from `train net` is shown. See features.py.
HINTS = ("attacks", "can take", "runners")


@dataclass(frozen=True)
class BreakthroughRules(Rules):
    """The rules of Breakthrough on one board."""

    game = "breakthrough"
    options = (BOARD,)
    alternates = False
    moves_pieces = True
    has_scorer = True
    takes_boards = True
    own_planes = (PICKED_PLANE,)

    columns: int = 8
    rows: int = 8

    def __post_init__(self) -> None:
        """Refuse a board of any size that the engine lacks."""
        self.check_sides(SHORTEST_SIDE, LONGEST_SIDE)

    @property
    def max_plies(self) -> int:
        """The length that no game can exceed: every piece stops a row short, and then one wins."""
        # Each column starts with a piece on the home row, and one on the next.
        moves_per_side = self.columns * ((self.rows - 2) + (self.rows - 3))
        return self.plies_per_move * (2 * moves_per_side + 1)

    @property
    def branching(self) -> int:
        """About how many choices a ply has: between the many pieces and the three targets."""
        return self.columns // 2 + 2

    @property
    def costs(self) -> Costs:
        """Rough seconds for each kind of ply, by which the work is sized."""
        return Costs(random_move=8e-9, scored_move=5e-7, playout_move=1e-8)

    @property
    def symmetries(self) -> Sequence[Symmetry]:
        """The symmetries that leave each side its direction."""
        return [Symmetry.IDENTITY, Symmetry.MIRROR]

    @property
    def teaching(self) -> Teaching:
        """The settings with which a network learns and plays Breakthrough."""
        hints = (f"{whose}, {what}" for whose in ("own", "opponent") for what in HINTS)
        return Teaching(tuple(hints))

    def cell_name(self, cell: int) -> str:
        """Return a cell's name, such as a2."""
        row, column = divmod(cell, self.columns)
        return f"{LETTERS[column]}{self.rows - row}"

    def how_to_write(self) -> str:
        """Say how a move is written, for prompts and error messages."""
        corner = self.cell_name(self.columns - 1)
        return f"a piece's cell and then its target, from a1 to {corner}, such as a2a3"

    def summary(self) -> str:
        """Return the rules in a few sentences, for a language model's prompt."""
        return (
            f"The game is Breakthrough. X's pieces move up the board, toward row {self.rows}, and "
            "O's move down, toward row 1. On each turn, one piece steps one row forward, straight "
            "or diagonally. It may step onto an empty cell, or capture an enemy piece diagonally, "
            "but never straight ahead. A side wins by reaching the far row, or by capturing every "
            "enemy piece. A turn is two choices: first the cell of a piece that can move, and then "
            "the cell that it moves to."
        )

    def describe_state(self, side: int, marked: Mapping[str, Sequence[int]]) -> str:
        """Tell a language model which of a turn's two choices is to be made.

        `marked` has the cells that each of `own_planes` marks, by the plane's name.
        """
        mover = "XO"[side]
        if not marked[PICKED_PLANE]:
            return f"{mover} must first choose the piece to move."
        piece = self.cell_name(marked[PICKED_PLANE][0])
        return f"{mover} has chosen the piece on {piece}, and must now choose where it moves."

    @property
    def look(self) -> Look:
        """How the board is drawn: black and white discs on wood."""
        return Look(WOOD, BLACK_AND_WHITE)

    def axes(self) -> tuple[Sequence[str], Sequence[str]]:
        """Return the headings of the columns, and of the rows from the top down."""
        return LETTERS[: self.columns], [str(row) for row in range(self.rows, 0, -1)]

    def winning_cells(self, board: "Array", last: int) -> set[int]:
        """Return the cell of the piece that won the game."""
        return {last}

    def where_to_move(self, game: "Playthrough") -> str:
        """Return words to add to the prompt in `play`, once a piece is picked."""
        picked = self.picked(game.moves)
        return "" if picked is None else f" the piece on {self.cell_name(picked)}"

    def why_illegal(self, game: "Playthrough", cell: int) -> str:
        """Say why the side to move may not pick this cell, or move the picked piece to it."""
        name = self.cell_name(cell)
        mover = "XO"[game.side]
        is_own = game.board[cell] == (-1 if game.side else 1)
        picked = self.picked(game.moves)
        if picked is None:
            if is_own:
                return f"the piece on {name} is blocked"
            return f"{mover} has no piece on {name}"
        row, column = divmod(cell, self.columns)
        from_row, from_column = divmod(picked, self.columns)
        row_ahead = from_row + (1 if game.side else -1)
        if row != row_ahead or abs(column - from_column) > 1:
            piece = self.cell_name(picked)
            return f"the piece on {piece} must step one row forward, straight or diagonally"
        if is_own:
            return f"{mover}'s own piece is on {name}"
        return "a piece captures only diagonally"

    def why_no_position(self, board: "Array", side: int) -> str:
        """Say why play cannot start from a board, or return "" if it can."""
        grid = board.reshape(self.rows, self.columns)
        for name, stone, far_row in (("X", 1, grid[0]), ("O", -1, grid[-1])):
            if (board == stone).sum() > 2 * self.columns:
                return f"{name} has more than the {2 * self.columns} pieces that it starts with"
            has_won = (far_row == stone).any() or not (board == -stone).any()
            if has_won and name == "XO"[side]:
                return f"{name} has won, so it cannot be to move"
        return ""


PRESETS = {"breakthrough": BreakthroughRules()}
