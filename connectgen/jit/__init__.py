"""The compiler's plumbing. Nothing outside this folder touches numba or LLVM."""
