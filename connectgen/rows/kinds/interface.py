"""What every kind of row provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from connectgen.core.rows import Rows
from connectgen.datasets.formats.row_files import RowForm
from connectgen.games.spec import Rules
from connectgen.players.judge import Judge
from connectgen.rows.counts import Counts
from connectgen.rows.picks import Picks
from connectgen.rows.recipe import Recipe


@dataclass(frozen=True)
class Kind(ABC):
    """Builds the columns of one kind of row."""

    suffixes: ClassVar[tuple[str, ...]]  # of the files that can hold such rows
    growth: ClassVar[int] = 1  # about how many times its memory a row takes while it is written

    recipe: Recipe
    rules: Rules
    has_value: bool  # whether the label gives values

    @abstractmethod
    def columns(self, picks: Picks, judge: Judge | None, counts: Counts) -> Rows:
        """Return the picks' rows, with each board flat. What is left out is added to `counts`.

        `judge` plays the recipe's label, if it has one.
        """

    def finished(self, rows: Rows) -> Rows:
        """Return the rows as users get them. Any rotations and mirror images are in already."""
        return rows

    def form(self) -> RowForm:
        """Return what a file must know about the rows, beside their arrays."""
        return RowForm()

    @property
    def rows_a_game(self) -> int:
        """The most rows that one game gives, without their rotations and mirror images."""
        most = self.rules.max_plies
        return min(most, self.recipe.sample or most)
