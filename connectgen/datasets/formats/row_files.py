"""Files of training rows: `.npz`, `.parquet`, `.csv` and `.jsonl`, written a few rows at a time.

`encode` may run in any worker. `write` takes its results in order, and `finish` ends the file.
"""

import base64
import tempfile
import zipfile
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from connectgen.core.batch import Array, offsets_of
from connectgen.core.errors import DataError, RunError, reporting
from connectgen.core.rows import PADDING, Rows, count_rows, row_bytes
from connectgen.core.version import KEY
from connectgen.datasets.formats import arrow
from connectgen.datasets.formats.interface import Block
from connectgen.datasets.formats.parquet import files as parquet
from connectgen.datasets.formats.parquet import pages
from connectgen.datasets.formats.parquet.blocks import MAGIC, footer, through_pyarrow
from connectgen.datasets.formats.parquet.columns import IN_LIST, KIND_OF, Column, flat, row_groups
from connectgen.datasets.formats.text.tasks import TaskLayout
from connectgen.datasets.manifest import Manifest, manifest_in, parse_manifest
from connectgen.datasets.sidecars import read_sidecar
from connectgen.datasets.writing.blocks import BlockFile

_BY_TOKEN = ("tokens", "boards", "legal", "side", "flips")


class RowForm(NamedTuple):
    """What the arrays alone do not say of how they are written."""

    padding: int = PADDING  # fills the short rows of `tokens`
    tasks: TaskLayout | None = None  # for rows that become text

    def columns(self, rows: Rows) -> list[str]:
        """Their names in a file."""
        return list(self.tasks.table(rows).column_names if self.tasks else rows)


def _by_token(rows: Rows) -> set[str]:
    return rows.keys() & _BY_TOKEN if "tokens" in rows else set()


class RowFile(ABC):
    encodes = True  # or else `encode` passes the rows on as they are
    has_row_groups = False  # so that a few large blocks make a better file than many small ones

    def __init__(self, name: str, file: BinaryIO, like: Rows, form: RowForm, scratch: Path) -> None:
        """`like` has the columns and no rows."""
        self.blocks = BlockFile(name, file)
        self.like = like
        self.form = form
        self.scratch = scratch

    @staticmethod
    @abstractmethod
    def encode(rows: Rows, form: RowForm) -> Any: ...

    def write(self, encoded: Any) -> None:
        self.blocks.append(encoded)

    def finish(self, manifest: Manifest) -> None:
        return


class ParquetRows(RowFile):
    has_row_groups = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.blocks.append(Block(MAGIC))

    @staticmethod
    def encode(rows: Rows, form: RowForm) -> Block:
        if form.tasks or not count_rows(rows) or "player" in rows or len(_by_token(rows)) > 1:
            return through_pyarrow(_to_arrow(rows, form), first=False, compression="zstd")
        columns = [_column(*item, form.padding) for item in rows.items()]
        return row_groups([(columns, count_rows(rows))], first=False, compressed=True)

    def finish(self, manifest: Manifest) -> None:
        """Arrow's own schema is what keeps the boards' sizes fixed."""
        if not self.blocks.indexes:
            self.write(self.encode(self.like, self.form))
        metadata = {KEY: manifest.to_bytes().strip()}
        schema = _to_arrow(self.like, self.form).schema.with_metadata(metadata)
        metadata["ARROW:schema"] = base64.b64encode(schema.serialize())
        self.blocks.append(Block(footer(self.blocks.indexes, metadata)))


class CsvRows(RowFile):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.blocks.append(Block(",".join(self.like).encode() + b"\n"))

    @staticmethod
    def encode(rows: Rows, form: RowForm) -> Block:
        sink = pa.BufferOutputStream()
        options = csv.WriteOptions(include_header=False, quoting_style="none")
        csv.write_csv(_to_arrow(rows, form), sink, options)
        return Block(sink.getvalue())


class JsonRows(RowFile):
    @staticmethod
    def encode(rows: Rows, form: RowForm) -> Block:
        assert form.tasks
        return Block(form.tasks.json_lines(rows))


