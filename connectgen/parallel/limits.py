"""How many CPUs, open files and bytes this process may use, in a container or a Slurm job too."""

import math
import os
import signal
import sys
from contextlib import suppress
from functools import cache
from numbers import Integral
from pathlib import Path, PurePosixPath

from connectgen.core.errors import Argument, UsageError

MAX_WORKERS = 1024
SPARE_DESCRIPTORS = 64  # for the inputs, the outputs and the cache
GUESSED_MEMORY = 8 << 30  # bytes, where the system does not say

# The signals that ask a process to end, of those that this system has.
TERMINATING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def worker_count(asked: int | None) -> int:
    """Return the number of workers that the user asked for, or else one for each usable CPU."""
    if asked is None:
        return usable_cpus()
    if not isinstance(asked, Integral) or not 1 <= asked <= MAX_WORKERS:
        raise UsageError(Argument("workers"), f" must be from 1 to {MAX_WORKERS}, not {asked!r}")
    return int(asked)


def make_room_for_workers(workers: int, descriptors_each: int) -> int:
    """Raise the soft limit on open files to suit the workers, and return how many of them fit.

    That is all of them unless the hard limit is low. Results do not depend on their number.
    """
    if sys.platform == "win32":
        return workers
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    reserved = len(list(Path("/dev/fd").glob("*"))) + SPARE_DESCRIPTORS
    limit = reserved + workers * descriptors_each
    if hard != resource.RLIM_INFINITY:
        limit = min(limit, hard)
    if soft != resource.RLIM_INFINITY and soft < limit:
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
    return max((limit - reserved) // descriptors_each, 1)


def keep_freed_memory() -> None:
    """Make glibc keep the memory that tasks free, so that later ones need not map it again.

    glibc keeps blocks up to the size of the largest that has been freed, if that is under 32 MB.
    So this allocates one of 24 MB, which is freed at once.
    """
    bytes(24 << 20)


def usable_cpus(root: Path = Path("/")) -> int:
    """Return the CPUs that affinity allows, cut to any quota. Tests give another `root`."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [
        *_limits(root, "", "cpu.max"),
        *_limits(root, "cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
    ]
    return min([allowed or 1, *(math.ceil(quota / period) for quota, period in quotas)])


def memory_limit(root: Path = Path("/")) -> int:
    """Return the bytes of memory that are installed, cut to any limit on this process."""
    installed = GUESSED_MEMORY
    if hasattr(os, "sysconf"):
        installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limits = [*_limits(root, "", "memory.max"), *_limits(root, "memory", "memory.limit_in_bytes")]
    return min([installed, *(limit for (limit,) in limits)])


@cache  # the files take longer to read than a small job takes to do
def _limits(root: Path, controller: str, *files: str) -> list[list[int]]:
    """Return the numbers in these files, for this process's control groups and their ancestors.

    Version 1 of Linux's cgroups has a folder for each `controller`. For version 2, give "".
    """
    groups = {PurePosixPath("/")}
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            group = PurePosixPath(line.split(":", 2)[-1])  # of ID:CONTROLLERS:PATH
            groups |= {group, *group.parents}
    found = []
    for group in groups:
        folder = root / "sys/fs/cgroup" / controller / str(group).lstrip("/")
        with suppress(OSError, ValueError):  # no such file, or a limit of "max"
            numbers = [int(word) for name in files for word in (folder / name).read_text().split()]
            if numbers and min(numbers) > 0:  # version 1 writes -1 for no quota
                found.append(numbers)
    return found
