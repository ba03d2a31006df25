# mypy: disable-error-code="empty-body"
"""Operations that take a `Wide` for 64 unsigned bytes, or for 32 int16 *shorts*."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from connectgen.jit.machine import I8, I16, I64, operation
from connectgen.jit.wide import WIDE

SHORTS = 32

_BYTES, _SHORTS = ir.VectorType(I8, 64), ir.VectorType(I16, SHORTS)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _taken_for(kind: Any, emit: Callable[..., Any]) -> Callable[..., Any]:
    def on_wides(builder: Any, *wides: Any) -> Any:
        result = emit(builder, *(builder.bitcast(each, kind) for each in wides))
        return builder.bitcast(result, wides[0].type)

    return on_wides


def _on_bytes(name: str) -> Callable[..., Any]:
    return _taken_for(_BYTES, lambda builder, *given: _call(builder, name, _BYTES, *given))


def _emit_least(builder: Any, wide: Any) -> Any:
    least = _call(builder, "llvm.vector.reduce.umin.v64i8", I8, builder.bitcast(wide, _BYTES))
    return builder.zext(least, I64)


def _emit_shorts_at(builder: Any, shorts: Any, places: Any) -> Any:
    found = _call(builder, "llvm.x86.avx512.permvar.hi.512", _SHORTS, shorts, places)
    return builder.select(builder.icmp_signed(">=", places, _SHORTS(None)), found, _SHORTS(None))


@operation(WIDE, _on_bytes("llvm.umax.v64i8"))
def byte_max(a: int, b: int) -> int:
    """The larger of each pair of bytes."""


@operation(WIDE, _on_bytes("llvm.umin.v64i8"))
def byte_min(a: int, b: int) -> int:
    """The smaller of each pair of bytes."""


@operation(types.int64, _emit_least)
def least_byte(wide: int) -> int:
    """The smallest of the 64."""


@operation(WIDE, _taken_for(_SHORTS, ir.IRBuilder.add))
def add_shorts(a: int, b: int) -> int:
    """The sum of each pair of shorts."""


@operation(WIDE, _on_bytes("llvm.x86.avx512.vpermi2var.qi.512"))
def bytes_at(first: int, places: int, second: int) -> int:
    """For each place, that byte of the 128 in `first` and `second`. Only where CAN_PERMUTE."""


@operation(WIDE, _taken_for(_SHORTS, _emit_shorts_at))
def shorts_at(shorts: int, places: int) -> int:
    """For each place, that short, or 0 for a negative place. Only where CAN_PERMUTE."""
