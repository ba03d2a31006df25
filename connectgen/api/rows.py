"""Training rows as numpy arrays, from datasets, tables or self-play.

`positions` and `tokens` each make a recipe, which says what the rows are, and a `_Source`, which
says where the games come from. The rows are then made as `export` makes them.
"""

import operator
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from connectgen.api.arguments import (
    PLAYER_OPTIONS,
    Games,
    inputs_of,
    naming_arguments,
    settings_from,
    stated_from,
)
from connectgen.core.errors import UsageError
from connectgen.core.numbers import LARGEST_NUMBER, choose_seed, game_range, whole_number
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
from connectgen.games.registry import DEFAULT_GAME
from connectgen.parallel.limits import worker_count
from connectgen.rows.counts import Totals
from connectgen.rows.maker import RowMaker
from connectgen.rows.pipeline import EVERY_SHARD, cut, stream_rows
from connectgen.rows.recipe import Recipe
from connectgen.rows.shuffling import buffered_shuffle
from connectgen.selfplay.chunks import play_batches
from connectgen.selfplay.settings import OnePlayer

SHARD_GAMES = 100  # a dataset is dealt to shards in runs of this many
FRUITLESS_GAMES = 10_000  # in a row, after which endless self-play gives up


@naming_arguments
def positions(
    path: Games = None,
    *,
    game: str | None = None,
    games: int | str | None = None,
    batch_size: int = 4096,
    label: OnePlayer | None = None,
    min_ply: int | None = None,
    max_ply: int | None = None,
    sample: int | None = None,
    augment: bool = False,
    seed: int | None = None,
    shard: tuple[int, int] | None = None,
    workers: int | None = None,
    extra: Iterable[str] = (),
    shuffle: int = 0,
    unique: bool = False,
    symmetry: bool = False,
    skip_invalid: bool = False,
    skip_unsolved: bool = False,
    decisive: bool = False,
    only_move: bool = False,
    win_in: int | None = None,
    depth: str | tuple[int | None, int | None] | None = None,
    max_chance: float | None = None,
    **options: Any,
) -> Iterator[Rows]:
    """Yield the columns of `export --as positions` as numpy arrays, `batch_size` rows at a time.

    The positions come from the dataset or Arrow table `path` or, without one, from self-play, which
    is endless unless `games` is given. `shard=(k, n)`, with k from 1, takes one of n shares of the
    games, so that the workers of a DataLoader see different ones. `extra` adds the columns of
    `--with`, and `shuffle=N` mixes the rows N at a time.

    Without a `seed`, each call draws afresh.
    """
    source = _Source(path, game, games, seed, shard, worker_count(workers), skip_invalid, options)
    recipe = Recipe.parse(
        label=label,
        extras=extra,
        seed=choose_seed(seed),
        min_ply=min_ply,
        max_ply=max_ply,
        sample=sample,
        augment=augment,
        unique=unique,
        symmetry=symmetry,
        skip_unsolved=skip_unsolved,
        decisive=decisive,
        only_move=only_move,
        win_in=win_in,
        depth=depth,
        max_chance=max_chance,
    )
    return _rows(recipe, source, batch_size, shuffle)


@naming_arguments
def tokens(
    path: Games = None,
    *,
    game: str | None = None,
    games: int | str | None = None,
    batch_size: int = 4096,
    vocab: str | None = None,
    extra: Iterable[str] = (),
    augment: bool = False,
    shuffle: int = 0,
    seed: int | None = None,
    shard: tuple[int, int] | None = None,
    workers: int | None = None,
    skip_invalid: bool = False,
    **options: Any,
) -> Iterator[Rows]:
    """Like `positions`, for `export --as tokens`. Rows are padded to the longest possible game."""
    source = _Source(path, game, games, seed, shard, worker_count(workers), skip_invalid, options)
    recipe = Recipe.parse(
        kind="tokens", extras=extra, seed=choose_seed(seed), vocab=vocab, augment=augment
    )
    return _rows(recipe, source, batch_size, shuffle)


class _Source(NamedTuple):
    """Where the games come from, and how they are read, as the caller gave it."""

    path: Games
    game: str | None
    games: int | str | None
    seed: int | None
    shard: tuple[int, int] | None
    workers: int
    skip_invalid: bool
    options: Mapping[str, Any]


