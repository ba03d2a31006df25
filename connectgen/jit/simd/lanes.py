# mypy: disable-error-code="empty-body"
"""`Bytes`: a SIMD register of 16, 32 or 64 unsigned bytes, with one game in each lane.

It has `+`, `-`, `&`, `|`, `~` and `>>`, and an integer beside it is copied into every lane. Lanes
cannot branch, so a comparison gives a mask: 255 where it holds, and 0 elsewhere. `mask & value`
then selects, and since 255 is also -1, subtracting a mask adds one where it holds.

Vectors are annotated as `int`. A function with no body is a stub, to which its decorator gives the
LLVM instructions that an *emitter* writes.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types

from connectgen.jit.decorators import inlined
from connectgen.jit.internals import call_llvm
from connectgen.jit.scalar import (
    HAS_AVX2,
    HAS_AVX512,
    HAS_NEON,
    HAS_SSSE3,
    I8,
    I64,
    Emit,
    lanewise,
    operation,
)
from connectgen.jit.simd.vectors import Vector

# The width of a register, and the instruction that looks its bytes up in a table.
if HAS_AVX512:
    LANES = 64
    _SHUFFLE = "llvm.x86.avx512.pshuf.b.512"
elif HAS_AVX2:
    LANES = 32
    _SHUFFLE = "llvm.x86.avx2.pshuf.b"
else:
    LANES = 16
    _SHUFFLE = "llvm.aarch64.neon.tbl1.v16i8" if HAS_NEON else "llvm.x86.ssse3.pshuf.b.128"
CAN_LOOK_UP = HAS_AVX2 or HAS_SSSE3 or HAS_NEON
EVERY_LANE = -1 if LANES == 64 else (1 << LANES) - 1  # a bit for each, in a signed word

_BYTES = Vector("Bytes", ir.VectorType(I8, LANES))


def _comparing(how: str) -> Emit:
    """Return an emitter of an unsigned comparison, whose result is a mask."""
    return lambda builder, a, b: builder.sext(builder.icmp_unsigned(how, a, b), a.type)


def _intrinsic(name: str) -> Emit:
    """Return an emitter of a call to an LLVM intrinsic of two vectors."""
    return lambda builder, a, b: call_llvm(builder, name, a.type, a, b)


_BYTES.give_operators(
    {
        operator.add: ir.IRBuilder.add,
        operator.sub: ir.IRBuilder.sub,
        operator.rshift: ir.IRBuilder.lshr,
        operator.eq: _comparing("=="),
        operator.le: _comparing("<="),
    }
)
load_bytes = _BYTES.load
store_bytes = _BYTES.store


def _emit_where(builder: Any, holds: Any) -> Any:
    """Emit the sign bits of a mask, as one integer."""
    flags = builder.icmp_signed("<", holds, holds.type(None))
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), I64)


@operation(types.int64, _emit_where)
def lanes_where(holds: int) -> int:
    """Return a bit for each lane where a comparison holds."""


@lanewise(_intrinsic(f"llvm.umax.v{LANES}i8"))
def larger(a: int, b: int) -> int:
    """Return the maximum, lane by lane."""


@lanewise(_intrinsic(f"llvm.uadd.sat.v{LANES}i8"))
def capped_sum(a: int, b: int) -> int:
    """Add lane by lane, saturating at 255."""


def _emit_look_up(builder: Any, table: Any, keys: Any) -> Any:
    """Emit x86's PSHUFB or Arm's TBL. Only PSHUFB ignores a key's upper bits by itself."""
    if HAS_NEON:
        keys = builder.and_(keys, keys.type(15))
    return call_llvm(builder, _SHUFFLE, table.type, table, keys)


@lanewise(_emit_look_up)
def look_up(table: int, keys: int) -> int:
    """Return entry `key % 16` of a 16-byte table, for keys under 128. Needs CAN_LOOK_UP.

    Every 16 lanes look in their own 16 bytes of `table`, so that must repeat the entries.
    """


@inlined
def store_where(lanes: Any, holds: int, value: int) -> None:
    """Write `value` into the array `lanes`, but only where the mask `holds` is set."""
    store_bytes(lanes, 0, (load_bytes(lanes, 0) & ~holds) | (holds & value))
