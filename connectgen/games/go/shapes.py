"""3x3 shapes that usually call for a move at their centre, whichever side plays it.

They are the hane, cut and edge families of Gelly, Wang, Munos and Teytaud's MoGo (2006).
`X` and `O` are stones, `x` is anything but X, `o` anything but O, `#` the edge, `?` anything.
"""

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.go.rules import DIRECTIONS

SHAPES = {
    "enclosing hane": ("XOX", "...", "???"),
    "hane that cannot be cut": ("XO.", "...", "?.?"),
    "turn": ("XO?", "X..", "x.?"),
    "diagonal attachment": (".O.", "X..", "..."),
    "open cut": ("XO?", "O.o", "?o?"),
    "peeped cut": ("XO?", "O.X", "???"),
    "push through": ("?X?", "O.O", "ooo"),
    "cut of a knight's move": ("OX?", "o.O", "???"),
    "chase along the edge": ("X.?", "O.?", "###"),
    "block at the edge": ("OX?", "X.O", "###"),
    "stop a link at the edge": ("?X?", "x.O", "###"),
    "descent": ("?XO", "x.x", "###"),
    "cut at the edge": ("?OX", "X.O", "###"),
}
_MATCHES = {".": (0,), "X": (1,), "O": (2,), "#": (3,), "x": (0, 2, 3), "o": (0, 1, 3)}


def shape_table() -> Array:
    """Whether each value of a point's `surroundings` matches a shape, turned or mirrored."""
    table = np.zeros(1 << 16, np.bool_)
    for rows in SHAPES.values():
        grid = np.array([list(row) for row in rows])
        for view in (np.rot90(face, turns) for face in (grid, grid.T) for turns in range(4)):
            codes = np.zeros(1, np.int64)
            for direction, (right, down) in enumerate(DIRECTIONS):
                states = np.array(_MATCHES.get(view[1 + down, 1 + right], range(4)))
                codes = (codes[:, None] | (states & 1 | states >> 1 << 8) << direction).ravel()
            table[codes] = table[codes >> 8 | codes << 8 & 0xFF00] = True
    return table
