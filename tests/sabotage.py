"""Faults for a command's own process, as `prepare` functions for `helpers.cli`."""

import errno
import os
import signal
import sys
from pathlib import Path

CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.truncate", "open"}


def on_each_change(react):
    """Call `react` with the path before everything that could change a file under this folder."""
    here = os.getcwd()  # noqa: PTH109

    def hook(event, arguments):
        if event in CHANGES and isinstance(arguments[0], str | Path):
            writes = event != "open" or arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if writes and (path := os.path.realpath(arguments[0])).startswith(here):
                react(Path(path))

    sys.addaudithook(hook)


def kill_at(step, number=signal.SIGKILL):
    steps = iter(range(10**6))
    on_each_change(lambda path: next(steps) == step and os.kill(os.getpid(), number))


def confine_to(folder):
    """As on a mount point, or under a parent that cannot be written."""
    inside = Path(folder).resolve()

    def refuse(path):
        if not path.is_relative_to(inside):
            raise OSError(errno.EROFS, "Read-only file system")

    on_each_change(refuse)


def without_locks():
    import portalocker

    def flock(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    portalocker.portalocker.LOCKER = flock


def fail_one_write(nth):
    """Each worker's `nth` write finds the disk full, and there is room again at once."""
    from connectgen.datasets.writing import blocks

    writes, flush = iter(range(10**6)), blocks._start_flushing

    def refuse(*arguments):
        if next(writes) == nth:
            raise OSError(errno.ENOSPC, "No space left on device")
        flush(*arguments)

    blocks._start_flushing = refuse


def fail_first_sync():
    """Linux reports a lost write to one fsync alone."""
    calls, sync = iter(range(10**6)), os.fsync

    def refuse(descriptor):
        if not next(calls):
            raise OSError(errno.EIO, "Input/output error")
        sync(descriptor)

    os.fsync = refuse


def note_threads_at_forks(marker):
    """Python 3.14 warns of these. Threads of C++ libraries count too."""

    def note():
        with Path(marker).open("a") as file:
            print(len(os.listdir("/proc/self/task")), "pyarrow" in sys.modules, file=file)  # noqa: PTH208

    os.register_at_fork(before=note)


def slow_disk():
    import time

    from connectgen.datasets.writing import blocks

    blocks._start_flushing = lambda *_: time.sleep(0.3)
