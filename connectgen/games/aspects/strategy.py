"""What a game offers to the built-in players: facts about its size, and faster code of its own.

`games/outcomes.py` and `games/patterns.py` describe the objects that are returned here.
"""

from typing import TYPE_CHECKING, ClassVar

from connectgen.games.aspects.options import Options

if TYPE_CHECKING:
    from connectgen.games.outcomes import QuickReplay, Shortcut, Solver
    from connectgen.games.patterns import Expertise


class Strategy(Options):
    """The members of `Rules` that let players be stronger or faster."""

    has_scorer: ClassVar[bool] = False  # the default player is skill 5, and not skill 1
    scorer_since: ClassVar[int] = 0  # the ENGINE_VERSION that last corrected `score_moves`
    has_contact: ClassVar[bool] = False  # it defines `in_contact`, for `alphabeta:contact=true`

    def __init_subclass__(cls) -> None:
        """Keep a game that derives from another from inheriting its solvers and its `master`.

        Those have the parent's rules built in. A shortcut has too, but `check` compares its games
        with the engine's, and so would notice.
        """
        for parent in cls.__bases__:
            for name in ("solver", "lead_solver", "expertise"):
                if hasattr(parent, "game") and getattr(cls, name) is getattr(parent, name, None):
                    setattr(cls, name, getattr(Strategy, name))

    @property
    def is_plain(self) -> bool:
        """Whether the sides alternate, and no variant's option is set.

        Only then are the game's solvers, its `expertise` and outside engines asked to play.
        """
        return self.alternates and not self.variants

    @property
    def branching(self) -> int:
        """About how many legal moves a position has."""
        return self.cells

    @property
    def varied_skills(self) -> int:
        """The highest skill whose games vary enough without a random opening."""
        return 4 if self.cells >= 64 else 3

    def solver(self) -> "Solver | None":
        """Return a solver for `perfect`, or None to use the search that serves every game."""
        return None

    def lead_solver(self) -> "Expertise | None":
        """Return an expertise whose `solve` finds the final lead, for `perfect:margin=true`."""
        return None

    def expertise(self) -> "Expertise | None":
        """Return what `master`'s search needs to play by these rules, or None if it cannot."""
        return None

    def shortcut(self, skill: int) -> "Shortcut | None":
        """Return a faster loop for whole games in which both sides have this skill, or None.

        It must play the very games that the engine plays move by move.
        """
        return None

    def quick_replay(self) -> "QuickReplay | None":
        """Return a faster loop that finds the same outcomes as replaying move by move, or None."""
        return None
