"""What Go declares about itself: its options, notation and drawing. `engine.py` plays it.

The notation is that of the Go Text Protocol (GTP): no letter I, and row 1 at the bottom.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

from connectgen.core.errors import Argument, UsageError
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
    from connectgen.core.batch import Array, Batch
    from connectgen.games.playing.playthrough import Playthrough

LETTERS = "ABCDEFGHJKLMNOPQRST"  # of the columns
MAX_KOMI = 1000

# What a network from `train net` is shown besides. `hints.py` marks them in this order.
HINTS = (
    "stones in a ladder",
    "ladder captures",
    "escapes from atari",
    "dead runs",
    "three liberties",
    "four liberties",
    "own self-ataris",
    "opponent's self-ataris",
)

# The sides of the square boards on which `train net` practises, beside the one that it is given.
FIRST_PRACTICE = 7
SMALL_PRACTICE = (3, 4, 5, 6, 7)
LARGE_PRACTICE = (13, 19)


@dataclass(frozen=True)
class GoRules(Rules):
    """The rules of one kind of Go: its board, komi and ko rule.

    `Rules` says who uses each member. X is Black, and O is White.
    """

    game = "go"
    options = (
        BOARD,
        Option("komi", float, "go: O's extra points (7.5).", "N", varies=True),
        Option("ko", str, "go: superko (default) or simple.", "RULE"),
    )
    has_pass = has_scorer = has_dead_stones = has_contact = has_margin = True
    sgf_game = 1  # Go's number in SGF's property GM
    record_readers: ClassVar = {"sgf": "records:read_sgf"}
    gtp_advice = ": check its ko and suicide settings"
    own_planes = ("one liberty", "two liberties", "more liberties")

    komi: float = 7.5  # the points that O gets for moving second
    ko: str = "superko"  # no earlier board may return; "simple" only forbids retaking at once

    def __post_init__(self) -> None:
        """Refuse options that are out of range."""
        self.check_sides(2, len(LETTERS))
        if type(self.komi) not in (int, float) or not abs(self.komi) <= MAX_KOMI:
            raise UsageError(
                Argument("komi"), f" must be from -{MAX_KOMI} to {MAX_KOMI}, not {self.komi!r}"
            )
        object.__setattr__(self, "komi", self.komi + 0.0)  # one spelling for 7 and 7.0
        check_choice((Argument("ko"),), self.ko, "superko", "simple")

    def __str__(self) -> str:
        """Describe the rules for people, as in `go 9x9, komi 7.5, superko`."""
        ko = "simple ko" if self.ko == "simple" else self.ko
        return f"{super().__str__()}, komi {self.komi:g}, {ko}"

    def file_words(self) -> list[object]:
        """Return the words that name these rules in a default file name."""
        return [*super().file_words(), f"komi{self.komi:g}", self.ko]

    @property
    def max_plies(self) -> int:
        """The ply at which a game is stopped and counted, since captures could go on for ever.

        It allows three moves for each point.
        """
        return 3 * self.cells

    def recount(self, margins: "Array", batch: "Batch") -> "Array":
        """Correct X's leads in points, which were counted with this komi, to each game's own.

        A batch is replayed under one set of rules, but its games, if imported, may differ in komi.
        """
        return margins + (self.komi - batch.option("komi", self.komi))

    def covering(self, other: Rules) -> Rules | None:
        """Return rules under which the games of both are legal, or None if there are none.

        Simple ko allows every game that superko does.
        """
        if isinstance(other, GoRules) and self.ko != other.ko:
            return replace(self, ko="simple").covering(replace(other, ko="simple"))
        return super().covering(other)

    @property
    def costs(self) -> Costs:
        """Rough seconds for each kind of move, by which the work is sized."""
        # A scored move is that of a skill above 1, which rates every point. A playout move is one
        # within a Monte-Carlo search's random game.
        return Costs(random_move=3e-8, scored_move=4e-9 * self.cells, playout_move=5e-8)

    @property
    def symmetries(self) -> Sequence[Symmetry]:
        """Every symmetry of the board, as each keeps a game legal."""
        return self.board_symmetries

    def glance_at_sgf(self, record: bytes) -> Any:
        """Return an SGF record's board, komi and ko rule, without reading its moves."""
        return self.own("records:glance")(record)

    def sgf_properties(self, is_counted_here: bool) -> dict[str, str]:
        """Return the komi, and the rule set if the result is our own count, for an SGF record.

        The standard has no name for area scoring, but programs know "Chinese". An empty value is
        left out of the record.
        """
        return {"KM": f"{self.komi:g}", "RU": "Chinese" if is_counted_here else ""}

    @property
    def teaching(self) -> Teaching:
        """The settings with which a network learns and plays Go.

        The search puts off passing until half as many plies as there are points. A pass then gains
        0.003, on a scale from -1 to 1, so that finished games end. `master` searches 10 nodes a
        move by default, with the shipped network "go".
        """
        return Teaching(
            HINTS, bonus=self.komi, first_pass=self.cells // 2, haste=0.003, nodes=10, shipped="go"
        )

    def practice(self, progress: float) -> Sequence[Rules]:
        """Return the rules that `train net` draws from, when it has used this share of its time.

        It starts on a small board, where life and death is the same and a game is cheap. Later come
        other komis and other boards. A network that has seen only one size misjudges the smaller
        ones, and passes too early on the larger.
        """
        side = min(self.columns, self.rows)
        if progress < 0.15 and side > FIRST_PRACTICE:  # the first 15% of the time
            return [replace(self, columns=FIRST_PRACTICE, rows=FIRST_PRACTICE)]
        # Half the games keep the komi. The rest shift it, in steps of an eleventh of the points,
        # which is 7 on 9x9.
        shifts = 2 * (0, 0, 0, 0, 1, -1, 2, -2)
        komis = [self.komi + shift * (self.cells // 11) for shift in shifts]
        choices = [replace(self, komi=komi) for komi in komis if abs(komi) <= MAX_KOMI]
        others = [each for each in SMALL_PRACTICE if each < side]
        if progress > 0.5 and side > FIRST_PRACTICE:  # in the second half of the time
            others += [each for each in LARGE_PRACTICE if each > side]
        return choices + [replace(self, columns=each, rows=each) for each in others]

    def shares_networks(self, other: Rules) -> bool:
        """Return whether a network for the other rules can play these: any Go network can."""
        return isinstance(other, GoRules)

    def gtp_setup(self) -> list[str]:
        """Return the GTP commands that start a game, or none if the board is not square."""
        commands = [f"boardsize {self.rows}", "clear_board", f"komi {self.komi:g}"]
        return commands if self.columns == self.rows else []

    def cell_name(self, cell: int) -> str:
        """Return a point's name, such as D4."""
        return f"{LETTERS[cell % self.columns]}{self.rows - cell // self.columns}"

    def how_to_write(self) -> str:
        """Say how a move is written, for prompts and error messages."""
        return f"a point from A1 to {self.cell_name(self.columns - 1)}, or pass"

    def summary(self) -> str:
        """Return the rules in a few sentences, for a language model's prompt."""
        repeat = "retake a ko at once" if self.ko == "simple" else "repeat an earlier board"
        return (
            "The game is Go, and X is Black. X and O take turns to place a stone or to pass. A "
            "chain with no liberty is captured. A move may not be suicide, nor "
            f"{repeat}. Two passes in a row end the game, and every stone then counts as alive. "
            f"The side with more stones and territory wins, with a komi of {self.komi:g} for O."
        )

    @property
    def look(self) -> Look:
        """How the board is drawn: stones on the lines of a wooden board, with its star points."""
        stars = [
            row * self.columns + column
            for row in _star_lines(self.rows)
            for column in _star_lines(self.columns)
        ]
        if self.cells % 2:  # the board has a centre point
            stars.append(self.cells // 2)
        return Look(WOOD, BLACK_AND_WHITE, on_lines=True, dots=tuple(stars))

    def axes(self) -> tuple[Sequence[str], Sequence[str]]:
        """Return the headings of the columns, and of the rows from the top down."""
        return LETTERS[: self.columns], [str(self.rows - row) for row in range(self.rows)]

    def why_illegal(self, game: "Playthrough", cell: int) -> str:
        """Say why the side to move may not play on this empty point."""
        if cell == game.record["ko"]:  # the engine's position holds the point that ko forbids
            return "it retakes a ko at once"
        # Replay the game under simple ko. If the move is legal there, superko forbade it.
        lenient = type(game)(replace(self, ko="simple"), game.moves)
        if lenient.legal[cell]:
            return "it repeats an earlier board (superko)"
        return "it would be suicide"


def _star_lines(side: int) -> list[int]:
    """Return the lines, counted from 0, that carry star points along a side of this length."""
    if side < 8:
        return []
    inset = 3 if side >= 12 else 2
    lines = [inset, side - 1 - inset]
    if side >= 15 and side % 2:
        lines.append(side // 2)
    return lines


PRESETS = {"go": GoRules()}
