import gc
import os
import shutil
import sys
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

TESTS = Path(__file__).parent
os.environ["CONNECTGEN_GAMES_PATH"] = str(
    TESTS.parent / "examples/games"
)  # before connectgen is imported
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(TESTS), os.environ.get("PYTHONPATH")]))
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # a test may import onnxruntime before connectgen
os.environ["HF_HUB_OFFLINE"] = "1"  # or `datasets` reports each load to its download counter
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the tests start hundreds of interpreters
sys.dont_write_bytecode = False
gc.set_threshold(500_000)  # as the command does: the collector only slows the compiler
overflow = import_module("overflow")
if os.environ.get("NUMBA_BOUNDSCHECK"):
    overflow.watch()


@pytest.fixture(autouse=True)
def no_signed_overflow():
    overflow.happened.value = 0
    yield
    assert not overflow.happened.value, "to wrap around, use plus, minus or times"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def data():
    folder = os.environ.get("CONNECTGEN_TEST_DATA")
    if not folder:
        pytest.skip("set CONNECTGEN_TEST_DATA to the public test data: see docs/code.md")
    return Path(folder)


def installed(name):
    program = shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/games")
    return program or pytest.skip(f"{name} is not installed")


@pytest.fixture
def gnugo():
    return installed("gnugo")


@pytest.fixture
def grhino():
    return installed("gtp-rhino")


@pytest.fixture
def launch():
    """Starts commands, and ends any that are left when the test does."""
    start, runs = import_module("helpers").start, []
    yield lambda line, **options: runs.append(start(line, **options)) or runs[-1]
    for run in runs:
        run.kill()
        run.communicate()
