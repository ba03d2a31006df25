# mypy: disable-error-code="empty-body"
"""Eight 64-bit words as one value, so that a bitboard function can serve eight games at once.

A `Wide` has `&`, `|`, `^`, `~` and `<<`. The functions here take a plain integer too. LLVM uses
the widest vectors that the processor has, so the results are the same on all.
"""

import operator
from collections.abc import Callable, Iterator
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from connectgen.jit.machine import I8, I32, I64, F, operation, pointer_at

WIDTH = 8

_VECTOR = ir.VectorType(I64, WIDTH)


class _WideType(types.Type):  # type: ignore[misc]
    pass


WIDE = _WideType("Wide")
register_model(_WideType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> Iterator[Any]:
    """Beside a Wide, an integer stands for eight of itself."""
    for kind, value in zip(signature.args, values, strict=True):
        if kind != WIDE:
            value = context.cast(builder, value, kind, types.int64)
            if signature.return_type == WIDE:
                first = builder.insert_element(_VECTOR(None), value, I32(0))
                value = builder.shuffle_vector(first, first, ir.VectorType(I32, WIDTH)(None))
        yield value


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, *call: emit(builder, *_operands(context, builder, *call))


for _operator, _emit in {
    operator.and_: ir.IRBuilder.and_,
    operator.or_: ir.IRBuilder.or_,
    operator.xor: ir.IRBuilder.xor,
    operator.lshift: ir.IRBuilder.shl,
}.items():
    type_callable(_operator)(lambda _: lambda a, b: WIDE if a == WIDE else None)
    for _second in (_WideType, types.Integer):
        lower_builtin(_operator, _WideType, _second)(_lowering(_emit))
type_callable(operator.invert)(lambda _: lambda a: WIDE if a == WIDE else None)
lower_builtin(operator.invert, _WideType)(_lowering(ir.IRBuilder.not_))


def _for_either(emit: Callable[..., Any]) -> Callable[[F], F]:
    def typer(_: Any, a: Any, b: Any) -> Any:
        return (WIDE if WIDE in (a, b) else types.int64)(a, b), _lowering(emit)

    def define(stub: F) -> F:
        return cast(F, intrinsic(typer))

    return define


def _emit_provided(builder: Any, condition: Any, bits: Any) -> Any:
    zero = bits.type(None)
    return builder.select(builder.icmp_signed("!=", condition, zero), bits, zero)


def _emit_load(builder: Any, array: Any, at: Any) -> Any:
    return builder.load(pointer_at(builder, array, at, _VECTOR), align=1)


def _emit_store(builder: Any, array: Any, at: Any, value: Any) -> None:
    builder.store(value, pointer_at(builder, array, at, _VECTOR), align=1)


def _emit_has_bits(builder: Any, value: Any) -> Any:
    filled = builder.bitcast(builder.icmp_signed("!=", value, _VECTOR(None)), I8)
    return builder.icmp_signed("!=", filled, I8(0))


@_for_either(ir.IRBuilder.lshr)
def shift_down(bits: int, by: int) -> int:
    """`bits >> by` with zeros shifted in, so that hashes and bitboards can stay int64."""


@_for_either(ir.IRBuilder.add)
def plus(a: int, b: int) -> int:
    """A sum that may wrap around. With numba's own signed `+`, `-` and `*`, that is undefined."""


@_for_either(ir.IRBuilder.mul)
def times(a: int, b: int) -> int:
    """A product that may wrap around."""


@_for_either(_emit_provided)
def provided(condition: int, bits: int) -> int:
    """`bits` where the condition is not 0, and otherwise 0."""


@operation(types.boolean, _emit_has_bits)
def has_bits(value: int) -> bool:
    """Whether any of the eight words is not 0."""


@operation(WIDE, _emit_load)
def load_wide(array: Any, at: int) -> int:
    """The 64 bytes from an element on."""


@operation(types.void, _emit_store)
def store_wide(array: Any, at: int, value: int) -> None:
    """The inverse of `load_wide`."""
