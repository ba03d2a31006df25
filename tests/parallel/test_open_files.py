"""Runs with more workers than the limit on open files was set for."""

import os
import resource
from functools import partial

import pytest
from helpers import cli_json

GAMES = "generate -p 1 -n 1M --seed 1 --no-output"  # enough to be worth starting processes


def hold_descriptors(highest, soft, hard):
    """Set the limits on open files, and use every descriptor up to `highest`."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    while os.open(os.devnull, os.O_RDONLY) < highest:
        pass


@pytest.mark.parametrize(
    ("highest", "soft", "hard"),
    [
        pytest.param(1030, 4096, 4096, id="descriptors beyond the reach of select"),
        pytest.param(1005, 1024, 4096, id="a soft limit that is too low"),
        pytest.param(1005, 1024, 1024, id="a hard limit that is too low"),
    ],
)
def test_every_game_is_played(highest, soft, hard):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < hard:
        pytest.skip("the hard limit on open files is too low")
    many = cli_json(f"{GAMES} -j 8", prepare=partial(hold_descriptors, highest, soft, hard))
    assert many["games"] == 1_000_000
