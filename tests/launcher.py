"""Runs a command line in a real process of its own, forked from one that has done the imports."""

import multiprocessing
import os
import signal
import sys
import tempfile
from pathlib import Path
from subprocess import CompletedProcess

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["preloaded"])


def run_forked(arguments, stdin, env, cwd, prepare=None, timeout=240):
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "err")]
        streams[0].write_bytes(stdin)
        process = CONTEXT.Process(target=_run, args=(arguments, streams, env, cwd, prepare))
        process.start()
        process.join(timeout)
        process.kill()
        return CompletedProcess(arguments, process.exitcode, *map(Path.read_bytes, streams[1:]))


def hear_signals():
    """Even if the tests were started in the background or by nohup, which have these ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def _run(arguments, streams, env, cwd, prepare):
    from connectgen.cli import main

    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT if number else os.O_RDONLY), number)
    sys.stdin, sys.stdout, sys.stderr = (
        os.fdopen(number, mode, closefd=False) for number, mode in enumerate("rww")
    )
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    hear_signals()
    sys.argv = ["connectgen", *arguments]
    if prepare:
        prepare()
    main()
