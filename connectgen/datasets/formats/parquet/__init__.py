"""Parquet: an encoder of our own, for speed, and reading through pyarrow."""
