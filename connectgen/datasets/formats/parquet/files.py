"""Games as Parquet: a row for each game, with the manifest in the file's metadata.

Games are written without pyarrow, which is slow to import, and read with it. Moves are stored
as *hashes*: the 16-bit number that stands for a cell, or the pass, in every file.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from connectgen.core.batch import NO_RESULT, Array, Batch
from connectgen.core.endings import END_NAMES
from connectgen.core.errors import DataError
from connectgen.core.numbers import round_size
from connectgen.core.version import KEY
from connectgen.datasets.formats.interface import Block, Indexes, Input, Piece, Source, Totals
from connectgen.datasets.formats.parquet import pages
from connectgen.datasets.formats.parquet.blocks import (
    footer,
    footer_is_damaged,
    footer_is_inconsistent,
    through_pyarrow,
)
from connectgen.datasets.formats.parquet.columns import (
    IN_LIST,
    STRING,
    UINT16,
    Column,
    flat,
    row_groups,
)
from connectgen.datasets.formats.parquet.definitions import PLAIN
from connectgen.datasets.manifest import Manifest, manifest_in
from connectgen.games.playing.cells import hash_table
from connectgen.games.spec import Rules

GROUP_MOVES = 1_000_000  # at most in a row group, if every game had the greatest length
GROUP_GAMES = 50_000  # at most in a row group
_ASSUMED_PLIES = 1000  # the greatest length of a game whose rules are unknown
# Both are multiples of `group_size`. The second is larger, so our own groups are read whole.
_WRITING_LEEWAY = 2.5  # a batch up to this size is written as one row group
_READING_LEEWAY = 4  # a row group up to this size is read in one go
_STRICT_PYARROW = 21  # from this version on, pyarrow itself refuses an inconsistent footer


def encode(batch: Batch, rules: Rules | None, first: bool) -> Block:
    """Encode a batch as row groups. The `first` batch of a file also gets Parquet's magic bytes.

    Search targets, what a searching player thought at each ply, are nested lists, left to pyarrow.

    A large batch makes several equal groups, since a reader holds a whole one in memory.
    """
    if batch.targets:
        from connectgen.datasets.formats import arrow

        return through_pyarrow(arrow.to_table([batch]), first)
    groups = ceil(len(batch) / (_WRITING_LEEWAY * group_size(rules)))
    sections = batch.sections(ceil(len(batch) / groups))
    return row_groups([(list(_columns(games, rules)), len(games)) for games in sections], first)


def ending(manifest: Manifest, totals: Totals | None, indexes: Indexes) -> bytes:
    """Return the footer, with the manifest in it.

    `indexes` has each written block's offset and its row groups' metadata. Every format's `ending`
    is given `totals`, but only JSON reports them.
    """
    return footer(indexes, {KEY: manifest.to_bytes().strip()})


def read(source: Input) -> Source:
    """Open a file of games. Only its footer is read until the pieces are asked for."""
    from connectgen.datasets.formats import arrow

    with opened(source.path, source.name) as file:
        names = file.schema_arrow.names
        metadata = file.metadata
        manifest = manifest_in(metadata, source.name)
        sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    if sum(sizes) != metadata.num_rows or min(sizes, default=0) < 0:
        raise DataError(f"{source.name} is damaged: its row groups do not add up")
    columns = [name for name in arrow.column_types() if names.count(name) == 1]
    # Note the columns that are not read, since rewriting the file would lose them.
    source.foreign |= {f"the column {name!r}" for name in names if name not in columns}
    found = arrow.source_of(source.name, manifest, columns, metadata.num_rows, None)
    pieces = partial(_pieces, source, metadata, columns, found.rules, found.imported)
    return found._replace(pieces=pieces)


@contextmanager
def opened(path: Path, name: str, **options: Any) -> Iterator[Any]:
    """Open a `pyarrow.parquet.ParquetFile`, and report any damage met in it as a DataError.

    The `options` are pyarrow's. If they bring the `metadata`, the footer is not checked again.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    is_unchecked = "metadata" not in options
    is_lenient = int(pa.__version__.partition(".")[0]) < _STRICT_PYARROW
    try:
        with path.open("rb") as file:  # so the name is never taken for a URI, or for UTF-8
            if is_unchecked and footer_is_damaged(file):
                raise OSError("its footer fails its checksum")
            parquet = pq.ParquetFile(
                file, pre_buffer=False, page_checksum_verification=True, **options
            )
            if is_unchecked and is_lenient and footer_is_inconsistent(file, parquet.schema):
                raise OSError("its footer contradicts itself")
            yield parquet
    except (OSError, UnicodeError, pa.ArrowException) as error:
        cause = str(error).strip().partition("\n")[0]
        raise DataError(f"{name} is damaged, cut short or not Parquet: {cause}") from None


