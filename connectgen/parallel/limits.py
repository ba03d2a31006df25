"""How many workers to start."""

import math
import os
from contextlib import suppress
from pathlib import Path, PurePosixPath

from connectgen.core.errors import UsageError

MAX_WORKERS = 1024


def worker_count(asked: int | None) -> int:
    if asked is None:
        return usable_cpus()
    if not isinstance(asked, int) or not 1 <= asked <= MAX_WORKERS:
        raise UsageError(f"-j/--workers must be from 1 to {MAX_WORKERS}, not {asked!r}")
    return asked


def usable_cpus(root: Path = Path("/")) -> int:
    """The CPUs that affinity allows, cut to a container's quota."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([allowed or 1, *_quotas(root)])


def _quotas(root: Path) -> list[int]:
    """Those of this process's control groups and their ancestors, version 1 or 2."""
    groups = {PurePosixPath("/")}
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            group = PurePosixPath(line.split(":", 2)[-1])
            groups |= {group, *group.parents}
    quotas = []
    for group in groups:
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            folder = root / "sys/fs/cgroup" / ("cpu" * (len(files) == 2)) / str(group).lstrip("/")
            with suppress(OSError, ValueError):  # no such file, or a quota of "max"
                quota, period = map(int, " ".join((folder / f).read_text() for f in files).split())
                quotas.append(math.ceil(quota / period))
    return [quota for quota in quotas if quota > 0]
