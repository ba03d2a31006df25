"""What models are shown of a game, and train on. `Rules.teaching` gives a network's settings."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar, cast

from connectgen.games.aspects.options import Options

if TYPE_CHECKING:
    from connectgen.core.batch import Array
    from connectgen.games.spec import Rules

Answers = tuple["Array", "Array"]  # a network's logits and values, each by position
Ask = Callable[["Array"], Answers]  # runs a network on planes


class Training(Options):
    """The members of `Rules` that concern networks and feature tables."""

    # The names of the planes that the engine's `mark_planes` adds to the six of every game.
    own_planes: ClassVar[tuple[str, ...]] = ()

    def practice(self, progress: float) -> Sequence["Rules"]:
        """Return the rules among which `train net` chooses for its games of self-play.

        `progress` is the share of its time that it has used, or 1 if it began from a trained
        network. Each entry is equally likely, so repeat one to favour it.
        """
        return [cast("Rules", self)]

    def shares_networks(self, other: "Rules") -> bool:
        """Return whether a network that learned the other rules can play by these.

        By default it can if they differ only in the board's size, and in options that vary.
        """
        same_board = {"columns": self.columns, "rows": self.rows}
        return other.to_json() | same_board | self.varying == self.to_json()

    def ask_network(self, ask: Ask, planes: "Array") -> Answers:
        """Return the logits and values of a network from `train net`, for a copy of some planes.

        `ask` runs the network. A game may correct its answers where the rules say better.
        """
        return ask(planes)

    @property
    def line_length(self) -> int | None:
        """K, if the whole game is to get K in a row, or else None.

        Feature tables and clipboard strings exist only for such games.
        """
        return None

    def playable(self, boards: "Array") -> "Array":
        """Return a mask of the legal cells of each board, in a game with a `line_length`.

        `boards` has a row for each position, with 0 for each empty cell.
        """
        legal: Array = boards == 0
        return legal
