"""The options of a game's rules, and how games with different options share a dataset.

An option that *varies*, as komi does in Go, changes only the final count. So each game of a dataset
may have its own value, which a `Batch` keeps in a column.
"""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from connectgen.games.aspects.grid import Grid

if TYPE_CHECKING:
    from connectgen.core.batch import Array, Batch
    from connectgen.games.spec import Option, Rules


class Options(Grid):
    """The members of `Rules` that concern its options."""

    options: ClassVar[tuple["Option", ...]] = ()  # the fields that users may set

    def to_json(self) -> dict[str, Any]:
        """Return the game's name and every field, as files store them."""
        return {"game": self.game, **asdict(self)}

    @property
    def varying(self) -> dict[str, Any]:
        """The value of each option that varies, by name."""
        return {each.name: getattr(self, each.name) for each in self.options if each.varies}

    def for_game(self, batch: "Batch", row: int) -> Self:
        """Return these rules with the values that one game of a batch has for itself."""
        game = batch.section(row, row + 1)
        values = self.varying
        for name, default in values.items():
            # By way of text, so that the float32 nearest to 0.1 becomes 0.1 again.
            values[name] = float(f"{game.option(name, default)[0]:g}")
        return replace(self, **values)

    def with_options_of(self, other: "Options") -> Self:
        """Return these rules with the other's values for the options that vary."""
        return replace(self, **other.varying)

    def recount(self, margins: "Array", batch: "Batch") -> "Array":
        """Return X's lead in each game of a batch, by that game's own options.

        `margins` were counted by these rules. A game with an option that varies must define this.
        """
        return margins

    def covering(self, other: "Rules") -> "Rules | None":
        """Return rules by which the games of both are legal, or None if there are none."""
        if type(self) is type(other) and self == other.with_options_of(self):
            return self
        return None
