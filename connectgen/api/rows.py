"""Training rows: written to files, or streamed as numpy arrays."""

import os
from collections.abc import Iterable, Iterator, Sequence
from numbers import Real
from typing import Literal, Unpack

from connectgen.api.arguments import inputs_of, items_of, names_of, shard_of, stated_from
from connectgen.api.checking import checked
from connectgen.api.progress import progress_bar
from connectgen.api.streaming import Feed, SelfPlay, batches_of_rows
from connectgen.api.types import (
    Count,
    Depth,
    GameOptions,
    Games,
    Openings,
    PathLike,
    Player,
    Players,
)
from connectgen.core.numbers import choose_seed, optional_number
from connectgen.core.rows import Rows
from connectgen.datasets.reading.datasets import open_datasets
from connectgen.datasets.writing.outputs import Destination
from connectgen.jobs import export as export_job
from connectgen.parallel.limits import worker_count
from connectgen.rows.recipe import Recipe


@checked
def export(
    games: Games,
    path: PathLike,
    *,
    kind: Literal["positions", "tokens", "features", "text", "chat"] = "positions",
    label: Player | None = None,
    extra: Iterable[str] = (),
    split: Sequence[float] | None = None,
    split_by: Literal["both", "game", "position"] | None = None,
    min_ply: int | None = None,
    max_ply: int | None = None,
    sample: int | None = None,
    augment: bool = False,
    unique: bool = False,
    symmetry: bool = False,
    skip_unsolved: bool = False,
    decisive: bool = False,
    only_move: bool = False,
    win_in: int | None = None,
    depth: Depth | None = None,
    max_chance: float | None = None,
    shuffle: bool = False,
    vocab: str | None = None,
    template: PathLike | None = None,
    seed: int = 0,
    force: bool = False,
    resume: bool = False,
    part_size: Count | None = None,
    shard: tuple[int, int] | None = None,
    cluster: str | None = None,
    game: str | None = None,
    skip_invalid: bool = False,
    encoding: str | None = None,
    format: str | None = None,
    workers: int | None = None,
    progress: bool = False,
    **options: Unpack[GameOptions],
) -> dict[str, int]:
    """Turn games into training data, and write what the command `export` writes.

    Args:
        games: A table of games, a file or a folder, or a list of them. With `game`, a list may hold
            lines of moves instead.
        path: A `.npz` or `.parquet` file, or a folder as text that ends with a slash. In place of
            `.npz`, features take `.csv`, and text and chat take `.jsonl`.
        kind: What a row is. This is the command's `--as`.
        label: A player to judge each position, such as `"perfect"`, or `"recorded"` for the
            `targets` that were kept with the games.
        extra: More columns, such as `["planes"]`. This is the command's `--with`.
        split: Percentages for train and test, such as `(90, 10)`, or for train, valid and test.
            Each share gets a file of its own, such as `rows.train.npz`.
        split_by: What no two shares have in common. The default is `"both"`, and for tokens
            `"game"`.
        min_ply: The first ply to take. The default is the first after the opening.
        max_ply: The last ply to take.
        sample: Take so many rows from each game, at random.
        augment: Add rotations and mirror images.
        unique: Keep each position once.
        symmetry: Drop a position's rotations and mirror images too.
        skip_unsolved: Leave out rows that are too hard for `perfect`.
        decisive: Keep only rows in which the `label` finds some move wrong.
        only_move: Keep only rows with one right move.
        win_in: Keep only rows whose fastest win takes so many plies. It needs `label="perfect"`.
        depth: Keep only rows whose answer lies so many plies deep, such as `(3, 9)` or `(5, None)`.
            It needs `label="perfect"`.
        max_chance: Keep only rows in which a guess is right at most this often.
        shuffle: Put the rows in random order.
        vocab: For tokens, another data set's numbers for the moves: `"othello-gpt"`.
        template: For text and chat, a file that holds a prompt with `{rules}`, `{board}` and so on.
        seed: For `sample`, `label` and `shuffle`.
        force: Replace an existing output.
        resume: Write only the parts that a folder lacks.
        part_size: The games in each part of a folder.
        shard: `(k, n)`, with k from 1, writes one of n shares of a folder.
        cluster: The address of a Dask scheduler, on which to write a folder.
        game: The game's name, for inputs that do not say their rules.
        skip_invalid: Leave out games that break the rules.
        encoding: The character set of records that do not name theirs. The default is UTF-8.
        format: The format of the inputs, such as `"csv"`, if their names do not show it.
        workers: The threads to use. The default is one for each usable CPU.
        progress: Show a progress bar, in a terminal or a notebook.
        **options: The options of that `game`, such as `board=9`. `GameOptions` lists them.

    Returns:
        The number of rows, by the name of each file or by a folder's pattern of files.

    Example:
        >>> games = connectgen.generate("connect4", 1000, player=1, seed=1)
        >>> list(connectgen.export(games, "rows.npz", extra=["planes"], split=(90, 10)))
        ['rows.train.npz', 'rows.test.npz']
    """
    threads = worker_count(workers)
    inputs = inputs_of(games, game)
    stated = stated_from(game, options, skip_invalid, encoding, format)
    destination = Destination(
        [os.fspath(path)],
        force=force,
        part_size=optional_number("part_size", part_size, least=1),
        resume=resume,
        shard=shard_of(shard),
        cluster=cluster,
    )
    recipe = export_job.plan(
        destination,
        kind=kind,
        label=label,
        extras=names_of("extra", extra),
        shares=None if split is None else _spelled_shares(split),
        split_by=split_by,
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
        shuffle=shuffle,
        vocab=vocab,
        template=template,
        seed=seed,
    )
    with open_datasets(inputs, stated) as datasets, progress_bar(progress) as update:
        return export_job.export(datasets, recipe, destination, threads, update)


