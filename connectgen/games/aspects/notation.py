"""How a game's moves are named, and how a name is read back."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from connectgen.core.errors import UsageError
from connectgen.games.aspects.grid import Grid


class Notation(Grid):
    """The members of `Rules` that name moves.

    A game with its own notation defines `cell_name` and `how_to_write`, and the rest follows.
    """

    def cell_name(self, cell: int) -> str:
        """Return a cell's name. The default is `column,row`, each from 0.

        Cells may share a name, as those of a column do under gravity, if only one is ever legal.
        """
        return f"{cell % self.columns},{cell // self.columns}"

    def move_name(self, cell: int) -> str:
        """Return the name of any move: that of its cell, or of the pass."""
        return "pass" if cell == self.cells else self.cell_name(cell)

    def how_to_write(self) -> str:
        """Return words that follow "write" in a message, such as "a column from 1 to 7"."""
        return f"column,row from 0,0 to {self.columns - 1},{self.rows - 1}"

    def other_names(self) -> dict[str, int]:
        """Return the cells by any further names, in lower case, that are read but never written."""
        return {}

    @property
    def vocabularies(self) -> dict[str, Sequence[int]]:
        """By the name of another data set, the cells that it numbers from 1, without the pass."""
        return {}

    @property
    def names_are_pairs(self) -> bool:
        """Whether a name holds a comma, as `3,4` does, so that not every comma separates moves."""
        return "," in self.cell_name(0)

    @cached_property
    def cells_by_name(self) -> dict[str, list[int]]:
        """The cells that each name can stand for, in rising order. The names are in lower case."""
        cells = defaultdict(list)
        for cell in range(self.cells + self.has_pass):
            cells[self.move_name(cell).lower()].append(cell)
        return {name: [cell] for name, cell in self.other_names().items()} | cells

    def parse_move(self, text: str, earlier: Sequence[int] = ()) -> int:
        """Return the cell that a name stands for, or raise UsageError. It may not be legal.

        The name of a column stands for its lowest cell that is not among the `earlier` moves.
        """
        name = re.sub(r"[\s,]+", "," if self.names_are_pairs else "", text.strip()).lower()
        named = self.cells_by_name.get(name)
        if not named:
            raise UsageError(f"{text[:40]!r} is not a move here: write {self.how_to_write()}")
        if len(named) == 1:
            return named[0]
        for cell in reversed(named):
            if cell not in earlier:
                return cell
        raise UsageError(f"column {name} is full")
