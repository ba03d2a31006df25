"""The compiler's plumbing. Nothing outside this folder touches numba or LLVM.

Code is compiled by the decorators in `decorators.py`, and kept on disk by `cache.py`. It works on
records (`records.py`) and on NamedTuples with methods (`methods.py`), with the integer operations
of `scalar.py`, the vectors of `simd/` and the random numbers of `rng.py`. `internals.py` holds
what is private to numba, and `diagnosis.py` shortens numba's errors.
"""
