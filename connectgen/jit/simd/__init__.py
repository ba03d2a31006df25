"""SIMD vectors as numba types, and operations on them.

`blocks.py` handles 64 cells or scores of one game at once. The next two handle many games at once:
`wide.py` has 64 bits for each, and `lanes.py` a byte. Both make their types with `vectors.py`.
"""
