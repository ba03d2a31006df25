"""How a game's moves are named, and how a name is read back.

A name is that of one ply. In a game that moves pieces, a *whole move* is two plies, the piece and
its target, and their names make one word, as in `a2a3`. In any other game it is one ply.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from connectgen.core.errors import UsageError
from connectgen.games.aspects.grid import Grid

JOINERS = "-x"  # may stand between a piece and its target, as in `a2-a3` and `a2xb3`


class Notation(Grid):
    """The members of `Rules` that name moves.

    A game with its own notation defines `cell_name` and `how_to_write`, and the rest follows.
    """

    moves_pieces: ClassVar[bool] = False  # every turn is two plies: a piece, and then its target

    def cell_name(self, cell: int) -> str:
        """Return a cell's name. The default is `column,row`, each from 0.

        Cells may share a name, as those of a column do under gravity, if only one is ever legal.
        """
        return f"{cell % self.columns},{cell // self.columns}"

    def move_name(self, cell: int) -> str:
        """Return the name of any move: that of its cell, or of the pass."""
        return "pass" if cell == self.cells else self.cell_name(cell)

    @property
    def plies_per_move(self) -> int:
        """The number of plies in a whole move."""
        return 2 if self.moves_pieces else 1

    @property
    def joiner(self) -> str:
        """What is written between a piece and its target: nothing, unless numbers would merge."""
        return "-" if self.cell_name(0)[0].isdigit() else ""

    def picked(self, moves: Sequence[int]) -> int | None:
        """Return the cell of the piece that awaits its target after these plies, if one does."""
        return moves[-1] if len(moves) % self.plies_per_move else None

    def move_words(self, moves: Sequence[int]) -> list[str]:
        """Return a word for each whole move in these plies. The last may be only a picked piece."""
        names = [self.move_name(cell) for cell in moves]
        step = self.plies_per_move
        joiner = self.joiner
        return [joiner.join(names[first : first + step]) for first in range(0, len(names), step)]

    def write_line(self, moves: Sequence[int]) -> str:
        """Return plies as a line, such as `a2a3 b7`. They must begin with a whole move."""
        return " ".join(self.move_words(moves))

    def how_to_write(self) -> str:
        """Return words that follow "write" in a message, such as "a column from 1 to 7"."""
        return f"column,row from 0,0 to {self.columns - 1},{self.rows - 1}"

    def other_names(self) -> dict[str, int]:
        """Map any further names, in lower case, to their cells. They are read but never written."""
        return {}

    @property
    def vocabularies(self) -> dict[str, Sequence[int]]:
        """By the name of another data set, the cells of its tokens 1, 2, ..., without the pass."""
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
        name = self._tidied(text)
        named = self.cells_by_name.get(name)
        if not named:
            raise self._no_move(text)
        if len(named) == 1:
            return named[0]
        for cell in reversed(named):
            if cell not in earlier:
                return cell
        raise UsageError(f"column {name} is full")

    def parse_plies(self, text: str, earlier: Sequence[int] = ()) -> list[int]:
        """Return the plies that one name or one whole move adds, or raise UsageError.

        They may not be legal. If the `earlier` plies end with a picked piece, a whole move must be
        of that piece, and only its target is returned.
        """
        word = self._tidied(text)
        if not self.moves_pieces or word in self.cells_by_name:
            return [self.parse_move(text, earlier)]
        plies = self._split_whole_move(word)
        if not plies:
            raise self._no_move(text)
        picked = self.picked(earlier)
        if picked is None:
            return plies
        if plies[0] != picked:
            raise UsageError(f"the piece on {self.move_name(picked)} is picked, and must move")
        return plies[1:]

    def _split_whole_move(self, word: str) -> list[int]:
        """Return the piece and the target that a tidied word names, or else an empty list."""
        between = JOINERS + "," if self.names_are_pairs else JOINERS
        for name, (piece, *_) in self.cells_by_name.items():
            if word.startswith(name):
                target = re.sub(f"^[{between}]", "", word.removeprefix(name))
                if target in self.cells_by_name:
                    return [piece, self.cells_by_name[target][0]]
        return []

    def _tidied(self, text: str) -> str:
        """Return text in lower case, with no spaces, and with commas only if names have them."""
        return re.sub(r"[\s,]+", "," if self.names_are_pairs else "", text.strip()).lower()

    def _no_move(self, text: str) -> UsageError:
        """Make the error for text that names no move."""
        return UsageError(f"{text[:40]!r} is not a move here: write {self.how_to_write()}")
