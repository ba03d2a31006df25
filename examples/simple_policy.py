"""A player in three lines: the nearer to the centre, the likelier.

connectgen match connect4 -p python:fn=simple_policy.central -p 1 -n 10k
"""

import numpy as np


def central(board, legal):
    """`board` is games x rows x columns. Each game gets a weight for each cell, and the pass."""
    games, rows, columns = board.shape
    b, a = np.divmod(np.arange(rows * columns), columns)
    distance = np.hypot(a - (columns - 1) / 2, b - (rows - 1) / 2)
    return np.tile(np.append(np.exp(-2 * distance), 1e-9), (games, 1))
