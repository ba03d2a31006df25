"""Parquet: every column of a batch, with the manifest in the file's metadata.

Games are written without pyarrow, which is slow to import, and read with it.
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
from connectgen.datasets.formats.parquet.blocks import footer, footer_is_damaged, through_pyarrow
from connectgen.datasets.formats.parquet.columns import (
    FLOAT,
    IN_LIST,
    INT8,
    INT16,
    INT64,
    STRING,
    UINT8,
    UINT16,
    Column,
    flat,
    row_groups,
)
from connectgen.datasets.manifest import Manifest, manifest_in
from connectgen.games.playing.cells import hash_table
from connectgen.games.spec import Rules


def encode(batch: Batch, rules: Rules | None, first: bool) -> Block:
    if not batch.targets:
        return encode_games(batch, rules, first)
    from connectgen.datasets.formats import arrow

    return through_pyarrow(arrow.to_table([batch]), first, compression="zstd")


def ending(manifest: Manifest, totals: Totals | None, indexes: Indexes) -> bytes:
    return footer(indexes, {KEY: manifest.to_bytes().strip()})


def read(source: Input) -> Source:
    from connectgen.datasets.formats import arrow

    with opened(source.path, source.name) as file:
        names = file.schema_arrow.names
        metadata = file.metadata
        manifest = manifest_in(metadata, source.name)
        sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    if sum(sizes) != metadata.num_rows or min(sizes, default=0) < 0:
        raise DataError(f"{source.name} is damaged: its row groups do not add up")
    columns = [name for name in arrow.column_types() if names.count(name) == 1]
    source.foreign |= {f"the column {name!r}" for name in names if name not in columns}
    found = arrow.source_of(source.name, manifest, columns, metadata.num_rows, None)
    pieces = partial(_pieces, source, metadata, columns, found.rules, found.imported)
    return found._replace(pieces=pieces)


@contextmanager
def opened(path: Path, name: str, **options: Any) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with path.open("rb") as file:  # so the name is never taken for a URI, or for UTF-8
            if "metadata" not in options and footer_is_damaged(file):
                raise OSError("its footer fails its checksum")
            yield pq.ParquetFile(file, pre_buffer=False, page_checksum_verification=True, **options)
    except (OSError, UnicodeError, pa.ArrowException) as error:
        cause = str(error).strip().partition("\n")[0]
        raise DataError(f"{name} is damaged, cut short or not Parquet: {cause}") from None


def _pieces(
    source: Input, metadata: Any, columns: list[str], rules: Rules | None, imported: bool
) -> Iterator[Piece]:
    """It never asks for a column's metadata, which aborts the process if that is damaged."""
    from connectgen.datasets.formats import arrow

    words = [name for name in arrow.WORD_COLUMNS if name in columns]
    reopened = partial(opened, source.path, source.name, metadata=metadata, read_dictionary=words)
    size = 4 * group_size(rules)

    def decode(group: int) -> Batch:
        with reopened() as file:
            return arrow.from_arrow(
                file.read_row_group(group, columns, use_threads=False), imported
            )

    for group in range(metadata.num_row_groups):
        rows = metadata.row_group(group).num_rows
        if rows > max(size, 0 if rules else GROUP_GAMES):  # another tool's, too large for one go
            with reopened() as file:
                for part in file.iter_batches(size // 4, [group], columns, use_threads=False):
                    yield Piece(partial(arrow.from_arrow, part, imported), part.num_rows)
        elif rows:
            yield Piece(partial(decode, group), rows)


GROUP_MOVES = 1_000_000  # if every game had the greatest length
GROUP_GAMES = 50_000
LEEWAY = 2.5  # a batch of up to so many groups' size is written as one


def group_size(rules: Rules | None) -> int:
    """Row groups break at fixed game counts, however the batches arrive."""
    return round_size(min(GROUP_MOVES / (rules.max_plies if rules else 1000), GROUP_GAMES))


def encode_games(batch: Batch, rules: Rules | None, first: bool) -> Block:
    """A large batch makes several equal groups, since a reader holds a whole one in memory."""
    sections = batch.sections(ceil(len(batch) / ceil(len(batch) / (LEEWAY * group_size(rules)))))
    return row_groups([(list(_columns(some, rules)), len(some)) for some in sections], first)


def _columns(batch: Batch, rules: Rules | None) -> Iterator[Column]:
    ids = batch.game_id
    plies = batch.plies
    in_order = (np.diff(ids) == 1).all()
    yield flat("game_id", INT64, ids, ranged=True, consecutive=bool(in_order))
    levels, count = pages.list_levels(batch.offsets)
    yield Column(("moves", *IN_LIST), UINT16, levels, _moves(batch.moves, rules), count)
    yield flat("plies", INT16, plies, ranged=True)
    yield flat("result", INT8, batch.result, batch.result != NO_RESULT, ranged=True)
    yield _words("end", batch.end, END_NAMES)
    yield flat("margin", FLOAT, batch.margin, ~np.isnan(batch.margin))
    yield flat("skill_x", UINT8, batch.skill_x)
    yield flat("skill_o", UINT8, batch.skill_o)
    yield _words("player_x", batch.player_x, batch.players)
    yield _words("player_o", batch.player_o, batch.players)
    if batch.opening is not None:
        yield flat("opening", INT16, batch.opening)
    for name, column in batch.options.items():
        yield flat(name, FLOAT, column, ~np.isnan(column))


def _words(name: str, codes: Array, names: Sequence[str | None]) -> Column:
    count = len(codes)
    if codes.min() == codes.max():  # as the players mostly are
        valid = names[codes[0]] is not None
        values = pages.strings(codes[: int(valid)], names)
        same = [b"\1" + pages.run(0, count)] if valid else []
        return Column(
            (name,), STRING, [pages.run(valid, count)], values._replace(parts=same), count
        )
    known = np.array([each is not None for each in names]).take(codes)
    values = pages.strings(codes if known.all() else codes[known], names)
    return Column((name,), STRING, [pages.presence(known)], values, count)


def _moves(moves: Array, rules: Rules | None) -> pages.Values:
    """The dictionary is the board's hashes or, if there are others, those that occur."""
    if not len(moves):
        return pages.Values(pages.PLAIN, [])
    if rules:
        with suppress(KeyError):
            return pages.coded(moves, *_board_dictionary(rules))
    return pages.coded(moves, *_dictionary(np.flatnonzero(np.bincount(moves))))


@lru_cache(maxsize=16)
def _board_dictionary(rules: Rules) -> tuple[Array, bytes, int]:
    return _dictionary(hash_table(rules)[: rules.cells + rules.has_pass])


def _dictionary(hashes: Array) -> tuple[Array, bytes, int]:
    code_of = np.full(1 << 16, -1, np.int32)
    code_of[hashes] = np.arange(len(hashes))
    return code_of, hashes.astype(UINT16.stored).tobytes(), len(hashes)
