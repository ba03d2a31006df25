"""Arrays of move scores, and picking a move from one a block at a time."""

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import FORCED, ILLEGAL, LOSING, Game
from connectgen.jit.decorators import inlined
from connectgen.jit.records import allocate, padded
from connectgen.jit.rng import Stream, below
from connectgen.jit.scalar import (
    CAN_DEPOSIT,
    as_int,
    count_bits,
    deposit,
    minus,
    select,
    shift_down,
    times,
    trailing_zeros,
    unsigned,
)
from connectgen.jit.simd.blocks import BLOCK, block_at_least, block_fill, block_min

MOVE_BITS = 11  # in the searches' lists, a move is `priority << MOVE_BITS | cell`
MOVE_MASK = (1 << MOVE_BITS) - 1

_EVERY_BYTE = 0x0101_0101_0101_0101
_TOP_BITS = 0x8080_8080_8080_8080 - 2**64
_NTH_IN_BYTE = np.argsort(~np.arange(256)[:, None] >> np.arange(8) & 1, 1, "stable").astype("u1")


def score_count(cells: int) -> int:
    """One for each cell and one for the pass, in whole blocks."""
    return padded(cells + 1)


def new_scores(game: Game) -> Array:
    scores = allocate(np.int16, score_count(game.cells))
    scores[:] = ILLEGAL
    return scores


@inlined
def clear_scores(game: Game, scores: Array) -> None:
    for start in range(0, game.cells + 1, BLOCK):
        block_fill(scores, start, ILLEGAL)


@inlined
def worst_score(game: Game, scores: Array) -> int:
    """The lowest score of a legal move."""
    worst = 1 << 16
    for start in range(0, game.cells + 1, BLOCK):
        worst = min(worst, block_min(scores, start))
    return worst


@inlined
def least_worth_searching(best: int) -> int:
    """The lowest score that a search must try: below it, a move misses a win or loses at once."""
    return best if best >= FORCED else min(best, LOSING + 1)


@inlined
def pick_at_least(game: Game, scores: Array, floor: int, stream: Stream) -> int:
    """A uniform choice among the moves that score at least `floor`."""
    count = 0
    for start in range(0, game.cells + 1, BLOCK):
        count += count_bits(block_at_least(scores, start, floor))
    skip = below(stream, count)
    # No early exit: which block holds the move is too random for the branch predictor.
    chosen_start, chosen_bits, chosen_skip = 0, 0, 0
    for start in range(0, game.cells + 1, BLOCK):
        bits, reached = block_at_least(scores, start, floor), start == 0 or skip >= 0
        chosen_start = select(reached, start, chosen_start)
        chosen_bits = select(reached, bits, chosen_bits)
        chosen_skip = select(reached, skip, chosen_skip)
        skip -= count_bits(bits)
    return chosen_start + nth_bit(chosen_bits, chosen_skip)


@inlined
def _nth_by_deposit(bits: int, n: int) -> int:
    return trailing_zeros(deposit(1 << n, bits))


@inlined
def _nth_by_sums(bits: int, n: int) -> int:
    counts = minus(bits, bits >> 1 & 0x5555_5555_5555_5555)
    counts = (counts & 0x3333_3333_3333_3333) + (counts >> 2 & 0x3333_3333_3333_3333)
    running = times(counts + (counts >> 4) & 0x0F0F_0F0F_0F0F_0F0F, _EVERY_BYTE)  # up to each byte
    shift = 8 * count_bits(minus(n * _EVERY_BYTE | _TOP_BITS, running) & _TOP_BITS)
    skipped = shift_down(running << 8, shift) & 0xFF
    return as_int(shift + _NTH_IN_BYTE[shift_down(bits, shift) & 0xFF, unsigned(n - skipped)])


# The index of the set bit that has `n` set bits below it, found without a branch.
nth_bit = _nth_by_deposit if CAN_DEPOSIT else _nth_by_sums
