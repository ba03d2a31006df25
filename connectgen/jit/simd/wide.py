# mypy: disable-error-code="empty-body"
"""`Wide`: a SIMD vector of eight 64-bit lanes, so that bitboard code can serve eight games at once.

It has `&`, `|`, `^`, `~` and `<<`. `plus`, `times` and `shift_down`, from `jit/scalar.py`, take
it too. So one function can work on a plain integer or on a `Wide`, and both are annotated as
`int`. LLVM splits it into whatever vectors the processor has, and the results are the same on all.

A function with no body is a stub, to which its decorator gives the LLVM instructions that an
*emitter* writes. A *word* is one lane's 64 bits.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types

from connectgen.jit.internals import call_llvm
from connectgen.jit.scalar import (
    I8,
    I32,
    I64,
    Emit,
    is_nonzero,
    lanewise,
    load_at,
    operation,
    store_at,
)
from connectgen.jit.simd.vectors import Vector

WIDTH = 8

_WIDE = Vector("Wide", ir.VectorType(I64, WIDTH))
_AS_BYTES = ir.VectorType(I8, 8 * WIDTH)  # the same bits
_EIGHT_BYTES = ir.VectorType(I8, WIDTH)  # a byte for each lane

_WIDE.give_operators({operator.lshift: ir.IRBuilder.shl})
load_wide = _WIDE.load
store_wide = _WIDE.store
has_bits = _WIDE.has_bits


def _emit_provided(builder: Any, condition: Any, bits: Any) -> Any:
    """Emit a choice between `bits` and zero, lane by lane."""
    return builder.select(is_nonzero(builder, condition), bits, bits.type(None))


def _on_bytes(name: str) -> Emit:
    """Return an emitter that applies an LLVM intrinsic to the 64 bytes of its operands."""

    def emit(builder: Any, *wides: Any) -> Any:
        given = (builder.bitcast(each, _AS_BYTES) for each in wides)
        return builder.bitcast(call_llvm(builder, name, _AS_BYTES, *given), _WIDE.llvm)

    return emit


def _emit_least(builder: Any, wide: Any) -> Any:
    """Emit the minimum of a vector's bytes."""
    given = builder.bitcast(wide, _AS_BYTES)
    return builder.zext(call_llvm(builder, "llvm.vector.reduce.umin.v64i8", I8, given), I64)


@lanewise(_emit_provided)
def provided(condition: int, bits: int) -> int:
    """Return `bits` where the condition is not 0, and otherwise 0."""


@operation(_WIDE, _on_bytes("llvm.umax.v64i8"))
def byte_max(a: int, b: int) -> int:
    """Return the larger of each of the 64 pairs of bytes."""


@operation(_WIDE, _on_bytes("llvm.umin.v64i8"))
def byte_min(a: int, b: int) -> int:
    """Return the smaller of each of the 64 pairs of bytes."""


@operation(types.int64, _emit_least)
def least_byte(wide: int) -> int:
    """Return the smallest of the 64 bytes."""


def _emit_four(builder: Any, *words: Any) -> Any:
    """Emit a vector that begins with these words, and has zeros after them."""
    wide = _WIDE.llvm(None)
    for lane, word in enumerate(words):
        wide = builder.insert_element(wide, word, I64(lane))
    return wide


def _emit_union(builder: Any, wide: Any) -> Any:
    """Emit the bitwise or of the vector's first half."""
    first_half = builder.shuffle_vector(wide, wide, ir.VectorType(I32, 4)([0, 1, 2, 3]))
    return call_llvm(builder, "llvm.vector.reduce.or.v4i64", I64, first_half)


@operation(_WIDE, _emit_four)
def four(a: int, b: int, c: int, d: int) -> int:
    """Return a `Wide` with these in its first four lanes. LLVM drops all work on the other four."""


@operation(types.int64, _emit_union)
def union_of_four(wide: int) -> int:
    """Return the bitwise or of the first four lanes."""


def _emit_widened(builder: Any, array: Any, at: Any) -> Any:
    """Emit a load of eight bytes, each extended to a word."""
    return builder.zext(load_at(builder, array, at, _EIGHT_BYTES), _WIDE.llvm)


def _emit_narrowed(builder: Any, array: Any, at: Any, wide: Any) -> None:
    """Emit a store of eight words, each cut to a byte."""
    store_at(builder, array, at, builder.trunc(wide, _EIGHT_BYTES))


@operation(_WIDE, _emit_widened)
def widened(array: Any, at: int) -> int:
    """Read eight bytes from an array, each into a lane."""


@operation(types.void, _emit_narrowed)
def store_narrowed(array: Any, at: int, wide: int) -> None:
    """Write the lowest byte of each lane to an array."""
