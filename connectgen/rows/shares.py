"""Refusing a split in which a set gets far less than its share of the rows."""

from collections.abc import Sequence

from connectgen.core.errors import DataError
from connectgen.rows.leaks import Leaks
from connectgen.rows.recipe import SPLIT_NAMES, Recipe

LEAST_OF_SHARE = 0.1  # a set must have this fraction of the rows that its share stands for
FEW_GAMES = 10  # with fewer games than this due to a set, chance decides its size


def short_sets(recipe: Recipe, counts: Sequence[int]) -> list[int]:
    """Return the places in the split of the sets that are too small, given each set's rows."""
    rows_a_share = sum(counts) / sum(recipe.shares)
    return [
        place
        for place, share in enumerate(recipe.shares)
        if counts[place] < LEAST_OF_SHARE * share * rows_a_share
    ]


def require_shares(recipe: Recipe, counts: Sequence[int], games: int, leaks: Leaks | None) -> None:
    """Raise a DataError that names the cause, if any set is too small."""
    short = short_sets(recipe, counts)
    if not short:
        return
    place = short[0]
    name = SPLIT_NAMES[len(recipe.shares)][place]
    fault = f"the {name} set would be empty"
    if counts[place]:
        fault = f"the {name} set would have only {counts[place]:,} of the {sum(counts):,} rows"

    games_due = games * recipe.shares[place] / sum(recipe.shares)
    lost_to_leaks = leaks and place > 0 and place not in short_sets(recipe, leaks.dealt)
    if games_due < FEW_GAMES or not lost_to_leaks:
        raise DataError(
            f"{fault}, because there are too few different games: give more, or it a larger share"
        )
    cure = (
        "For targets that follow from the position, such as a --label, use --split-by position; "
        "for outcomes, --split-by game"
    )
    if "next" in recipe.extras:
        cure = "Use --split-by game, which lets the sets share positions"
    raise DataError(
        f"{fault}, because the games of earlier sets pass through its positions. {cure}"
    )
