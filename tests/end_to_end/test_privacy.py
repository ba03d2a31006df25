"""onnxruntime's telemetry is off before it is imported, in every process."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import COMMAND

from connectgen.jit.cache import cache_folder

SWITCH = "ORT_DISABLE_TELEMETRY"

# It takes the library's place, so that a failing test sends nothing.
STAND_IN = f"import os\nswitch_at_import = os.environ.get('{SWITCH}')\n"

IN_A_WORKER = f"""
import os

def switch_at_import(task):
    import onnxruntime
    return onnxruntime.switch_at_import

if __name__ == "__main__":
    from connectgen.parallel.pool import Apply
    from connectgen.parallel.processes import Processes

    del os.environ["{SWITCH}"]  # as on a cluster, where a worker inherits nothing
    with Processes(Apply(switch_at_import), 1, may_fork=False) as pool:
        print(pool.submit(None)())
"""


def without_switch():
    return {name: value for name, value in os.environ.items() if name != SWITCH}


def printed_beside_stand_in(program, **variables):
    Path("onnxruntime.py").write_text(STAND_IN)
    Path("program.py").write_text(program)
    line = [sys.executable, "program.py"]
    return subprocess.check_output(line, env=without_switch() | variables, text=True).strip()


def test_a_fresh_process_turns_telemetry_off():
    program = "import connectgen, onnxruntime; print(onnxruntime.switch_at_import)"
    assert printed_beside_stand_in(program) == "1"


def test_a_fresh_worker_turns_telemetry_off():
    assert printed_beside_stand_in(IN_A_WORKER) == "1"


def test_the_users_own_choice_is_kept():
    program = "import connectgen, onnxruntime; print(onnxruntime.switch_at_import)"
    assert printed_beside_stand_in(program, **{SWITCH: "0"}) == "0"


@pytest.mark.slow
def test_master_in_go_writes_nothing_into_the_home_folder():
    program = f"import connectgen, os; print(os.environ.get('{SWITCH}'))"
    assert printed_beside_stand_in(program) == "1", "the real library would report"
    Path("onnxruntime.py").unlink()
    home = Path("home").absolute()
    home.mkdir()
    env = {name: value for name, value in without_switch().items() if not name.startswith("XDG_")}
    env |= {"HOME": str(home), "CONNECTGEN_CACHE_DIR": str(cache_folder())}
    line = "generate go --board 5 -p master -n 2 -j 1 -q -o g.parquet"
    subprocess.run([*COMMAND, *line.split()], env=env, check=True)
    assert list(home.iterdir()) == []
