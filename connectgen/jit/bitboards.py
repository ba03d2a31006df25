# mypy: disable-error-code="empty-body"
"""`Bitboard`: a set of up to 128 cells as one integer, for boards that do not fit in a word.

Bit n is cell n. It has `&`, `|`, `^` and `~`, and an array holds it as two words, the low one
first. Where LLVM can see that the high word is zero, it drops all work on that word.
"""

from typing import Any

from llvmlite import ir
from numba import types

from connectgen.jit.scalar import I1, I64, is_nonzero, operation
from connectgen.jit.simd.vectors import Vector

Bitboard = int  # as annotations name it

_I128 = ir.IntType(128)
_BITBOARD = Vector("Bitboard", _I128)

_BITBOARD.give_operators({})
load_bitboard = _BITBOARD.load
store_bitboard = _BITBOARD.store


def _emit_from_words(builder: Any, low: Any, high: Any) -> Any:
    """Emit the integer that has these two halves."""
    upper = builder.shl(builder.zext(high, _I128), _I128(64))
    return builder.or_(builder.zext(low, _I128), upper)


def _emit_high_word(builder: Any, bits: Any) -> Any:
    """Emit the upper half."""
    return builder.trunc(builder.lshr(bits, _I128(64)), I64)


def _emit_last_cell(builder: Any, bits: Any) -> Any:
    """Emit the index of the highest set bit."""
    return builder.sub(I64(127), builder.trunc(builder.ctlz(bits, I1(0)), I64))


@operation(_BITBOARD, _emit_from_words)
def from_words(low: int, high: int) -> Bitboard:
    """Return the bitboard whose cells 0 to 63 are in `low`, and the rest in `high`."""


@operation(types.int64, lambda builder, bits: builder.trunc(bits, I64))
def low_word(bits: Bitboard) -> int:
    """Return the cells 0 to 63."""


@operation(types.int64, _emit_high_word)
def high_word(bits: Bitboard) -> int:
    """Return the cells from 64 on."""


@operation(_BITBOARD, lambda builder, bits, by: builder.shl(bits, builder.zext(by, _I128)))
def to_higher(bits: Bitboard, by: int) -> Bitboard:
    """Add a number under 128 to every cell."""


@operation(_BITBOARD, lambda builder, bits, by: builder.lshr(bits, builder.zext(by, _I128)))
def to_lower(bits: Bitboard, by: int) -> Bitboard:
    """Subtract a number under 128 from every cell, and drop those that fall below 0."""


@operation(types.boolean, is_nonzero)
def has_cells(bits: Bitboard) -> bool:
    """Return whether a bitboard is not empty."""


@operation(types.int64, lambda builder, bits: builder.trunc(builder.ctpop(bits), I64))
def count_cells(bits: Bitboard) -> int:
    """Count the cells."""


@operation(types.int64, lambda builder, bits: builder.trunc(builder.cttz(bits, I1(0)), I64))
def first_cell(bits: Bitboard) -> int:
    """Return the lowest cell of a bitboard that is not empty."""


@operation(types.int64, _emit_last_cell)
def last_cell(bits: Bitboard) -> int:
    """Return the highest cell of a bitboard that is not empty."""


@operation(_BITBOARD, lambda builder, bits: builder.and_(bits, builder.sub(bits, _I128(1))))
def without_first(bits: Bitboard) -> Bitboard:
    """Return a bitboard without its lowest cell."""
