"""Whole games: playing, reading and writing them."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from connectgen.api.arguments import (
    Games,
    Openings,
    PathLike,
    inputs_of,
    naming_arguments,
    settings_from,
    stated_from,
)
from connectgen.core.batch import Batch
from connectgen.core.errors import DataError, UsageError
from connectgen.core.numbers import game_range, whole_number
from connectgen.core.version import KEY
from connectgen.datasets.formats import arrow
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.reading.batches import merged_batches, merged_manifest
from connectgen.datasets.reading.datasets import open_datasets
from connectgen.datasets.writing.outputs import Destination
from connectgen.games.registry import DEFAULT_GAME
from connectgen.jobs.convert import convert
from connectgen.jobs.match import new_standings, play_match
from connectgen.parallel.limits import worker_count
from connectgen.players.spec import PlayerSpec, make_spec
from connectgen.selfplay.chunks import play_batches, thread_count
from connectgen.selfplay.settings import DEFAULT_GAMES, OnePlayer


@naming_arguments
def generate(
    game: str = DEFAULT_GAME,
    games: int | str = DEFAULT_GAMES,
    *,
    seed: int | None = None,
    start: int = 0,
    workers: int | None = None,
    **options: Any,
) -> pa.Table:
    """Play games, and return the table that the same command would write to Parquet.

    The manifest, with the seed, is in `table.schema.metadata[b"connectgen"]`.
    """
    batches = generate_batches(game, games, seed=seed, start=start, workers=workers, **options)
    return pa.Table.from_batches(list(batches))


@naming_arguments
def generate_batches(
    game: str = DEFAULT_GAME,
    games: int | str = DEFAULT_GAMES,
    *,
    seed: int | None = None,
    start: int = 0,
    workers: int | None = None,
    **options: Any,
) -> Iterator[pa.RecordBatch]:
    """Like `generate`, a few thousand games at a time, in flat memory."""
    settings = settings_from(game, seed, options)
    numbers = game_range(games, start)
    manifest = settings.manifest(numbers)
    batches = play_batches(settings, numbers, worker_count(workers))
    return (_record_batch(batch, manifest) for batch in batches)


@naming_arguments
def read(
    path: PathLike | Sequence[PathLike],
    *,
    game: str | None = None,
    workers: int | None = None,
    skip_invalid: bool = False,
    **options: Any,
) -> pa.Table:
    """Read a dataset in any format, or merge several. Only the moves of SGF are replayed.

    Raises DataError if it is damaged or incomplete.
    """
    with open_datasets(inputs_of(path, game), stated_from(game, options, skip_invalid)) as datasets:
        manifest = merged_manifest(datasets)
        batches = [stored.batch for stored in merged_batches(datasets, worker_count(workers))]
    if not batches:
        raise DataError("none of the games is left to read")
    manifest = replace(manifest, count=sum(map(len, batches)))
    return pa.Table.from_batches([_record_batch(batch, manifest) for batch in batches])


@naming_arguments
def read_batches(
    path: PathLike | Sequence[PathLike],
    *,
    game: str | None = None,
    workers: int | None = None,
    skip_invalid: bool = False,
    **options: Any,
) -> Iterator[pa.RecordBatch]:
    """Like `read`, in flat memory. Damage raises DataError when the iteration reaches it."""
    with open_datasets(inputs_of(path, game), stated_from(game, options, skip_invalid)) as datasets:
        manifest = merged_manifest(datasets)
        for stored in merged_batches(datasets, worker_count(workers)):
            yield _record_batch(stored.batch, manifest)


@naming_arguments
def write(
    games: Games,
    path: PathLike,
    *,
    force: bool = False,
    game: str | None = None,
    workers: int | None = None,
    **options: Any,
) -> None:
    """Write a table of games, or a list of tables, to a file or a folder, as `-o` does."""
    with open_datasets(inputs_of(games, game), stated_from(game, options)) as datasets:
        convert(datasets, Destination([os.fspath(path)], force=force), worker_count(workers))


@naming_arguments
def match(
    game: str,
    players: Iterable[OnePlayer],
    games: int | str = 100,
    *,
    opening: int | None = None,
    openings: Openings = None,
    sprt: tuple[float, float] | None = None,
    seed: int | None = None,
    workers: int | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Play a round robin, and return what `match --json` prints. It also takes `forfeit=True`."""
    forfeit = bool(options.pop("forfeit", False))
    opening_options = {"opening": opening, "openings": openings}
    common = settings_from(game, seed, {**options, **opening_options, "player": players})
    standings = new_standings(common.players_x, replace(common, forfeit=forfeit), sprt)
    threads = thread_count(common, worker_count(workers))
    play_match(standings, whole_number("games", games, least=1), Destination(), threads)
    standings.warn_of_repeats()
    return standings.to_json()


def _record_batch(batch: Batch, manifest: Manifest) -> pa.RecordBatch:
    metadata = {KEY: manifest.to_bytes().strip()} if manifest.count >= 0 else None
    return arrow.to_arrow(batch).replace_schema_metadata(metadata)


class Net:
    """A Gumbel search that is guided by `evaluate`, usable wherever the API takes a player.

    `evaluate` is a function or the path of an ONNX model. It takes planes as float32 N x C x B x A,
    and returns `(logits, value)`: N x (A * B + 1), and N numbers from -1 to 1 for the side to move.
    The keys are those of the `net` player: `sims`, `noise`, `temperature`, `batch`, `device`,
    `epsilon` and `name`.
    """

    def __init__(self, evaluate: Callable[..., Any] | PathLike, **keys: Any) -> None:
        given = {key: str(value) for key, value in keys.items()}
        if isinstance(evaluate, str | os.PathLike):
            self._spec = make_spec("net", given | {"path": os.fspath(evaluate)})
        elif callable(evaluate):
            named = evaluate if hasattr(evaluate, "__name__") else type(evaluate)
            name = re.sub(r"[^\w.]", "", f"{getattr(named, '__module__', None)}.{named.__name__}")
            self._spec = replace(make_spec("net", given | {"fn": name}), function=evaluate)
        else:
            raise UsageError(
                f"evaluate must be a function or a path, not {type(evaluate).__name__}"
            )

    def __player_spec__(self) -> PlayerSpec:
        return self._spec

    def __str__(self) -> str:
        return self._spec.label

    def __repr__(self) -> str:
        return f"<Net {self._spec}>"
