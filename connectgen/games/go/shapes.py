"""The 3x3 shapes that usually call for a move at their centre, whichever side plays it.

They are the hane, cut and edge families of Gelly, Wang, Munos and Teytaud's MoGo (2006). A point's
*surroundings* are 16 bits that describe its eight neighbours (see `board.py`), so a table with an
entry for each such value matches all the shapes in one look-up.
"""

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.go.board import DIRECTIONS
from connectgen.games.kit.squares import square_images

SURROUNDINGS = 1 << 16  # the number of values that a point's surroundings can have

# Each shape's three rows. `_MATCHES` says what the symbols mean.
SHAPES = {
    "enclosing hane": "XOX ... ???",
    "hane that cannot be cut": "XO. ... ?.?",
    "turn": "XO? X.. x.?",
    "diagonal attachment": ".O. X.. ...",
    "open cut": "XO? O.o ?o?",
    "peeped cut": "XO? O.X ???",
    "push through": "?X? O.O ooo",
    "cut of a knight's move": "OX? o.O ???",
    "chase along the edge": "X.? O.? ###",
    "block at the edge": "OX? X.O ###",
    "stop a link at the edge": "?X? x.O ###",
    "descent": "?XO x.x ###",
    "cut at the edge": "?OX X.O ###",
}

# What a neighbour in direction 0 adds to the surroundings. For direction d, shift it up by d.
_EMPTY = 0x0000
_X = 0x0001
_O = 0x0100
_EDGE = 0x0101

# The neighbours that each symbol matches.
_MATCHES = {
    ".": [_EMPTY],
    "X": [_X],
    "O": [_O],
    "#": [_EDGE],
    "x": [_EMPTY, _O, _EDGE],  # anything but X
    "o": [_EMPTY, _X, _EDGE],  # anything but O
    "?": [_EMPTY, _X, _O, _EDGE],
}


def shape_table() -> Array:
    """Return, for each value of a point's surroundings, whether it matches one of the SHAPES.

    A shape also matches when it is turned or mirrored, or its colours are exchanged.
    """
    table = np.zeros(SURROUNDINGS, np.bool_)
    images = square_images(3)
    for rows in SHAPES.values():
        for grid in np.array(list(rows.replace(" ", "")))[images].reshape(-1, 3, 3):
            # Build up all the matching surroundings: each so far, with each choice for one more.
            matches: Array = np.zeros(1, np.uint16)
            for direction, (right, down) in enumerate(DIRECTIONS):
                choices = np.array(_MATCHES[grid[1 + down, 1 + right]], np.uint16)
                matches = (matches[:, None] | (choices << direction)).ravel()
            table[matches] = True
            table[matches.byteswap()] = True  # with the colours exchanged
    return table
