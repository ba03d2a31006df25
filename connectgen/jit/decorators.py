"""How code is compiled. The rest of the package uses these decorators, not numba's.

A *kernel* is a compiled function that Python calls. A *helper* is one that only jitted code calls.

Jitted code allocates nothing and counts no references: Python hands it every buffer. It checks
no bounds either, so whatever comes from a user is validated before it reaches a kernel.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba

from connectgen.core.environment import CACHE_DIR
from connectgen.core.errors import log
from connectgen.jit import internals
from connectgen.jit.cache import cache_folder, cache_for

F = TypeVar("F", bound=Callable[..., Any])
NUMBA_VERSION: str = numba.__version__


_OPTIONS: dict[str, Any] = {
    **internals.NO_REFERENCE_COUNTS,
    "error_model": "numpy",  # so a division is not tested for zero
    "no_cfunc_wrapper": True,
}
_KERNEL_OPTIONS = _OPTIONS | {"nogil": True, "pipeline_class": internals.KernelCompiler}
_HELPER_OPTIONS = _OPTIONS | {
    "no_cpython_wrapper": True,
    "pipeline_class": internals.HelperCompiler,
    "forceinline": False,  # stated, or a helper would inherit these from its first caller
    "fastmath": False,
}


def jitted(function: F, **options: Any) -> F:
    """Compile a helper, which only jitted code calls. Every integer argument arrives as an int64.

    So it is compiled once for each game, not for each width and constant that it is passed.
    Recursion depends on that: with two signatures it crashes when loaded from the cache.
    """
    dispatcher = numba.njit(function, **_HELPER_OPTIONS | options)
    internals.convert_arguments(dispatcher, _widen)
    internals.set_cache(dispatcher, cache_for(function, is_kernel=False))
    return cast(F, dispatcher)


def _widen(kind: Any) -> Any:
    """Return the type that a helper takes an argument as: int64 for any integer, and no literal."""
    return numba.int64 if isinstance(kind, numba.types.Integer) else numba.types.unliteral(kind)


def inlined(function: F) -> F:
    """Compile a helper that is copied into its callers, as suits the steps of a hot loop."""
    return jitted(function, forceinline=True)


def vectorised(function: F) -> F:
    """Compile a helper that may reorder floating-point sums, so that its loops can use SIMD."""
    return jitted(function, fastmath=True)


def kernel(function: F) -> F:
    """Compile an entry point from Python. It releases the GIL, and is cached on disk."""
    dispatcher = numba.njit(function, **_KERNEL_OPTIONS)
    internals.set_cache(dispatcher, cache_for(function, is_kernel=True))
    return cast(F, dispatcher)


def fixed_for(kernel: F, *examples: Any) -> F:
    """Return a kernel that trusts its arguments to have the examples' types: 10 µs less a call."""
    dispatcher: Any = kernel
    return cast(F, dispatcher.compile(tuple(map(numba.typeof, examples))))


@cache
def announce_compiling() -> None:
    """Say, once, why the first use of a game or player is slow."""
    cure = f"set {CACHE_DIR} to a writable folder to keep the result"
    outlook = "later runs start at once" if cache_folder() else cure
    log.info("Compiling for first use; %s.", outlook)


_LISTENER = internals.CompileListener(announce_compiling)


def is_compiling() -> bool:
    """Return whether some thread is compiling at this moment."""
    return _LISTENER.depth > 0


def seconds_compiling() -> float:
    """Return the time that this process has spent on compiling."""
    return _LISTENER.seconds