def _pieces(
    source: Input, metadata: Any, columns: list[str], rules: Rules | None, imported: bool
) -> Iterator[Piece]:
    """Yield a piece for each row group, or several for a very large one from another tool.

    `imported` says that the games come from other people's records.
    It never asks for a column's metadata, since pyarrow aborts the process if that is damaged.
    """
    from connectgen.datasets.formats import arrow

    words = [name for name in arrow.WORD_COLUMNS if name in columns]
    reopened = partial(opened, source.path, source.name, metadata=metadata, read_dictionary=words)
    size = group_size(rules)
    # Without rules `size` is only a guess, so allow the largest usual size of any game.
    largest = _READING_LEEWAY * size if rules else GROUP_GAMES

    def decode(group: int) -> Batch:
        """Read one row group. It opens the file for itself, so it may run on any thread."""
        with reopened() as file:
            table = file.read_row_group(group, columns, use_threads=False)
            return arrow.from_arrow(table, imported)

    for group in range(metadata.num_row_groups):
        rows = metadata.row_group(group).num_rows
        if rows > largest:
            with reopened() as file:
                for part in file.iter_batches(size, [group], columns, use_threads=False):
                    yield Piece(partial(arrow.from_arrow, part, imported), part.num_rows)
        elif rows:
            yield Piece(partial(decode, group), rows)


def group_size(rules: Rules | None) -> int:
    """Return the usual number of games in a row group, which depends only on the rules."""
    longest = rules.max_plies if rules else _ASSUMED_PLIES
    return round_size(min(GROUP_MOVES / longest, GROUP_GAMES))


def _columns(batch: Batch, rules: Rules | None) -> Iterator[Column]:
    """Encode the columns of one row group, as `arrow.column_types` lists them.

    A `ranged` column records its least and greatest values, so that queries can skip the group.
    *Levels* are Parquet's marks for where each list starts, and which values are null.
    """
    in_order = (np.diff(batch.game_id) == 1).all()
    yield flat("game_id", "int64", batch.game_id, ranged=True, consecutive=bool(in_order))
    levels, count = pages.list_levels(batch.offsets)
    yield Column(("moves", *IN_LIST), UINT16, levels, _moves(batch.moves, rules), count)
    yield flat("plies", "int16", batch.plies, ranged=True)
    yield flat("result", "int8", batch.result, batch.result != NO_RESULT, ranged=True)
    yield _words("end", batch.end, END_NAMES)
    yield flat("margin", "float32", batch.margin, ~np.isnan(batch.margin))
    yield flat("skill_x", "uint8", batch.skill_x)
    yield flat("skill_o", "uint8", batch.skill_o)
    yield _words("player_x", batch.player_x, batch.players)
    yield _words("player_o", batch.player_o, batch.players)
    if batch.opening is not None:
        yield flat("opening", "int16", batch.opening)
    for name, column in batch.options.items():
        yield flat(name, "float32", column, ~np.isnan(column))


def _words(name: str, codes: Array, names: Sequence[str | None]) -> Column:
    """Encode a column of the strings `names[code]`, where None is null."""
    count = len(codes)
    if codes.min() != codes.max():
        valid = np.array([each is not None for each in names]).take(codes)
        levels = pages.presence(valid)
        values = pages.strings(codes if valid.all() else codes[valid], names)
    elif names[codes[0]] is None:
        levels = pages.run(0, count)
        values = pages.Values(PLAIN, [])
    else:  # all the same, as the players mostly are, so only the first needs looking at
        levels = pages.run(1, count)
        values = pages.strings(codes[:1], names)._replace(parts=[pages.same_code(count)])
    return Column((name,), STRING, [levels], values, count)


def _moves(moves: Array, rules: Rules | None) -> pages.Values:
    """Encode the moves, which are 16-bit hashes.

    The dictionary holds the board's hashes or, if the games have others, those that occur.
    """
    if not len(moves):
        return pages.Values(PLAIN, [])
    if rules:
        with suppress(KeyError):  # raised for a move that is not on this board
            return pages.coded(moves, *_board_dictionary(rules))
    return pages.coded(moves, *_dictionary(np.flatnonzero(np.bincount(moves))))


@lru_cache(maxsize=16)
def _board_dictionary(rules: Rules) -> tuple[Array, bytes, int]:
    """Return the `_dictionary` of the hashes of the cells, and of the pass if there is one."""
    return _dictionary(hash_table(rules)[: rules.cells + int(rules.has_pass)])


def _dictionary(hashes: Array) -> tuple[Array, bytes, int]:
    """Return what `pages.coded` needs: each hash's code or -1, the dictionary, and its length."""
    code_of = np.full(1 << 16, -1, np.int32)
    code_of[hashes] = np.arange(len(hashes))
    return code_of, hashes.astype(UINT16.stored).tobytes(), len(hashes)
