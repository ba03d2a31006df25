"""An export's games reach a cluster's workers through the folder, and not the scheduler."""

from pathlib import Path

import pytest
from helpers import cli, contents, names
from test_cluster import cluster  # noqa: F401 (a fixture)

pytestmark = pytest.mark.slow

# Logs the size of each task that reaches the worker, and of each result that leaves it.
MEASURING = """
import pickle
from connectgen.parallel import cluster
def dask_setup(worker):
    plain_run = cluster._run
    def run(job, task):
        result = plain_run(job, task)
        with open("sizes", "a") as file:
            print(len(pickle.dumps((job, task))), len(pickle.dumps(result)), file=file)
        return result
    cluster._run = run
"""


def test_an_export_sends_only_small_messages(cluster):  # noqa: F811
    cluster.add_worker(MEASURING)
    cli("generate connect4 -p 1 -n 20k --seed 1 -o g.parquet")
    for name, options in (("both", ""), ("game", "--split-by game --unique")):
        line = f"export g.parquet --split 90,10 --part-size 10k {options}"
        local = cli(f"{line} -o {name}/")
        remote = cli(f"{line} -o {name}-remote/ --cluster {cluster.address}")
        assert contents(f"{name}-remote") == contents(name)
        assert names(f"{name}-remote") == names(name)
        assert remote.err.replace("-remote", "").splitlines()[-3:] == local.err.splitlines()[-3:]
    sizes = Path("elsewhere/sizes").read_text().split()
    assert max(map(int, sizes)) < 50_000
