"""What a split needs before any row is made, and the refusal of a set that is far too small.

A *set* is the rows of one share of the split, such as the test set.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from connectgen.core.errors import Argument, DataError, Message, Progress
from connectgen.datasets.reading.datasets import Dataset
from connectgen.rows.counts import Totals
from connectgen.rows.leaks import find_leaks, survey_sections
from connectgen.rows.maker import RowMaker
from connectgen.rows.pipeline import picked_here
from connectgen.rows.recipe import Recipe

LEAST_OF_SHARE = 0.1  # a set must have this fraction of the rows that its share stands for
FEW_GAMES = 10  # with fewer games than this due to a set, chance decides its size


def surveyed(maker: RowMaker, datasets: Sequence[Dataset], progress: Progress) -> RowMaker:
    """Read the games beforehand if the split needs that, and return the maker to use for them."""
    if maker.recipe.split_by == "both":
        leaks = find_leaks(maker.recipe, maker.rules, datasets, maker.workers, progress)
        maker = replace(maker, leaks=leaks)
    if maker.recipe.is_split:
        _try_split(maker, datasets)
    return maker


def _try_split(maker: RowMaker, datasets: Sequence[Dataset]) -> None:
    """Refuse a set that is too small before any row is labelled or written.

    This reads only until every set looks large enough. `require_rows` has the last word.
    """
    recipe = maker.recipe
    counts = np.zeros(len(recipe.shares), np.int64)
    games = 0
    for picks in picked_here(maker, survey_sections(maker.rules, datasets, maker.workers)):
        games += picks.counts.games
        counts += np.bincount(picks.split, minlength=len(counts))
        short = _short_sets(recipe, counts.tolist())
        if recipe.has_filters or recipe.skip_unsolved:  # the labels may yet even the sets out
            short = [share for share in short if not counts[share]]
        if counts.any() and not short:
            return
    _require_shares(maker, counts.tolist(), games)


def require_rows(maker: RowMaker, counts: Sequence[int], totals: Totals) -> None:
    """Refuse an export with too few rows. `counts` are those that were made, by share."""
    _require_shares(maker, counts, totals.games)
    if not any(counts) and totals.left_out:
        causes = " and ".join(f"{count:,} {what}" for what, count in totals.left_out.items())
        raise DataError(f"no rows are left to export, after leaving out {causes}")


def _short_sets(recipe: Recipe, counts: Sequence[int]) -> list[int]:
    """Return the places in the split of the sets that are too small, given each set's rows."""
    rows_a_share = sum(counts) / sum(recipe.shares)
    return [
        place
        for place, share in enumerate(recipe.shares)
        if counts[place] < LEAST_OF_SHARE * share * rows_a_share
    ]


def _require_shares(maker: RowMaker, counts: Sequence[int], games: int) -> None:
    """Raise a DataError that names the cause, if any set is too small."""
    recipe = maker.recipe
    short = _short_sets(recipe, counts)
    if not short:
        return
    place = short[0]
    name = recipe.share_names[place]
    fault = f"the {name} set would be empty"
    if counts[place]:
        fault = f"the {name} set would have only {counts[place]:,} of the {sum(counts):,} rows"

    games_due = games * recipe.shares[place] / sum(recipe.shares)
    leaks = maker.leaks
    lost_to_leaks = leaks and place > 0 and place not in _short_sets(recipe, leaks.dealt)
    if games_due < FEW_GAMES or not lost_to_leaks:
        raise DataError(
            f"{fault}, because there are too few different games: give more, or it a larger share"
        )
    by_game = Argument("split_by", "game")
    cure: Message = (
        "For targets that follow from the position, such as a ",
        Argument("label"),
        ", use ",
        Argument("split_by", "position"),
        "; for outcomes, ",
        by_game,
    )
    if "next" in recipe.extras:
        cure = ("Use ", by_game, ", which lets the sets share positions")
    raise DataError(
        f"{fault}, because the games of earlier sets pass through its positions. ", *cure
    )
