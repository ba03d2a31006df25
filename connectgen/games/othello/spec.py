"""Othello's option and notation: `d3` is the fourth column, and the third row from the top."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from connectgen.games.spec import BLACK_AND_WHITE, BOARD, Costs, Look, Rules, Symmetry, check_choice

if TYPE_CHECKING:
    from connectgen.engine.playthrough import Playthrough
    from connectgen.games.outcomes import Shortcut
    from connectgen.games.patterns import Expertise

LETTERS = "abcdefgh"


@dataclass(frozen=True)
class OthelloRules(Rules):
    game = "othello"
    options = (BOARD,)
    has_pass = forced_pass = has_scorer = has_margin = sides_alike = takes_boards = True
    record_readers: ClassVar = {"wtb": "records:read_wthor", "pgn": "records:read_pgn"}

    columns: int = 8
    rows: int = 8

    def __post_init__(self) -> None:
        board = f"{self.columns!r}x{self.rows!r}"
        check_choice("an othello --board", board, "4x4", "6x6", "8x8")

    def shortcut(self, skill: int) -> "Shortcut | None":
        from connectgen.games.othello import random_games

        return random_games.play if skill == 1 else None

    def expertise(self) -> "Expertise | None":
        return self.lead_solver() if self.columns == 8 else None

    def lead_solver(self) -> "Expertise":
        from connectgen.games.othello.master.patterns import expertise

        return expertise(self)

    @property
    def centre(self) -> tuple[int, int, int, int]:
        """The cells of the first discs: O's, X's, X's and O's."""
        first = (self.columns // 2 - 1) * (self.columns + 1)
        return first, first + 1, first + self.columns, first + self.columns + 1

    @property
    def max_plies(self) -> int:
        return 2 * (self.cells - 4)  # at most one pass after each disc

    @property
    def branching(self) -> int:
        return self.columns + 2

    @property
    def costs(self) -> Costs:
        return Costs(random_move=5e-9, scored_move=3e-7, playout_move=2e-8)

    @property
    def symmetries(self) -> Sequence[Symmetry]:
        return [Symmetry.IDENTITY, Symmetry.HALF_TURN, Symmetry.TRANSPOSE, Symmetry.ANTITRANSPOSE]

    @property
    def vocabularies(self) -> dict[str, Sequence[int]]:
        playable = [cell for cell in range(self.cells) if cell not in self.centre]
        return {"othello-gpt": playable} if self.columns == 8 else {}

    def gtp_setup(self) -> list[str]:
        return [f"boardsize {self.rows}", "clear_board"]

    def cell_name(self, cell: int) -> str:
        return f"{LETTERS[cell % self.columns]}{cell // self.columns + 1}"

    def other_names(self) -> dict[str, int]:
        """A pass, as Edax and the servers write it."""
        return dict.fromkeys(("pa", "ps", "--"), self.cells)

    def how_to_write(self) -> str:
        return f"a cell from a1 to {self.cell_name(self.cells - 1)}, or pass"

    def summary(self) -> str:
        return (
            "The game is Othello. X and O take turns to place a disc so that it encloses at least "
            "one straight run of the opponent's discs against one of their own. Every enclosed "
            "run flips. A side with no such move must pass. When neither can move, the side with "
            "more discs wins."
        )

    @property
    def look(self) -> Look:
        return Look("#5fae7c", BLACK_AND_WHITE)

    def axes(self) -> tuple[Sequence[str], Sequence[str]]:
        return LETTERS[: self.columns], [str(b + 1) for b in range(self.rows)]

    def where_to_move(self, game: "Playthrough") -> str:
        return ", and must pass" if game.legal[-1] else ""

    def why_illegal(self, game: "Playthrough", cell: int) -> str:
        return "a side that has a move may not pass" if cell == self.cells else "it flips no disc"


PRESETS = {"othello": OthelloRules()}
