"""Whole games: playing, reading and writing them."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Unpack

import pyarrow as pa

from connectgen.api.arguments import inputs_of, rules_from, stated_from
from connectgen.api.checking import checked
from connectgen.api.forking import in_one_process
from connectgen.api.progress import progress_bar
from connectgen.api.types import Count, GameOptions, Games, Openings, PathLike, Players
from connectgen.core.batch import Batch
from connectgen.core.errors import DataError
from connectgen.core.numbers import game_range, optional_number
from connectgen.core.version import KEY
from connectgen.datasets.formats import arrow
from connectgen.datasets.formats.records import move_lists
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.reading.batches import merged_batches, merged_manifest, required_rules
from connectgen.datasets.reading.datasets import open_datasets
from connectgen.datasets.writing.outputs import Destination
from connectgen.games.registry import DEFAULT_GAME
from connectgen.jobs.convert import convert
from connectgen.parallel.limits import worker_count
from connectgen.selfplay.chunks import play_batches
from connectgen.selfplay.openings import opened
from connectgen.selfplay.settings import DEFAULT_GAMES, make_settings


@checked
def generate(
    game: str = DEFAULT_GAME,
    games: Count = DEFAULT_GAMES,
    *,
    player: Players | None = None,
    player_x: Players | None = None,
    player_o: Players | None = None,
    opening: int | None = None,
    openings: Openings | None = None,
    balance: bool | None = None,
    targets: bool = False,
    seed: int | None = None,
    start: Count = 0,
    workers: int | None = None,
    progress: bool = False,
    **options: Unpack[GameOptions],
) -> pa.Table:
    """Play games, and return the table that the same command would write to Parquet.

    Args:
        game: The game's name, such as `"connect4"`, `"othello"` or `"go"`.
        games: How many to play, such as `1000`, `1e6` or `"1M"`.
        player: Who plays both sides: a skill from 1 to 5, text such as `"mcts:sims=200"` or
            `"master"`, or a `Net`. Each game draws from a list. The default is the best skill.
        player_x: Who plays X, which moves first, in place of `player`.
        player_o: Who plays O, in place of `player`.
        opening: Play so many plies at random first. The default is enough to vary the games.
        openings: Openings to take in turn: a list of lines or of lists of cells, a file of lines,
            or games, which are cut to `opening` plies.
        balance: Draw random openings again until they are level. By default, that is done to the
            default opening of strong players.
        targets: Keep each search's policy and value, for `label="recorded"`.
        seed: The same seed gives the same games. The default is a fresh one.
        start: The first game's number. A game depends only on the seed and its number.
        workers: The threads to use. The default is one for each usable CPU.
        progress: Show a progress bar, in a terminal or a notebook.
        **options: The game's own options, such as `board=9`. `GameOptions` lists them.

    Returns:
        A row for each game. The manifest, with the seed, is in
        `table.schema.metadata[b"connectgen"]`.

    Example:
        >>> games = connectgen.generate("tictactoe", 1000, player_x=5, player_o=1, seed=1)
        >>> games.num_rows
        1000
    """
    batches = generate_batches(
        game,
        games,
        player=player,
        player_x=player_x,
        player_o=player_o,
        opening=opening,
        openings=openings,
        balance=balance,
        targets=targets,
        seed=seed,
        start=start,
        workers=workers,
        **options,
    )
    total = len(game_range(games))
    played = []
    done = 0
    with progress_bar(progress) as update:
        update(done, total)
        for batch in batches:
            played.append(batch)
            done += len(batch)
            update(done, total)
    return pa.Table.from_batches(played)


@checked
def generate_batches(
    game: str = DEFAULT_GAME,
    games: Count = DEFAULT_GAMES,
    *,
    player: Players | None = None,
    player_x: Players | None = None,
    player_o: Players | None = None,
    opening: int | None = None,
    openings: Openings | None = None,
    balance: bool | None = None,
    targets: bool = False,
    seed: int | None = None,
    start: Count = 0,
    workers: int | None = None,
    **options: Unpack[GameOptions],
) -> Iterator[pa.RecordBatch]:
    """Play games as `generate` does, and give them a few thousand at a time, in flat memory.

    Args:
        game: The game's name, such as `"connect4"`, `"othello"` or `"go"`.
        games: How many to play, such as `1000`, `1e6` or `"1M"`.
        player: Who plays both sides: a skill from 1 to 5, text such as `"mcts:sims=200"` or
            `"master"`, or a `Net`. Each game draws from a list. The default is the best skill.
        player_x: Who plays X, which moves first, in place of `player`.
        player_o: Who plays O, in place of `player`.
        opening: Play so many plies at random first. The default is enough to vary the games.
        openings: Openings to take in turn: a list of lines or of lists of cells, a file of lines,
            or games, which are cut to `opening` plies.
        balance: Draw random openings again until they are level. By default, that is done to the
            default opening of strong players.
        targets: Keep each search's policy and value, for `label="recorded"`.
        seed: The same seed gives the same games. The default is a fresh one.
        start: The first game's number. A game depends only on the seed and its number.
        workers: The threads to use. The default is one for each usable CPU.
        **options: The game's own options, such as `board=9`. `GameOptions` lists them.

    Returns:
        An iterator of batches of games, in order.

    Example:
        >>> sum(len(batch) for batch in connectgen.generate_batches("tictactoe", "50k"))
        50000
    """
    rules = rules_from(game, options)
    settings = make_settings(rules, player, player_x, player_o, seed=seed, targets=targets)
    settings = opened(settings, opening, openings, balance)
    numbers = game_range(games, start)
    manifest = settings.manifest(numbers)
    batches = play_batches(settings, numbers, worker_count(workers))
    return in_one_process(_record_batch(batch, manifest) for batch in batches)


@checked
def read(
    path: Games,
    *,
    game: str | None = None,
    skip_invalid: bool = False,
    encoding: str | None = None,
    format: str | None = None,
    workers: int | None = None,
    progress: bool = False,
    **options: Unpack[GameOptions],
) -> pa.Table:
    """Read a dataset in any format, or merge several. `verify` checks their moves.

    Args:
        path: A file or a folder of games, or a list of them. With `game`, a list may hold lines of
            moves instead.
        game: The game's name, for inputs that do not say their rules.
        skip_invalid: Leave out games that break the rules.
        encoding: The character set of records that do not name theirs. The default is UTF-8.
        format: The format of the inputs, such as `"csv"`, if their names do not show it.
        workers: The threads to use. The default is one for each usable CPU.
        progress: Show a progress bar, in a terminal or a notebook.
        **options: The options of that `game`, such as `board=9`. `GameOptions` lists them.

    Returns:
        A row for each game, as from `generate`.

    Raises:
        DataError: The dataset is missing, damaged or incomplete.

    Example:
        >>> connectgen.read(["1 4 2 5 3"], game="tictactoe")["result"].to_pylist()
        [1]
    """
    threads = worker_count(workers)
    stated = stated_from(game, options, skip_invalid, encoding, format)
    with open_datasets(inputs_of(path, game), stated) as datasets, progress_bar(progress) as update:
        manifest = merged_manifest(datasets)
        batches = [stored.batch for stored in merged_batches(datasets, threads, update)]
    if not batches:
        raise DataError("none of the games is left to read")
    manifest = replace(manifest, count=sum(map(len, batches)))
    return pa.Table.from_batches([_record_batch(batch, manifest) for batch in batches])


@checked
def read_batches(
    path: Games,
    *,
    game: str | None = None,
    skip_invalid: bool = False,
    encoding: str | None = None,
    format: str | None = None,
    workers: int | None = None,
    **options: Unpack[GameOptions],
) -> Iterator[pa.RecordBatch]:
    """Read games as `read` does, and give them a few thousand at a time, in flat memory.

    Args:
        path: A file or a folder of games, or a list of them.
        game: The game's name, for inputs that do not say their rules.
        skip_invalid: Leave out games that break the rules.
        encoding: The character set of records that do not name theirs. The default is UTF-8.
        format: The format of the inputs, such as `"csv"`, if their names do not show it.
        workers: The threads to use. The default is one for each usable CPU.
        **options: The options of that `game`, such as `board=9`. `GameOptions` lists them.

    Returns:
        An iterator of batches of games. It raises DataError when it reaches any damage.

    Example:
        >>> connectgen.write(connectgen.generate("tictactoe", 1000), "games.csv")
        >>> sum(len(batch) for batch in connectgen.read_batches("games.csv"))
        1000
    """
    threads = worker_count(workers)
    inputs = inputs_of(path, game)
    stated = stated_from(game, options, skip_invalid, encoding, format)

    def batches() -> Iterator[pa.RecordBatch]:
        """Yield the batches. The files stay open until the last."""
        with open_datasets(inputs, stated) as datasets:
            manifest = merged_manifest(datasets)
            for stored in merged_batches(datasets, threads):
                yield _record_batch(stored.batch, manifest)

    return in_one_process(batches())


@checked
def write(
    games: Games,
    path: PathLike,
    *,
    unique: bool = False,
    symmetry: bool = False,
    part_size: Count | None = None,
    force: bool = False,
    game: str | None = None,
    skip_invalid: bool = False,
    encoding: str | None = None,
    format: str | None = None,
    workers: int | None = None,
    progress: bool = False,
    **options: Unpack[GameOptions],
) -> None:
    """Write games to a file or a folder, as the command `convert` does.

    Args:
        games: A table of games, a file or a folder, or a list of them. With `game`, a list may hold
            lines of moves instead.
        path: Where to write. Its suffix names the format: `.parquet`, `.csv`, `.json`, `.jsonl`,
            `.sgf` or `.txt`. Text that ends with a slash names a folder.
        unique: Drop repeated games.
        symmetry: Drop their rotations and mirror images too.
        part_size: The games in each part of a folder.
        force: Replace an existing output.
        game: The game's name, for inputs that do not say their rules.
        skip_invalid: Leave out games that break the rules.
        encoding: The character set of records that do not name theirs. The default is UTF-8.
        format: The format of the inputs, such as `"csv"`, if their names do not show it.
        workers: The threads to use. The default is one for each usable CPU.
        progress: Show a progress bar, in a terminal or a notebook.
        **options: The options of that `game`, such as `board=9`. `GameOptions` lists them.

    Example:
        >>> games = connectgen.generate("tictactoe", 100, seed=1)
        >>> connectgen.write(games, "games.parquet")
        >>> connectgen.read("games.parquet") == games
        True
    """
    threads = worker_count(workers)
    size = optional_number("part_size", part_size, least=1)
    destination = Destination([os.fspath(path)], force=force, part_size=size)
    inputs = inputs_of(games, game)
    stated = stated_from(game, options, skip_invalid, encoding, format)
    with open_datasets(inputs, stated) as datasets, progress_bar(progress) as update:
        convert(datasets, destination, threads, unique, symmetry, update)


@checked
def lines(
    games: Games,
    *,
    game: str | None = None,
    skip_invalid: bool = False,
    encoding: str | None = None,
    format: str | None = None,
    workers: int | None = None,
    progress: bool = False,
    **options: Unpack[GameOptions],
) -> list[str]:
    """Return each game's moves in the game's notation, as a `.txt` file has them.

    Args:
        games: A table of games, a file or a folder, or a list of them. With `game`, a list may hold
            lines of moves instead.
        game: The game's name, for inputs that do not say their rules.
        skip_invalid: Leave out games that break the rules.
        encoding: The character set of records that do not name theirs. The default is UTF-8.
        format: The format of the inputs, such as `"csv"`, if their names do not show it.
        workers: The threads to use. The default is one for each usable CPU.
        progress: Show a progress bar, in a terminal or a notebook.
        **options: The options of that `game`, such as `board=9`. `GameOptions` lists them.

    Returns:
        A line for each game, which `Board`, `analyze` and `draw` take.

    Raises:
        DataError: A game breaks the rules, and `skip_invalid` is not set.

    Example:
        >>> games = connectgen.read(["14253"], game="tictactoe")
        >>> connectgen.lines(games)
        ['1 4 2 5 3']
    """
    threads = worker_count(workers)
    inputs = inputs_of(games, game)
    stated = stated_from(game, options, skip_invalid, encoding, format)
    found = []
    with open_datasets(inputs, stated) as datasets, progress_bar(progress) as update:
        rules = required_rules(datasets)
        for stored in merged_batches(datasets, threads, update):
            stored.require_valid()
            block = move_lists.encode(stored.batch, rules, first=False)
            found += bytes(block.data).decode().splitlines()
    return found


def _record_batch(batch: Batch, manifest: Manifest) -> pa.RecordBatch:
    """Return games as Arrow has them, with the manifest unless their number is still unknown."""
    # The count is -1 if only reading all the games can tell it.
    metadata = {KEY: manifest.to_bytes().strip()} if manifest.count >= 0 else None
    return arrow.to_arrow(batch).replace_schema_metadata(metadata)
