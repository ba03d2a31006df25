"""What is counted while rows are made: by a worker for each batch, and in all by the parent.

A *part* is one set of a split: training, validation or test. A split by "both" gives each whole
game to a part, and then drops the held-out rows whose position an earlier part has.
"""

import logging
from collections import Counter
from dataclasses import dataclass, field

from connectgen.analysis.distinct import Overlap
from connectgen.core.batch import Array
from connectgen.core.errors import Argument, Progress, inform, log, silent, warn
from connectgen.rows.recipe import Recipe

# Rows that are left out because the user asked for that.
REPEATED = "repeated rows"
SEEN_EARLIER = "held-out rows whose position is in an earlier part"
FILTERED = "rows that the filters do not keep"
# Rows that are kept, but deserve a warning. The *label* is the player that judges each position.
UNVALUED = "rows have the value NaN, since the label gave none there"
# An *even policy* gives every legal move the same chance.
RESIGNED_ROWS = "rows have an even policy, since the label resigned there"


@dataclass
class Counts:
    """What is reported beside some rows."""

    games: int = 0
    # By what, as in "games with no result". UNVALUED and RESIGNED_ROWS count here too, though kept.
    left_out: Counter[str] = field(default_factory=Counter)
    # A *task* is a row that asks a language model for a move. This counts them by the chance that a
    # random legal move is right.
    chances: Counter[float] = field(default_factory=Counter)
    # Hashes of the training rows' boards and of the test rows', to measure their overlap.
    boards: tuple[Array, Array] | None = None

    def leave_out(self, what: str, which: Array) -> None:
        """Count the games or rows for which `which` is true."""
        self.left_out[what] += int(which.sum())


class Totals:
    """The counts of a whole run. It also shows the progress toward the `expected` games."""

    def __init__(self, progress: Progress = silent, expected: int | None = None) -> None:
        self.progress = progress
        self.expected = expected
        self.games = 0
        self.left_out = Counter[str]()
        self.chances = Counter[float]()
        self.overlap = Overlap()
        progress(0, expected)

    def add(self, counts: Counts) -> None:
        """Add the counts of the next batch."""
        self.games += counts.games
        self.left_out += counts.left_out
        self.chances += counts.chances
        if counts.boards:
            self.overlap.add(*counts.boards)
        self.progress(self.games, self.expected)

    def report(self, recipe: Recipe) -> None:
        """Log how hard the tasks are, what was left out, and what leaks into the test set."""
        if tasks := self.chances.total():
            chance = sum(each * count for each, count in self.chances.items()) / tasks
            log.info("A random legal move is right in %s of these tasks.", f"{chance:.1%}")
        for what, count in self.left_out.items():
            level = logging.INFO if what in (REPEATED, SEEN_EARLIER, FILTERED) else logging.WARNING
            words = "%s %s." if what in (UNVALUED, RESIGNED_ROWS) else "Left out %s %s."
            log.log(level, words, f"{count:,}", what)
        if share := self.overlap.share():
            inform(
                f"{share:.1%} of the test positions are in the training set too, or their mirror "
                "images are. ",
                Argument("split_by", "both"),
                " keeps them apart.",
            )
        if recipe.split_by == "position":
            # `margin` (the final lead) and `ownership` (who ends with each cell) tell the result.
            warn(
                Argument("split_by", "position"),
                " puts rows of one game in several parts, so a game's result leaks, and test "
                "scores for outcome, margin or ownership will be too high. ",
                Argument("split_by", "both"),
                " has no such leak.",
            )
