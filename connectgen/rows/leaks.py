"""For a split by both game and position: the positions that the held-out shares must give up.

Whole games are dealt into the *shares*: training first, and then each held-out set. A later share
then loses each row whose board an earlier share has too, so that no test position has been trained
on.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from connectgen.analysis.distinct import Seen
from connectgen.core.batch import Array
from connectgen.core.errors import Progress, silent
from connectgen.datasets.reading.batches import FileBatch, merged_batches
from connectgen.datasets.reading.datasets import Dataset
from connectgen.games.spec import Rules
from connectgen.parallel.threads import map_on_threads
from connectgen.rows.picks import Picks, pick
from connectgen.rows.recipe import Recipe

SECTION_BYTES = 8 << 20  # of a section's picks, if every game had the greatest length
PICK_BYTES = 32  # that a pick takes, beside its board


class Leaks(NamedTuple):
    """The positions that a share has in common with a later one."""

    earlier: list[Seen]  # by share, those of its positions that a later one has too
    dealt: list[int]  # by share, its rows before any is dropped

    def among(self, picks: Picks) -> Array:
        """Return which rows show a board, before or after their move, that an earlier share has."""
        leaks = np.zeros(len(picks.split), np.bool_)
        for share, seen in enumerate(self.earlier):
            is_later = picks.split > share
            leaks |= is_later & seen.has(picks.boards)
            if len(picks.next_boards):
                leaks |= is_later & seen.has(picks.next_boards)
        return leaks


def survey_sections(
    rules: Rules, datasets: Sequence[Dataset], workers: int, progress: Progress = silent
) -> Iterator[FileBatch]:
    """Yield the games, in sections that suit a pass which picks rows and makes none."""
    size = max(SECTION_BYTES // (rules.max_plies * (rules.cells + PICK_BYTES)), 1)
    for stored in merged_batches(datasets, workers, progress, decoders=1):
        yield from stored.sections(size)


def find_leaks(
    recipe: Recipe, rules: Rules, datasets: Sequence[Dataset], workers: int, progress: Progress
) -> Leaks:
    """Find the leaks in two passes over the games, of which the first also checks every game.

    One gathers the held-out positions, and the other looks for them in the earlier shares. So
    memory grows with the held-out rows alone.
    """
    recipe = replace(recipe, unique=False)

    def every_pick(boards_from: int) -> Iterator[Picks]:
        """Make one pass, with fingerprints for the shares from `boards_from` on."""

        def picks(stored: FileBatch) -> Picks:
            """Pick one section's rows."""
            if boards_from:  # only in the first pass
                stored.require_valid()
            return pick(recipe, rules, stored.batch, boards_from)

        return map_on_threads(picks, survey_sections(rules, datasets, workers, progress), workers)

    held_out = [Seen() for _ in recipe.shares[1:]]
    dealt = np.zeros(len(recipe.shares), np.int64)
    for picks in every_pick(boards_from=1):
        dealt += np.bincount(picks.split, minlength=len(dealt))
        for share, seen in enumerate(held_out, 1):
            seen.add(picks.boards_in(share))
    earlier = [Seen() for _ in held_out]
    for picks in every_pick(boards_from=0):
        for share, seen in enumerate(earlier):
            boards = picks.boards_in(share)
            for later in held_out[share:]:
                seen.add(boards[later.has(boards)])
    return Leaks(earlier, dealt.tolist())
