"""The plain game's options, notation and drawing, and which faster code suits which rules.

Cells count row by row from the top left. Jitted modules are imported only where they are used, so
that `--help` need not load numba.

A *skill* is a built-in player, from 1 (random) to 5 (the strongest). The higher ones choose by the
*scores* that a heuristic gives each legal move. `master` is a stronger, searching player.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from string import ascii_lowercase
from typing import TYPE_CHECKING, ClassVar

from connectgen.core.errors import Argument
from connectgen.games.kit.winning_lines import lines_through
from connectgen.games.spec import (
    BLACK_AND_WHITE,
    BOARD,
    MAX_SIDE,
    WOOD,
    Costs,
    Look,
    Option,
    Rules,
    Symmetry,
    Teaching,
    check_choice,
    check_range,
)

if TYPE_CHECKING:
    from connectgen.core.batch import Array
    from connectgen.games.outcomes import QuickReplay, Shortcut, Solver
    from connectgen.games.patterns import Expertise
    from connectgen.games.playing.playthrough import Playthrough


# What a network from `train net` is shown besides, if pieces fall. `hints.py` marks them in order.
HINTS = (
    "own rows",
    "own lines two short",
    "opponent's lines two short",
    "own lines on own rows",
    "opponent's lines on its rows",
)


@dataclass(frozen=True)
class PlainRules(Rules):
    """The rules of connect-N, without its variants. `Rules` gives `columns` and `rows`."""

    game = "connect"
    options: ClassVar[tuple[Option, ...]] = (
        BOARD,
        Option("connect", int, "connect: the winning length.", "K"),
        Option("gravity", bool, "connect: pieces fall."),
        Option("exact", bool, "connect: longer lines do not win."),
    )
    has_scorer = True
    sides_alike = True
    takes_boards = True
    record_readers: ClassVar = {"psq": "records:read_psq"}
    own_planes: ClassVar[tuple[str, ...]] = ("wins", "threats")

    connect: int = 5  # the winning length
    gravity: bool = False  # a piece falls to the lowest empty cell of its column
    exact: bool = False  # longer lines do not win

    def __post_init__(self) -> None:
        """Refuse a board or a winning length that cannot be played."""
        self.check_sides(3, MAX_SIDE)
        name = (Argument("connect"), f" on a {self.columns}x{self.rows} board")
        check_range(name, self.connect, 3, max(self.columns, self.rows))
        check_choice("gravity", self.gravity, True, False)
        check_choice("exact", self.exact, True, False)

    def solver(self) -> "Solver | None":
        """Return an exact solver, if the board fits its bitboards."""
        if not self._fits_bitboards:
            return None
        from connectgen.games.connect.fast.solver import BitboardSolver

        return BitboardSolver(self)

    def expertise(self) -> "Expertise | None":
        """Return what `master` knows of Connect Four or five in a row, or None for any other."""
        from connectgen.games.connect.master import five, four

        is_four_on_7x6 = (self.columns, self.rows, self.connect) == (7, 6, 4)
        if is_four_on_7x6 and self.gravity and not self.exact:
            return four.EXPERTISE
        return five.expertise(self) if self._is_wide_five else None

    @property
    def teaching(self) -> Teaching:
        """The settings for a network, which has hints if pieces fall."""
        return Teaching(HINTS if self.gravity else ())

    def shortcut(self, skill: int) -> "Shortcut | None":
        """Return a faster loop for whole games at this skill, if one suits these rules."""
        # Without gravity a random game is a shuffle of the cells, "dealt" until a line is made.
        random_games = "falling_games" if self.gravity else "dealt_games"
        name = {1: random_games, 5: "expert_games"}.get(skill)
        if not name:
            return None
        module = import_module(f"connectgen.games.connect.fast.{name}")
        return partial(module.play, self) if module.suits(self) else None

    def quick_replay(self) -> "QuickReplay | None":
        """Return a faster way to check recorded games, if it suits these rules."""
        from connectgen.games.connect.fast import dealt_games

        return partial(dealt_games.replay, self) if dealt_games.suits(self) else None

    @property
    def _fits_bitboards(self) -> bool:
        """Whether the solver can hold the board in 64 bits, with a spare bit for each column.

        The solver knows only pieces that fall, and takes any long enough line for a win.
        """
        longest_shift = self.connect * (self.rows + 2)  # along a rising diagonal
        fits = (self.rows + 1) * self.columns <= 64 and longest_shift < 64
        return self.gravity and not self.exact and fits

    @property
    def varied_skills(self) -> int:
        """The highest skill whose games vary enough without a random opening.

        Above skill 3, players usually have so few equally good moves that their games repeat.
        Five in a row on a wide board leaves even skill 5 many.
        """
        return 5 if self._is_wide_five else 3

    @property
    def _is_wide_five(self) -> bool:
        """Whether this is five in a row without gravity, on a board of at least 9x9."""
        return self.connect == 5 and not self.gravity and min(self.columns, self.rows) >= 9

    @property
    def scorer_since(self) -> int:  # type: ignore[override]
        """The engine version that last changed the scores that the skills give moves."""
        return 3 if self.exact else super().scorer_since

    @property
    def costs(self) -> Costs:
        """Rough seconds for a move, by which work is planned."""
        costs = Costs(scored_move=2.5e-8)
        return costs._replace(solved_move=2e-3) if self._fits_bitboards else costs

    def __str__(self) -> str:
        """Describe the rules in a few words, for people."""
        length = f"exactly {self.connect}" if self.exact else self.connect
        return f"{super().__str__()}, {length} in a row{', gravity' if self.gravity else ''}"

    def file_words(self) -> list[object]:
        """Return the parts of a default file name. Those that are False are left out."""
        flags = [self.gravity and "gravity", self.exact and "exact"]
        return [*super().file_words(), self.connect, *flags]

    @property
    def branching(self) -> int:
        """The most legal moves that a position can have."""
        return self.columns if self.gravity else self.cells

    @property
    def line_length(self) -> int | None:
        """The number of stones in a row that win."""
        return self.connect

    @property
    def symmetries(self) -> Sequence[Symmetry]:
        """The turns and flips of the board that keep the game the same."""
        return [Symmetry.IDENTITY, Symmetry.MIRROR] if self.gravity else self.board_symmetries

    def playable(self, boards: "Array") -> "Array":
        """Mark the legal cells of each board. Under gravity, the cell below must be taken."""
        legal = super().playable(boards)
        if self.gravity:
            legal[:, : -self.columns] &= boards[:, self.columns :] != 0
        return legal

    @property
    def gomocup_rule(self) -> int | None:
        """The Gomocup protocol's number for these rules: 0 freestyle, 1 exactly five, or None."""
        return int(self.exact) if self.connect == 5 and not self.gravity else None

    def cell_name(self, cell: int) -> str:
        """Return a move's name: its column under gravity, 1 to 9 on 3x3, or else `column,row`.

        The last form counts both from 0, at the top left.
        """
        if self.gravity:
            return str(cell % self.columns + 1)
        return str(cell + 1) if self.cells == 9 else super().cell_name(cell)

    def other_names(self) -> dict[str, int]:
        """Return the cells by the names that gomoku's programs give them: `h8` is 7,7."""
        letters = "" if self.gravity else ascii_lowercase[: self.columns]
        return {
            f"{letter}{row + 1}": row * self.columns + column
            for column, letter in enumerate(letters)
            for row in range(self.rows)
        }

    def how_to_write(self) -> str:
        """Say what a move looks like, for prompts and error messages."""
        if self.gravity:
            return f"a column from 1 to {self.columns}"
        return "a cell from 1 to 9" if self.cells == 9 else super().how_to_write()

    def summary(self) -> str:
        """Return the rules in words, for a language model's prompt."""
        turn = "mark an empty cell"
        if self.gravity:
            turn = "drop a piece into a column, where it falls to the lowest empty cell"
        length = f"exactly {self.connect}" if self.exact else self.connect
        return (
            f"X and O take turns to {turn}. The first with {length} in a row, column or "
            "diagonal wins, and a full board is a draw."
        )

    @property
    def look(self) -> Look:
        """How the board is drawn: as Connect Four's frame, as a Go board, or as a plain grid."""
        if self.gravity:
            return Look("#c3daf5", ("#8e1220", "#eab41c"), holes=True)
        return Look(WOOD, BLACK_AND_WHITE, on_lines=True) if self.connect >= 5 else Look()

    def axes(self) -> tuple[Sequence[str], Sequence[str]] | None:
        """Return the labels of the columns and of the rows, or None if the cells are numbered."""
        if self.gravity:
            return [self.cell_name(cell) for cell in range(self.columns)], [""] * self.rows
        return None if self.cells == 9 else super().axes()

    def winning_cells(self, board: "Array", last: int) -> set[int]:
        """Return the cells of the winning lines through the last move."""
        lengths = [self.connect] if self.exact else range(self.connect, self.cells)
        area = range(self.columns), range(self.rows)
        return lines_through(board.tolist(), self.columns, last, area, lengths)

    def why_illegal(self, game: "Playthrough", cell: int) -> str:
        """Say why an empty cell cannot be played, which only gravity can cause."""
        return "under gravity a piece cannot rest there"

    def why_no_position(self, board: "Array", side: int) -> str:
        """Say why a board cannot be set up, or return "" if it can."""
        floats = self.gravity and board[: -self.columns][board[self.columns :] == 0].any()
        return "under gravity a piece cannot rest on an empty cell" if floats else ""
