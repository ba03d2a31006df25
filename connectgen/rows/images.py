"""Augmenting rows with their images: the same rows on a board that is rotated or mirrored."""

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.rows import PADDING, Rows, take_rows
from connectgen.games.playing.cells import symmetries
from connectgen.games.spec import Rules

# The columns that users get in the shape of the board.
GRIDS = {"board", "planes", "ownership", "next_board", "boards", "flips"}
# All those whose last axis has an entry for each cell, and in some for the pass too.
_BY_CELL = {
    *GRIDS,
    "legal",
    "next_legal",
    "policy",
    "scores",
    "best",
    "values",
    "plies_left",
    "played",
    "threat",
    "wins",
    "lines",
    "state",
}
# The columns whose values are cells.
_HOLD_CELLS = {"move", "solution", "tokens", "history", "next_move"}


def with_images(rules: Rules, rows: Rows, unique: bool) -> Rows:
    """Return each row followed by its images under the other symmetries. Boards must be flat.

    With `unique`, a position that is its own image appears only once.
    """
    goes_to = symmetries(rules)  # by symmetry and cell
    comes_from = np.argsort(goes_to, axis=1)
    # The padding is -1, so as an index it finds this last entry, and stays the padding.
    keeps_padding = np.pad(goes_to, ((0, 0), (0, 1)), constant_values=PADDING).astype(np.int16)
    count = len(goes_to)

    def images(name: str, column: Array) -> Array:
        """Return a column with each entry under every symmetry."""
        if name in _BY_CELL:
            stacked = np.moveaxis(column.take(comes_from[:, : column.shape[-1]], axis=-1), -2, 1)
        elif name in _HOLD_CELLS:
            stacked = np.moveaxis(keeps_padding[:, column], 0, 1)
        else:
            return np.repeat(column, count, axis=0)
        return stacked.reshape(len(column) * count, *column.shape[1:])

    turned = {name: images(name, column) for name, column in rows.items()}
    return _without_repeats(turned, count) if unique else turned


def _without_repeats(rows: Rows, count: int) -> Rows:
    """Drop each image that equals an earlier image of its row. Each row has `count` images."""
    names = {"tokens"} if "tokens" in rows else rows.keys() & {"board", "legal", "played", "state"}
    identity = np.concatenate([rows[name] for name in names], axis=1)
    identity = identity.reshape(-1, count, identity.shape[1])  # by row and image
    is_new = np.ones(identity.shape[:2], np.bool_)
    for image in range(1, count):
        differs = (identity[:, :image] != identity[:, image, None]).any(axis=2)
        is_new[:, image] = differs.all(axis=1)
    return take_rows(rows, np.flatnonzero(is_new))
