"""For `--split-by both`: the positions that the held-out shares must give up."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from connectgen.analysis.distinct import Seen
from connectgen.core.batch import Array
from connectgen.core.errors import DataError, Progress
from connectgen.games.spec import Rules
from connectgen.parallel.threads import map_on_threads
from connectgen.rows.picks import Picks, pick
from connectgen.rows.recipe import SPLIT_NAMES, Recipe
from connectgen.storage.reading.batches import FileBatch, merged_batches
from connectgen.storage.reading.datasets import Dataset

SECTION_BYTES = 8 << 20  # if every game had the greatest length


class Leaks(NamedTuple):
    earlier: list[Seen]  # by share, those of its positions that a later one has too

    def among(self, boards: Array, shares: Array | int) -> Array:
        """Which of these boards, each in its share, an earlier share has."""
        leaks = np.zeros(len(boards), np.bool_)
        for share, seen in enumerate(self.earlier):
            leaks |= (shares > share) & seen.has(boards)
        return leaks


def find_leaks(
    recipe: Recipe, rules: Rules, datasets: Sequence[Dataset], workers: int, progress: Progress
) -> Leaks:
    """One pass gathers the held-out positions, and a second looks for them in the earlier shares.

    So memory grows with the held-out rows alone. The first pass also checks every game.
    """
    recipe = replace(recipe, unique=False)

    def every_pick(boards_from: int) -> Iterator[Picks]:
        def picks(stored: FileBatch) -> Picks:
            if boards_from:
                stored.require_valid()
            return pick(recipe, rules, stored.batch, boards_from)

        size = max(SECTION_BYTES // (rules.max_plies * (rules.cells + 32)), 1)
        batches = merged_batches(datasets, workers, progress, decoders=1)
        sections = (some for stored in batches for some in stored.sections(size))
        return map_on_threads(picks, sections, workers)

    held_out = [Seen() for _ in recipe.shares[1:]]
    for picks in every_pick(boards_from=1):
        for share, seen in enumerate(held_out, 1):
            seen.add(picks.boards[picks.split == share])
    leaks = Leaks([Seen() for _ in held_out])
    for picks in every_pick(boards_from=0):
        for share, seen in enumerate(leaks.earlier):
            boards = picks.boards[picks.split == share]
            for later in held_out[share:]:
                seen.add(boards[later.has(boards)])
    for share, own in enumerate(held_out, 1):
        if own.count and leaks.among(own.members, share).all():
            raise empty_share(recipe, share, leaked=True)
    return leaks


def empty_share(recipe: Recipe, share: int, leaked: bool) -> DataError:
    name = SPLIT_NAMES[len(recipe.shares)][share]
    if leaked:
        return DataError(
            f"the {name} set would be empty, because the training games pass through all of "
            "its positions. For targets that follow from the position, such as a --label, use "
            "--split-by position; for outcomes, --split-by game"
        )
    return DataError(f"the {name} set would be empty: give more games, or it a larger share")
