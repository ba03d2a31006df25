"""Pools that run one kind of job on threads, on processes or on a Dask cluster."""
