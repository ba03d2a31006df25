"""What every other layer shares.

Games travel as a `Batch` (`batch.py`), with the codes in `endings.py`, and training data as `Rows`
(`rows.py`). `errors.py` has the errors and the log, and `stop.py` ends long searches. `numbers.py`,
`text_files.py` and `environment.py` read what people write, and `version.py` has the versions.
"""
