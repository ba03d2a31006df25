"""Part of the suite again, with checks."""

import os
import subprocess
import sys

import pytest
from helpers import ROOT

# Each of these has the code of another variant, and only its board or an option differs.
TWINS = "[tictactoe] or [connect] or [nineboard] or [go] or [hex-oblong] or [othello-small]"
# These are slow to compile, so CI checks the searches on one board each, and leaves the learners.
MORE_SEARCHES = "(test_search.py or test_perfect.py) and not (go-oblong or full_tree or 7x6)"
MORE_GAMES = "[misere] or skirmish or (test_gumbel_proofs.py and not connect4)"
LATER = f"thorough or {TWINS} or {MORE_GAMES} or test_classic.py or ({MORE_SEARCHES})"


@pytest.mark.slow
@pytest.mark.parametrize(
    "chosen",
    [
        pytest.param(f"not ({LATER})", id="most"),
        pytest.param(LATER, id="the rest", marks=pytest.mark.thorough),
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
