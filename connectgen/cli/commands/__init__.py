"""A module for each command.

A command is a function whose parameters are its options, and whose docstring is its `--help`. In
that, `\\b` keeps the lines of the next paragraph from being wrapped. It imports its job only when
it runs, because numba takes longer to import than `--help` may take.
"""
