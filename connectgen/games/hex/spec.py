"""Hex's options, ending and notation: `a1` is at the top left, and the letter i is used."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import TYPE_CHECKING, ClassVar

from connectgen.core.endings import new_ending
from connectgen.core.errors import UsageError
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
HINTS = ("near edge", "far edge", "wins", "carrier", "best path", "good path")  # see features.py


@dataclass(frozen=True)
class HexRules(Rules):
    game = "hex"
    options = (BOARD, Option("swap", bool, "hex: O may answer the first move by taking it over."))
    has_scorer = slanted = takes_boards = True
    scorer_since = 3
    sgf_game = 11
    record_readers: ClassVar = {"sgf": "records:read_sgf"}

    columns: int = 11
    rows: int = 11
    swap: bool = False

    def __post_init__(self) -> None:
        self.check_sides(2, LONGEST_SIDE)
        check_choice("swap", self.swap, True, False)
        if self.swap and self.columns != self.rows:
            raise UsageError(f"--swap needs a square board, not {self.columns}x{self.rows}")

    def __str__(self) -> str:
        return super().__str__() + ", swap" * self.swap

    def file_words(self) -> list[object]:
        return [*super().file_words(), self.swap and "swap"]

    @property
    def has_pass(self) -> bool:  # type: ignore[override]
        """The swap takes the pass's cell and hash."""
        return self.swap

    @property
    def has_swap(self) -> bool:
        return self.swap

    @property
    def max_plies(self) -> int:
        return self.cells + self.swap

    @property
    def costs(self) -> Costs:
        return Costs(random_move=2e-8, scored_move=4e-8 * self.cells, playout_move=3e-8)

    @property
    def symmetries(self) -> Sequence[Symmetry]:
        return [Symmetry.IDENTITY, Symmetry.HALF_TURN]

    @property
    def teaching(self) -> Teaching:
        hints = (f"{whose}, {what}" for whose in ("own", "opponent") for what in HINTS)
        return Teaching((*hints, "swap to come"), transposed=True, nodes=1, shipped="hex")

    def practice(self, progress: float) -> Sequence[Rules]:
        """Small boards first, and each with the swap and without, so that one network has both."""
        sides = [7] if progress < 0.08 else [9] if progress < 0.35 else [9, *[LONGEST_SIDE] * 2]
        boards = [(min(side, self.columns), min(side, self.rows)) for side in sides]
        return [HexRules(a, b, swap) for a, b in boards for swap in (False, a == b)]

    def shares_networks(self, other: Rules) -> bool:
        return isinstance(other, HexRules)

    def neighbours(self, cell: int) -> list[int | None]:
        """By direction, with None off the board."""
        b, a = divmod(cell, self.columns)
        return [
            (b + down) * self.columns + a + right
            if 0 <= a + right < self.columns and 0 <= b + down < self.rows
            else None
            for right, down in DIRECTIONS
        ]

    def gtp_setup(self) -> list[str]:
        size = self.rows if self.columns == self.rows else f"{self.columns} {self.rows}"
        return [f"boardsize {size}", "clear_board"]

    def gtp_moves(self, moves: Sequence[int]) -> list[tuple[int, str]]:
        """Engines differ on where a swap leaves the stone, so they are told only the result."""
        plain = super().gtp_moves(moves)
        if self.cells not in moves[1:2]:
            return plain
        b, a = divmod(moves[0], self.columns)
        return [(1, self.cell_name(a * self.columns + b)), *plain[2:]]

    def cell_name(self, cell: int) -> str:
        return f"{ascii_lowercase[cell % self.columns]}{cell // self.columns + 1}"

    def move_name(self, cell: int) -> str:
        return "swap" if cell == self.cells else self.cell_name(cell)

    def sgf_signs(self) -> bytes:
        """Little Golem's name for the event, or a point with a digit in it."""
        return rb"EV\[hex\.|;\s*+[BW]\[[a-zA-Z]\d\d?\]"

    def sgf_point(self, cell: int) -> str:
        return "swap-pieces" if cell == self.cells else self.cell_name(cell)

    def how_to_write(self) -> str:
        return f"a cell from a1 to {self.cell_name(self.cells - 1)}" + ", or swap" * self.swap

    def summary(self) -> str:
        swap = (
            " As its first move, O may swap: X's stone becomes O's, with its row and column "
            "exchanged."
        )
        return (
            "The game is Hex. X and O take turns to place a stone on an empty cell. X wins by "
            "joining the top row to the bottom row, and O the left side to the right. A cell "
            "touches the two beside it, and the nearest two in the rows above and below, as drawn."
        ) + swap * self.swap

    @property
    def look(self) -> Look:
        return Look(WOOD, BLACK_AND_WHITE)

    def axes(self) -> tuple[Sequence[str], Sequence[str]]:
        return ascii_lowercase[: self.columns], [str(b + 1) for b in range(self.rows)]

    def winning_cells(self, board: "Array", last: int) -> set[int]:
        chain = {last}
        waiting = [last]
        while waiting:
            for cell in self.neighbours(waiting.pop()):
                if cell is not None and cell not in chain and board[cell] == board[last]:
                    chain.add(cell)
                    waiting.append(cell)
        return chain

    def caption(self, game: "Playthrough") -> str:
        return "X joins the top and the bottom, and O the two sides."

    def why_illegal(self, game: "Playthrough", cell: int) -> str:
        return "only O's first move may be a swap"

    def why_no_position(self, board: "Array", side: int) -> str:
        is_odd = self.swap and side and abs(board).sum() < 3 and board[board != 0].tolist() != [1]
        return "with the swap, O moves first after one stone of X's, and next at three" * bool(
            is_odd
        )


PRESETS = {"hex": HexRules()}
