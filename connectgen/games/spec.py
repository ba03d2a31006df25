"""What a game declares about itself, apart from how it is played.

A game's own `spec.py` derives a frozen dataclass from `Rules`. Here are the members that define a
game, and the small types that a spec needs. `Rules` inherits its other members from the classes in
`aspects/`, a subject each. No numba is imported here, so that `--help` stays quick.

A move has two numberings. Files hold its *hash*, `(column << 8) | row`. The engine and the training
data use its *cell*, `row * columns + column`, where `columns * rows` is a pass.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from connectgen.core.errors import Argument, Message, UsageError
from connectgen.games.aspects.drawing import Drawing
from connectgen.games.aspects.engines import OutsideEngines
from connectgen.games.aspects.explaining import Explaining
from connectgen.games.aspects.formats import Formats
from connectgen.games.aspects.notation import Notation
from connectgen.games.aspects.strategy import Strategy
from connectgen.games.aspects.teaching import Training

if TYPE_CHECKING:
    from connectgen.games.interface import Game

PASS_HASH = 65535
MAX_SIDE = 32  # the most columns, or rows, that a board may have


class Option(NamedTuple):
    """A field of the rules that users may set, as `--when-full` or `when_full=`."""

    name: str
    kind: type  # of its value
    help: str
    metavar: str | None = None  # what stands for the value in `--help`
    varies: bool = False  # it changes only the final count, so each game may have its own
    # Files name such an option only if it is set. Releases before 0.5 refuse a file that does.
    is_variant: bool = False


BOARD = Option("board", str, "Columns x rows: 10x10, or 10.", "AxB")

# The eight ways to turn or flip a square. MIRROR exchanges left and right, and FLIP top and bottom.
Symmetry = IntEnum(
    "Symmetry",
    "IDENTITY MIRROR FLIP HALF_TURN TRANSPOSE LEFT_TURN RIGHT_TURN ANTITRANSPOSE",
    start=0,
)


class Costs(NamedTuple):
    """Rough seconds for each kind of move, good to a factor of ten.

    They decide how the work is divided, and never change a game.
    """

    random_move: float = 1e-8  # by skill 1
    scored_move: float = 5e-8  # by the higher skills
    playout_move: float = 1e-8  # within a Monte-Carlo playout
    solved_move: float = 10.0  # by `perfect`


class Look(NamedTuple):
    """How a game is pictured. X's discs must be darker than O's, so that they read in grey."""

    ground: str = "#ffffff"  # the colour of the board
    discs: tuple[str, str] | None = None  # X's colour and O's, or None for crosses and noughts
    on_lines: bool = False  # stones stand where the lines cross
    holes: bool = False  # the board has a hole for each cell, and no lines
    dots: tuple[int, ...] = ()  # cells that are marked as landmarks


class Teaching(NamedTuple):
    """What helps a network to learn a game, and to play it. A game needs none of this."""

    # The names of extra planes after `own_planes`, which only networks from `train net` are shown.
    hints: tuple[str, ...] = ()
    transposed: bool = False  # O plays on the transposed board just as X does on the board
    bonus: float = 0.0  # the points that O gets on top of its cells, in a game that is counted
    first_pass: int = 0  # before this ply, a pass is tried only if nothing else is sensible
    haste: float = 0.0  # the value that a pass gains, so that a finished game is not dragged out
    nodes: int = 32  # the size of `master`'s search by default, when it plays with a network
    shipped: str = ""  # the name of the network that plain `master` plays, if there is one


# Colours for a `Look`.
WOOD = "#e9c989"
BLACK_AND_WHITE = ("#1b1b1b", "#ffffff")


class Rules(OutsideEngines, Notation, Drawing, Explaining, Formats, Strategy, Training):
    """Which game is played, and on what board, as a frozen dataclass.

    A game needs only its name in `game`, its `columns` and `rows`, and an engine from `build`.
    Everything else has a safe default. A subclass refuses bad fields in `__post_init__`, so an
    object is valid once it exists.
    """

    has_margin: ClassVar[bool] = False  # games end with a count of the cells that each side owns
    sides_alike: ClassVar[bool] = False  # swapping the colours and the turn changes nothing
    takes_boards: ClassVar[bool] = False  # the stones and the side to move say all that matters

    def build(self) -> "Game":
        """Return the engine. By default, `build(rules)` in the game's `engine.py` makes it."""
        game: Game = self.own("engine:build")(self)
        return game

    def adapted(self, engine: "Game") -> "Game":
        """Return the engine to play by: that from `build`, or a wrapper round it."""
        return engine

    @property
    def max_plies(self) -> int:
        """The number of moves, passes included, that no game can exceed."""
        return self.cells

    @property
    def has_swap(self) -> bool:
        """Whether O may take over X's first move. A default opening never makes that choice."""
        return False

    @property
    def symmetries(self) -> Sequence[Symmetry]:
        """The symmetries that turn every legal game into a legal game, the identity first."""
        return [Symmetry.IDENTITY]

    @property
    def board_symmetries(self) -> Sequence[Symmetry]:
        """Every symmetry of the empty board: eight for a square, and otherwise four."""
        return list(Symmetry)[: 8 if self.columns == self.rows else 4]

    @property
    def costs(self) -> Costs:
        """Rough seconds for each kind of move."""
        return Costs()

    @property
    def look(self) -> Look:
        """The colours and the style in which the board is pictured."""
        return Look()

    @property
    def teaching(self) -> Teaching:
        """The settings with which a network learns the game, and plays it."""
        return Teaching()

    def __str__(self) -> str:
        """Return a few words that tell people which rules these are."""
        return f"{self.game} {self.columns}x{self.rows}"

    def file_words(self) -> list[object]:
        """Return the words of a default file name. Any that are False or empty are left out."""
        return [self.game, f"{self.columns}x{self.rows}"]

    def hash_of(self, cell: int) -> int:
        """Return the number that files hold for a cell, or for the pass."""
        row, column = divmod(cell, self.columns)
        return PASS_HASH if cell == self.cells else (column << 8) | row

    def cell_of(self, move_hash: int) -> int | None:
        """Return the cell with this hash, or None if it is off the board."""
        if move_hash == PASS_HASH:
            return self.cells
        column, row = divmod(move_hash, 256)
        if 0 <= column < self.columns and row < self.rows:
            return row * self.columns + column
        return None

    def check_sides(self, low: int, high: int) -> None:
        """Raise UsageError unless the columns and the rows each number from `low` to `high`."""
        for side in (self.columns, self.rows):
            check_range((f"each side of a {self.game} ", Argument("board")), side, low, high)


def check_range(name: str | Message, value: object, low: int, high: int) -> None:
    """Raise UsageError unless a value is an int from `low` to `high`.

    `name` begins the message. To mention an option, give pieces, such as `(Argument("size"),)`.
    """
    if type(value) is not int or not low <= value <= high:
        raise _refusal(name, f"from {low} to {high}", value)


def check_choice(name: str | Message, value: object, *choices: object) -> None:
    """Raise UsageError unless a value is one of the choices, and of their type: 1 is not True.

    `name` is as for `check_range`.
    """
    if value not in choices or type(value) is not type(choices[0]):
        raise _refusal(name, " or ".join(map(str, choices)), value)


def _refusal(name: str | Message, allowed: str, value: object) -> UsageError:
    """Make the error for a value that is not allowed."""
    subject = [name] if isinstance(name, str) else name
    return UsageError(*subject, f" must be {allowed}, not {value!r}")
