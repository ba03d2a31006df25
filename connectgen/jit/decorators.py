"""How code is compiled. The rest of the package uses these decorators, not numba's.

Jitted code allocates nothing and counts no references: Python hands it every buffer. It checks
no bounds either, so whatever comes from a user is validated before it reaches a kernel.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from connectgen.core.environment import CACHE_DIR
from connectgen.core.errors import log
from connectgen.jit import internals
from connectgen.jit.cache import cache_folder, cache_for

F = TypeVar("F", bound=Callable[..., Any])
NUMBA_VERSION: str = numba.__version__


_OPTIONS: dict[str, Any] = {
    **internals.NO_REFERENCE_COUNTS,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_HELPER_OPTIONS = _OPTIONS | {
    "no_cpython_wrapper": True,
    "pipeline_class": internals.HelperCompiler,
    "forceinline": False,  # stated, or a helper would inherit these from its first caller
    "fastmath": False,
}


def jitted(function: F, **options: Any) -> F:
    """A function that only jitted code calls. Every integer argument arrives as an int64.

    So it is compiled once for each game, not for each width and constant that it is passed.
    Recursion depends on that: with two signatures it crashes when loaded from the cache.
    """
    dispatcher = numba.njit(**_HELPER_OPTIONS | options)(function)
    internals.convert_arguments(dispatcher, _widen)
    internals.set_cache(dispatcher, cache_for(function, is_kernel=False))
    return cast(F, dispatcher)


def _widen(kind: Any) -> Any:
    return numba.int64 if isinstance(kind, numba.types.Integer) else numba.types.unliteral(kind)


def inlined(function: F) -> F:
    """Like `jitted`, and copied into its callers, as suits the steps of a hot loop."""
    return jitted(function, forceinline=True)


def vectorised(function: F) -> F:
    """Like `jitted`, and free to reorder floating-point sums, so that loops can use SIMD."""
    return jitted(function, fastmath=True)


def kernel(function: F) -> F:
    """An entry point from Python: it releases the GIL, and is cached on disk."""
    dispatcher = numba.njit(nogil=True, pipeline_class=internals.KernelCompiler, **_OPTIONS)(
        function
    )
    internals.set_cache(dispatcher, cache_for(function, is_kernel=True))
    return cast(F, dispatcher)


def fixed_for(kernel: F, *examples: Any) -> F:
    """A kernel that trusts its arguments to have the types of these, which saves 10 µs a call."""
    dispatcher: Any = kernel
    return cast(F, dispatcher.compile(tuple(map(numba.typeof, examples))))


@cache
def announce_compiling() -> None:
    """Say, once, why the first use of a game or player is slow."""
    cure = f"set {CACHE_DIR} to a writable folder to keep the result"
    outlook = "later runs start at once" if cache_folder() else cure
    log.info("Compiling for first use; %s.", outlook)


class _CompileListener(event.Listener):  # type: ignore[misc]
    """Hears from numba when it starts and ends compiling a function."""

    depth = 0  # compiling a function compiles those that it calls

    def on_start(self, compiling: Any) -> None:
        self.depth += 1
        if compiling.data["dispatcher"].__module__.startswith("connectgen"):
            announce_compiling()

    def on_end(self, compiling: Any) -> None:
        self.depth -= 1


_LISTENER = _CompileListener()
event.register("numba:compile", _LISTENER)


def is_compiling() -> bool:
    """Return whether some thread is compiling at this moment."""
    return _LISTENER.depth > 0
