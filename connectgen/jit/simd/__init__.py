"""SIMD vectors as numba types, and operations on them.

`blocks.py` handles 64 cells or scores of one game at once. `wide.py` handles a word, and `lanes.py`
a byte, of each of many games. Those two make their types with `vectors.py`.
"""
