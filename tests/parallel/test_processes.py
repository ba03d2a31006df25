"""Worker processes."""

import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from helpers import cli, start, wait_until


@pytest.mark.slow
def test_workers_are_forked_before_any_thread_starts():
    line = "generate -p 3 -n 300k --part-size 60k -j 2 -o d/ --force -q"
    cli(line)
    script = "import sabotage, connectgen.cli\n"
    script += "sabotage.note_threads_at_forks('forks'); connectgen.cli.main()"
    subprocess.run([sys.executable, "-c", script, *line.split()], check=True)
    assert Path("forks").read_text() == "1 False\n" * 2


def test_a_stopped_worker_ends_with_its_parent():
    cli("generate -p 1 -n 1 --no-output")  # or the first children would be those that compile
    run = start("generate -p 1 -n 1B --no-output -j 2")
    parent = psutil.Process(run.pid)
    workers = wait_until(lambda: len(parent.children()) == 2 and parent.children())
    wait_until(lambda: all(sum(each.cpu_times()[:2]) > 0.1 for each in workers))
    try:
        for worker in workers:
            worker.suspend()
        run.kill()
        run.wait()
        wait_until(lambda: not any(is_alive(worker) for worker in workers), 10)
    finally:
        for worker in filter(is_alive, workers):
            worker.kill()


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
