"""Parquet: every column of a batch, with the manifest in the file's metadata.

Games are written without pyarrow, which is slow to import, and read with it.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from connectgen.core.batch import Batch
from connectgen.core.errors import DataError
from connectgen.core.version import KEY
from connectgen.games.spec import Rules
from connectgen.storage.formats.interface import Block, Indexes, Input, Piece, Source, Totals
from connectgen.storage.formats.parquet.blocks import footer, footer_is_damaged, through_pyarrow
from connectgen.storage.formats.parquet.games import GROUP_GAMES, encode_games, group_size
from connectgen.storage.manifest import Manifest, parse_manifest

log = logging.getLogger(__name__)


def encode(batch: Batch, rules: Rules | None, first: bool) -> Block:
    if not batch.targets:
        return encode_games(batch, rules, first)
    from connectgen.storage.formats import arrow

    return through_pyarrow(arrow.to_table([batch]), first, compression="zstd")


def ending(manifest: Manifest, totals: Totals | None, indexes: Indexes) -> bytes:
    return footer(indexes, {KEY: manifest.to_bytes().strip()})


def read(source: Input) -> Source:
    from connectgen.storage.formats import arrow

    with opened(source.path, source.name) as file:
        names, metadata = file.schema_arrow.names, file.metadata
        manifest = manifest_in(metadata, source.name)
        sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    for name in ("moves", "result"):
        if names.count(name) != 1:
            raise DataError(f"{source.name} is not a dataset of games: it has no {name} column")
    if sum(sizes) != metadata.num_rows or min(sizes, default=0) < 0:
        raise DataError(f"{source.name} is damaged: its row groups do not add up")
    columns = [name for name in arrow.TYPES if names.count(name) == 1]
    source.foreign |= {f"the column {name!r}" for name in names if name not in columns}
    rules, imported = manifest.rules if manifest else None, arrow.is_imported(manifest, columns)
    return Source(
        source.name,
        manifest,
        rules,
        partial(_pieces, source, metadata, columns, rules, imported),
        imported=imported,
        numbered="game_id" in columns,
        columns=arrow.optional_columns(columns),
        games=metadata.num_rows,
    )


def manifest_in(metadata: Any, name: str) -> Manifest | None:
    stored = (metadata.metadata or {}).get(KEY.encode())
    return None if stored is None else parse_manifest(stored, name)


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
    from connectgen.storage.formats import arrow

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
