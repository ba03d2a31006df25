"""SIMD vectors as numba types, and operations on them."""
