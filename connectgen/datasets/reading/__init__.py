"""From what the user named to batches of games, in two steps.

1. `datasets.py` opens each input as a `Dataset`. `identifying.py` tells it what kind of input a
   name is, and `stated.py` holds what the user said about it. Other people's records go through
   `records.py`, which asks `sorting.py` which files of a folder or an archive to read.
2. `batches.py` streams the games of those datasets in order, from the pieces that `decoding.py`
   decodes in parallel.
"""
