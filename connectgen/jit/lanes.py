# mypy: disable-error-code="empty-body"
"""32 unsigned bytes as one value, with a game in each lane.

`Bytes` have `+`, `-`, `&`, `|`, `~` and `>>`. A comparison gives 255 in the lanes where it holds.
Beside `Bytes`, an integer stands for 32 of itself.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from connectgen.jit.decorators import inlined
from connectgen.jit.machine import I8, I64, operation
from connectgen.jit.vectors import Vector, call_llvm

LANES = 32

_BYTES = Vector("Bytes", ir.VectorType(I8, LANES))


def _comparing(how: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.sext(builder.icmp_unsigned(how, a, b), a.type)


def _named(name: str) -> Callable[..., Any]:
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
load_bytes, store_bytes = _BYTES.load, _BYTES.store


def _emit_where(builder: Any, holds: Any) -> Any:
    flags = builder.icmp_signed("<", holds, holds.type(None))
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), I64)


@operation(types.int64, _emit_where)
def lanes_where(holds: int) -> int:
    """A bit for each lane where a comparison holds."""


@_BYTES.of_two(_named("llvm.umax.v32i8"))
def larger(a: int, b: int) -> int:
    """In each lane."""


@_BYTES.of_two(_named("llvm.uadd.sat.v32i8"))
def capped_sum(a: int, b: int) -> int:
    """In each lane, and 255 at most."""


@_BYTES.of_two(_named("llvm.x86.avx2.pshuf.b"))
def look_up(table: int, keys: int) -> int:
    """Entry `key % 16` of a table that is written twice, for keys under 128. Needs HAS_AVX2."""


@inlined
def store_where(lanes: Any, holds: int, value: int) -> None:
    """Change only the lanes where a comparison holds."""
    store_bytes(lanes, 0, load_bytes(lanes, 0) & ~holds | holds & value)