def _spelled_shares(split: Sequence[float]) -> str:
    """Return the percentages of a split as the command takes them."""
    return ",".join(map(str, items_of("split", split, Real, "percentages, such as (90, 10)")))


@checked
def positions(
    path: Games | None = None,
    *,
    game: str | None = None,
    games: Count | None = None,
    batch_size: Count = 4096,
    label: Player | None = None,
    extra: Iterable[str] = (),
    min_ply: int | None = None,
    max_ply: int | None = None,
    sample: int | None = None,
    augment: bool = False,
    unique: bool = False,
    symmetry: bool = False,
    skip_unsolved: bool = False,
    decisive: bool = False,
    only_move: bool = False,
    win_in: int | None = None,
    depth: Depth | None = None,
    max_chance: float | None = None,
    shuffle: Count = 0,
    seed: int | None = None,
    shard: tuple[int, int] | None = None,
    player: Players | None = None,
    player_x: Players | None = None,
    player_o: Players | None = None,
    opening: int | None = None,
    openings: Openings | None = None,
    balance: bool | None = None,
    targets: bool | None = None,
    skip_invalid: bool = False,
    encoding: str | None = None,
    format: str | None = None,
    workers: int | None = None,
    **options: Unpack[GameOptions],
) -> Iterator[Rows]:
    """Stream the rows of `export`, one for each position, as batches of numpy arrays.

    Args:
        path: A table of games, a file or a folder, or a list of them. Without one, the games come
            from self-play.
        game: The game's name, for self-play and for inputs that do not say their rules.
        games: How many games self-play has. By default it never ends.
        batch_size: The rows in each batch but the last.
        label: A player to judge each position, such as `"perfect"`, or `"recorded"` for the
            `targets` that were kept with the games.
        extra: More columns: `planes`, `side`, `margin`, `ownership`, `next` or `scores`.
        min_ply: The first ply to take. The default is the first after the opening.
        max_ply: The last ply to take.
        sample: Take so many rows from each game, at random.
        augment: Add rotations and mirror images.
        unique: Keep each position once.
        symmetry: Drop a position's rotations and mirror images too.
        skip_unsolved: Leave out rows that are too hard for `perfect`.
        decisive: Keep only rows in which the `label` finds some move wrong.
        only_move: Keep only rows with one right move.
        win_in: Keep only rows whose fastest win takes so many plies. It needs `label="perfect"`.
        depth: Keep only rows whose answer lies so many plies deep, such as `(3, 9)` or `(5, None)`.
            It needs `label="perfect"`.
        max_chance: Keep only rows in which a guess is right at most this often.
        shuffle: Mix the rows so many at a time, such as `100_000`.
        seed: For self-play and every other draw. Without one, each call draws afresh.
        shard: `(k, n)`, with k from 1, takes one of n shares of the games. Each worker of a
            DataLoader needs its own.
        player: In self-play, who plays both sides, as in `generate`.
        player_x: In self-play, who plays X.
        player_o: In self-play, who plays O.
        opening: In self-play, the plies to play at random first.
        openings: In self-play, openings to take in turn.
        balance: In self-play, draw random openings again until they are level.
        targets: In self-play, keep each search's policy and value. The default is to do so where
            the rows need them.
        skip_invalid: Leave out games that break the rules.
        encoding: The character set of records that do not name theirs. The default is UTF-8.
        format: The format of the inputs, such as `"csv"`, if their names do not show it.
        workers: The threads to use. The default is one for each usable CPU.
        **options: The game's own options, such as `board=9`. `GameOptions` lists them.

    Returns:
        An iterator of batches. Each is a dict of arrays, such as `board`, `move` and `outcome`.

    Example:
        >>> rows = next(connectgen.positions(game="tictactoe", player=1, batch_size=256))
        >>> rows["board"].shape
        (256, 3, 3)
    """
    recipe = Recipe.parse(
        label=label,
        extras=names_of("extra", extra),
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
    stated = stated_from(game, options, skip_invalid, encoding, format)
    play = SelfPlay(games, player, player_x, player_o, opening, openings, balance, targets)
    feed = Feed(path, stated, play, seed, shard_of(shard), worker_count(workers))
    return batches_of_rows(recipe, feed, batch_size, shuffle)


@checked
def tokens(
    path: Games | None = None,
    *,
    game: str | None = None,
    games: Count | None = None,
    batch_size: Count = 4096,
    vocab: str | None = None,
    extra: Iterable[str] = (),
    augment: bool = False,
    shuffle: Count = 0,
    seed: int | None = None,
    shard: tuple[int, int] | None = None,
    player: Players | None = None,
    player_x: Players | None = None,
    player_o: Players | None = None,
    opening: int | None = None,
    openings: Openings | None = None,
    balance: bool | None = None,
    targets: bool | None = None,
    skip_invalid: bool = False,
    encoding: str | None = None,
    format: str | None = None,
    workers: int | None = None,
    **options: Unpack[GameOptions],
) -> Iterator[Rows]:
    """Stream the rows of `export` with `kind="tokens"`, one for each game, as numpy arrays.

    Args:
        path: A table of games, a file or a folder, or a list of them. Without one, the games come
            from self-play.
        game: The game's name, for self-play and for inputs that do not say their rules.
        games: How many games self-play has. By default it never ends.
        batch_size: The rows in each batch but the last.
        vocab: Another data set's numbers for the moves: `"othello-gpt"`.
        extra: More columns, with an entry for each ply: `board`, `legal`, `side` or `flips`.
        augment: Add each game's rotations and mirror images.
        shuffle: Mix the rows so many at a time, such as `100_000`.
        seed: For self-play and every other draw. Without one, each call draws afresh.
        shard: `(k, n)`, with k from 1, takes one of n shares of the games. Each worker of a
            DataLoader needs its own.
        player: In self-play, who plays both sides, as in `generate`.
        player_x: In self-play, who plays X.
        player_o: In self-play, who plays O.
        opening: In self-play, the plies to play at random first.
        openings: In self-play, openings to take in turn.
        balance: In self-play, draw random openings again until they are level.
        targets: In self-play, keep each search's policy and value. The default is to do so where
            the rows need them.
        skip_invalid: Leave out games that break the rules.
        encoding: The character set of records that do not name theirs. The default is UTF-8.
        format: The format of the inputs, such as `"csv"`, if their names do not show it.
        workers: The threads to use. The default is one for each usable CPU.
        **options: The game's own options, such as `board=9`. `GameOptions` lists them.

    Returns:
        An iterator of batches, each a dict of arrays. `tokens` is padded to the longest possible
        game.

    Example:
        >>> rows = next(connectgen.tokens(game="tictactoe", player=1, batch_size=256))
        >>> rows["tokens"].shape
        (256, 9)
    """
    recipe = Recipe.parse(
        kind="tokens",
        extras=names_of("extra", extra),
        seed=choose_seed(seed),
        vocab=vocab,
        augment=augment,
    )
    stated = stated_from(game, options, skip_invalid, encoding, format)
    play = SelfPlay(games, player, player_x, player_o, opening, openings, balance, targets)
    feed = Feed(path, stated, play, seed, shard_of(shard), worker_count(workers))
    return batches_of_rows(recipe, feed, batch_size, shuffle)
