"""Tables that turn whole arrays of cells into hashes and back, and into their mirror images."""

from functools import lru_cache

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.games.spec import Rules

OFF_BOARD = -1


@lru_cache(maxsize=16)
def hash_table(rules: Rules) -> Array:
    """The hash of every cell, and of the pass."""
    return np.array([rules.hash_of(cell) for cell in range(rules.cells + 1)], np.uint16)


@lru_cache(maxsize=16)
def cell_table(rules: Rules) -> Array:
    """The cell of every 16-bit value, or OFF_BOARD."""
    cells = np.full(1 << 16, OFF_BOARD, np.int16)
    cells[hash_table(rules)] = np.arange(rules.cells + 1)
    return cells


@lru_cache(maxsize=16)
def name_table(rules: Rules) -> tuple[str, ...]:
    """The name of every cell, and of the pass."""
    return tuple(map(rules.move_name, range(rules.cells + 1)))


@lru_cache(maxsize=16)
def symmetries(rules: Rules) -> Array:
    """A row for each symmetry, the identity first: where it sends each cell, and the pass."""
    grid = np.arange(rules.cells).reshape(rules.rows, rules.columns)
    views = [grid, grid[:, ::-1], grid[::-1], grid[::-1, ::-1]]
    views += [view.T for view in views]
    return np.array([[*views[symmetry].ravel(), rules.cells] for symmetry in rules.symmetries])


def vocabulary(rules: Rules, name: str) -> Array:
    """The cells that another data set numbers from 1."""
    cells = rules.vocabularies.get(str(name).lower())
    if cells is None:
        known = ", ".join(rules.vocabularies) or "none"
        raise UsageError(f"--vocab {name} does not apply to {rules}, which has {known}")
    return np.array(cells)


@lru_cache(maxsize=16)
def transposed_cells(rows: int, columns: int) -> Array:
    """For each cell of the transposed board, and for the pass, the cell that it stands for."""
    return np.append(np.arange(rows * columns).reshape(rows, columns).T, rows * columns)
