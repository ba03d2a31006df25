"""Everything on disk: files and folders of games or of training rows.

- `formats/` knows the bytes of each kind of file. It encodes a batch of games as a block, and cuts
  a file into pieces that decode to batches again.
- `writing/` lays those blocks end to end, under a hidden name until the file is whole.
- `folders/` spreads a large dataset over numbered Parquet parts, so that a run can be resumed, or
  shared among machines.
- `reading/` goes the other way. It tells what each input is, picks its format, and streams its
  games in order.

All four share `manifest.py`, the record of what a dataset is and how it was made, and `paths.py`.
A format with no room for the manifest has it in a second file, which `sidecars.py` looks after.
`card.py` describes a finished dataset to people.
"""
