"""Part of the suite again, with checks."""

import os
import subprocess
import sys

import pytest
from helpers import ROOT

# Each of these has the code of another variant, and only its board or an option differs.
TWINS = "[tictactoe] or [connect] or [nineboard] or [go] or [hex-oblong] or [othello-small]"


@pytest.mark.slow
@pytest.mark.parametrize(
    "chosen",
    [
        f"not (thorough or {TWINS})",
        pytest.param(f"thorough or {TWINS}", marks=pytest.mark.thorough),
    ],
)
def test_the_marked_tests_pass_with_bounds_checks(chosen):
    """Kernels check no bounds, so part of the suite runs again with those and overflow checks."""
    line = [sys.executable, "-m", "pytest", "-q", "-n0", "-p", "no:cacheprovider", "-m", "bounds"]
    done = subprocess.run(
        [*line, "-k", chosen],
        cwd=ROOT,
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-3000:]
