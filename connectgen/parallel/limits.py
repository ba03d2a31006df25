"""How many CPUs and how much memory this process may use, in a container or a Slurm job too."""

import math
import os
import signal
from collections.abc import Iterator
from contextlib import suppress
from numbers import Integral
from pathlib import Path, PurePosixPath

from connectgen.core.errors import UsageError

MAX_WORKERS = 1024


def worker_count(asked: int | None) -> int:
    if asked is None:
        return usable_cpus()
    if not isinstance(asked, Integral) or not 1 <= asked <= MAX_WORKERS:
        raise UsageError(f"-j/--workers must be from 1 to {MAX_WORKERS}, not {asked!r}")
    return int(asked)


def keep_freed_memory() -> None:
    """Freeing a large block raises glibc's mmap threshold, so later tasks reuse their memory."""
    bytes(24 << 20)


def usable_cpus(root: Path = Path("/")) -> int:
    """The CPUs that affinity allows, cut to any quota."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [
        *_limits(root, "", "cpu.max"),
        *_limits(root, "cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
    ]
    return min([allowed or 1, *(math.ceil(quota / period) for quota, period in quotas)])


def memory_limit(root: Path = Path("/")) -> int:
    """In bytes. Where the system does not say, a modest guess."""
    installed = 8 << 30
    if hasattr(os, "sysconf"):
        installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limits = [*_limits(root, "", "memory.max"), *_limits(root, "memory", "memory.limit_in_bytes")]
    return min([installed, *(limit for (limit,) in limits)])


def _limits(root: Path, controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in these files, for this process's control groups and their ancestors."""
    groups = {PurePosixPath("/")}
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            group = PurePosixPath(line.split(":", 2)[-1])
            groups |= {group, *group.parents}
    for group in groups:
        folder = root / "sys/fs/cgroup" / controller / str(group).lstrip("/")
        with suppress(OSError, ValueError):  # no such file, or a limit of "max"
            numbers = [int(word) for name in files for word in (folder / name).read_text().split()]
            if numbers and min(numbers) > 0:
                yield numbers


TERMINATING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
