"""What Ultimate tic-tac-toe declares about itself: its option, description and drawing.

It takes its notation from `NestedRules`. The nine small *boards*, and the nine *slots* of each,
count from 0 to 8, row by row. The *cells* of the whole 9x9 grid count row by row.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from connectgen.core.errors import Argument
from connectgen.games.kit.misere_spec import MISERE, MisereOption
from connectgen.games.kit.nested_spec import LINE_SLOTS, NestedRules
from connectgen.games.spec import Costs, Option, check_choice

if TYPE_CHECKING:
    from connectgen.core.batch import Array
    from connectgen.games.playing.playthrough import Playthrough

CENTRE = 4  # the slot in the middle of a small board
TIE_BREAK = Option(
    "tie_break",
    str,
    "ultimate: with no line, draw (default), or boards: more of them win.",
    "RULE",
    is_variant=True,
)


@dataclass(frozen=True)
class NormalUltimateRules(NestedRules):
    """The rules of Ultimate tic-tac-toe in normal play. `Rules` says who uses each member."""

    game = "ultimate"
    options: ClassVar[tuple[Option, ...]] = (TIE_BREAK,)
    own_planes = ("own boards", "the opponent's boards")

    tie_break: str = "draw"  # what decides once all boards are closed, and no three are in a line

    def __post_init__(self) -> None:
        """Refuse an unknown tie-break."""
        super().__post_init__()
        check_choice((Argument("tie_break"),), self.tie_break, "draw", "boards")

    @property
    def counts_boards(self) -> bool:
        """Whether a game with no line goes to the side that has won more boards."""
        return self.tie_break == "boards"

    def expertise(self) -> Any:
        """Return what `master` needs. Its weights take a game with no line for a draw."""
        return None if self.counts_boards else super().expertise()

    def __str__(self) -> str:
        """Describe the rules for people. The board is left out, as it is always the same."""
        return self.game + (", tie-break boards" if self.counts_boards else "")

    def file_words(self) -> list[object]:
        """Return the words of a default file name. Any that is False is left out."""
        return [self.game, self.counts_boards and "boards"]

    @property
    def costs(self) -> Costs:
        """Rough seconds for each kind of move, by which the work is sized."""
        return Costs(scored_move=3e-7)

    def summary(self) -> str:
        """Return the rules in a few sentences, for a language model's prompt."""
        tie_break = (
            " If all boards are closed and neither side has three in a row, the side that has won "
            "more boards wins."
        )
        return (
            f"{super().summary()} Three in a row win a board. A board that is won or full is "
            "closed, and a side that is sent there may play in any open one. The first with "
            "three boards in a row wins."
        ) + (tie_break if self.counts_boards else "")

    def winning_cells(self, board: "Array", last: int) -> set[int]:
        """Return the cells to highlight in a won game: the lines within its three winning boards.

        `board` is the whole grid, and the winner's `last` move is a cell of it.
        """
        by_board = board.reshape(3, 3, 3, 3).swapaxes(1, 2).reshape(9, 9)
        # For each small board, the slots of the winner's lines there. It has none unless it won it.
        lines = [_in_lines(marks == board[last]) for marks in by_board]
        return {_cell_of(small, slot) for small in _in_lines(lines) for slot in lines[small]}

    def won_boxes(self, game: "Playthrough") -> dict[int, int]:
        """Return who has won each small board, by its centre cell: +1 for X, and -1 for O."""
        return {
            _cell_of(board, CENTRE): stone
            for stone, boards in zip((1, -1), _won_boards(game), strict=True)
            for board in boards
        }

    def caption(self, game: "Playthrough") -> str:
        """Return the words under the drawn grid, which list each side's won boards from 1 to 9."""
        won = [
            " ".join(str(board + 1) for board in boards) or "none" for boards in _won_boards(game)
        ]
        return "Boards won: X {}; O {}.".format(*won)


@dataclass(frozen=True)
class UltimateRules(MisereOption, NormalUltimateRules):
    """The rules of Ultimate tic-tac-toe, in normal or misère play."""

    options = (*NormalUltimateRules.options, MISERE)


def _cell_of(board: int, slot: int) -> int:
    """Return the cell of the whole grid that is this slot of this small board."""
    row = 3 * (board // 3) + slot // 3
    column = 3 * (board % 3) + slot % 3
    return 9 * row + column


def _in_lines(held: Any) -> set[int]:
    """Return the places of a 3x3 square that lie in a line of three that are all `held`."""
    return {place for line in LINE_SLOTS if all(held[each] for each in line) for place in line}


def _won_boards(game: "Playthrough") -> list[list[int]]:
    """Return the boards that X has won, and those that O has. The position has a bit for each."""
    return [
        [board for board in range(9) if (won >> board) & 1] for won in game.record["won"].tolist()
    ]


PRESETS = {"ultimate": UltimateRules()}
