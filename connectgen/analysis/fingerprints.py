"""Fingerprints: 64-bit hashes of games and of positions, by which repeats are found.

A game's or a position's *images* are its rotations and reflections. A symmetric fingerprint is the
least of its images' hashes, so that they all share it.
"""

from functools import lru_cache

import numpy as np

from connectgen.core.batch import Array, Batch, frozen
from connectgen.games.playing.cells import hash_table, symmetries
from connectgen.games.spec import Rules
from connectgen.jit.decorators import kernel
from connectgen.jit.rng import constant_keys, mix
from connectgen.jit.scalar import as_int, load_word, no_unroll, plus, shift_down, times, unsigned
from connectgen.jit.simd.wide import WIDTH, load_wide, store_wide

_HASHES = 1 << 16  # the numbers that a move can have in a file
_PLIES = 1 << 14  # more than any game has
_ODD = 0x9E3779B97F4A7C15 - 2**64  # 2^64 over the golden ratio, as a signed number
_FLAG_BITS = 3
_FLAGS = 1 << _FLAG_BITS  # the values of a cell that are told apart
_FLAG_MASK = _FLAGS - 1


def game_fingerprints(batch: Batch, symmetric_under: Rules | None = None) -> Array:
    """Return a hash of each game's moves. Given rules, mirror images and rotations share one.

    `export --split` deals games out by the symmetric fingerprints, so those must never change.
    """
    out = np.empty(len(batch), np.int64)
    moves = frozen(batch.moves)
    offsets = frozen(batch.offsets)
    if symmetric_under:
        _hash_least_image(moves, offsets, *_game_keys(symmetric_under), out)
    else:
        _hash_moves(moves, offsets, out)
    return out


def position_fingerprints(
    rules: Rules, flags: Array, symmetric: bool, states: Array | None = None
) -> Array:
    """Return a Zobrist hash of each row of `flags`, which has a small number for each cell.

    With `symmetric`, a position's images share its hash. Any `states` are hashed too: they are what
    the board does not show, as `playing/states.py` gives it. Splits use these hashes, so they must
    never change.
    """
    images = symmetries(rules)[:, :-1]  # without the pass
    if not symmetric:
        images = images[:1]
    if states is not None:  # they follow the flags as further boards, of a few bits each
        shifts = range(0, len(rules.state_planes), _FLAG_BITS)
        boards = [flags, *((states >> shift).astype(np.int8) for shift in shifts)]
        flags = np.hstack(boards)
        images = np.hstack([images + place * rules.cells for place in range(len(boards))])
    width = images.shape[1]
    keys = constant_keys(_FLAGS * width).reshape(width, _FLAGS)
    images = np.resize(images, (WIDTH, width))  # repeated, to fill a vector
    by_cell = np.ascontiguousarray(keys[images].transpose(1, 2, 0))
    out = np.empty(len(flags), np.int64)
    _hash_cells(flags, by_cell, np.empty(WIDTH, np.int64), out)
    return out


@lru_cache(maxsize=4)
def _game_keys(rules: Rules) -> tuple[Array, Array]:
    """Return two tables of random keys, for `_hash_least_image`.

    The first is by symmetry and by a move's number in files, and has the key of that move's image.
    The second has an odd multiplier for each ply.
    """
    keys = constant_keys(_HASHES + _PLIES)
    by_move = np.tile(keys[:_HASHES], (len(symmetries(rules)), 1))
    by_move[:, hash_table(rules)] = keys[hash_table(rules)[symmetries(rules)]]
    return by_move, keys[_HASHES:] | 1


@kernel
def _hash_moves(moves: Array, offsets: Array, out: Array) -> None:
    """Hash each game into `out`, a word of four moves at a time.

    The last word is a game's last four moves, even if it overlaps the one before. That saves a loop
    for the moves that are left over.
    """
    for game in range(len(out)):
        first = as_int(offsets[game])
        end = as_int(offsets[game + 1])
        total = end - first
        last = 0
        for at in range(first, end - 4, 4):
            no_unroll()
            total = times(total ^ load_word(moves, at), _ODD)
            total ^= shift_down(total, 29)  # a product stirs only upward, so bring high bits down
        if end - first >= 4:
            last = load_word(moves, end - 4)
        else:
            for at in range(first, end):
                no_unroll()
                last = (last << 16) | moves[at]
        out[game] = mix(plus(mix(total), last))


@kernel
def _hash_least_image(
    moves: Array, offsets: Array, by_move: Array, by_ply: Array, out: Array
) -> None:
    """Give each game the least hash of its images: the sum of each move's key times its ply's."""
    for game in range(len(out)):
        played = moves[offsets[game] : offsets[game + 1]]
        for symmetry in range(len(by_move)):
            total = 1
            for ply in range(len(played)):
                term = times(by_move[symmetry, played[unsigned(ply)]], by_ply[unsigned(ply)])
                total = plus(total, term)
            out[game] = total if symmetry == 0 else min(out[game], total)
        out[game] = mix(out[game])  # the least of several is not uniform


@kernel
def _hash_cells(flags: Array, keys: Array, totals: Array, out: Array) -> None:
    """Give each row the least hash of its images: the sum of the keys of its cells.

    `keys` are by cell, flag and image, so that one vector sums all the images. `totals` is scratch.
    """
    for row in range(len(out)):
        total = load_wide(keys[0, flags[row, 0] & _FLAG_MASK], 0)
        for cell in range(1, flags.shape[1]):
            total = plus(total, load_wide(keys[cell, unsigned(flags[row, cell] & _FLAG_MASK)], 0))
        store_wide(totals, 0, total)
        least = totals[0]
        for image in range(1, WIDTH):
            least = min(least, totals[image])
        out[row] = mix(least)
