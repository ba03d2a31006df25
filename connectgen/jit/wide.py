# mypy: disable-error-code="empty-body"
"""Eight 64-bit words as one value, so that a bitboard function can serve eight games at once.

A `Wide` has `&`, `|`, `^`, `~` and `<<`. The functions on words take a plain integer too. LLVM uses
the widest vectors that the processor has, so the results are the same on all.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types

from connectgen.jit.machine import I8, I32, I64, operation, pointer_at
from connectgen.jit.vectors import Emit, Vector, call_llvm

WIDTH = 8

_WIDE = Vector("Wide", ir.VectorType(I64, WIDTH))
_AS_BYTES, _EIGHT_BYTES = ir.VectorType(I8, 8 * WIDTH), ir.VectorType(I8, WIDTH)

_WIDE.give_operators({operator.lshift: ir.IRBuilder.shl})
load_wide, store_wide, has_bits = _WIDE.load, _WIDE.store, _WIDE.has_bits


def _emit_provided(builder: Any, condition: Any, bits: Any) -> Any:
    zero = bits.type(None)
    return builder.select(builder.icmp_signed("!=", condition, zero), bits, zero)


def _on_bytes(name: str) -> Emit:
    def emit(builder: Any, *wides: Any) -> Any:
        given = (builder.bitcast(each, _AS_BYTES) for each in wides)
        return builder.bitcast(call_llvm(builder, name, _AS_BYTES, *given), _WIDE.llvm)

    return emit


def _emit_least(builder: Any, wide: Any) -> Any:
    given = builder.bitcast(wide, _AS_BYTES)
    return builder.zext(call_llvm(builder, "llvm.vector.reduce.umin.v64i8", I8, given), I64)


@_WIDE.of_two(ir.IRBuilder.lshr)
def shift_down(bits: int, by: int) -> int:
    """`bits >> by` with zeros shifted in, so that hashes and bitboards can stay int64."""


@_WIDE.of_two(ir.IRBuilder.add)
def plus(a: int, b: int) -> int:
    """A sum that may wrap around. With numba's own signed `+`, `-` and `*`, that is undefined."""


@_WIDE.of_two(ir.IRBuilder.mul)
def times(a: int, b: int) -> int:
    """A product that may wrap around."""


@_WIDE.of_two(_emit_provided)
def provided(condition: int, bits: int) -> int:
    """`bits` where the condition is not 0, and otherwise 0."""


@operation(_WIDE, _on_bytes("llvm.umax.v64i8"))
def byte_max(a: int, b: int) -> int:
    """The larger of each of the 64 pairs of bytes."""


@operation(_WIDE, _on_bytes("llvm.umin.v64i8"))
def byte_min(a: int, b: int) -> int:
    """The smaller of each pair of bytes."""


@operation(types.int64, _emit_least)
def least_byte(wide: int) -> int:
    """The smallest of the 64."""


def _emit_four(builder: Any, *words: Any) -> Any:
    wide = _WIDE.llvm(None)
    for lane, word in enumerate(words):
        wide = builder.insert_element(wide, word, I64(lane))
    return wide


def _emit_union(builder: Any, wide: Any) -> Any:
    first_half = builder.shuffle_vector(wide, wide, ir.VectorType(I32, 4)([0, 1, 2, 3]))
    return call_llvm(builder, "llvm.vector.reduce.or.v4i64", I64, first_half)


@operation(_WIDE, _emit_four)
def four(a: int, b: int, c: int, d: int) -> int:
    """A `Wide` of which only half is used, and only half worked out."""


@operation(types.int64, _emit_union)
def union_of_four(wide: int) -> int:
    """The bits that any of its first four words has."""


def _emit_widened(builder: Any, array: Any, at: Any) -> Any:
    eight = builder.load(pointer_at(builder, array, at, _EIGHT_BYTES), align=1)
    return builder.zext(eight, _WIDE.llvm)


def _emit_narrowed(builder: Any, array: Any, at: Any, wide: Any) -> None:
    eight = builder.trunc(wide, _EIGHT_BYTES)
    builder.store(eight, pointer_at(builder, array, at, _EIGHT_BYTES), align=1)


@operation(_WIDE, _emit_widened)
def widened(array: Any, at: int) -> int:
    """Eight bytes, as a word each."""


@operation(types.void, _emit_narrowed)
def store_narrowed(array: Any, at: int, wide: int) -> None:
    """The inverse of `widened`."""
