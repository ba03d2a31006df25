"""The symmetries of a board, and fingerprints of games that can see through them."""

from functools import lru_cache

import numpy as np

from connectgen.core.batch import Array, Batch, frozen
from connectgen.games.cells import hash_table, symmetries
from connectgen.games.spec import Rules
from connectgen.jit.decorators import kernel
from connectgen.jit.machine import index, times
from connectgen.jit.rng import constant_keys, mix
from connectgen.jit.wide import plus

_HASHES = 1 << 16
_PLIES = 1 << 14


def fingerprints(batch: Batch, symmetric_under: Rules | None = None) -> Array:
    """A 64-bit hash of each game's moves. Given rules, mirror images and rotations share one.

    `export --split` rests on these values, so they must never change.
    """
    out = np.empty(len(batch), np.int64)
    _fingerprint(frozen(batch.moves), frozen(batch.offsets), *_keys(symmetric_under), out)
    return out


@lru_cache(maxsize=4)
def _keys(rules: Rules | None) -> tuple[Array, Array]:
    keys = constant_keys(_HASHES + _PLIES)
    by_move = np.tile(keys[:_HASHES], (len(symmetries(rules)) if rules else 1, 1))
    if rules:
        by_move[:, hash_table(rules)] = keys[hash_table(rules)[symmetries(rules)]]
    return by_move, keys[_HASHES:] | 1


@kernel
def _fingerprint(moves: Array, offsets: Array, by_move: Array, by_ply: Array, out: Array) -> None:
    for game in range(len(out)):
        played = moves[offsets[game] : offsets[game + 1]]
        for symmetry in range(len(by_move)):
            total = 1
            for ply in range(len(played)):
                term = times(by_move[symmetry, played[index(ply)]], by_ply[index(ply)])
                total = plus(total, term)
            out[game] = total if symmetry == 0 else min(out[game], total)
        out[game] = mix(out[game])  # the least of several is not uniform
