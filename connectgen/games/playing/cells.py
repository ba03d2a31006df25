"""Tables that renumber whole arrays of moves: as hashes, as names, or as their mirror images.

A move's *cell* is its number in the engine, and its *hash* is its number in files. The pass is the
last cell. The tables are cached and shared, so do not change them.
"""

from functools import lru_cache

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import Argument, UsageError
from connectgen.games.spec import Rules

OFF_BOARD = -1


@lru_cache
def hash_table(rules: Rules) -> Array:
    """Return the hash of every cell, and of the pass."""
    return np.array([rules.hash_of(cell) for cell in range(rules.cells + 1)], np.uint16)


@lru_cache(maxsize=16)
def cell_table(rules: Rules) -> Array:
    """Return the cell of every 16-bit value, or OFF_BOARD where it is the hash of no move."""
    cells = np.full(1 << 16, OFF_BOARD, np.int16)
    cells[hash_table(rules)] = np.arange(rules.cells + 1)
    return cells


@lru_cache
def name_table(rules: Rules) -> tuple[str, ...]:
    """Return the name of every cell, and of the pass."""
    return tuple(map(rules.move_name, range(rules.cells + 1)))


@lru_cache
def symmetries(rules: Rules) -> Array:
    """Return where each symmetry sends each cell and the pass, a row each, the identity first."""
    grid = np.arange(rules.cells).reshape(rules.rows, rules.columns)
    # In the order of `Symmetry`.
    views = [grid, grid[:, ::-1], grid[::-1], grid[::-1, ::-1]]
    views += [view.T for view in views]
    return np.array([[*views[symmetry].ravel(), rules.cells] for symmetry in rules.symmetries])


def vocabulary(rules: Rules, name: str) -> Array:
    """Return the cells in the order of a named data set's tokens 1, 2, ..., or raise UsageError."""
    cells = rules.vocabularies.get(str(name).lower())
    if cells is None:
        known = ", ".join(rules.vocabularies) or "none"
        raise UsageError(Argument("vocab"), f" {name} does not apply to {rules}, which has {known}")
    return np.array(cells)


@lru_cache
def transposed_cells(rows: int, columns: int) -> Array:
    """Return the cell that each cell of the transposed board stands for, and the pass."""
    return np.append(np.arange(rows * columns).reshape(rows, columns).T, rows * columns)
