"""Reading feature tables: ours from `export --as features`, and hand-kept ones of that layout.

A feature table is CSV or Parquet, with a row for each position. For each cell N, counted from 1, it
has the columns `N_played`, `N_threat` and `N_win`. It also has the columns `win` and `next_move`.
"""

import csv
import io
import re
from itertools import islice
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from connectgen.core.batch import Array
from connectgen.core.errors import DataError, reporting
from connectgen.datasets.formats import arrow
from connectgen.datasets.formats.interface import Damage
from connectgen.datasets.formats.parquet import files as parquet
from connectgen.datasets.formats.text.common import MAX_TITLE_LINES
from connectgen.datasets.manifest import Manifest, manifest_in
from connectgen.datasets.sidecars import read_sidecar

# The line with the columns' names. Titles may come before it.
_HEADER = re.compile(
    rb"""
    (?: ^ | (?<=[\r\n]) )                 # the start of a line
    [^\r\n]*? \b1_played "? [ ]*          # up to the first cell's column
    (?P<delimiter> [,;\t] ) [^\r\n]*
    """,
    re.IGNORECASE | re.VERBOSE,
)
_HEAD_BYTES = 65_536  # the header must lie within these
_ROWS_A_READ = 10_000


class FeatureTable(NamedTuple):
    """The columns of a feature table, checked and gathered into arrays."""

    manifest: Manifest | None
    played: Array  # by row and cell: +1 X, -1 O
    won: Array  # by row: whether the move that was just made won
    threat: Array  # by row and cell: whether it would complete a line for the mover's opponent
    win: Array  # the same, for the mover
    next_move: Array  # a cell from 1, or 0 for none


def is_feature_table(path: Path) -> bool:
    """Return whether a file is a feature table, going by its column `1_played`."""
    if not path.is_file():
        return False
    if path.suffix.lower() == ".parquet":
        with parquet.opened(path, str(path)) as file:
            return "1_played" in file.schema_arrow.names
    with reporting(DataError, f"read {path}"), path.open("rb") as file:
        return b"1_played" in file.read(_HEAD_BYTES).lower()


def read_feature_table(path: Path, most: int) -> FeatureTable:
    """Read at most the first `most` rows of a feature table. A blank row becomes zeros."""
    if path.suffix.lower() == ".parquet":
        with parquet.opened(path, str(path)) as file:
            manifest = manifest_in(file.metadata, str(path))
            batches = islice(file.iter_batches(min(most, _ROWS_A_READ)), ceil(most / _ROWS_A_READ))
            table = pa.Table.from_batches(batches, file.schema_arrow).slice(0, most)
    else:
        table = _read_csv(path, most)
        manifest = read_sidecar(path)
    cells = sum(bool(re.fullmatch(r"\d+_played", name)) for name in table.column_names)

    def numbers(name: str) -> Array:
        """Return a column as floats, with NaN for a blank."""
        if table.column_names.count(name) != 1:
            raise DataError(f"{path} is not a whole feature table: it needs one column {name}")
        try:
            return arrow.to_numpy(table[name].cast("float32"), missing=np.nan)
        except pa.ArrowException as error:
            raise DataError(f"{path}, column {name}: {error}") from None

    empty_rows = np.isnan(numbers("win")) & np.isnan(numbers("1_played"))

    def column(name: str, low: int, high: int) -> Array:
        """Return a column of whole numbers from `low` to `high`."""
        values = numbers(name)
        may_be_blank = True if name == "next_move" else empty_rows
        filled = np.where(np.isnan(values) & may_be_blank, 0, values)
        try:
            return arrow.in_range(arrow.from_numpy(filled), name, low, high).astype(np.int16)
        except Damage as damage:
            raise DataError(f"{path}, data row {damage.game + 1}: {damage.cause}") from None

    def plane(suffix: str, low: int) -> Array:
        """Return the columns `N_suffix`, by row and cell. Their values are from `low` to 1."""
        columns = [column(f"{cell + 1}_{suffix}", low, 1) for cell in range(max(cells, 1))]
        return np.stack(columns, axis=1).astype(np.int8)

    return FeatureTable(
        manifest,
        played=plane("played", -1),
        won=column("win", 0, 1) > 0,
        threat=plane("threat", 0) > 0,
        win=plane("win", 0) > 0,
        next_move=column("next_move", 0, cells),
    )


def _read_csv(path: Path, most: int) -> pa.Table:
    """Parse a CSV file from its header on, as far as `most` rows, or a few more.

    A spreadsheet may have added titles and spaces, and changed the delimiter and the names' case.
    """
    # Latin-1 keeps every byte, and text mode finds any kind of line end.
    with reporting(DataError, f"read {path}"), path.open(encoding="latin-1") as file:
        lines = (line for line in file if line.strip())
        text = "".join(islice(lines, most + MAX_TITLE_LINES)).encode("latin-1")
    header = _HEADER.search(text[:_HEAD_BYTES])
    if not header:
        raise DataError(f"{path} is not a feature table: commas, semicolons or tabs must divide it")
    delimiter = header["delimiter"].decode()
    names = next(csv.reader([header[0].decode("utf-8-sig", "replace")], delimiter=delimiter))
    options = pyarrow.csv.ParseOptions(
        delimiter=delimiter,
        # Spreadsheets leave short rows of nothing but delimiters.
        invalid_row_handler=lambda row: "error" if row.text.strip(" \t,;") else "skip",
    )
    try:
        return pyarrow.csv.read_csv(
            io.BytesIO(text[header.start() :].replace(b" ", b"")),
            pyarrow.csv.ReadOptions(
                column_names=[name.strip().lower() for name in names],
                skip_rows=1,
                use_threads=False,
            ),
            options,
        )
    except pa.ArrowException as error:
        raise DataError(f"{path}: {str(error)[:200]}") from None
