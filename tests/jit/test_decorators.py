"""Our compiler beside the user's own numba code."""

from typing import NamedTuple

import numba

import connectgen


def test_the_users_own_numba_code_is_untouched():
    class Entry(NamedTuple):
        key: int
        copy: int
        play: int

    connectgen.generate("tictactoe", 1)
    assert numba.njit(lambda entry: entry.key + entry.copy + entry.play)(Entry(1, 2, 3)) == 6
