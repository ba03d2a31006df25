"""The symmetries of a square grid, for patterns that mean the same when turned or mirrored."""

import numpy as np

from connectgen.core.batch import Array


def square_images(side: int) -> Array:
    """Return the eight rotations and reflections of a square, each as a permutation of its cells.

    Cells are numbered row by row. The first permutation is the identity.
    """
    grid = np.arange(side * side).reshape(side, side)
    return np.array(
        [np.rot90(face, turns).ravel() for face in (grid, grid.T) for turns in range(4)]
    )
