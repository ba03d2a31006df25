"""What Hex declares about itself: its options, ending, notation and drawing. `engine.py` plays it.

In its notation, `a1` is at the top left, and the letter i is used. Under the *swap* rule, O may
answer the first move by taking it over, mirrored in the long diagonal.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import TYPE_CHECKING, ClassVar

from connectgen.core.endings import new_ending
from connectgen.core.errors import Argument, UsageError
from connectgen.games.aspects.teaching import Answers, Ask
from connectgen.games.kit.misere_spec import MISERE, MisereOption
from connectgen.games.spec import (
    BLACK_AND_WHITE,
    BOARD,
    WOOD,
    Costs,
    Look,
    Option,
    Rules,
    Symmetry,
    Teaching,
    check_choice,
)

if TYPE_CHECKING:
    from connectgen.core.batch import Array
    from connectgen.games.playing.playthrough import Playthrough

LONGEST_SIDE = 19
CONNECTED = new_ending("connected")
DIRECTIONS = ((1, 0), (1, -1), (0, -1), (-1, 0), (-1, 1), (0, 1))  # (right, down), in a ring
# The extra planes, for each side, that a network from `train net` is shown. See features.py.
HINTS = ("near edge", "far edge", "wins", "carrier", "best path", "good path")


@dataclass(frozen=True)
class NormalHexRules(Rules):
    """The rules of Hex in normal play, on one board, with the swap or without."""

    game = "hex"
    options: ClassVar[tuple[Option, ...]] = (
        BOARD,
        Option("swap", bool, "hex: O may answer the first move by taking it over."),
    )
    has_scorer = True
    slanted = True  # the board is drawn as a rhombus
    takes_boards = True
    scorer_since = 3  # the ENGINE_VERSION that last corrected the scores of moves
    sgf_game = 11  # Hex's number in SGF's property GM
    record_readers: ClassVar = {"sgf": "records:read_sgf"}

    columns: int = 11
    rows: int = 11
    swap: bool = False

    def __post_init__(self) -> None:
        """Refuse a board that cannot be played."""
        self.check_sides(2, LONGEST_SIDE)
        check_choice("swap", self.swap, True, False)
        if self.swap and self.columns != self.rows:
            raise UsageError(
                Argument("swap"), f" needs a square board, not {self.columns}x{self.rows}"
            )

    def __str__(self) -> str:
        """Describe the rules for people, as in `hex 11x11, swap`."""
        return super().__str__() + (", swap" if self.swap else "")

    def file_words(self) -> list[object]:
        """Return the words of a default file name. Any that is False is left out."""
        return [*super().file_words(), self.swap and "swap"]

    @property
    def has_pass(self) -> bool:  # type: ignore[override]
        """Whether there is a move beyond the cells. The swap is numbered as a pass would be."""
        return self.swap

    @property
    def has_swap(self) -> bool:
        """Whether O may take over the first move."""
        return self.swap

    @property
    def max_plies(self) -> int:
        """The length that no game can exceed: a move for each cell, and any swap."""
        return self.cells + self.swap

    @property
    def costs(self) -> Costs:
        """Rough seconds for each kind of move, by which the work is sized."""
        return Costs(random_move=2e-8, scored_move=4e-8 * self.cells, playout_move=3e-8)

    @property
    def symmetries(self) -> Sequence[Symmetry]:
        """The symmetries that leave each side its own two edges."""
        return [Symmetry.IDENTITY, Symmetry.HALF_TURN]

    @property
    def teaching(self) -> Teaching:
        """The settings with which a network learns and plays Hex."""
        hints = (f"{whose}, {what}" for whose in ("own", "opponent") for what in HINTS)
        return Teaching((*hints, "swap to come"), transposed=True, nodes=1, shipped="hex")

    def practice(self, progress: float) -> Sequence[Rules]:
        """Return the rules that `train net` draws from, when it has used this share of its time.

        Small boards come first, and none is larger than this one. The smallest are practised to the
        end, since their games cost little. Each square board is played with the swap and without,
        so that one network learns both.
        """
        if progress < 0.08:
            sides = [7]
        elif progress < 0.35:
            sides = [9]
        else:
            # Sides are cut to this board's, so a third of these or more are this very board.
            sides = [*range(2, 10), *4 * [LONGEST_SIDE]]
        choices = []
        for side in sides:
            columns = min(side, self.columns)
            rows = min(side, self.rows)
            choices += [HexRules(columns, rows), HexRules(columns, rows, swap=columns == rows)]
        return choices

    def shares_networks(self, other: Rules) -> bool:
        """Return whether a network for the other rules can play these: any Hex network can."""
        return isinstance(other, HexRules)

    def ask_network(self, ask: Ask, planes: "Array") -> Answers:
        """Return a network's logits and values, with those of the swap worked out from the rest."""
        if not self.swap:
            return ask(planes)
        from connectgen.games.hex.swap import ask_with_swap

        return ask_with_swap(ask, planes)

    def neighbours(self, cell: int) -> list[int | None]:
        """Return the cell in each of the `DIRECTIONS`, or None where that is off the board."""
        row, column = divmod(cell, self.columns)
        return [
            cell + down * self.columns + right
            if 0 <= column + right < self.columns and 0 <= row + down < self.rows
            else None
            for right, down in DIRECTIONS
        ]

    def gtp_setup(self) -> list[str]:
        """Return the commands that start a game, for an engine that speaks the Go Text Protocol."""
        size = self.rows if self.columns == self.rows else f"{self.columns} {self.rows}"
        return [f"boardsize {size}", "clear_board"]

    def gtp_moves(self, moves: Sequence[int]) -> list[tuple[int, str]]:
        """Return the side and the name of each move that an engine must be told.

        Engines differ on where a swap leaves the stone, so they are told only its result.
        """
        plain = super().gtp_moves(moves)
        if self.cells not in moves[1:2]:  # only the second move can be a swap
            return plain
        row, column = divmod(moves[0], self.columns)
        mirrored = column * self.columns + row
        return [(1, self.cell_name(mirrored)), *plain[2:]]

    def cell_name(self, cell: int) -> str:
        """Return a cell's name, such as c12."""
        return f"{ascii_lowercase[cell % self.columns]}{cell // self.columns + 1}"

    def move_name(self, cell: int) -> str:
        """Return the name of a cell, or of the swap."""
        return "swap" if cell == self.cells else self.cell_name(cell)

    def sgf_signs(self) -> bytes:
        """Return a regular expression that recognises Hex in an SGF record that names no game."""
        return (
            rb"EV\[hex\."  # Little Golem's name for the event
            rb"|;\s*+[BW]\[[a-zA-Z]\d\d?\]"  # a move with a digit in it, as in ;B[c12]
        )

    def sgf_point(self, cell: int) -> str:
        """Return a move as Hex's SGF records write it."""
        return "swap-pieces" if cell == self.cells else self.cell_name(cell)

    def how_to_write(self) -> str:
        """Say how a move is written, for prompts and error messages."""
        return f"a cell from a1 to {self.cell_name(self.cells - 1)}" + (
            ", or swap" if self.swap else ""
        )

    def summary(self) -> str:
        """Return the rules in a few sentences, for a language model's prompt."""
        swap = (
            " As its first move, O may swap: X's stone becomes O's, with its row and column "
            "exchanged."
        )
        return (
            "The game is Hex. X and O take turns to place a stone on an empty cell. X wins by "
            "joining the top row to the bottom row, and O the left side to the right. A cell "
            "touches the two beside it, and the nearest two in the rows above and below, as drawn."
        ) + (swap if self.swap else "")

    @property
    def look(self) -> Look:
        """How the board is drawn: black and white stones on wood."""
        return Look(WOOD, BLACK_AND_WHITE)

    def axes(self) -> tuple[Sequence[str], Sequence[str]]:
        """Return the headings of the columns, and of the rows from the top down."""
        return ascii_lowercase[: self.columns], [str(row + 1) for row in range(self.rows)]

    def winning_cells(self, board: "Array", last: int) -> set[int]:
        """Return the winning chain: all the stones that are joined to the last move."""
        chain = {last}
        waiting = [last]
        while waiting:
            for cell in self.neighbours(waiting.pop()):
                if cell is not None and cell not in chain and board[cell] == board[last]:
                    chain.add(cell)
                    waiting.append(cell)
        return chain

    def caption(self, game: "Playthrough") -> str:
        """Return the words under the drawn board, which say whose edges are whose."""
        return "X joins the top and the bottom, and O the two sides."

    def why_illegal(self, game: "Playthrough", cell: int) -> str:
        """Say why a move is refused. Every empty cell is legal, so it must be the swap."""
        return "only O's first move may be a swap"

    def why_no_position(self, board: "Array", side: int) -> str:
        """Say why a board cannot be set up, or return "" if it can.

        A board with O to move and fewer than three stones is given ply 1, at which the engine
        offers the swap. That is right only if its one stone is X's.
        """
        stones = board[board != 0].tolist()
        if self.swap and side and len(stones) < 3 and stones != [1]:
            return "with the swap, O moves first after one stone of X's, and next at three"
        return ""


@dataclass(frozen=True)
class HexRules(MisereOption, NormalHexRules):  # type: ignore[override]  # of `sgf_game`
    """The rules of Hex, in normal or misère play."""

    options = (*NormalHexRules.options, MISERE)


PRESETS = {"hex": HexRules()}
