"""The lines of a board, laid end to end in one array, so that no other code need know its shape.

A *line* is a whole row, column or diagonal. Where it crosses an edge and comes back to its first
cell, it is a *ring*. The *track* lists the cells of each line in order, with K more entries at
either end. Those go on round a ring, and are otherwise *off the board*: the number `cells`, whose
place on `pos.board` is always empty. So the cell that is n steps from another, for n up to K either
way, is `track[place[cell, direction] + n]`.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from connectgen.games.connect.variants.spec import DIRECTIONS, VariantRules
from connectgen.games.spec import MAX_SIDE

MAX_CELLS = MAX_SIDE * MAX_SIDE
MAX_LINES = 6 * MAX_SIDE  # rows, columns, and twice as many diagonals each way
MAX_TRACK = 4 * MAX_CELLS + 2 * MAX_SIDE * MAX_LINES

TABLES = {
    "track": (np.uint16, MAX_TRACK),
    "place": (np.uint16, (MAX_CELLS, 4)),  # by cell and direction, its index in the track
    "longest": (np.int64, 4),  # by direction, the most cells that a line has
}


class Line(NamedTuple):
    """A whole row, column or diagonal."""

    direction: int
    cells: list[int]
    is_ring: bool


def lines(rules: VariantRules) -> Iterator[Line]:
    """Yield every line of the board, however short."""
    for direction, (right, down) in enumerate(DIRECTIONS):
        following = [rules.neighbour(cell, right, down) for cell in range(rules.cells)]
        # The lines of one direction are all rings, or none is.
        is_ring = None not in following
        unused = set(range(rules.cells))
        for first in sorted(unused if is_ring else unused - set(following)):
            cells = []
            cell: int | None = first
            while cell is not None and cell in unused:
                unused.remove(cell)
                cells.append(cell)
                cell = following[cell]
            if cells:
                yield Line(direction, cells, is_ring)


def tables(rules: VariantRules) -> dict[str, Any]:
    """Return the values of TABLES for these rules."""
    reach = rules.connect
    track: list[int] = []
    place = np.zeros((rules.cells, 4), np.int64)
    longest = [0] * 4
    for direction, cells, is_ring in lines(rules):
        place[cells, direction] = len(track) + reach + np.arange(len(cells))
        longest[direction] = max(longest[direction], len(cells))
        if is_ring:
            track += [cells[nth % len(cells)] for nth in range(-reach, len(cells) + reach)]
        else:
            track += [rules.cells] * reach + cells + [rules.cells] * reach
    return {"track": track, "place": place, "longest": longest}
