"""onnxruntime's telemetry is off before anything imports it."""

import os
import subprocess
import sys

import pytest

VARIABLE = "ORT_DISABLE_TELEMETRY"

# It prints the variable at the first look for onnxruntime, and exits before that is loaded.
WATCH = f"""
import os, runpy, sys

class Watch:
    def find_spec(self, name, path, target=None):
        if name == "onnxruntime":
            print(os.environ.get("{VARIABLE}"), flush=True)
            os._exit(0)

sys.meta_path.insert(0, Watch())
"""
COMMAND = """
sys.argv[1:] = ["analyze", "hex", "-p", "master"]
runpy.run_module("connectgen", run_name="__main__")
"""
WORKER = "from connectgen.players.onnx_file import open_session; open_session(None)"


def value_at_the_import(code, **variables):
    environment = {name: value for name, value in os.environ.items() if name != VARIABLE}
    line = [sys.executable, "-c", WATCH + code]
    return subprocess.check_output(line, env=environment | variables, text=True).strip()


@pytest.mark.parametrize("code", [COMMAND, WORKER], ids=["command", "worker"])
def test_it_is_off_before_the_runtime_is_imported(code):
    assert value_at_the_import(code) == "1"


def test_a_users_own_setting_stays():
    assert value_at_the_import(WORKER, **{VARIABLE: "0"}) == "0"
