"""Games that arrive through a pipe."""

import resource
from functools import partial

from helpers import SAMPLES, refusal


def test_a_failed_copy_of_the_pipe_names_the_file_that_was_being_written():
    games = (SAMPLES / "clean.csv").read_bytes() * 100
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (1000, 1000))
    assert "copy the piped input to /" in refusal("stats -", 1, stdin=games, prepare=limit)