def _rows(recipe: Recipe, source: _Source, batch_size: int, shuffle: int) -> Iterator[Rows]:
    """Check the arguments, and return the iterator of batches, mixed `shuffle` rows at a time."""
    size = whole_number("batch_size", batch_size, least=1)
    mixed = whole_number("shuffle", shuffle)
    if shuffle is True:
        raise UsageError("shuffle is the number of rows to mix at a time, such as 100_000")
    if source.shard is not None and not _is_shard(source.shard):
        raise UsageError(f"shard is (k, n) with k from 1 to n, not {source.shard!r}")
    if recipe.unique and source.shard and source.shard[1] > 1:
        _require_common_rows(recipe, source)
    if source.path is None:
        pieces = _from_self_play(recipe, source)
    elif source.games is not None or source.options.keys() & PLAYER_OPTIONS:
        raise UsageError("games, opening and players are for self-play, not for a dataset")
    else:
        pieces = _from_datasets(recipe, source, inputs_of(source.path, source.game))
    pieces = _once_in_a_loader(pieces, source)
    if mixed:
        pieces = buffered_shuffle(pieces, mixed, recipe.seed)
    return in_batches(pieces, size)


def _require_common_rows(recipe: Recipe, source: _Source) -> None:
    """Refuse shards that would not all go through the same rows, as telling repeats needs."""
    if source.path is None and source.games is None:
        raise UsageError("unique cannot go with shard in endless self-play: give games and a seed")
    if source.seed is None and (source.path is None or recipe.sample):
        raise UsageError("unique with shard needs a seed here, the same in every shard")


def _once_in_a_loader(pieces: Iterator[Rows], source: _Source) -> Iterator[Rows]:
    """Pass the rows on, unless every worker of a PyTorch DataLoader would give the same ones.

    That is checked at the first row, since an iterator may be made before the workers are.
    """
    loading = sys.modules.get("torch.utils.data")
    worker = loading.get_worker_info() if loading else None
    is_same = source.path is not None or source.seed is not None
    if worker and worker.num_workers > 1 and is_same and source.shard is None:
        raise UsageError(
            "every worker of this DataLoader would give the same rows. Write: "
            "info = torch.utils.data.get_worker_info(); shard=(info.id + 1, info.num_workers)"
        )
    yield from pieces


def _shards(recipe: Recipe, source: _Source) -> tuple[tuple[int, int], tuple[int, int]]:
    """Return the shard of the games and that of the rows. `unique` needs to see all the games."""
    shard = source.shard or EVERY_SHARD
    return (EVERY_SHARD, shard) if recipe.unique else (shard, EVERY_SHARD)


def _is_shard(shard: Any) -> bool:
    """Return whether this is a pair of whole numbers (k, n), with k from 1 to n."""
    try:
        nth, shards = map(operator.index, shard)
    except (TypeError, ValueError):
        return False
    return 1 <= nth <= shards


def _from_self_play(recipe: Recipe, source: _Source) -> Iterator[Rows]:
    """Check the settings at once, and return an iterator that plays games and makes their rows."""
    options = {"targets": recipe.recorded, **source.options}
    settings = settings_from(source.game or DEFAULT_GAME, source.seed, options)
    numbers = game_range(LARGEST_NUMBER if source.games is None else source.games)
    maker = RowMaker.create(recipe, settings.rules, settings.columns, source.workers)
    # The pipeline takes batches from files, so these games get one that is only a name.
    origin = Source("self-play", settings.manifest(numbers), settings.rules, lambda: iter(()))
    dataset = Dataset(origin.name, origin.manifest, settings.rules, origin)

    def pieces() -> Iterator[Rows]:
        """Yield the rows. Endless self-play gives up if none comes for a long time."""
        totals = Totals()
        last_fruitful = 0  # the games up to the last that gave a row
        of_games, of_rows = _shards(recipe, source)
        played = play_batches(settings, numbers, source.workers, of_games)
        batches = (FileBatch(each, dataset, origin, int(each.game_id[0])) for each in played)
        for (rows,) in stream_rows(maker, batches, totals, of_rows):
            if count_rows(rows):
                last_fruitful = totals.games
            if source.games is None and totals.games - last_fruitful >= FRUITLESS_GAMES:
                raise UsageError(
                    f"{FRUITLESS_GAMES:,} games in a row gave no rows: lower opening or min_ply, "
                    "or drop a filter"
                )
            yield rows
        totals.report(recipe)

    return pieces()


def _from_datasets(recipe: Recipe, source: _Source, inputs: list[Any]) -> Iterator[Rows]:
    """Yield the rows of this shard's games in the datasets."""
    (nth, shards), of_rows = _shards(recipe, source)
    stated = stated_from(source.game, source.options, source.skip_invalid)
    with open_datasets(inputs, stated) as datasets:
        rules = required_rules(datasets)
        maker = RowMaker.create(recipe, rules, merged_columns(datasets), source.workers)
        batches = merged_batches(datasets, source.workers)
        if shards > 1:
            games_each = (total_games(datasets) or LARGEST_NUMBER) // shards
            run = min(max(games_each, 1), SHARD_GAMES)
            batches = islice(cut(batches, run), nth - 1, None, shards)
        totals = Totals()
        for (rows,) in stream_rows(maker, batches, totals, of_rows):
            yield rows
        totals.report(recipe)
