"""Random numbers. A *stream* is the state of one wyrand generator, and each game has its own.

A stream starts from a SplitMix64 hash of the seed, a purpose and the game's number. So a game's
draws do not depend on which worker plays it. A *lane* is a game's index in an array of streams.
"""

import numpy as np

from connectgen.core.batch import Array
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.records import Record
from connectgen.jit.scalar import high_product, plus, shift_down, times

Stream = Record
STREAM = np.dtype([("state", np.int64)])

# The purposes, whose streams are unrelated even for one seed and game. They are for choosing moves,
# who plays each side, openings, the positions to export, a judge's choices, and the order of rows.
PLAYING, SEATING, OPENING, SAMPLING, JUDGING, SHUFFLING = range(6)

# The published constants of wyrand (Wang Yi) and SplitMix64 (Steele, Lea and Flood), as int64.
_WY_STEP = 0xA0761D6478BD642F - 2**64
_WY_MASK = 0xE7037ED1A0B428DB - 2**64
_GOLDEN_GAMMA = 0x9E3779B97F4A7C15 - 2**64
_MIX_FIRST = 0xBF58476D1CE4E5B9 - 2**64
_MIX_SECOND = 0x94D049BB133111EB - 2**64

_LOW_HALF = 0xFFFF_FFFF
_PURPOSE_SHIFT = 56  # a purpose goes in the top byte of a key, above the seed


@inlined
def mix(bits: int) -> int:
    """Scramble 64 bits, one to one, as SplitMix64 does."""
    bits = times(bits ^ shift_down(bits, 30), _MIX_FIRST)
    bits = times(bits ^ shift_down(bits, 27), _MIX_SECOND)
    return bits ^ shift_down(bits, 31)


@inlined
def _bits_of(state: int) -> int:
    """Return wyrand's 64 random bits for a state."""
    return high_product(state, state ^ _WY_MASK) ^ times(state, state ^ _WY_MASK)


@inlined
def _next(stream: Stream) -> int:
    """Advance a stream, and return 64 random bits."""
    stream.state = plus(stream.state, _WY_STEP)
    return _bits_of(stream.state)


@inlined
def below(stream: Stream, limit: int) -> int:
    """Draw a number from 0 to `limit` - 1."""
    return high_product(_next(stream), limit)


@inlined
def below_again(stream: Stream, limit: int) -> int:
    """Return what the last draw would have been with this limit."""
    return high_product(_bits_of(stream.state), limit)


@inlined
def eight_below(states: int, limits: int) -> tuple[int, int]:
    """Do `below` for eight streams at once. Return their new states, and the draws.

    The arguments and the results are SIMD vectors (`simd/wide.py`). Each limit is under 2^32.
    SIMD units multiply only 32-bit halves, so each 128-bit product is put together from four.
    """
    states = plus(states, _WY_STEP)
    masked = states ^ _WY_MASK
    low = masked & _LOW_HALF
    high = shift_down(masked, 32)
    lowest = times(states & _LOW_HALF, low)
    inner = plus(times(shift_down(states, 32), low), shift_down(lowest, 32))
    middle = plus(times(states & _LOW_HALF, high), inner & _LOW_HALF)
    carried = plus(shift_down(inner, 32), shift_down(middle, 32))
    upper_word = plus(times(shift_down(states, 32), high), carried)
    bits = upper_word ^ ((middle << 32) | (lowest & _LOW_HALF))  # as `_bits_of` gives them

    # The upper word of bits * limits.
    lower = shift_down(times(bits & _LOW_HALF, limits & _LOW_HALF), 32)
    upper = times(shift_down(bits, 32), limits & _LOW_HALF)
    return states, shift_down(plus(upper, lower), 32)


@inlined
def uniform(stream: Stream) -> float:
    """Draw a number in [0, 1), from as many bits as a float64 holds."""
    return shift_down(_next(stream), 11) * 2.0**-53


@inlined
def shuffle(stream: Stream, items: Array, count: int) -> None:
    """Shuffle the first `count` items in place (Fisher and Yates)."""
    for last in range(1, count):
        other = below(stream, last + 1)
        items[last], items[other] = items[other], items[last]


def streams_for(seed: int, purpose: int, numbers: Array) -> Array:
    """Return a new stream for each of these game numbers."""
    streams = np.empty(len(numbers), STREAM)
    _seed(seed | (purpose << _PURPOSE_SHIFT), numbers, streams)
    return streams


def uniforms(streams: Array, lanes: Array) -> Array:
    """Draw a number in [0, 1) from the stream of each of these lanes."""
    draws = np.empty(len(lanes))
    _draw(streams, lanes, draws)
    return draws


def sample(weights: Array, streams: Array, lanes: Array) -> Array:
    """Draw a column for each row of weights, in proportion to them, from that row's lane."""
    running = np.cumsum(weights, axis=1, dtype=np.float64)
    drawn: Array = (running > uniforms(streams, lanes)[:, None] * running[:, -1:]).argmax(axis=1)
    return drawn


def constant_keys(count: int) -> Array:
    """Return random-looking int64 keys for Zobrist hashing, which are the same in every run."""
    keys: Array = streams_for(0, PLAYING, np.arange(count))["state"]
    return keys


@kernel
def _seed(key: int, numbers: Array, streams: Array) -> None:
    """Start each stream from a hash of the key and its game's number."""
    base = mix(key + _GOLDEN_GAMMA)
    for lane in range(len(numbers)):
        streams[lane].state = mix(mix(plus(base, times(numbers[lane], _GOLDEN_GAMMA))) ^ base)


@kernel
def _draw(streams: Array, lanes: Array, draws: Array) -> None:
    """Fill `draws` for `uniforms`."""
    for row in range(len(lanes)):
        draws[row] = uniform(streams[lanes[row]])
