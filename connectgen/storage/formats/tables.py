"""Files of training rows: `.npz`, `.parquet` and `.csv`, written a few rows at a time."""

from typing import Any, BinaryIO, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from connectgen.core.batch import PADDING, Array, Rows, offsets_of
from connectgen.core.version import KEY
from connectgen.storage.formats import arrow
from connectgen.storage.formats.parquet import SETTINGS, abandon
from connectgen.storage.manifest import Manifest

GROUP_BYTES = 16 << 20


class TableWriter(Protocol):
    def write(self, rows: Rows) -> None: ...

    def finish(self, manifest: Manifest) -> None: ...

    def abandon(self) -> None: ...


class NpzWriter:
    """Holds everything in memory, so it must be told the number of rows and the longest game."""

    def __init__(self, file: BinaryIO, like: Rows, count: int, longest: int) -> None:
        self.file, self.filled = file, 0
        self.arrays = {
            name: np.empty((count, *column.shape[1:]), column.dtype)
            for name, column in like.items()
        }
        if "tokens" in like:
            self.arrays["tokens"] = np.full((count, longest), PADDING, np.int16)

    def write(self, rows: Rows) -> None:
        count = len(next(iter(rows.values())))
        for name, column in rows.items():
            target = self.arrays[name][self.filled : self.filled + count]
            target[tuple(map(slice, column.shape))] = column[tuple(map(slice, target.shape))]
        self.filled += count

    def finish(self, manifest: Manifest) -> None:
        np.savez(self.file, allow_pickle=False, **self.arrays)

    def abandon(self) -> None:
        pass


class ParquetWriter:
    def __init__(self, file: BinaryIO, like: Rows) -> None:
        self.writer = pq.ParquetWriter(file, _to_arrow(like).schema, compression="zstd", **SETTINGS)
        self.waiting: list[Any] = []
        self.size = 0

    def write(self, rows: Rows) -> None:
        self.waiting.append(_to_arrow(rows))
        self.size += sum(column.nbytes for column in rows.values())
        if self.size >= GROUP_BYTES:
            self._flush()

    def _flush(self) -> None:
        if self.size:
            self.writer.write_table(pa.Table.from_batches(self.waiting))
        self.waiting, self.size = [], 0

    def finish(self, manifest: Manifest) -> None:
        self._flush()
        self.writer.add_key_value_metadata({KEY: manifest.to_bytes().strip()})
        self.writer.close()

    def abandon(self) -> None:
        abandon(self.writer)


class CsvWriter:
    def __init__(self, file: BinaryIO, like: Rows) -> None:
        self.file = file
        file.write(",".join(like).encode() + b"\n")

    def write(self, rows: Rows) -> None:
        options = csv.WriteOptions(include_header=False, quoting_style="none")
        csv.write_csv(_to_arrow(rows), self.file, options)

    def finish(self, manifest: Manifest) -> None:
        pass

    def abandon(self) -> None:
        pass


def _to_arrow(rows: Rows) -> Any:
    def convert(name: str, column: Array) -> Any:
        if name == "tokens":
            filled = column != PADDING
            return arrow.lists(column[filled], offsets_of(filled.sum(axis=1)))
        if name == "player":
            return arrow.words((column == "O").astype(np.int32), ("X", "O")).cast(pa.string())
        return arrow.from_numpy(column, column != PADDING if name == "next_move" else None)

    return pa.record_batch([convert(*item) for item in rows.items()], names=list(rows))
