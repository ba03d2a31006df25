"""Threat classes for five in a row: what a stone on an empty cell would make.

Along one line, a stone makes a *shape*, which follows from the four cells on either side, or five
where longer lines do not win. Shapes are defined by what one more stone could make of them, in the
terms of Allis, van den Herik and Huntjens (1993). A cell's four shapes, in any order, are its
*code*.
"""

from functools import cache
from itertools import combinations_with_replacement

import numpy as np

from connectgen.core.batch import Array

# Shapes. A closed one can become only a closed one. A wide one can grow in more ways than an open.
(
    DEAD, CLOSED_ONE, OPEN_ONE, CLOSED_TWO, OPEN_TWO, WIDE_TWO, WIDEST_TWO, CLOSED_THREE,
    OPEN_THREE, WIDE_THREE, CLOSED_FOUR, OPEN_FOUR, FIVE,
) = range(13)  # fmt: skip
CODES = np.array(list(combinations_with_replacement(range(FIVE + 1), 4)))  # the best shape last

# What a whole cell threatens, from its code. A four must be answered, and two ways to five win.
NOTHING, THREE, THREE_THREE, FOUR, FOUR_AND_MORE, FOUR_THREE, TWO_FIVES, WINS = range(8)


def threats_by_code() -> Array:
    second, best = CODES[:, 2], CODES[:, 3]
    four, three = best == CLOSED_FOUR, best >= OPEN_THREE
    cases = {
        WINS: best == FIVE,
        TWO_FIVES: (best == OPEN_FOUR) | (second == CLOSED_FOUR),
        FOUR_THREE: four & (second >= OPEN_THREE),
        FOUR_AND_MORE: four & (second >= OPEN_TWO),
        FOUR: four,
        THREE_THREE: second >= OPEN_THREE,
        THREE: three,
    }
    return np.select(list(cases.values()), list(cases), NOTHING)


def codes_by_shapes() -> Array:
    """The code for four shapes that are packed four bits each."""
    shapes = np.sort(np.arange(1 << 16)[:, None] >> 4 * np.arange(4) & 15)
    places = 16 ** np.arange(3, -1, -1)
    return np.minimum(np.searchsorted(CODES @ places, shapes @ places), len(CODES) - 1)


@cache
def shapes_by_line(radius: int) -> Array:
    """X's shape, and O's four bits up, by the cells around: X's bits, and above them O's.

    A cell off the board has both bits. With a radius of 5, longer lines do not win.
    """
    width = 2 * radius
    bits = np.arange(1 << width)
    ternary = (bits[:, None] >> np.arange(width) & 1) @ 3 ** np.arange(width)
    x, o, shapes = bits[None, :], bits[:, None], _shapes(radius).astype(np.uint8)
    for_x = shapes[ternary[x & ~o] + 2 * ternary[o]]
    packed: Array = (for_x | for_x.T << 4).ravel()
    return packed


def _shapes(radius: int) -> Array:
    """By the cells around, in base 3: 0 is empty, 1 one's own and 2 blocked."""
    powers = 3 ** np.arange(2 * radius)
    cells = (np.arange(3 * powers[-1])[:, None] // powers % 3).astype(np.int8)
    own, empty = cells == 1, cells == 0
    sides = own[:, radius - 1 :: -1], own[:, radius:]
    length = 1 + sum(np.logical_and.accumulate(side, axis=1).sum(axis=1) for side in sides)
    shapes = np.where(length == 5 if radius == 5 else length >= 5, FIVE, DEAD)
    for count in range(1, 2 * radius + 1):  # a shape follows from those with one more stone
        lines = np.flatnonzero((empty.sum(axis=1) == count) & (length < 5))
        grown = np.where(empty[lines], shapes[lines[:, None] + empty[lines] * powers], DEAD)
        best = grown.max(axis=1)
        fives, fours = (grown == FIVE).sum(axis=1), (grown == OPEN_FOUR).sum(axis=1)
        threes = (grown >= OPEN_THREE).sum(axis=1)
        cases = {
            OPEN_FOUR: fives > 1,
            CLOSED_FOUR: fives > 0,
            WIDE_THREE: fours > 1,
            OPEN_THREE: fours > 0,
            CLOSED_THREE: best == CLOSED_FOUR,
            WIDEST_TWO: threes > 3,
            WIDE_TWO: threes > 2,
            OPEN_TWO: threes > 0,
            CLOSED_TWO: best == CLOSED_THREE,
            OPEN_ONE: best >= OPEN_TWO,
            CLOSED_ONE: best == CLOSED_TWO,
        }
        shapes[lines] = np.select(list(cases.values()), list(cases), DEAD)
    return shapes
