"""Parquet, which is written by an encoder of our own, for speed, and read through pyarrow.

A file is its row groups and then a footer. A row group has a column chunk for each column, and a
column chunk is made of pages. From the top down:

- `files` turns a batch of games into columns, and reads files back.
- `blocks` writes the footer, over row groups that workers have encoded apart.
- `columns` lays column chunks end to end as row groups, and describes them for the footer.
- `pages` encodes the values of one column.
- `thrift` serialises the page headers and the footer, whose structs are in `definitions`.

The specification is at https://github.com/apache/parquet-format.
"""
