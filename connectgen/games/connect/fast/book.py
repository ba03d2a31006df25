"""Markus Thill's opening book for standard Connect Four, from the `bitbully-databases` package.

It holds the positions after twelve plies, one of each mirrored pair, sorted by a 32-bit code.
Each has a byte for the side to move: 0 for a draw, or 100 less the plies to a win, with a minus
for a loss. Positions that are decided at once are left out.
"""

from functools import cache
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.scalar import as_int, unsigned

BOOK_PLY = 12
NOT_LISTED = 1000
_COLUMNS, _HEIGHT = 7, 7  # of the bitboards, with their spare row


class Book(NamedTuple):
    codes: Array
    values: Array


NO_BOOK = Book(np.empty(0, np.int32), np.empty(0, np.int8))


def is_installed() -> bool:
    return find_spec("bitbully_databases") is not None


@cache
def load() -> Book:
    from bitbully_databases import BitBullyDatabases

    path = BitBullyDatabases.get_database_path("12-ply-dist")
    entries = np.fromfile(path, [("code", ">i4"), ("value", "i1")])
    return Book(entries["code"].astype(np.int32), entries["value"].copy())


@jitted
def plies_to_win(book: Book, own: int, taken: int) -> int:
    """Negative for a loss, 0 for a draw, or NOT_LISTED. `own` are the first player's pieces."""
    for mirrored in range(2):
        code = _code(own, taken, mirrored)
        low, high = 0, len(book.codes) - 1
        while low < high:
            middle = low + high >> 1
            low, high = (middle + 1, high) if book.codes[unsigned(middle)] < code else (low, middle)
        if book.codes[low] == code:
            value = as_int(book.values[low])
            return (100 if value > 0 else -100) - value if value else 0
    return NOT_LISTED


@inlined
def _code(own: int, taken: int, mirrored: int) -> int:
    """Column by column from the bottom: 10 for the first player, 11 for the second, 0 to end."""
    code = 0
    for column in range(_COLUMNS):
        cell = 1 << _HEIGHT * (_COLUMNS - 1 - column if mirrored else column)
        while taken & cell:
            code, cell = code << 2 | (2 if own & cell else 3), cell << 1
        code <<= 1
    return as_int(np.int32(code << 1))
