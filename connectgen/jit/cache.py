"""Compiled functions on disk, a file each: kernels as machine code, and helpers as LLVM's bitcode.

A *kernel* is a compiled function that Python calls, and a *helper* one that only jitted code calls.
The same folder holds *stamps*: empty files whose names record that something has been checked.

A file is named by a digest of all that its code depends on, so it cannot go stale. It starts with
a checksum, so damage only costs another compile. numba's own cache offers neither.
"""

import hashlib
import os
import re
import secrets
import sys
import sysconfig
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs

from connectgen.core.environment import CACHE_DIR, setting
from connectgen.jit import internals
from connectgen.jit.internals import NullCache

UNUSED_SECONDS = 30 * 86_400  # after which an entry is removed

_CHECKSUM_BYTES = 4
# An unindented import, as two groups: what follows any `from`, and what follows `import`.
# A newline is found several times as fast as `^`, and every start searches some eighty files.
_IMPORT = re.compile(r"\n(?:from ([\w.]+) )?import (\([^)]*\)|.*)")
_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_CONSTANTS = (int, float, np.generic, np.ndarray, np.dtype, tuple)  # what numba freezes into code
_ENTRY = re.compile(r"[0-9a-f]{32}\.(kernel\w*|stamp)")  # our files, and any drafts of them
_STAMPS: set[str] = set()  # this process's own, in case the folder cannot be written


@cache
def cache_folder() -> Path | None:
    """Return the cache directory, or None if it cannot be written."""
    folder = Path(setting(CACHE_DIR) or platformdirs.user_cache_dir("connectgen")).absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


def leave_stamp(facts: str) -> None:
    """Record that something holds, such as that a game's code has passed its check."""
    _STAMPS.add(facts)
    if folder := cache_folder():
        with suppress(OSError):
            _entry(folder, facts, "stamp").touch()


def has_stamp(facts: str) -> bool:
    """Return whether any process has left a stamp for just these facts."""
    folder = cache_folder()
    if folder and _entry(folder, facts, "stamp").exists():
        leave_stamp(facts)  # afresh, so that it is not pruned
    return facts in _STAMPS


def _entry(folder: Path, facts: str, suffix: str) -> Path:
    """Return the path of the entry that these facts name."""
    return folder / f"{hashlib.sha256(facts.encode()).hexdigest()[:32]}.{suffix}"


class _NotCompiled(Exception):
    """Stops the work of `is_compiled` at a function that the cache lacks."""


_ONLY_LOADING = ContextVar("only_loading", default=False)


def is_compiled(work: Callable[[], object]) -> bool:
    """Return whether the cache has every kernel that `work` calls, and compile none."""
    token = _ONLY_LOADING.set(True)
    try:
        work()
    except _NotCompiled:
        return False
    finally:
        _ONLY_LOADING.reset(token)
    return True


def cache_for(function: Callable[..., Any], is_kernel: bool) -> NullCache:
    """Return a function's cache, or one that keeps nothing.

    A helper is cached only if its source file determines its code. That is not so of a closure,
    whose captured values are compiled into it.
    """
    if is_kernel:
        source_digest(function.__module__)  # now, while the files are those that were imported
    else:
        is_in_source = function.__code__.co_filename.endswith(".py") and not function.__closure__
        if not (is_in_source and _is_followed(function.__module__)):
            return NullCache()
    folder = cache_folder()
    return _Cache(folder, function, is_kernel) if folder else NullCache()


