"""What Othello declares about itself: its option, notation and drawing. `engine.py` plays it.

In its notation, `d3` is the fourth column, and the third row from the top. The modules that need
numba are imported only when they are asked for, so that `--help` stays quick.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from connectgen.core.errors import Argument
from connectgen.games.kit.misere_spec import MISERE, MisereOption
from connectgen.games.spec import (
    BLACK_AND_WHITE,
    BOARD,
    Costs,
    Look,
    Option,
    Rules,
    Symmetry,
    check_choice,
)

if TYPE_CHECKING:
    from connectgen.games.outcomes import Shortcut
    from connectgen.games.patterns import Expertise
    from connectgen.games.playing.playthrough import Playthrough

LETTERS = "abcdefgh"  # of the columns


@dataclass(frozen=True)
class NormalOthelloRules(Rules):
    """The rules of Othello in normal play, on one size of board.

    `Rules` says who uses each member. X is Black, and O is White.
    """

    game = "othello"
    options: ClassVar[tuple[Option, ...]] = (BOARD,)
    has_pass = forced_pass = has_scorer = has_margin = sides_alike = takes_boards = True
    record_readers: ClassVar = {"wtb": "records:read_wthor", "pgn": "records:read_pgn"}

    columns: int = 8
    rows: int = 8

    def __post_init__(self) -> None:
        """Refuse a board of any size that the engine lacks."""
        board = f"{self.columns!r}x{self.rows!r}"
        check_choice(("an othello ", Argument("board")), board, "4x4", "6x6", "8x8")

    def shortcut(self, skill: int) -> "Shortcut | None":
        """Return a faster loop for games at this skill, or None. Only random play has one."""
        from connectgen.games.othello import random_games

        return random_games.play if skill == 1 else None

    def expertise(self) -> "Expertise | None":
        """Return what `master` needs, or None on the smaller boards, where it has no weights."""
        return self.lead_solver() if self.columns == 8 else None

    def lead_solver(self) -> "Expertise | None":
        """Return `master`'s expertise for its endgame solver, which is exact on any board."""
        from connectgen.games.othello.master.patterns import expertise

        return expertise(self)

    @property
    def centre(self) -> tuple[int, int, int, int]:
        """The four cells that hold discs at the start, row by row: O's, X's, X's and O's."""
        first = (self.columns // 2 - 1) * (self.columns + 1)  # so many steps down the diagonal
        return first, first + 1, first + self.columns, first + self.columns + 1

    @property
    def max_plies(self) -> int:
        """The length that no game can exceed: at most one pass follows each new disc."""
        return 2 * (self.cells - 4)

    @property
    def branching(self) -> int:
        """About how many moves a position has."""
        return self.columns + 2

    @property
    def costs(self) -> Costs:
        """Rough seconds for each kind of move, by which the work is sized."""
        return Costs(random_move=5e-9, scored_move=3e-7, playout_move=2e-8)

    @property
    def symmetries(self) -> Sequence[Symmetry]:
        """The four symmetries of the board that leave the starting discs as they are."""
        return [Symmetry.IDENTITY, Symmetry.HALF_TURN, Symmetry.TRANSPOSE, Symmetry.ANTITRANSPOSE]

    @property
    def vocabularies(self) -> dict[str, Sequence[int]]:
        """By name, the cells that other data sets use as tokens. Othello-GPT omits the centre."""
        playable = [cell for cell in range(self.cells) if cell not in self.centre]
        return {"othello-gpt": playable} if self.columns == 8 else {}

    def gtp_setup(self) -> list[str]:
        """Return the commands that start a game, for an engine that speaks the Go Text Protocol."""
        return [f"boardsize {self.rows}", "clear_board"]

    def cell_name(self, cell: int) -> str:
        """Return a cell's name, such as d3."""
        return f"{LETTERS[cell % self.columns]}{cell // self.columns + 1}"

    def other_names(self) -> dict[str, int]:
        """Return the names that Edax and game servers give a pass. They are read, never written."""
        return dict.fromkeys(("pa", "ps", "--"), self.cells)

    def how_to_write(self) -> str:
        """Say how a move is written, for prompts and error messages."""
        return f"a cell from a1 to {self.cell_name(self.cells - 1)}, or pass"

    def summary(self) -> str:
        """Return the rules in a few sentences, for a language model's prompt."""
        return (
            "The game is Othello. X and O take turns to place a disc so that it encloses at least "
            "one straight run of the opponent's discs against one of their own. Every enclosed "
            "run flips. A side with no such move must pass. When neither can move, the side with "
            "more discs wins."
        )

    @property
    def look(self) -> Look:
        """How the board is drawn: black and white discs on green."""
        return Look("#5fae7c", BLACK_AND_WHITE)

    def axes(self) -> tuple[Sequence[str], Sequence[str]]:
        """Return the headings of the columns, and of the rows from the top down."""
        return LETTERS[: self.columns], [str(row + 1) for row in range(self.rows)]

    def where_to_move(self, game: "Playthrough") -> str:
        """Return words to add to the prompt in `play`, if the side to move has to pass."""
        return ", and must pass" if game.legal[-1] else ""  # `legal` ends with the pass

    def why_illegal(self, game: "Playthrough", cell: int) -> str:
        """Say why the side to move may not pass, or may not play on this empty cell."""
        return "a side that has a move may not pass" if cell == self.cells else "it flips no disc"


@dataclass(frozen=True)
class OthelloRules(MisereOption, NormalOthelloRules):
    """The rules of Othello, in normal or misère play."""

    options = (*NormalOthelloRules.options, MISERE)


PRESETS = {"othello": OthelloRules()}