class NpzRows(RowFile):
    """An array's size comes before its data, so each column waits in a nameless file."""

    encodes = False

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.spools = {name: tempfile.TemporaryFile(dir=self.scratch) for name in self.like}  # noqa: SIM115
        self.count = self.longest = 0

    @staticmethod
    def encode(rows: Rows, form: RowForm) -> Rows:
        return rows

    def write(self, encoded: Rows) -> None:
        self.count += count_rows(encoded)
        if "tokens" in encoded and self.form.padding == PADDING:
            self.longest = max(self.longest, int((encoded["tokens"] != PADDING).any(axis=0).sum()))
        with reporting(RunError, f"write {self.blocks.name}"):
            for name, column in encoded.items():
                self.spools[name].write(np.ascontiguousarray(column).data)

    def finish(self, manifest: Manifest) -> None:
        with (
            reporting(RunError, f"write {self.blocks.name}"),
            zipfile.ZipFile(self.blocks.file, "w") as archive,
        ):
            for name, column in self.like.items():
                with self.spools[name] as spool, _member(archive, name) as member:
                    self._copy(name, column, spool, member)
            with _member(archive, KEY) as member:
                np.save(member, np.array(manifest.to_bytes().decode().strip()))

    def _copy(self, name: str, like: Array, spool: IO[bytes], member: IO[bytes]) -> None:
        trimmed = name in _by_token(self.like) and self.form.padding == PADDING  # to the longest
        shape = (self.longest, *like.shape[2:]) if trimmed else like.shape[1:]
        header = np.lib.format.header_data_from_array_1_0(like) | {"shape": (self.count, *shape)}
        np.lib.format.write_array_header_1_0(member, header | {"fortran_order": False})
        size = row_bytes({name: like})
        spool.seek(0)
        while content := spool.read(max((4 << 20) // size, 1) * size):
            rows = np.frombuffer(content, like.dtype).reshape(-1, *like.shape[1:])
            member.write(rows[:, : self.longest].tobytes() if trimmed else content)


ROW_FILES: dict[str, type[RowFile]] = {
    "npz": NpzRows,
    "parquet": ParquetRows,
    "csv": CsvRows,
    "jsonl": JsonRows,
}


def stored_manifest(path: Path) -> Manifest | None:
    """The manifest of a file of rows, or None if it is missing or another program's."""
    with suppress(DataError, OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        if path.suffix.lower() == ".npz":
            with zipfile.ZipFile(path) as archive, archive.open(f"{KEY}.npy") as member:
                return parse_manifest(str(np.lib.format.read_array(member)).encode(), str(path))
        if path.suffix.lower() == ".parquet":
            with parquet.opened(path, str(path)) as file:
                return manifest_in(file.metadata, str(path))
        return read_sidecar(path) if path.is_file() else None
    return None


def _column(name: str, values: Array, padding: int) -> Column:
    kind = KIND_OF[values.dtype.name]
    if values.ndim == 1:
        return flat(name, kind, values, ranged=values.dtype.kind == "i")
    if name == "tokens":
        filled = values != padding
        (levels, count) = pages.list_levels(offsets_of(filled.sum(1)))
        inner = values[filled]
    else:
        levels = pages.grid_levels(values.shape)
        count = values.size
        inner = values.ravel()
    path = (name, *IN_LIST * (values.ndim - 1))
    encode = pages.single_bytes if inner.dtype in (np.int8, np.uint8) else pages.numbers
    return Column(path, kind, levels, encode(inner, kind.stored), count)


def _member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    return archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True)


def _to_arrow(rows: Rows, form: RowForm) -> Any:
    if form.tasks:
        return form.tasks.table(rows)

    def convert(name: str, column: Array) -> Any:
        if name in _by_token(rows):
            filled = rows["tokens"] != form.padding
            return arrow.lists(column[filled], offsets_of(filled.sum(axis=1)))
        if name == "player":
            return arrow.words((column == "O").astype(np.int32), ("X", "O")).cast(pa.string())
        return arrow.from_numpy(column, column != PADDING if name == "next_move" else None)

    return pa.table([convert(*item) for item in rows.items()], names=list(rows))
