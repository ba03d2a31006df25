"""The option `misere`, for any game: whoever would have won loses. No numba is imported here.

*Normal* play is the same game without it. A game offers the option by listing MISERE among its
`options`, and by putting `MisereOption` before the class that declares its normal play:

    @dataclass(frozen=True)
    class HexRules(MisereOption, NormalHexRules):
        options = (*NormalHexRules.options, MISERE)

The same moves are legal, and games end at the same moment. Only the result is reversed, and with it
any margin, which is thus still X's lead: in Othello, the number of discs that X has fewer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Self

from connectgen.core.endings import END_NAMES
from connectgen.core.errors import Argument
from connectgen.games.spec import Option, Rules, Teaching, check_choice

if TYPE_CHECKING:
    from connectgen.games.interface import Game
    from connectgen.games.outcomes import QuickReplay, Shortcut, Solver
    from connectgen.games.patterns import Expertise
    from connectgen.games.playing.playthrough import Playthrough

    _Base = Rules
else:
    _Base = object  # deriving from `Rules` would put its default board in place of the game's

MISERE = Option("misere", bool, "Whoever would have won loses.", is_variant=True)
VARIED_SKILLS = 3  # in misère play, higher skills get a default opening


@dataclass(frozen=True)
class MisereOption(_Base):
    """Adds the field `misere`. If it is set, all that has the normal goal built in is withheld."""

    misere: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        """Refuse what normal play refuses, and a `misere` that is no switch."""
        super().__post_init__()  # type: ignore[misc]
        check_choice((Argument("misere"),), self.misere, True, False)

    @property
    def normal(self) -> Self:
        """The same rules in normal play."""
        return replace(self, misere=False)

    def adapted(self, engine: "Game") -> "Game":
        """Return the engine of normal play, wrapped so that it reverses the results."""
        if not self.misere:
            return super().adapted(engine)
        from connectgen.games.kit.misere import wrapped

        return wrapped(super().adapted(engine))

    # Words.

    def __str__(self) -> str:
        """Describe the rules in a few words, for people."""
        return super().__str__() + (", misere" if self.misere else "")

    def file_words(self) -> list[object]:
        """Return the words of a default file name. Any that is False is left out."""
        return [*super().file_words(), self.misere and "misere"]

    def summary(self) -> str:
        """Return the rules in a few sentences, for a language model's prompt."""
        reversal = (
            " But this is the misere game: the side that would win by these rules loses, and the "
            "other side wins."
        )
        return super().summary() + (reversal if self.misere else "")

    def caption(self, game: "Playthrough") -> str:
        """Return the words under the drawn board, which alone would suggest the wrong winner."""
        reversal = _reversal_in(game) if self.misere else ""
        return " ".join(filter(None, [super().caption(game), reversal]))

    # Players.

    @property
    def varied_skills(self) -> int:
        """The highest skill that needs no random opening.

        Normal play's figure does not carry over: many moves may tie for best, and few for worst.
        """
        return min(super().varied_skills, VARIED_SKILLS) if self.misere else super().varied_skills

    # Faster code. Random moves and replays know no goal, so those of normal play still serve.

    def shortcut(self, skill: int) -> "Shortcut | None":
        """Return a faster loop for whole games at this skill. Misère play has one only at 1."""
        if not self.misere:
            return super().shortcut(skill)
        from connectgen.games.kit.misere import play_reversed

        normal = self.normal.shortcut(skill) if skill == 1 else None
        return partial(play_reversed, normal) if normal else None

    def quick_replay(self) -> "QuickReplay | None":
        """Return a faster way to check recorded games, if normal play has one."""
        if not self.misere:
            return super().quick_replay()
        from connectgen.games.kit.misere import replay_reversed

        normal = self.normal.quick_replay()
        return partial(replay_reversed, normal) if normal else None

    def solver(self) -> "Solver | None":
        """Return the game's own solver, which serves only normal play."""
        return None if self.misere else super().solver()

    def lead_solver(self) -> "Expertise | None":
        """Return the game's solver of the final lead, which serves only normal play."""
        return None if self.misere else super().lead_solver()

    def expertise(self) -> "Expertise | None":
        """Return what `master` knows of the game, which serves only normal play."""
        return None if self.misere else super().expertise()

    # Networks and tables.

    @property
    def teaching(self) -> Teaching:
        """The settings for a network. Hints are facts of the board, so misère play keeps them."""
        teaching = super().teaching
        return Teaching(teaching.hints, teaching.transposed) if self.misere else teaching

    def practice(self, progress: float) -> Sequence[Rules]:
        """Return the rules that `train net` draws from, all with this goal."""
        choices = super().practice(progress)
        if not self.misere:
            return choices
        return [replace(each, misere=True) for each in choices if isinstance(each, MisereOption)]

    def shares_networks(self, other: Rules) -> bool:
        """Return whether a network for the other rules can play these. It must have this goal."""
        is_other_misere = "misere" in other.variants
        return self.misere == is_other_misere and super().shares_networks(other)

    @property
    def line_length(self) -> int | None:
        """K, if the goal is to get K in a row, which in misère play it is not."""
        return None if self.misere else super().line_length

    # Other programs and their files, which would take the game for the normal one.

    def gtp_setup(self) -> list[str]:
        """Return the GTP commands that start a game. GTP cannot express misère play."""
        return [] if self.misere else super().gtp_setup()

    @property
    def gomocup_rule(self) -> int | None:
        """The number for these rules in Gomocup's protocol, which has none for misère play."""
        return None if self.misere else super().gomocup_rule

    @property
    def sgf_game(self) -> int:  # type: ignore[override]
        """The game's number in SGF, which has none for misère play."""
        return 0 if self.misere else super().sgf_game


def _reversal_in(game: "Playthrough") -> str:
    """Return a sentence that states the misère rule, or how it decided this game."""
    if not game.result or game.end >= END_NAMES.index("resign"):  # no winner by the rules
        return "Misere: whoever would win loses."
    loser = "O" if game.result > 0 else "X"
    deed = "made a line" if END_NAMES[game.end] == "line" else "would have won"
    return f"Misere: {loser} {deed}, and so loses."
