"""What a game declares about itself, apart from how it is played. No numba is imported here.

A move has two numberings. Files hold its *hash*, `(a << 8) | b`. The engine and the training
data use its *cell*, `b * columns + a`, where `columns * rows` is a pass.
"""

import pkgutil
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from connectgen.core.errors import UsageError

if TYPE_CHECKING:
    from connectgen.core.batch import Array, Batch
    from connectgen.games.interface import Game
    from connectgen.games.outcomes import QuickReplay, Shortcut, Solver
    from connectgen.games.patterns import Expertise
    from connectgen.games.playing.playthrough import Playthrough
    from connectgen.games.transcripts import RecordReader, Transcripts

PASS_HASH = 65535
MAX_SIDE = 32


class Option(NamedTuple):
    """A field of the rules that users may set, as `--when-full` or `when_full=`."""

    name: str
    kind: type
    help: str
    metavar: str | None = None
    varies: bool = False  # it changes only the final count, so each game may have its own


BOARD = Option("board", str, "Columns x rows: 10x10, or 10.", "AxB")

Symmetry = IntEnum(
    "Symmetry",
    "IDENTITY MIRROR FLIP HALF_TURN TRANSPOSE LEFT_TURN RIGHT_TURN ANTITRANSPOSE",
    start=0,
)


class Costs(NamedTuple):
    """Guesses in seconds, good to a factor of ten. They size the work, and never change a game."""

    random_move: float = 1e-8
    scored_move: float = 5e-8
    playout_move: float = 1e-8
    solved_move: float = 10.0


class Look(NamedTuple):
    """How a game is pictured. X's discs must be darker than O's, so that they read in grey."""

    ground: str = "#ffffff"
    discs: tuple[str, str] | None = None  # X's colour and O's, or None for crosses and noughts
    on_lines: bool = False  # stones stand where the lines cross
    holes: bool = False  # the board has a hole for each cell, and no lines
    dots: tuple[int, ...] = ()  # cells that are marked as landmarks


class Teaching(NamedTuple):
    """What helps a network to learn a game, and to play it. A game needs none of this."""

    hints: tuple[str, ...] = ()  # planes after `own_planes`, which only these networks are shown
    transposed: bool = False  # O plays on the transposed board just as X does on the board
    bonus: float = 0.0  # the points that O gets on top of its cells, in a game that is counted
    first_pass: int = 0  # before this ply, a pass is tried only if nothing else is sensible
    haste: float = 0.0  # the value that a pass gains, so that a finished game is not dragged out
    nodes: int = 32  # `master`'s default, with a network
    shipped: str = ""  # the name of the network that plain `master` plays, if there is one


WOOD = "#e9c989"
BLACK_AND_WHITE = ("#1b1b1b", "#ffffff")


