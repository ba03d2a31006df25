"""N-tuples: groups of cells, with a weight for every way to fill one (Buro, 1997; Lucas, 2008).

A tuple's index is its cells as a number in base 3, where 1 is the mover's stone and 2 the
opponent's. A game has up to 64 tuples. For each side, the search keeps what that side's stones add
to each index, as 16-bit lanes of two SIMD vectors. A stone that comes or goes is then one addition.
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
SUMS = (np.uint16, (2, MOST_TUPLES))  # the mover's, and the opponent's
TABLES = {
    "steps": (np.uint16, (64, MOST_TUPLES)),  # by a cell's bit, what it adds to each index
    "offsets": (np.int32, MOST_TUPLES),  # where each tuple's weights begin
}

_indices = on_stack(layout(of=(np.uint16, MOST_TUPLES)))


class Tuples(NamedTuple):
    tables: dict[str, Any]
    count: int  # type: ignore[assignment]
    ties: Array  # for each weight, the lowest that is the same by symmetry


def lay_out(shapes: Sequence[Sequence[int]], images: Array) -> Tuples:
    """Each shape, a list of bits, is placed in all its images, which then share their weights."""
    steps, offsets, ties = np.zeros((64, MOST_TUPLES), int), list[int](), list[Array]()
    for shape in map(list, shapes):
        powers, placed = 3 ** np.arange(len(shape)), set[frozenset[int]]()
        least = np.arange(3 ** len(shape)).reshape([3] * len(shape))
        same, first = least.copy(), sum(map(len, ties))
        for image in (each[shape].tolist() for each in images):
            if frozenset(image) not in placed:
                placed.add(frozenset(image))
                steps[image, len(offsets)] = powers
                offsets.append(first)
            if set(image) == set(shape):  # it maps the shape onto itself, in another order
                order = [len(shape) - 1 - shape.index(bit) for bit in reversed(image)]
                least = np.minimum(least, same.transpose(order))
        ties.append(first + least.ravel())
    return Tuples({"steps": steps, "offsets": offsets}, len(offsets), np.concatenate(ties))


@inlined
def _steps_of(tables: Record, bits: int) -> tuple[int, int]:
    low = high = load_wide(tables.steps[0], 0) & 0
    while bits:
        row = tables.steps[unsigned(trailing_zeros(bits))]
        low, high = plus(low, load_wide(row, 0)), plus(high, load_wide(row, HALF))
        bits &= minus(bits, 1)
    return low, high


@inlined
def start_sums(tables: Record, sums: Array, own: int, other: int) -> None:
    for whose in range(2):
        low, high = _steps_of(tables, other if whose else own)
        store_wide(sums[whose], 0, low)
        store_wide(sums[whose], HALF, high)


@inlined
def advance_sums(tables: Record, before: Array, after: Array, placed: int, flipped: int) -> None:
    """For a move that places these stones and turns those over. The sides then change places."""
    new, turned = _steps_of(tables, placed), _steps_of(tables, flipped)
    for half in range(2):
        at, change = half * HALF, turned[half]
        store_wide(after[1], at, plus(load_wide(before[0], at), plus(new[half], change)))
        store_wide(after[0], at, minus(load_wide(before[1], at), change))


@inlined
def _fill_indices(sums: Array, indices: Array) -> None:
    for at in (0, HALF):
        other = load_wide(sums[1], at)
        store_wide(indices, at, plus(load_wide(sums[0], at), plus(other, other)))


@inlined
def sum_weights(tables: Record, sums: Array, first: int, count: int) -> int:
    """`first` is where the set of weights for this stage of the game begins."""
    indices, total = _indices().of, 0
    _fill_indices(sums, indices)
    for nth in range(count):
        total += tables.weights[unsigned(first + tables.offsets[nth] + indices[nth])]
    return total


@inlined
def list_weights(tables: Record, sums: Array, first: int, count: int, out: Features) -> int:
    indices = _indices().of
    _fill_indices(sums, indices)
    for nth in range(count):
        put_feature(out, nth, first + tables.offsets[nth] + as_int(indices[nth]), 1)
    return count


def staged_ties(ties: Array, stages: int) -> Array:
    """For a set of weights for each stage. Each has a part of its own, and one that all share."""
    own = (ties + len(ties) * np.arange(stages)[:, None]).ravel()
    return np.array([own, np.tile(ties, stages) + len(own)], np.int32)
