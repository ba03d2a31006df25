"""The Python face of connectgen. It runs the commands' own jobs, on threads, and prints nothing."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypedDict, Unpack

import numpy as np
import pyarrow as pa

from connectgen.core.batch import Batch, Rows, join_rows
from connectgen.core.errors import UsageError
from connectgen.core.numbers import LARGEST_NUMBER, game_range, optional_number, whole_number
from connectgen.core.version import KEY
from connectgen.games.registry import make_rules, optional_rules
from connectgen.games.spec import Rules
from connectgen.jobs.export import RowJob
from connectgen.jobs.generate import play_batches, play_located
from connectgen.jobs.playing import chunks
from connectgen.parallel.limits import worker_count
from connectgen.players.spec import parse_player
from connectgen.selfplay.settings import DEFAULT_GAMES, Players, Settings, make_settings
from connectgen.storage.datasets import merged_manifest, open_datasets, required_rules
from connectgen.storage.formats import arrow
from connectgen.storage.manifest import Manifest
from connectgen.storage.reading import FileBatch, numbered_batches
from connectgen.training.rows import Recipe

Path = str | os.PathLike[str]

SHARD_GAMES = 100  # a dataset is dealt to shards in runs of this many


class GameOptions(TypedDict, total=False):
    """The game's options, named as on the command line."""

    board: str | int | tuple[int, int] | None
    connect: int | None
    gravity: bool | None
    exact: bool | None
    when_full: str | None
    komi: float | None
    ko: str | None


class PlayOptions(GameOptions, total=False):
    """Who plays. A list of players is a mix, drawn anew for each game."""

    player: Players
    player_x: Players
    player_o: Players
    opening: int


def generate(
    game: str = "connect",
    games: int | str = DEFAULT_GAMES,
    *,
    seed: int | None = None,
    start: int = 0,
    workers: int | None = None,
    **options: Unpack[PlayOptions],
) -> pa.Table:
    """Play games, and return the table that the same command would write to Parquet.

    The manifest, with the seed, is in `table.schema.metadata[b"connectgen"]`.
    """
    batches = generate_batches(game, games, seed=seed, start=start, workers=workers, **options)
    return pa.Table.from_batches(list(batches))


def generate_batches(
    game: str = "connect",
    games: int | str = DEFAULT_GAMES,
    *,
    seed: int | None = None,
    start: int = 0,
    workers: int | None = None,
    **options: Unpack[PlayOptions],
) -> Iterator[pa.RecordBatch]:
    """Like `generate`, a few thousand games at a time, in flat memory."""
    settings, numbers = _settings(game, seed, dict(options)), game_range(games, start)
    batches = play_batches(settings, chunks(settings, numbers), worker_count(workers))
    return (_record_batch(batch, settings.manifest(numbers)) for batch in batches)


def read(
    path: Path | Sequence[Path],
    *,
    game: str | None = None,
    workers: int | None = None,
    **options: Unpack[GameOptions],
) -> pa.Table:
    """Read a dataset in any format, or merge several. The moves are not replayed.

    Raises DataError if it is damaged or incomplete.
    """
    return pa.Table.from_batches(list(read_batches(path, game=game, workers=workers, **options)))


def read_batches(
    path: Path | Sequence[Path],
    *,
    game: str | None = None,
    workers: int | None = None,
    **options: Unpack[GameOptions],
) -> Iterator[pa.RecordBatch]:
    """Like `read`, in flat memory. Damage raises DataError when the iteration reaches it."""
    with open_datasets(_names(path), optional_rules(game, **options)) as datasets:
        manifest = merged_manifest(datasets)
        for stored in numbered_batches(datasets, worker_count(workers)):
            yield _record_batch(stored.batch, manifest)


def positions(
    path: Path | Sequence[Path] | None = None,
    *,
    game: str | None = None,
    games: int | str | None = None,
    batch_size: int = 4096,
    label: str | int | None = None,
    min_ply: int | None = None,
    max_ply: int | None = None,
    sample: int | None = None,
    augment: bool = False,
    seed: int | None = None,
    shard: tuple[int, int] = (1, 1),
    workers: int | None = None,
    **options: Unpack[PlayOptions],
) -> Iterator[dict[str, np.ndarray[Any, Any]]]:
    """Yield the columns of `export --as positions` as numpy arrays, `batch_size` rows at a time.

    The positions come from the dataset at `path` or, without one, from self-play, which is
    endless unless `games` is given. `shard=(k, n)`, with k from 1, takes one of n shares of the
    games, so that the workers of a DataLoader see different ones.
    """
    size, threads = whole_number("batch_size", batch_size, least=1), worker_count(workers)
    if not 1 <= shard[0] <= shard[1]:
        raise UsageError(f"shard is (k, n) with k from 1 to n, not {shard}")
    recipe = Recipe(
        label=None if label is None else parse_player(label),
        min_ply=optional_number("min_ply", min_ply),
        max_ply=optional_number("max_ply", max_ply),
        sample=optional_number("sample", sample, least=1),
        augment=augment,
        seed=whole_number("seed", seed or 0),
    )

    def rows(rules: Rules, batches: Iterable[FileBatch]) -> Iterator[Rows]:
        shares = RowJob(recipe, rules).stream(batches, threads)
        return _in_batches((whole for _, (whole,) in shares), size)

    if path is None:
        settings = _settings(game or "connect", seed, dict(options))
        numbers = game_range(LARGEST_NUMBER if games is None else games)
        return rows(settings.rules, play_located(settings, numbers, shard, threads))
    if games is not None or options.keys() & _PLAYER_OPTIONS:
        raise UsageError("games, opening and players are for self-play, not for a dataset")
    names, stated = _names(path), optional_rules(game, **options)

    def from_datasets() -> Iterator[Rows]:
        with open_datasets(names, stated) as datasets:
            batches = numbered_batches(datasets, threads)
            yield from rows(required_rules(datasets), _share_of(batches, *shard))

    return from_datasets()


_PLAYER_OPTIONS = PlayOptions.__annotations__.keys() - GameOptions.__annotations__.keys()


def _settings(game: str, seed: int | None, options: dict[str, Any]) -> Settings:
    players = {name: options.pop(name) for name in _PLAYER_OPTIONS if name in options}
    return make_settings(make_rules(game, **options), seed=seed, **players)


def _names(path: Path | Sequence[Path]) -> list[str]:
    names = [os.fspath(each) for each in ([path] if isinstance(path, str | os.PathLike) else path)]
    if not names:
        raise UsageError("there is no dataset to read: the list of paths is empty")
    return names


def _record_batch(batch: Batch, manifest: Manifest) -> pa.RecordBatch:
    metadata = {KEY: manifest.to_bytes().strip()} if manifest.count >= 0 else None
    return arrow.to_arrow(batch).cast(arrow.SCHEMA).replace_schema_metadata(metadata)


def _share_of(batches: Iterable[FileBatch], shard: int, shards: int) -> Iterator[FileBatch]:
    runs = (some for stored in batches for some in stored.sections(SHARD_GAMES))
    return iter(batches) if shards == 1 else islice(runs, shard - 1, None, shards)


def _in_batches(pieces: Iterable[Rows], size: int) -> Iterator[Rows]:
    waiting: list[Rows] = []
    count = 0
    for piece in pieces:
        start, rows = 0, len(piece["move"])
        while start < rows:
            stop = min(start + size - count, rows)
            waiting.append({name: column[start:stop] for name, column in piece.items()})
            count, start = count + stop - start, stop
            if count == size:
                yield join_rows(waiting)
                waiting, count = [], 0
    if waiting:
        yield join_rows(waiting)
