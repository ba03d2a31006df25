"""Streaming training rows from datasets, tables or self-play, for `positions` and `tokens`.

A `Recipe` says what the rows are, and a `Feed` where their games come from. The rows are then made
as `export` makes them.

A *shard* (k, n) is the kth of n shares of the games, such as each worker of a DataLoader takes.
"""

import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from connectgen.api.arguments import inputs_of, rules_from
from connectgen.api.forking import in_one_process
from connectgen.api.types import Count, Games, Openings, Players
from connectgen.core.errors import UsageError
from connectgen.core.numbers import LARGEST_NUMBER, game_range, whole_number
from connectgen.core.rows import Rows, count_rows, in_batches
from connectgen.datasets.formats.interface import Source
from connectgen.datasets.reading.batches import (
    FileBatch,
    merged_batches,
    merged_columns,
    required_rules,
    total_games,
)
from connectgen.datasets.reading.datasets import Dataset, open_datasets
from connectgen.datasets.reading.stated import Stated
from connectgen.games.registry import DEFAULT_GAME
from connectgen.rows.counts import Totals
from connectgen.rows.maker import RowMaker
from connectgen.rows.pipeline import EVERY_SHARD, cut, stream_rows
from connectgen.rows.recipe import Recipe
from connectgen.rows.shuffling import buffered_shuffle
from connectgen.selfplay.chunks import play_batches
from connectgen.selfplay.openings import opened
from connectgen.selfplay.settings import make_settings

SHARD_GAMES = 100  # a dataset is dealt to shards in runs of this many
FRUITLESS_GAMES = 10_000  # in a row, after which endless self-play gives up


class SelfPlay(NamedTuple):
    """The arguments that apply only if the games are to be played, as `generate` takes them."""

    games: Count | None  # None for no end
    player: Players | None
    player_x: Players | None
    player_o: Players | None
    opening: int | None
    openings: Openings | None
    balance: bool | None
    targets: bool | None


class Feed(NamedTuple):
    """Where the games come from, as the caller gave it."""

    path: Games | None  # None for self-play
    stated: Stated  # the game and its options, and how to read the files
    play: SelfPlay
    seed: int | None
    shard: tuple[int, int] | None
    workers: int


def batches_of_rows(
    recipe: Recipe, feed: Feed, batch_size: Count, shuffle: Count
) -> Iterator[Rows]:
    """Check the arguments, and return the iterator of batches, mixed `shuffle` rows at a time."""
    size = whole_number("batch_size", batch_size, least=1)
    if shuffle is True:
        raise UsageError("shuffle is the number of rows to mix at a time, such as 100_000")
    mixed = whole_number("shuffle", shuffle or 0)
    if recipe.unique and feed.shard and feed.shard[1] > 1:
        _require_common_rows(recipe, feed)
    if feed.path is None:
        pieces = _from_self_play(recipe, feed)
    elif any(value is not None for value in feed.play):
        raise UsageError("games, opening and players are for self-play, not for a dataset")
    else:
        pieces = _from_datasets(recipe, feed, inputs_of(feed.path, feed.stated.game))
    pieces = _once_in_a_loader(pieces, feed)
    if mixed:
        pieces = buffered_shuffle(pieces, mixed, recipe.seed)
    return in_one_process(in_batches(pieces, size))


def _require_common_rows(recipe: Recipe, feed: Feed) -> None:
    """Refuse `unique` unless every shard goes through the same rows, to agree on the repeats."""
    if feed.path is None and feed.play.games is None:
        raise UsageError("unique cannot go with shard in endless self-play: give games and a seed")
    if feed.seed is None and (feed.path is None or recipe.sample):
        raise UsageError("unique with shard needs a seed here, the same in every shard")


def _once_in_a_loader(pieces: Iterator[Rows], feed: Feed) -> Iterator[Rows]:
    """Pass the rows on, unless every worker of a PyTorch DataLoader would give the same ones.

    That is checked at the first row, since an iterator may be made before the workers are.
    """
    loading = sys.modules.get("torch.utils.data")
    worker = loading.get_worker_info() if loading else None
    is_same = feed.path is not None or feed.seed is not None
    if worker and worker.num_workers > 1 and is_same and feed.shard is None:
        raise UsageError(
            "every worker of this DataLoader would give the same rows. Write: "
            "info = torch.utils.data.get_worker_info(); shard=(info.id + 1, info.num_workers)"
        )
    yield from pieces


def _shards(recipe: Recipe, feed: Feed) -> tuple[tuple[int, int], tuple[int, int]]:
    """Return which shard of the games to take, and which shard of their rows.

    Usually the games are shared out. With `unique`, which must see them all, the rows are.
    """
    shard = feed.shard or EVERY_SHARD
    return (EVERY_SHARD, shard) if recipe.unique else (shard, EVERY_SHARD)


def _from_self_play(recipe: Recipe, feed: Feed) -> Iterator[Rows]:
    """Check the settings at once, and return an iterator that plays games and makes their rows."""
    play = feed.play
    rules = rules_from(feed.stated.game or DEFAULT_GAME, feed.stated.options)
    targets = recipe.recorded if play.targets is None else play.targets
    players = (play.player, play.player_x, play.player_o)
    settings = make_settings(rules, *players, seed=feed.seed, targets=targets)
    settings = opened(settings, play.opening, play.openings, play.balance)
    numbers = game_range(LARGEST_NUMBER if play.games is None else play.games)
    maker = RowMaker.create(recipe, rules, settings.columns, feed.workers)
    # The pipeline wants each batch's file and dataset, so these games get empty stand-ins.
    origin = Source("self-play", settings.manifest(numbers), rules, lambda: iter(()))
    dataset = Dataset(origin.name, origin.manifest, rules, origin)

    def pieces() -> Iterator[Rows]:
        """Yield the rows. Endless self-play gives up if none comes for a long time."""
        totals = Totals()
        last_fruitful = 0  # the games up to the last that gave a row
        of_games, of_rows = _shards(recipe, feed)
        played = play_batches(settings, numbers, feed.workers, of_games)
        batches = (FileBatch(each, dataset, origin, int(each.game_id[0])) for each in played)
        for (rows,) in stream_rows(maker, batches, totals, of_rows):
            if count_rows(rows):
                last_fruitful = totals.games
            if play.games is None and totals.games - last_fruitful >= FRUITLESS_GAMES:
                raise UsageError(
                    f"{FRUITLESS_GAMES:,} games in a row gave no rows: lower opening or min_ply, "
                    "or drop a filter"
                )
            yield rows
        totals.report(recipe)

    return pieces()


def _from_datasets(recipe: Recipe, feed: Feed, inputs: list[Any]) -> Iterator[Rows]:
    """Yield the rows of this shard's games in the datasets."""
    (nth, shards), of_rows = _shards(recipe, feed)
    with open_datasets(inputs, feed.stated) as datasets:
        rules = required_rules(datasets)
        maker = RowMaker.create(recipe, rules, merged_columns(datasets), feed.workers)
        batches = merged_batches(datasets, feed.workers)
        if shards > 1:
            games_each = (total_games(datasets) or LARGEST_NUMBER) // shards
            run = min(max(games_each, 1), SHARD_GAMES)
            batches = islice(cut(batches, run), nth - 1, None, shards)
        totals = Totals()
        for (rows,) in stream_rows(maker, batches, totals, of_rows):
            yield rows
        totals.report(recipe)
