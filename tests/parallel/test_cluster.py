"""A real Dask scheduler and real workers, on the loopback address."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import cli, cli_json, contents, refusal, save_onnx, start, wait_until

from connectgen.games.registry import make_rules

pytestmark = pytest.mark.slow


RUN = "generate -p 3 -n 300k --seed 1 --part-size 10k -q"


ONE_DEATH = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"}


LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, settings):
        self.env = os.environ | settings
        self.processes = []
        Path("elsewhere").mkdir()
        self._start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        file = Path("elsewhere/scheduler.json")
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def _start(self, *arguments):
        line = [sys.executable, "-m", "dask", *arguments, *LOCAL]
        self.processes.append(
            subprocess.Popen(line, cwd="elsewhere", env=self.env, stderr=subprocess.DEVNULL)
        )
        return self.processes[-1]

    def add_worker(self, preload="pass"):
        Path("elsewhere/preload.py").write_text(preload)
        return self._start(
            "worker", self.address, "--no-nanny", "--nthreads", "1", "--preload", "preload.py"
        )


@pytest.fixture
def cluster(request):
    cluster = Cluster(getattr(request, "param", {}))
    yield cluster
    for process in cluster.processes:
        process.kill()
        process.wait()


def assert_same_bytes_after_a_kill(cluster, line, parts, count):
    cli(f"{line} -o local/")
    doomed, _ = cluster.add_worker(), cluster.add_worker()
    run = start(f"{line} -o d/ --cluster {cluster.address}")
    wait_until(lambda: len(list(Path("d").glob(parts))) > 3)
    doomed.kill()
    assert len(list(Path("d").glob(parts))) < count
    assert (run.communicate(timeout=120)[1], run.returncode) == ("", 0)
    assert contents("d") == contents("local")


def test_a_cluster_that_loses_a_worker_writes_the_same_bytes(cluster):
    assert_same_bytes_after_a_kill(cluster, RUN, "part-*", 30)


def test_a_worker_with_another_engine_is_reported(cluster):
    cluster.add_worker("import connectgen.core.version as v; v.ENGINE_VERSION = 99")
    assert "engine version 99, not" in refusal(f"{RUN} -o d/ --cluster {cluster.address}", 1)
    assert list(contents("d")) == ["_manifest.json"]


OTHER_MASTERS = {
    "edition=99": "import connectgen.players.identity as s; s.MASTER_EDITION = '99'",
    "weights=00000000": "import connectgen.players.identity as s; s.file_digest = lambda _: '0'*64",
}


@pytest.mark.parametrize("difference", OTHER_MASTERS)
def test_a_worker_with_another_master_is_reported(cluster, difference):
    cluster.add_worker(OTHER_MASTERS[difference])
    line = f"generate hex -p master -n 2 --opening 2 -o d/ --cluster {cluster.address}"
    assert f"has {difference}, not" in refusal(line)


def test_a_worker_without_the_storage_is_reported(cluster):
    cluster.add_worker()
    # This path names each process's own folder, as a local disk would on each machine.
    assert "cannot see" in refusal(f"{RUN} -o /proc/self/cwd/d/ --cluster {cluster.address}", 1)


def test_a_scheduler_that_is_gone_is_reported(cluster):
    cluster.processes[0].kill()
    assert cluster.address in refusal(f"{RUN} -o d/ --cluster {cluster.address}", 1)


SLOW_LINK = """
import asyncio
def dask_setup(worker):
    async def get_data(comm, **options):
        await asyncio.sleep(1.5)
        return await worker.get_data(comm, **options)
    worker.handlers["get_data"] = get_data
"""


FAILING = """
import os
from connectgen.selfplay.parts import PartJob
def fail(*_):
    {}
PartJob._provide = fail
"""


def test_a_result_that_takes_seconds_to_arrive_does_arrive(cluster):
    cluster.add_worker(SLOW_LINK)
    assert cli_json(f"{RUN} -n 10k -o d/ --cluster {cluster.address}")["games"] == 10_000


def test_a_task_that_times_out_ends_the_run(cluster):
    cluster.add_worker(FAILING.format("raise TimeoutError"))
    assert "TimeoutError" in refusal(f"{RUN} -o d/ --cluster {cluster.address}", 1)


@pytest.mark.slow
@pytest.mark.parametrize("cluster", [ONE_DEATH], indirect=True)
def test_workers_that_keep_dying_are_named(cluster):
    cluster.add_worker(FAILING.format("os._exit(1)"))
    assert "kept dying" in refusal(f"{RUN} -n 5 -o d/ --cluster {cluster.address}", 1)


@pytest.mark.thorough
def test_an_onnx_model_plays_on_a_cluster(cluster):
    cluster.add_worker()
    save_onnx("net.onnx", make_rules("tictactoe"))
    line = "generate tictactoe -p net:path=net.onnx,noise=1,sims=4 -n 60 --part-size 20 --seed 1"
    cli(f"{line} -o local/")
    cli(f"{line} -o d/ --cluster {cluster.address}")
    assert contents("d") == contents("local")


def test_a_labelled_export_that_loses_a_worker_writes_the_same_bytes(cluster):
    cli("generate connect4 -p 3 -n 600 --seed 1 -o g.parquet")
    line = "export g.parquet --label master:nodes=500 --split 80,20 --part-size 15 -q"
    assert_same_bytes_after_a_kill(cluster, line, "train-*", 40)
