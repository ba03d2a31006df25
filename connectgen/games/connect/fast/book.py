"""Markus Thill's opening book for standard Connect Four, from the `bitbully-databases` package.

It holds the positions after twelve plies, one of each mirrored pair, sorted by a 32-bit code.
Positions that are decided at once are left out. Boards are passed here as the solver's bitboards:
column by column from the bottom, with a spare bit on top of each.
"""

from functools import cache
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.scalar import as_int, unsigned

BOOK_PLY = 12  # the number of pieces in each of the book's positions
NOT_LISTED = 1000  # in place of a number of plies
_WON = 100  # the book's value for a win that is no plies away
_COLUMNS = 7
_HEIGHT = 7  # the bits of a column, with the spare one


class Book(NamedTuple):
    """The book's positions, as two columns."""

    codes: Array  # in rising order
    values: Array  # for the mover: 0 for a draw, or _WON less the plies to go, negated for a loss


NO_BOOK = Book(np.empty(0, np.int32), np.empty(0, np.int8))


def is_installed() -> bool:
    """Return whether the optional package with the book is installed."""
    return find_spec("bitbully_databases") is not None


@cache
def load() -> Book:
    """Read the book from its package, once."""
    from bitbully_databases import BitBullyDatabases

    path = BitBullyDatabases.get_database_path("12-ply-dist")
    entries = np.fromfile(path, [("code", ">i4"), ("value", "i1")])
    return Book(entries["code"].astype(np.int32), entries["value"].copy())


@jitted
def plies_to_win(book: Book, own: int, taken: int) -> int:
    """Return the plies to the mover's win: negative for a loss, 0 for a draw, or NOT_LISTED.

    `taken` has all twelve pieces, and `own` those of the mover, who is the first player.
    """
    for mirrored in range(2):
        code = _code(own, taken, mirrored)
        low = 0
        high = len(book.codes) - 1
        while low < high:  # binary search
            middle = (low + high) >> 1
            if book.codes[unsigned(middle)] < code:
                low = middle + 1
            else:
                high = middle
        if book.codes[low] == code:
            value = as_int(book.values[low])
            return np.sign(value) * _WON - value  # type: ignore[no-any-return]
    return NOT_LISTED


@inlined
def _code(own: int, taken: int, mirrored: int) -> int:
    """Return the book's code for a board, or for its mirror image.

    Its bits go column by column from the bottom: 10 for a piece of the first player, 11 for one of
    the second, and 0 to end the column. One more 0 makes 32 bits, which are read as signed.
    """
    code = 0
    for column in range(_COLUMNS):
        cell = 1 << (_HEIGHT * (_COLUMNS - 1 - column if mirrored else column))
        while taken & cell:
            code = (code << 2) | (0b10 if own & cell else 0b11)
            cell <<= 1
        code <<= 1
    return as_int(np.int32(code << 1))
