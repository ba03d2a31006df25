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

_BY_TOKEN = ("tokens", "boards", "legal", "side", "flips")  # in rows of whole games
_COPIED_BYTES = 4 << 20  # at a time, into an `.npz`


class RowForm(NamedTuple):
    """What the arrays alone do not say of how they are written."""

    padding: int = PADDING  # fills the short rows of `tokens`
    tasks: TaskLayout | None = None  # for rows that become text

    def columns(self, rows: Rows) -> list[str]:
        """Return the names that these rows' columns have in a file."""
        return list(self.tasks.table(rows).column_names if self.tasks else rows)


def _by_token(rows: Rows) -> set[str]:
    """Return the names of the columns that have an entry for each token, and are padded alike."""
    return rows.keys() & _BY_TOKEN if "tokens" in rows else set()


class RowFile(ABC):
    """A file of rows that is being written. Each format is a subclass."""

    encodes = True  # or else `encode` passes the rows on as they are
    has_row_groups = False  # so that a few large blocks make a better file than many small ones

    def __init__(self, name: str, file: BinaryIO, like: Rows, form: RowForm, scratch: Path) -> None:
        """Begin a file. `like` has the columns and no rows, and `scratch` is a folder to use."""
        self.blocks = BlockFile(name, file)
        self.like = like
        self.form = form
        self.scratch = scratch
        self._begin()

    def _begin(self) -> None:  # noqa: B027
        """Write whatever comes before the rows."""

    @staticmethod
    @abstractmethod
    def encode(rows: Rows, form: RowForm) -> Any:
        """Encode some rows for `write`. Any worker may do this."""

    def write(self, encoded: Any) -> None:
        """Append what `encode` has returned."""
        self.blocks.append(encoded)

    def finish(self, manifest: Manifest) -> None:  # noqa: B027
        """End the file, with the manifest in it if the format has a place for one."""


class ParquetRows(RowFile):
    """Parquet, with a row group for each block. Padding is left out of lists of tokens."""

    has_row_groups = True

    def _begin(self) -> None:
        """Write Parquet's first four bytes."""
        self.blocks.append(Block(MAGIC))

    @staticmethod
    def encode(rows: Rows, form: RowForm) -> Block:
        """Encode the rows as a row group.

        Our own encoder is faster than pyarrow's, but here it takes no strings, and no nested lists
        of varying length. Rows that have those go through pyarrow.
        """
        has_strings = form.tasks or "player" in rows
        if has_strings or not count_rows(rows) or len(_by_token(rows)) > 1:
            return through_pyarrow(_to_arrow(rows, form), first=False)
        columns = [_column(name, values, form.padding) for name, values in rows.items()]
        return row_groups([(columns, count_rows(rows))], first=False, compressed=True)

    def finish(self, manifest: Manifest) -> None:
        """Write the footer. It has Arrow's schema too, which keeps the boards' sizes fixed."""
        if not self.blocks.indexes:
            self.write(self.encode(self.like, self.form))
        metadata = {KEY: manifest.to_bytes().strip()}
        schema = _to_arrow(self.like, self.form).schema.with_metadata(metadata)
        metadata["ARROW:schema"] = base64.b64encode(schema.serialize())
        self.blocks.append(Block(footer(self.blocks.indexes, metadata)))


class CsvRows(RowFile):
    """CSV with a header line, for rows whose columns are all flat."""

    def _begin(self) -> None:
        """Write the names of the columns."""
        self.blocks.append(Block(",".join(self.like).encode() + b"\n"))

    @staticmethod
    def encode(rows: Rows, form: RowForm) -> Block:
        """Encode the rows as lines, with no quotes."""
        sink = pa.BufferOutputStream()
        options = csv.WriteOptions(include_header=False, quoting_style="none")
        csv.write_csv(_to_arrow(rows, form), sink, options)
        return Block(sink.getvalue())


class JsonRows(RowFile):
    """JSON Lines, for the tasks of language models."""

    @staticmethod
    def encode(rows: Rows, form: RowForm) -> Block:
        """Encode each row as a line with one object."""
        assert form.tasks
        return Block(form.tasks.json_lines(rows))


