"""What every other base class of `Rules` builds on: the game's name, its board and its folder."""

import pkgutil
from dataclasses import dataclass
from typing import Any, ClassVar


@dataclass(frozen=True)
class Grid:
    """A named game on a rectangle of cells, which count from 0, row by row from the top left."""

    game: ClassVar[str]  # the name that files give the game
    alternates: ClassVar[bool] = True  # no side ever has two plies in a row
    has_pass: ClassVar[bool] = False  # there is one more move than there are cells

    columns: int = 9
    rows: int = 9

    @property
    def cells(self) -> int:
        """The number of cells on the board. As a move, this number is the pass."""
        return self.columns * self.rows

    def own(self, name: str) -> Any:
        """Import and return `MODULE:NAME` from the game's folder.

        A spec reaches its jitted modules this way, so that `--help` need not load numba.
        """
        package = type(self).__module__.rpartition(".")[0]
        return pkgutil.resolve_name(f"{package}.{name}")