class _Cache(NullCache):  # type: ignore[misc]
    """The cache of one function, with a file for each signature. numba calls its methods."""

    def __init__(self, folder: Path, function: Callable[..., Any], is_kernel: bool) -> None:
        self.folder = folder
        self.function = function
        self.is_kernel = is_kernel

    def load_overload(self, signature: Any, target: Any) -> Any:
        """Return the compiled function, or None if its file is missing or damaged."""
        path = self._path(signature)
        with suppress(OSError):
            content = path.read_bytes()
            code = content[_CHECKSUM_BYTES:]
            if content.startswith(_checksum(code)):
                with suppress(OSError):
                    os.utime(path)  # so that it is not pruned
                return internals.from_bytes(code, target)
        if _ONLY_LOADING.get():
            raise _NotCompiled
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Write a compiled function's file, whole or not at all."""
        if compiled.library.has_dynamic_globals:  # addresses that hold in this process alone
            return
        content = internals.to_bytes(compiled, self.is_kernel)
        path = self._path(signature)
        with suppress(OSError):
            draft = path.with_name(f"{path.name}_{secrets.token_hex(4)}")
            draft.write_bytes(_checksum(content) + content)
            draft.replace(path)
            _prune(self.folder)

    def _path(self, signature: Any) -> Path:
        """Return the file for a signature, named by all that the compiled code depends on."""
        # An argument's class counts too, since its jitted methods are compiled into the function.
        owners = [self.function, *_classes(signature)]
        facts = (
            (self.function.__qualname__, self.function.__code__.co_firstlineno),
            [source_digest(each.__module__) for each in owners],
            [str(kind) for kind in signature],
            internals.MACHINE,
            (sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK),
        )
        return _entry(self.folder, repr(facts), "kernel")


def _classes(kinds: Any) -> Iterator[type]:
    """Yield the classes of the NamedTuples among these numba types, and within them."""
    for kind in kinds:
        if hasattr(kind, "instance_class"):
            yield kind.instance_class
        yield from _classes(getattr(kind, "types", ()))


def _checksum(content: bytes) -> bytes:
    """Return the CRC-32 that starts a file."""
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


@cache
def source_digest(module: str) -> str:
    """Return a digest of a module and all that it imports, apart from installed libraries."""
    digests = {}
    waiting = [module] if _is_followed(module) else []
    while waiting:
        name = waiting.pop()
        if name not in digests:
            digests[name], imports = _read_module(name)
            waiting += imports
    return hashlib.sha256(repr(sorted(digests.items())).encode()).hexdigest()


def _is_followed(name: str) -> bool:
    """Return whether a module counts in a digest: it is loaded, and is ours or the user's."""
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    return file.endswith(".py") and (
        name.startswith("connectgen") or not file.startswith(_LIBRARIES)
    )


@cache
def _read_module(name: str) -> tuple[str, list[str]]:
    """Return the digest of one module, and the modules that it imports at its top."""
    module = sys.modules[name]
    source = Path(str(module.__file__)).read_bytes()
    digest = hashlib.sha256(source)
    named = []
    for origin, names in _IMPORT.findall("\n" + source.decode(errors="replace")):
        words = re.findall(r"[\w.]+", names)
        if origin.startswith("."):
            with suppress(ImportError):  # it only looks like an import, inside a docstring
                origin = resolve_name(origin, module.__package__)
        if origin:  # any name after `from ORIGIN import` may be a module
            words = [origin, *(f"{origin}.{word}" for word in words)]
        named += words
    if name.startswith("connectgen.games.") or not name.startswith("connectgen"):
        # A game may load its tables from any file, so their values count as well as the source.
        for value in list(vars(module).values()):
            digest.update(_frozen_bytes(value))
    return digest.hexdigest(), list(filter(_is_followed, named))


def _frozen_bytes(value: object) -> bytes:
    """Return the bytes of a global that numba would freeze into code, and none of any other."""
    if isinstance(value, tuple):
        return b"".join(map(_frozen_bytes, value))
    if isinstance(value, np.ndarray):
        return b"" if value.dtype.hasobject else value.tobytes()
    return repr(value).encode() if isinstance(value, _CONSTANTS) else b""


@cache
def _prune(folder: Path) -> None:
    """Remove the entries that have long been unused, once in a process."""
    for path in folder.iterdir():
        if _ENTRY.fullmatch(path.name) and time.time() - path.stat().st_mtime > UNUSED_SECONDS:
            path.unlink()
