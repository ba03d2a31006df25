"""What trains: `master`'s patterns, networks, and the classic Q-table and MLP.

Each learner stands alone: `patterns.py`, `net/`, and the two in `classic/`. They share three files.
`output.py` guards the model's file and keeps a checkpoint beside it, `recorded.py` reads the games
of `--from`, and `calibration.py` makes a finished `master`'s values into expected results.
"""
