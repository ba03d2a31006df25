"""The public API as a type checker sees it in the wheel."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from helpers import ROOT

import connectgen

PROGRAM = (ROOT / "tests/typed_program.py").read_text()
# The package's insides use these. No public type does, and reading them takes most of mypy's time.
SETTINGS = """
[mypy]
[mypy-distributed.*,numba.*,onnx.*,onnxscript.*,rich.*,torch.*]
follow_imports = skip
"""


def test_the_typed_program_uses_every_public_name():
    assert set(connectgen.__all__) - set(re.findall(r"\bconnectgen\.(\w+)", PROGRAM)) == set()


@pytest.mark.slow
def test_mypy_passes_the_program_and_finds_its_mistakes(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory="dist", versions=["standard"])
    with zipfile.ZipFile(wheel) as files:
        files.extractall("installed")
    Path("program.py").write_text(PROGRAM)
    Path("mypy.ini").write_text(SETTINGS)

    # mypy takes what is on PYTHONPATH for an installed package, which must have a py.typed.
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "--verbose", "program.py"],
        env=os.environ | {"PYTHONPATH": str(tmp_path / "installed")},
        capture_output=True,
        text=True,
    )
    assert checked.returncode == 0, checked.stdout
    assert str(Path("installed/connectgen/api/games.py")) in checked.stderr
