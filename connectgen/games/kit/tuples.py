"""N-tuples, by which the player `master` values a position.

A *tuple* is a group of cells, with a learned weight for every way to fill it. The method is Buro's
(1997), under Lucas's name (2008). A tuple's *index* picks its weight. It is a number in base 3 with
a digit for each cell: 0 if empty, 1 for the mover and 2 for the opponent.

Working out every index at every node would be slow. So a search keeps the `sums`: for each side and
tuple, the total of the place values of that side's stones. An index is then the mover's sum plus
twice the opponent's. A side's sums are the 16-bit lanes of two SIMD vectors, so a stone that comes
or goes takes just two additions. No lane overflows, so `plus` may add 64 bits at a time.

Cells are named by their bits in a 64-bit bitboard. A game's record `tables` must have the fields of
TABLES, and `weights`. Weights that a symmetry makes equal are *tied*, and learn as one.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.patterns import Features, put_feature
from connectgen.jit.decorators import inlined
from connectgen.jit.records import Record, layout, on_stack
from connectgen.jit.scalar import as_int, minus, plus, trailing_zeros, unsigned
from connectgen.jit.simd.wide import load_wide, store_wide

MOST_TUPLES = 64
HALF = MOST_TUPLES // 2  # the lanes in one vector
SUMS = (np.uint16, (2, MOST_TUPLES))  # the type of `sums`: the mover's, and then the opponent's
TABLES = {
    "steps": (np.uint16, (64, MOST_TUPLES)),  # by cell and tuple, the cell's place value, or 0
    "offsets": (np.int32, MOST_TUPLES),  # by tuple, where its weights begin
}

_new_scratch = on_stack(layout(indices=(np.uint16, MOST_TUPLES)))


class Tuples(NamedTuple):
    """A game's tuples, as `lay_out` makes them."""

    tables: dict[str, Any]  # the contents of TABLES
    # The number of tuples. Its name hides the method `tuple.count`, to which mypy objects.
    count: int  # type: ignore[assignment]
    ties: Array  # for each weight, the lowest index of those that are the same by symmetry


def lay_out(shapes: Sequence[Sequence[int]], images: Array) -> Tuples:
    """Make a tuple for each distinct image of each shape. A shape's images share its weights.

    A *shape* is a list of cells, and its *images* are its rotations and reflections. `images` has a
    row for each symmetry of the board, which says where that takes each cell.
    """
    steps = np.zeros((64, MOST_TUPLES), int)
    offsets: list[int] = []
    ties: list[Array] = []
    for shape in map(list, shapes):
        size = len(shape)
        first = sum(map(len, ties))  # where this shape's weights begin
        # Its indices, with an axis for each cell's digit. The last cell's digit is the first axis.
        indices = np.arange(3**size).reshape([3] * size)
        least = indices
        placed: list[set[int]] = []
        for image in images[:, shape].tolist():
            if set(image) not in placed:
                placed.append(set(image))
                steps[image, len(offsets)] = 3 ** np.arange(size)
                offsets.append(first)
            if set(image) == set(shape):
                # This symmetry only reorders the shape's cells, so it ties each weight to the one
                # whose digits are reordered in the same way.
                axes = [size - 1 - shape.index(cell) for cell in reversed(image)]
                least = np.minimum(least, indices.transpose(axes))
        ties.append(first + least.ravel())
    return Tuples({"steps": steps, "offsets": offsets}, len(offsets), np.concatenate(ties))


@inlined
def _sums_of(tables: Record, stones: int) -> tuple[int, int]:
    """Return the sums of the stones of a bitboard, as a vector for each half of the tuples."""
    low = high = load_wide(tables.steps[0], 0) & 0  # a vector of zeros
    while stones:
        steps = tables.steps[unsigned(trailing_zeros(stones))]
        low = plus(low, load_wide(steps, 0))
        high = plus(high, load_wide(steps, HALF))
        stones &= minus(stones, 1)  # drop the lowest bit
    return low, high


@inlined
def start_sums(tables: Record, sums: Array, own: int, other: int) -> None:
    """Fill `sums` from scratch, from the bitboards of the mover and the opponent."""
    for whose in range(2):
        low, high = _sums_of(tables, other if whose else own)
        store_wide(sums[whose], 0, low)
        store_wide(sums[whose], HALF, high)


@inlined
def advance_sums(tables: Record, before: Array, after: Array, placed: int, flipped: int) -> None:
    """Fill the sums `after` a move from those `before` it.

    The mover gains the stones of the bitboard `placed`, and takes over those of `flipped`. The two
    sides' rows then change places, as the opponent is to move.
    """
    new = _sums_of(tables, placed)
    turned = _sums_of(tables, flipped)
    for half in range(2):
        at = half * HALF
        change = turned[half]
        store_wide(after[1], at, plus(load_wide(before[0], at), plus(new[half], change)))
        store_wide(after[0], at, minus(load_wide(before[1], at), change))


@inlined
def _fill_indices(sums: Array, indices: Array) -> None:
    """Fill `indices` with every tuple's index: the mover's sum, plus twice the opponent's."""
    for at in (0, HALF):
        other = load_wide(sums[1], at)
        store_wide(indices, at, plus(load_wide(sums[0], at), plus(other, other)))


@inlined
def sum_weights(tables: Record, sums: Array, first: int, count: int) -> int:
    """Return the total weight of a position's `count` tuples.

    A game may have several sets of weights, such as one for each stage of play. `first` is where
    the set to use begins.
    """
    indices = _new_scratch().indices
    _fill_indices(sums, indices)
    total = 0
    for nth in range(count):
        total += tables.weights[unsigned(first + tables.offsets[nth] + indices[nth])]
    return total


@inlined
def list_weights(tables: Record, sums: Array, first: int, count: int, out: Features) -> int:
    """List in `out` the weights that `sum_weights` adds up, and return their number."""
    indices = _new_scratch().indices
    _fill_indices(sums, indices)
    for nth in range(count):
        put_feature(out, nth, first + tables.offsets[nth] + as_int(indices[nth]), 1)
    return count


def staged_ties(ties: Array, stages: int) -> Array:
    """Return `Expertise.ties` for a set of weights for each stage, given the ties within one set.

    Each weight is learned as the sum of two parameters, and the result has a row of indices for
    each. The first is its stage's own. All stages share the second, so that a rare pattern learns
    from them all.
    """
    own = (ties + len(ties) * np.arange(stages)[:, None]).ravel()
    shared = np.tile(ties, stages) + len(own)
    return np.array([own, shared], np.int32)
