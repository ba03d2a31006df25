"""Go's options and notation, which is GTP's: no letter I, and row 1 at the bottom."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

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
    from connectgen.core.batch import Array, Batch
    from connectgen.engine.playthrough import Playthrough

LETTERS = "ABCDEFGHJKLMNOPQRST"
MAX_KOMI = 1000


@dataclass(frozen=True)
class GoRules(Rules):
    game = "go"
    options = (
        BOARD,
        Option("komi", float, "go: O's extra points (7.5).", "N", varies=True),
        Option("ko", str, "go: superko (default) or simple.", "RULE"),
    )
    has_pass = has_scorer = has_dead_stones = has_contact = has_margin = True
    sgf_game = 1
    record_readers: ClassVar = {"sgf": "records:read_sgf"}
    gtp_advice = ": check its ko and suicide settings"
    own_planes = ("one liberty", "two liberties", "more liberties")

    komi: float = 7.5
    ko: str = "superko"

    def __post_init__(self) -> None:
        self.check_sides(2, len(LETTERS))
        if type(self.komi) not in (int, float) or not abs(self.komi) <= MAX_KOMI:
            raise UsageError(f"--komi must be from -{MAX_KOMI} to {MAX_KOMI}, not {self.komi!r}")
        object.__setattr__(self, "komi", self.komi + 0.0)  # one spelling for 7 and 7.0
        check_choice("--ko", self.ko, "superko", "simple")

    def __str__(self) -> str:
        ko = "simple ko" if self.ko == "simple" else self.ko
        return f"{super().__str__()}, komi {self.komi:g}, {ko}"

    def file_words(self) -> list[object]:
        return [*super().file_words(), f"komi{self.komi:g}", self.ko]

    @property
    def max_plies(self) -> int:
        return 3 * self.cells

    def recount(self, margins: "Array", batch: "Batch") -> "Array":
        return margins + (self.komi - batch.option("komi", self.komi))

    def covering(self, other: Rules) -> Rules | None:
        """Simple ko allows every game that superko does."""
        if isinstance(other, GoRules) and self.ko != other.ko:
            return replace(self, ko="simple").covering(replace(other, ko="simple"))
        return super().covering(other)

    @property
    def costs(self) -> Costs:
        return Costs(random_move=3e-8, scored_move=4e-9 * self.cells, playout_move=5e-8)

    @property
    def symmetries(self) -> Sequence[Symmetry]:
        return self.board_symmetries

    def glance_at_sgf(self, record: bytes) -> Any:
        return self.own("records:glance")(record)

    def sgf_properties(self, is_counted_here: bool) -> dict[str, str]:
        """The standard has no name for area scoring, but programs know this one."""
        return {"KM": f"{self.komi:g}", "RU": "Chinese" * is_counted_here}

    @property
    def teaching(self) -> Teaching:
        return Teaching(
            bonus=self.komi, first_pass=self.cells // 2, haste=0.003, nodes=10, shipped="go"
        )

    def practice(self, progress: float) -> Sequence[Rules]:
        """A small board first, where life and death is the same and a game is cheap.

        Later come other komis, and a larger board: a network that has seen only a small one
        passes too early on the others.
        """
        if progress < 0.15 and min(self.columns, self.rows) > 7:
            return [replace(self, columns=7, rows=7)]
        shifts = (0, 0, 0, 0, 1, -1, 2, -2)
        komis = [self.komi + shift * (self.cells // 11) for shift in shifts]
        others = [replace(self, komi=komi) for komi in komis if abs(komi) <= MAX_KOMI]
        is_small = progress > 0.5 and 7 < min(self.columns, self.rows) < 13
        return others + [replace(self, columns=13, rows=13)] * is_small

    def shares_networks(self, other: Rules) -> bool:
        return isinstance(other, GoRules)

    def gtp_setup(self) -> list[str]:
        commands = [f"boardsize {self.rows}", "clear_board", f"komi {self.komi:g}"]
        return commands if self.columns == self.rows else []

    def cell_name(self, cell: int) -> str:
        return f"{LETTERS[cell % self.columns]}{self.rows - cell // self.columns}"

    def how_to_write(self) -> str:
        return f"a point from A1 to {self.cell_name(self.columns - 1)}, or pass"

    def summary(self) -> str:
        repeat = "retake a ko at once" if self.ko == "simple" else "repeat an earlier board"
        return (
            "The game is Go, and X is Black. X and O take turns to place a stone or to pass. A "
            "chain with no liberty is captured. A move may not be suicide, nor "
            f"{repeat}. Two passes in a row end the game, and every stone then counts as alive. "
            f"The side with more stones and territory wins, with a komi of {self.komi:g} for O."
        )

    @property
    def look(self) -> Look:
        def star_lines(side: int) -> list[int]:
            edge = 3 if side >= 12 else 2
            return [edge, side - 1 - edge, *[side // 2] * (side >= 15 and side % 2)] * (side >= 8)

        stars = [
            b * self.columns + a for b in star_lines(self.rows) for a in star_lines(self.columns)
        ]
        centre = [self.cells // 2] * (self.cells % 2)
        return Look(WOOD, BLACK_AND_WHITE, on_lines=True, dots=(*stars, *centre))

    def axes(self) -> tuple[Sequence[str], Sequence[str]]:
        return LETTERS[: self.columns], [str(self.rows - b) for b in range(self.rows)]

    def why_illegal(self, game: "Playthrough", cell: int) -> str:
        if cell == game.record["ko"]:
            return "it retakes a ko at once"
        lenient = type(game)(replace(self, ko="simple"), game.moves)
        if lenient.legal[cell]:
            return "it repeats an earlier board (superko)"
        return "it would be suicide"


PRESETS = {"go": GoRules()}