@dataclass(frozen=True)
class Rules:
    """Which game is played, and on what board. An object is valid once it exists.

    A game needs only `game` and `build`. Everything else has a safe default.
    """

    game: ClassVar[str]
    options: ClassVar[tuple[Option, ...]] = ()
    has_pass: ClassVar[bool] = False
    forced_pass: ClassVar[bool] = False  # a side passes only if it has no move, so records omit it
    has_scorer: ClassVar[bool] = False  # for skills 2 to 5
    scorer_since: ClassVar[int] = 0  # the ENGINE_VERSION that last corrected the scorer
    sides_alike: ClassVar[bool] = False  # swapping the colours and the turn changes nothing
    has_dead_stones: ClassVar[bool] = False  # which engines leave on the board when they pass
    gtp_advice: ClassVar[str] = ""  # for the user of an engine that plays an illegal move
    has_contact: ClassVar[bool] = False  # for `alphabeta:contact=true`
    has_margin: ClassVar[bool] = False  # games end with a count of the cells that each side owns
    takes_boards: ClassVar[bool] = False  # the stones and the side to move say all that matters
    sgf_game: ClassVar[int] = 0  # its number in SGF's property GM, if it has one
    # By a file's suffix, the `RecordReader` for it, as MODULE:NAME within the game's folder.
    record_readers: ClassVar[dict[str, str]] = {}
    own_planes: ClassVar[tuple[str, ...]] = ()  # the names of planes 6 and up
    box_side: ClassVar[int] = 0  # the board is drawn as boxes of this many cells a side
    slanted: ClassVar[bool] = False  # each row is drawn half a cell to the right of the one above

    columns: int = 9
    rows: int = 9

    def __init_subclass__(cls) -> None:
        """Keep a game that derives from another from inheriting its solvers and its `master`.

        They have the other game's rules built in, and unlike a shortcut, no check compares them.
        """
        for parent in cls.__bases__:
            for name in ("solver", "lead_solver", "expertise"):
                if hasattr(parent, "game") and getattr(cls, name) is getattr(parent, name, None):
                    setattr(cls, name, getattr(Rules, name))

    def build(self) -> "Game":
        """The engine, by default from `build(rules)` in the `engine.py` of the game's folder."""
        game: Game = self.own("engine:build")(self)
        return game

    def own(self, name: str) -> Any:
        """MODULE:NAME from the game's folder, imported only now, so that `--help` stays quick."""
        return pkgutil.resolve_name(f"{type(self).__module__.rpartition('.')[0]}.{name}")

    def solver(self) -> "Solver | None":
        """A faster way to exact values than the search that serves every game."""
        return None

    def expertise(self) -> "Expertise | None":
        """What `master` needs in order to play by these rules, if it can."""
        return None

    @property
    def teaching(self) -> Teaching:
        return Teaching()

    def practice(self, progress: float) -> Sequence["Rules"]:
        """The rules that `train net` draws from, when it has used this share of its time."""
        return [self]

    def shares_networks(self, other: "Rules") -> bool:
        """Whether a network that learned the other rules can play by these."""
        same_board = {"columns": self.columns, "rows": self.rows}
        return other.to_json() | same_board | self.varying == self.to_json()

    def lead_solver(self) -> "Expertise | None":
        """An expertise whose `solve` finds the final lead, for `perfect:margin=true`."""
        return None

    def record_reader(self, suffix: str) -> "RecordReader":
        reader: RecordReader = self.own(self.record_readers[suffix])
        return reader

    def glance_at_sgf(self, record: bytes) -> "Transcripts":
        """At least a record's `options`. A game can find them without reading it all."""
        return next(self.record_reader("sgf")(record, None))

    def sgf_properties(self, is_counted_here: bool) -> dict[str, str]:
        """Those of a record's first node that only this game has."""
        return {}

    def sgf_signs(self) -> bytes:
        """A pattern that tells its records from Go's where they have no GM, which means Go."""
        return rb"(?!)"

    def shortcut(self, skill: int) -> "Shortcut | None":
        """A faster loop that plays the engine's own games, when both sides have this skill."""
        return None

    def quick_replay(self) -> "QuickReplay | None":
        """A faster loop that finds the same outcomes as replaying move by move."""
        return None

    def __str__(self) -> str:
        return f"{self.game} {self.columns}x{self.rows}"

    def file_words(self) -> list[object]:
        """For a default file name. False and empty words are left out."""
        return [self.game, f"{self.columns}x{self.rows}"]

    def to_json(self) -> dict[str, Any]:
        return {"game": self.game, **asdict(self)}

    # Sizes and character.

    @property
    def cells(self) -> int:
        return self.columns * self.rows

    @property
    def max_plies(self) -> int:
        return self.cells

    @property
    def branching(self) -> int:
        """About how many moves a position has."""
        return self.cells

    @property
    def varied_skills(self) -> int:
        """The skills up to this one vary their games enough without a random opening."""
        return 4 if self.cells >= 64 else 3

    @property
    def has_swap(self) -> bool:
        """Whether O may take over the first move, a choice that no default opening may make."""
        return False

    @property
    def costs(self) -> Costs:
        return Costs()

    @property
    def line_length(self) -> int | None:
        """K, if the whole game is K in a row: feature tables and clipboard strings need that."""
        return None

    @property
    def varying(self) -> dict[str, float]:
        """The values of the options that each game of a dataset may set for itself."""
        return {each.name: getattr(self, each.name) for each in self.options if each.varies}

    def for_game(self, batch: "Batch", row: int) -> Self:
        """These rules with one game's own options."""
        game = batch.section(row, row + 1)
        own: dict[str, Any] = {
            name: float(f"{game.option(name, default)[0]:g}")
            for name, default in self.varying.items()
        }
        return replace(self, **own)

    def recount(self, margins: "Array", batch: "Batch") -> "Array":
        """Margins that were counted by these rules, corrected for each game's own options."""
        return margins

    def covering(self, other: "Rules") -> "Rules | None":
        """Rules by which the games of both are legal, if there are any."""
        return self if type(self) is type(other) and self == other.with_options_of(self) else None

    def with_options_of(self, other: "Rules") -> Self:
        """With the other's values for the options that vary by game."""
        theirs: dict[str, Any] = other.varying
        return replace(self, **theirs)

    @property
    def symmetries(self) -> Sequence[Symmetry]:
        """Those that turn every legal game into a legal game, the identity first."""
        return [Symmetry.IDENTITY]

    @property
    def board_symmetries(self) -> Sequence[Symmetry]:
        """All that the empty board has."""
        return list(Symmetry)[: 8 if self.columns == self.rows else 4]

    @property
    def vocabularies(self) -> dict[str, Sequence[int]]:
        """By name, the cells that other data sets number from 1. Passes are left out of them."""
        return {}

    def playable(self, boards: "Array") -> "Array":
        """The legal cells of flat boards, in a game with a `line_length`."""
        legal: Array = boards == 0
        return legal

    def hash_of(self, cell: int) -> int:
        b, a = divmod(cell, self.columns)
        return PASS_HASH if cell == self.cells else a << 8 | b

    def cell_of(self, move_hash: int) -> int | None:
        """The cell with this hash, or None if it is off the board."""
        if move_hash == PASS_HASH:
            return self.cells
        a, b = divmod(move_hash, 256)
        return b * self.columns + a if 0 <= a < self.columns and b < self.rows else None

    # Notation. The default is `a,b`.

    def cell_name(self, cell: int) -> str:
        return f"{cell % self.columns},{cell // self.columns}"

    def how_to_write(self) -> str:
        return f"column,row from 0,0 to {self.columns - 1},{self.rows - 1}"

    def move_name(self, cell: int) -> str:
        return "pass" if cell == self.cells else self.cell_name(cell)

    def parse_move(self, text: str, earlier: Sequence[int] = ()) -> int:
        """The cell that a name stands for. Under gravity, that depends on the `earlier` moves."""
        name = re.sub(r"[\s,]+", "," if self.names_are_pairs else "", text.strip()).lower()
        named = self.cells_by_name.get(name)
        if not named:
            raise UsageError(f"{text[:40]!r} is not a move here: write {self.how_to_write()}")
        free = [cell for cell in named if cell not in earlier]
        if named[1:] and not free:
            raise UsageError(f"column {name} is full")
        return (free or named)[-1]

    def other_names(self) -> dict[str, int]:
        """Names in lower case that are read too, but never written."""
        return {}

    def sgf_point(self, cell: int) -> str:
        letters = "".join(chr(ord("a") + place) for place in divmod(cell, self.columns)[::-1])
        return "" if cell == self.cells else letters

    @property
    def names_are_pairs(self) -> bool:
        return "," in self.cell_name(0)

    @cached_property
    def cells_by_name(self) -> dict[str, list[int]]:
        """In lower case. Under gravity, all the cells of a column have its name."""
        cells = defaultdict(list)
        for cell in range(self.cells + self.has_pass):
            cells[self.move_name(cell).lower()].append(cell)
        return {name: [cell] for name, cell in self.other_names().items()} | cells

    # Outside engines.

    def gtp_setup(self) -> list[str]:
        """The GTP commands that start a game, if GTP engines play by these rules."""
        return []

    def gtp_moves(self, moves: Sequence[int]) -> list[tuple[int, str]]:
        """The side and the name of each move that an engine must be told, to reach a position."""
        return [(ply & 1, self.move_name(move)) for ply, move in enumerate(moves)]

    @property
    def gomocup_rule(self) -> int | None:
        """The number for these rules in Gomocup's protocol, if it has one."""
        return None

    # Drawing and explaining.

    def summary(self) -> str:
        """The rules in a few sentences, for a language model's prompt."""
        return ""

    def axes(self) -> tuple[Sequence[str], Sequence[str]] | None:
        """The headings of the columns and the rows, or None if cells show their own names."""
        return self.numbered_axes()

    @property
    def look(self) -> Look:
        return Look()

    def won_boxes(self, game: "Playthrough") -> dict[int, int]:
        """Where boxes can be won: by the cell at a box's centre, +1 for X and -1 for O."""
        return {}

    def numbered_axes(self) -> tuple[Sequence[str], Sequence[str]]:
        return list(map(str, range(self.columns))), list(map(str, range(self.rows)))

    def winning_cells(self, board: "Array", last: int) -> set[int]:
        """The cells that won a game which ended in a LINE, or in an ending of the game's own."""
        return set()

    def caption(self, game: "Playthrough") -> str:
        """Words to go under the board, for what the stones alone do not show."""
        return ""

    def where_to_move(self, game: "Playthrough") -> str:
        """Words for the prompt in `play`."""
        return ""

    def complete_move(self, game: "Playthrough", typed: str) -> str:
        """The full name of a move that was typed short."""
        return typed

    def why_illegal(self, game: "Playthrough", cell: int) -> str:
        """Why an empty cell, or a pass that the game has, may not be played now."""
        return "the rules do not allow it"

    def why_no_position(self, board: "Array", side: int) -> str:
        """In a game that `takes_boards`, why this one cannot be played on, or else nothing."""
        return ""

    # For `__post_init__`.

    def check_sides(self, low: int, high: int) -> None:
        for side in (self.columns, self.rows):
            check_range(f"each side of a {self.game} --board", side, low, high)


def check_range(name: str, value: object, low: int, high: int) -> None:
    if type(value) is not int or not low <= value <= high:
        raise UsageError(f"{name} must be from {low} to {high}, not {value!r}")


def check_choice(name: str, value: object, *choices: object) -> None:
    if value not in choices or type(value) is not type(choices[0]):
        raise UsageError(f"{name} must be {' or '.join(map(str, choices))}, not {value!r}")
