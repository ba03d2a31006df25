"""How code is compiled. The rest of the package uses these decorators, not numba's.

Jitted code allocates nothing and counts no references: Python hands it every buffer. It checks
no bounds either, so whatever comes from a user is validated before it reaches a kernel.
"""

import logging
import secrets
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.compiler import Compiler

from connectgen.core.environment import CACHE_DIR
from connectgen.jit.cache import KernelCache, cache_folder

F = TypeVar("F", bound=Callable[..., Any])
NUMBA_VERSION: str = numba.__version__


class _Compiler(Compiler):  # type: ignore[misc]
    """Gives each function's machine code a name that no other process will give.

    numba names it by counters, which start again in every process. Cached code for two boards could
    then share a name, and a process that loaded both would run one board's code on the other.
    """

    def _compile_bytecode(self) -> Any:
        self.state.func_id.unique_id = secrets.randbits(64)
        return super()._compile_bytecode()


class _HelperCompiler(_Compiler):
    """Leaves optimising a helper, and making its machine code, to the kernels that call it.

    numba would do both again at every level of calls, which more than doubles the first use's wait.
    """

    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        library = target.codegen().create_library("helper")
        library._optimize_final_module = partial(self._set_aside, library)
        super().__init__(typing, target, library, *rest)

    @staticmethod
    def _set_aside(library: Any) -> None:
        library._shared_module = library._final_module.clone()
        for module, linkage in (
            (library._shared_module, "linkonce_odr"),
            (library._final_module, "available_externally"),
        ):
            for function in module.functions:
                if not function.is_declaration:
                    function.linkage = linkage


_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
HELPER_OPTIONS = _OPTIONS | {
    "no_cpython_wrapper": True,
    "pipeline_class": _HelperCompiler,
    "forceinline": False,  # stated, or a helper would inherit these from its first caller
    "fastmath": False,
}


def jitted(function: F, **options: Any) -> F:
    """A function that only jitted code calls. Every integer argument arrives as an int64.

    So it is compiled once for each game, not for each width and constant that it is passed.
    Recursion depends on that: with two signatures it crashes when loaded from the cache.
    """
    dispatcher = numba.njit(**HELPER_OPTIONS | options)(function)
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, named: resolve(tuple(map(_widen, args)), named)
    return cast(F, dispatcher)


def _widen(kind: Any) -> Any:
    return numba.int64 if isinstance(kind, numba.types.Integer) else numba.types.unliteral(kind)


def inlined(function: F) -> F:
    """Like `jitted`, for the steps of a hot loop."""
    return jitted(function, forceinline=True)


def vectorised(function: F) -> F:
    """Like `jitted`, with leave to reorder floating-point sums."""
    return jitted(function, fastmath=True)


def kernel(function: F) -> F:
    """An entry point from Python: it releases the GIL, and is cached on disk."""
    dispatcher = numba.njit(nogil=True, pipeline_class=_Compiler, **_OPTIONS)(function)
    dispatcher._compilation_chain_init_hook = lambda: None  # searches all packages for extensions
    if folder := cache_folder():
        dispatcher._cache = KernelCache(folder, function)
    return cast(F, dispatcher)


def fixed_for(kernel: F, *examples: Any) -> F:
    """A kernel that trusts its arguments to have the types of these, which saves 10 µs a call."""
    dispatcher: Any = kernel
    return cast(F, dispatcher.compile(tuple(map(numba.typeof, examples))))


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says, once, why the first use of a game or player is slow."""

    said = False

    def on_start(self, compiling: Any) -> None:
        if not self.said and compiling.data["dispatcher"].__module__.startswith("connectgen"):
            self.said = True
            outlook = (
                "later runs start at once"
                if cache_folder()
                else f"set {CACHE_DIR} to a writable folder to keep the result"
            )
            logging.getLogger(__name__).info("Compiling for first use; %s.", outlook)

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
