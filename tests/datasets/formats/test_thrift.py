"""Thrift's compact protocol, against the footers that pyarrow writes."""

from io import BytesIO

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from connectgen.datasets.formats.parquet import thrift
from connectgen.datasets.formats.parquet.blocks import read_footer


def pyarrows_footer(columns):
    """Return the footer of a file with so many columns of lists, and one of small integers."""
    table = {f"list{n}": [[1.5], []] for n in range(columns)}
    table["small"] = pa.array([1, None], pa.uint8())
    file = BytesIO()
    pq.write_table(pa.table(table), file)
    return read_footer(file)


@pytest.mark.parametrize("columns", [0, 13, 14, 200])  # a list of 15 or more has a longer header
def test_a_footer_is_written_back_as_it_was_read(columns):
    footer = pyarrows_footer(columns)
    metadata = thrift.decoded(BytesIO(footer), "FileMetaData")
    assert thrift.encoded("FileMetaData", metadata) == footer


def test_declared_fields_are_read_by_name():
    metadata = thrift.decoded(BytesIO(pyarrows_footer(0)), "FileMetaData")
    assert metadata["schema"][1]["logicalType"]["INTEGER"]["isSigned"] is False


def test_an_offset_moves_with_its_block():
    group = thrift.template("RowGroup", {"num_rows": 3, "file_offset": thrift.Offset(4)})
    moved = thrift.decoded(BytesIO(thrift.filled(group, 2**40)), "RowGroup")
    assert moved == {"num_rows": 3, "file_offset": 2**40 + 4}
