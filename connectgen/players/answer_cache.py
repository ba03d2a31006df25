"""A network's latest answers. A search meets many positions that the search before it has met."""

import math
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.playing.planes import plane_shape
from connectgen.games.spec import Rules
from connectgen.jit.decorators import kernel
from connectgen.jit.rng import constant_keys
from connectgen.jit.scalar import select

CACHE_BYTES = 8 << 20  # of its logits


class AnswerCache(NamedTuple):
    """A hash table by the Zobrist key of a position's planes. A new answer replaces an old one."""

    cell_keys: Array  # for each cell of each plane
    keys: Array  # by slot, as the answers are
    logits: Array
    values: Array

    @classmethod
    def empty(cls, rules: Rules) -> "AnswerCache":
        """Return a cache for the planes that a network from `train net` is shown."""
        moves = rules.cells + 1
        slots = CACHE_BYTES // (4 * moves)
        return cls(
            constant_keys(math.prod(plane_shape(rules, hints=True))).copy(),
            np.zeros(slots, np.int64),
            np.zeros((slots, moves), np.float32),
            np.zeros(slots, np.float32),
        )


@kernel
def recall(
    cache: AnswerCache, planes: Array, salt: int, keys: Array, logits: Array, values: Array
) -> None:
    """Write the key of each row of flat planes, and its answer. An unknown one has the value NaN.

    `salt` stands for whatever else the answers depend on.
    """
    for row in range(len(planes)):
        key = salt
        for at in range(len(cache.cell_keys)):
            key ^= select(planes[row, at] > 0, cache.cell_keys[at], 0)
        keys[row] = key
        slot = key % len(cache.keys)
        if cache.keys[slot] != key:
            values[row] = math.nan
            continue
        values[row] = cache.values[slot]
        for move in range(logits.shape[1]):
            logits[row, move] = cache.logits[slot, move]


@kernel
def remember(cache: AnswerCache, rows: Array, keys: Array, logits: Array, values: Array) -> None:
    """Store the answers in these rows, under the keys that `recall` gave."""
    for row in rows:
        slot = keys[row] % len(cache.keys)
        cache.keys[slot] = keys[row]
        cache.values[slot] = values[row]
        for move in range(logits.shape[1]):
            cache.logits[slot, move] = logits[row, move]
