"""Threat classes for five in a row: what a stone on an empty cell would make.

Along one line, a stone makes a *shape*. That follows from the four cells on either side, or from
five where longer lines do not win: this is the *radius*. Shapes are defined by what one more stone
could make of them, in the terms of Allis, van den Herik and Huntjens (1993).

A cell's four shapes, one for each direction and in any order, are its *code*. The code decides its
*threat*, which is what the search reasons with.
"""

from functools import cache
from itertools import combinations_with_replacement

import numpy as np

from connectgen.core.batch import Array

# Shapes, from the weakest, with what one more stone can make of each.
(
    DEAD,  # nothing
    CLOSED_ONE,  # a closed two
    OPEN_ONE,  # an open two
    CLOSED_TWO,  # a closed three
    OPEN_TWO,  # an open three
    WIDE_TWO,  # an open three, in three ways
    WIDEST_TWO,  # an open three, in four ways or more
    CLOSED_THREE,  # a closed four
    OPEN_THREE,  # an open four
    WIDE_THREE,  # an open four, in two ways or more
    CLOSED_FOUR,  # five
    OPEN_FOUR,  # five, in two ways or more
    FIVE,
) = range(13)
# By code, its four shapes, the strongest last.
CODES = np.array(list(combinations_with_replacement(range(FIVE + 1), 4)))

# Threats, from the weakest. A four must be answered at once.
(
    NOTHING,
    THREE,  # an open three
    THREE_THREE,  # two open threes
    FOUR,  # a closed four
    FOUR_AND_MORE,  # a closed four, and at least an open two to build on
    FOUR_THREE,  # a closed four and an open three
    TWO_FIVES,  # an open four or two closed ones, so the opponent cannot stop five
    WINS,  # five
) = range(8)


def threats_by_code() -> Array:
    """Return the threat of each code, which depends on its two strongest shapes."""
    second = CODES[:, 2]
    best = CODES[:, 3]
    is_four = best == CLOSED_FOUR
    cases = {  # the first that holds is taken
        WINS: best == FIVE,
        TWO_FIVES: (best == OPEN_FOUR) | (second == CLOSED_FOUR),
        FOUR_THREE: is_four & (second >= OPEN_THREE),
        FOUR_AND_MORE: is_four & (second >= OPEN_TWO),
        FOUR: is_four,
        THREE_THREE: second >= OPEN_THREE,
        THREE: best >= OPEN_THREE,
    }
    return np.select(list(cases.values()), list(cases), NOTHING)


def codes_by_shapes() -> Array:
    """Return the code of every 16-bit number that holds four shapes, at four bits each."""
    shapes = np.sort((np.arange(1 << 16)[:, None] >> (4 * np.arange(4))) & 15)
    # Read as numbers in base 16, the rows of CODES are in rising order, and so can be searched.
    places = 16 ** np.arange(3, -1, -1)
    codes = np.searchsorted(CODES @ places, shapes @ places)
    return np.minimum(codes, len(CODES) - 1)  # for the numbers above FIVE, which are no shape


@cache
def shapes_by_line(radius: int) -> Array:
    """Return a table of the shapes that a stone would make: X's in the low four bits, O's above.

    Its index has a bit for each of X's stones in the `2 * radius` cells around, and above those a
    bit for each of O's. A cell off the board has both bits.
    """
    width = 2 * radius
    bits = np.arange(1 << width)
    ternary = ((bits[:, None] >> np.arange(width)) & 1) @ 3 ** np.arange(width)  # bits as digits
    x = bits[None, :]
    o = bits[:, None]
    for_x = _shapes(radius).astype(np.uint8)[ternary[x & ~o] + 2 * ternary[o]]
    packed: Array = (for_x | (for_x.T << 4)).ravel()  # transposing swaps the sides
    return packed


def _shapes(radius: int) -> Array:
    """Return a stone's shape, by the cells around it in base 3: 0 empty, 1 its own, 2 blocked."""
    powers = 3 ** np.arange(2 * radius)
    cells = (np.arange(3 * powers[-1])[:, None] // powers % 3).astype(np.int8)
    own = cells == 1
    empty = cells == 0
    outward = own[:, radius - 1 :: -1], own[:, radius:]  # from the stone, to either side
    length = 1 + sum(np.logical_and.accumulate(side, axis=1).sum(axis=1) for side in outward)
    shapes = np.where(length == 5 if radius == 5 else length >= 5, FIVE, DEAD)
    # A shape follows from those with one more stone, so the fullest lines come first.
    for empties in range(1, 2 * radius + 1):
        lines = np.flatnonzero((empty.sum(axis=1) == empties) & (length < 5))
        # By line and cell, the shape with one more stone there.
        grown = np.where(empty[lines], shapes[lines[:, None] + empty[lines] * powers], DEAD)
        best = grown.max(axis=1)
        fives = (grown == FIVE).sum(axis=1)
        fours = (grown == OPEN_FOUR).sum(axis=1)
        threes = (grown >= OPEN_THREE).sum(axis=1)
        cases = {  # the first that holds is taken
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
