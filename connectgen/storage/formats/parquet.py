"""Parquet: every column of a batch, with the manifest in the file's metadata."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from connectgen.core.batch import Batch, Regrouper
from connectgen.core.errors import DataError
from connectgen.core.numbers import round_size
from connectgen.core.version import KEY
from connectgen.games.spec import Rules
from connectgen.storage.formats import Encoding, arrow
from connectgen.storage.formats.interface import Input, Piece, Source, Totals
from connectgen.storage.manifest import Manifest, parse_manifest

GROUP_MOVES = 1_000_000
GROUP_GAMES = 100_000
SETTINGS = {"write_page_checksum": True, "write_batch_size": 1 << 14}


class Writer:
    """Row groups break at fixed game counts, however the batches arrive."""

    def __init__(self, file: BinaryIO, encoding: Encoding, rules: Rules | None) -> None:
        longest = rules.max_plies if rules else 1000
        self.groups = Regrouper(round_size(min(GROUP_MOVES / longest, GROUP_GAMES)))
        # Without Arrow's own schema, dictionary columns read back as plain strings, and the
        # manifest, which is known only at the end, shows as the schema's metadata.
        self.writer = pq.ParquetWriter(
            file,
            arrow.to_arrow(Batch.of([])).schema,
            store_schema=False,
            compression="snappy",  # moves barely compress: zstd saves 5%, for a fifth more time
            use_dictionary=["moves.list.element", *arrow.SCHEMA.names[1:]],
            column_encoding={"game_id": "DELTA_BINARY_PACKED"},
            write_statistics=["game_id", "plies", "result"],
            **SETTINGS,
        )

    def write(self, chunk: Any) -> None:
        for group in self.groups.add(chunk):
            self.writer.write_batch(arrow.to_arrow(group))

    def finish(self, manifest: Manifest, totals: Totals) -> None:
        for group in self.groups.drain():
            self.writer.write_batch(arrow.to_arrow(group))
        self.writer.add_key_value_metadata({KEY: manifest.to_bytes().strip()})
        self.writer.close()

    def abandon(self) -> None:
        abandon(self.writer)


def abandon(writer: Any) -> None:
    """Close a pyarrow writer whose file may be closed or full, or it complains when collected."""
    with suppress(OSError, ValueError):
        writer.close()
    writer.is_open = False


def read(source: Input) -> Source:
    with opened(source.path, source.name) as file:
        names, metadata = file.schema_arrow.names, file.metadata
    for name in ("moves", "result"):
        if names.count(name) != 1:
            raise DataError(f"{source.name} is not a dataset of games: it has no {name} column")
    manifest = manifest_in(metadata, source.name)
    columns = [name for name in arrow.SCHEMA.names if names.count(name) == 1]
    pieces = partial(_pieces, source, metadata, columns)
    rules = manifest.rules if manifest else None
    return Source(source.name, manifest, rules, pieces, "game_id" in columns)


def manifest_in(metadata: Any, name: str) -> Manifest | None:
    stored = (metadata.metadata or {}).get(KEY.encode())
    return None if stored is None else parse_manifest(stored, name)


@contextmanager
def opened(path: Path, name: str, **options: Any) -> Iterator[Any]:
    try:
        with pa.OSFile(str(path)) as file:  # never a URI, whatever the name looks like
            yield pq.ParquetFile(file, pre_buffer=False, page_checksum_verification=True, **options)
    except (OSError, UnicodeError, pa.ArrowException) as error:
        cause = str(error).strip().partition("\n")[0]
        raise DataError(f"{name} is damaged, cut short or not Parquet: {cause}") from None


def _pieces(source: Input, metadata: Any, columns: list[str]) -> Iterator[Piece]:
    words = [name for name in arrow.WORD_COLUMNS if name in columns]
    reopened = partial(opened, source.path, source.name, metadata=metadata, read_dictionary=words)

    def decode(group: int) -> Batch:
        with reopened() as file:
            return arrow.from_arrow(file.read_row_group(group, columns, use_threads=False))

    for group in range(metadata.num_row_groups):
        stored = metadata.row_group(group)
        values = max(stored.column(column).num_values for column in range(stored.num_columns))
        if values > 4 * GROUP_MOVES:  # another tool's, and too large to take at once
            with reopened() as file:
                size = max(GROUP_MOVES * stored.num_rows // values, 1)
                for part in file.iter_batches(size, [group], columns):
                    yield Piece(partial(arrow.from_arrow, part), part.num_rows)
        elif stored.num_rows:
            yield Piece(partial(decode, group), stored.num_rows)
