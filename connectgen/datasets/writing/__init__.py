"""From batches of games to files that are replaced safely.

- `outputs` opens the files that a command was asked for, and hands each batch to all of them.
- `blocks` encodes batches, on any worker, and lays the results end to end in a file.
- `staging` keeps a file under a hidden name until it is whole.
"""