class NpzRows(RowFile):
    """A zip archive with an `.npy` array for each column, and one for the manifest.

    An array's shape comes before its data, and is known only at the end. So each column waits in a
    *spool*, a nameless temporary file.
    """

    encodes = False

    def _begin(self) -> None:
        """Open a spool for each column."""
        self.spools = {name: tempfile.TemporaryFile(dir=self.scratch) for name in self.like}  # noqa: SIM115
        self.count = 0  # of rows
        self.longest = 0  # the most tokens in a row

    @staticmethod
    def encode(rows: Rows, form: RowForm) -> Rows:
        """Return the rows as they are, since `.npy` holds an array's own bytes."""
        return rows

    def write(self, encoded: Rows) -> None:
        """Append each column to its spool."""
        self.count += count_rows(encoded)
        if "tokens" in encoded:
            places_used = (encoded["tokens"] != PADDING).any(axis=0)
            self.longest = max(self.longest, int(places_used.sum()))
        with reporting(RunError, f"write {self.blocks.name}"):
            for name, column in encoded.items():
                self.spools[name].write(np.ascontiguousarray(column).data)

    def finish(self, manifest: Manifest) -> None:
        """Write the whole archive from the spools."""
        with (
            reporting(RunError, f"write {self.blocks.name}"),
            zipfile.ZipFile(self.blocks.file, "w") as archive,
        ):
            for name, spool in self.spools.items():
                with spool, _member(archive, name) as member:
                    self._copy(name, spool, member)
            with _member(archive, KEY) as member:
                np.save(member, np.array(manifest.to_bytes().decode().strip()))

    def _copy(self, name: str, spool: IO[bytes], member: IO[bytes]) -> None:
        """Write a spooled column as an `.npy` array.

        Rows of tokens are cut to the longest, unless the vocabulary has a padding of its own.
        """
        like = self.like[name]
        trimmed = name in _by_token(self.like) and self.form.padding == PADDING
        shape = (self.longest, *like.shape[2:]) if trimmed else like.shape[1:]
        header = np.lib.format.header_data_from_array_1_0(like)
        header.update(shape=(self.count, *shape), fortran_order=False)
        np.lib.format.write_array_header_1_0(member, header)
        size = row_bytes({name: like})
        spool.seek(0)
        while content := spool.read(max(_COPIED_BYTES // size, 1) * size):
            rows = np.frombuffer(content, like.dtype).reshape(-1, *like.shape[1:])
            member.write(rows[:, : self.longest].tobytes() if trimmed else content)


ROW_FILES: dict[str, type[RowFile]] = {
    "npz": NpzRows,
    "parquet": ParquetRows,
    "csv": CsvRows,
    "jsonl": JsonRows,
}


def stored_manifest(path: Path) -> Manifest | None:
    """Return the manifest of a file of rows, or None if it has none or is another program's."""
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
    """Encode a column of numbers for Parquet. Further axes become nested lists."""
    kind = KIND_OF[values.dtype.name]
    if values.ndim == 1:
        return flat(name, values.dtype.name, values, ranged=values.dtype.kind == "i")
    if name == "tokens":
        filled = values != padding
        levels, count = pages.list_levels(offsets_of(filled.sum(1)))
        inner = values[filled]
    else:
        levels = pages.grid_levels(values.shape)
        count = values.size
        inner = values.ravel()
    path = (name, *IN_LIST * (values.ndim - 1))
    encode = pages.single_bytes if inner.dtype in (np.int8, np.uint8) else pages.numbers
    return Column(path, kind, levels, encode(inner, kind.stored), count)


def _member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    """Open a new array in an archive. Its date is fixed, so equal rows give equal bytes."""
    return archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True)


def _to_arrow(rows: Rows, form: RowForm) -> Any:
    """Convert rows to an Arrow table, with the types that they have in a file."""
    if form.tasks:
        return form.tasks.table(rows)

    def convert(name: str, column: Array) -> Any:
        """Convert one column. Padding is left out of lists, and is null in `next_move`."""
        if name in _by_token(rows):
            filled = rows["tokens"] != form.padding
            return arrow.lists(column[filled], offsets_of(filled.sum(axis=1)))
        if name == "player":
            return arrow.words((column == "O").astype(np.int32), ("X", "O")).cast(pa.string())
        return arrow.from_numpy(column, column != PADDING if name == "next_move" else None)

    return pa.table({name: convert(name, column) for name, column in rows.items()})
