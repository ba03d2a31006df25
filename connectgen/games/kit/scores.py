"""Arrays of move scores, and picking a move from one at random.

Such an array has an int16 for each cell, and one more for the pass. A higher score is better. A
negative one is ILLEGAL. LOSING is 0, and is for a move that loses at once. If any move scores
FORCED or more, every move that scores less than the best loses at once, or misses a win.

The array is padded to whole *blocks* of 64 scores, which the `block_` functions handle at once with
SIMD instructions. So a move's place in its block is also its bit in a 64-bit word.
"""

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

# The searches list a move as `(priority << MOVE_BITS) | cell`, so that it sorts by its priority.
MOVE_BITS = 11
MOVE_MASK = (1 << MOVE_BITS) - 1

_EVERY_BYTE = 0x0101_0101_0101_0101  # the lowest bit of each byte
_TOP_BITS = 0x8080_8080_8080_8080 - 2**64  # the highest bit of each byte, as a signed word
# By byte and n, the place of the byte's nth set bit: a stable sort puts those places first.
_NTH_IN_BYTE = np.argsort(
    (~np.arange(256)[:, None] >> np.arange(8)) & 1, axis=1, kind="stable"
).astype(np.uint8)


def score_count(cells: int) -> int:
    """Return the length of an array of scores: one for each cell and the pass, in whole blocks."""
    return padded(cells + 1)


def new_scores(game: Game) -> Array:
    """Return a new array of scores for this game, with every move ILLEGAL."""
    scores = allocate(np.int16, score_count(game.cells))
    scores[:] = ILLEGAL
    return scores


@inlined
def clear_scores(game: Game, scores: Array) -> None:
    """Set every move's score to ILLEGAL."""
    for start in range(0, game.cells + 1, BLOCK):
        block_fill(scores, start, ILLEGAL)


@inlined
def worst_score(game: Game, scores: Array) -> int:
    """Return the lowest score of a legal move."""
    worst = 1 << 16  # above any score; `block_min` skips the illegal ones, which are negative
    for start in range(0, game.cells + 1, BLOCK):
        worst = min(worst, block_min(scores, start))
    return worst


@inlined
def least_worth_searching(best: int) -> int:
    """Return the lowest score that a search must try, given the best score of any move.

    A move below it misses a win, or loses at once. If all moves lose, all are tried.
    """
    return best if best >= FORCED else min(best, LOSING + 1)


@inlined
def pick_at_least(game: Game, scores: Array, floor: int, stream: Stream) -> int:
    """Return a uniform choice of the moves that score at least `floor`. There must be one."""
    count = 0
    for start in range(0, game.cells + 1, BLOCK):
        count += count_bits(block_at_least(scores, start, floor))
    # Draw how many of them to skip, and count those off block by block. The move is in the last
    # block that is reached. An early exit would be a branch that is too hard to predict.
    skip = below(stream, count)
    chosen_start = chosen_bits = chosen_skip = 0
    for start in range(0, game.cells + 1, BLOCK):
        bits = block_at_least(scores, start, floor)
        # `skip` is never negative at the start. Saying so lets a one-block board compile to less.
        reached = start == 0 or skip >= 0
        chosen_start = select(reached, start, chosen_start)
        chosen_bits = select(reached, bits, chosen_bits)
        chosen_skip = select(reached, skip, chosen_skip)
        skip -= count_bits(bits)
    return chosen_start + nth_bit(chosen_bits, chosen_skip)


@inlined
def _nth_by_deposit(bits: int, n: int) -> int:
    """Do `nth_bit` with x86's PDEP instruction, which moves a bit onto the nth that is set."""
    return trailing_zeros(deposit(1 << n, bits))


@inlined
def _nth_by_sums(bits: int, n: int) -> int:
    """Do `nth_bit` on any processor, by Vigna's broadword selection (2008)."""
    # Count the set bits in each pair of bits, then in each four, and then in each byte.
    counts = minus(bits, (bits >> 1) & 0x5555_5555_5555_5555)
    counts = (counts & 0x3333_3333_3333_3333) + ((counts >> 2) & 0x3333_3333_3333_3333)
    counts = (counts + (counts >> 4)) & 0x0F0F_0F0F_0F0F_0F0F
    # The product gives each byte the total of itself and all lower bytes.
    running = times(counts, _EVERY_BYTE)
    # Subtract each total from n. A byte's top bit survives if the nth bit lies in a higher byte.
    shift = 8 * count_bits(minus((n * _EVERY_BYTE) | _TOP_BITS, running) & _TOP_BITS)
    # Look the answer up in the byte at `shift`, after the set bits of the bytes below it.
    skipped = shift_down(running << 8, shift) & 0xFF
    return as_int(shift + _NTH_IN_BYTE[shift_down(bits, shift) & 0xFF, unsigned(n - skipped)])


# `nth_bit(bits, n)` returns the index of the set bit that has n set bits below it, with no branch.
nth_bit = _nth_by_deposit if CAN_DEPOSIT else _nth_by_sums
