"""Pools that run one kind of job on threads, on processes or on a Dask cluster.

`pool.py` has the interface, and chooses between `threads.py` and `processes.py`, whose children run
`worker.py`. `cluster.py` is the pool on Dask. `limits.py` finds what this machine allows.
"""
