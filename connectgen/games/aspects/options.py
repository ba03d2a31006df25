"""The options of a game's rules, and how games with different options share a dataset.

An option that *varies*, as komi does in Go, changes only the final count. So each game of a dataset
may have its own value, which a `Batch` keeps in a column.

A *variant's* option, such as `wrap`, is newer than version 2 of the file format. Releases that
write that version ignore any field that they do not know. So the files of a variant have a newer
format version, which those releases refuse.
"""

from dataclasses import asdict, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from connectgen.core.version import FORMAT_VERSION, PLAIN_FORMAT_VERSION
from connectgen.games.aspects.grid import Grid

if TYPE_CHECKING:
    from connectgen.core.batch import Array, Batch
    from connectgen.games.spec import Option, Rules


class Options(Grid):
    """The members of `Rules` that concern its options."""

    options: ClassVar[tuple["Option", ...]] = ()  # the fields that users may set

    def to_json(self) -> dict[str, Any]:
        """Return the game's name and its fields, as files store them.

        A variant's option is left out unless it is set.
        """
        stored = {"game": self.game, **asdict(self)}
        for option in self.options:
            if option.is_variant and option.name not in self.variants:
                del stored[option.name]
        return stored

    @property
    def variants(self) -> dict[str, Any]:
        """By name, the value of each variant's option that is set. The plain game has none."""
        plain = {each.name: each.default for each in fields(self)}
        values = {each.name: getattr(self, each.name) for each in self.options if each.is_variant}
        return {name: value for name, value in values.items() if value != plain[name]}

    @property
    def format_version(self) -> int:
        """The oldest format in which no release would mistake these rules for others."""
        return FORMAT_VERSION if self.variants or not self.alternates else PLAIN_FORMAT_VERSION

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
