# mypy: disable-error-code="empty-body"
"""Machine operations that numba has no words for, as portable LLVM instructions."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

# Older AMD processors have the instruction, but take up to 300 cycles over it.
_, _CPU, _FEATURES = cpu_target.target_context.codegen().magic_tuple()
CAN_DEPOSIT = "+bmi2" in _FEATURES and _CPU not in ("bdver4", "znver1", "znver2")
HAS_AVX2 = "+avx2" in _FEATURES.split(",")

F = TypeVar("F", bound=Callable[..., Any])
I8, I16, I32, I64 = map(ir.IntType, (8, 16, 32, 64))


def operation(result: Any, emit: Callable[..., Any]) -> Callable[[F], F]:
    """Give a stub its body. `emit` gets integers as int64, and arrays and records as pointers."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def plain(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value).data
            if not isinstance(kind, types.Number | types.Boolean):
                return value
            return context.cast(builder, value, kind, types.int64)

        return emit(builder, *map(plain, signature.args, values))

    def define(stub: F) -> F:
        typers = {
            0: lambda _: (result(), lower),
            1: lambda _, a: (result(a), lower),
            2: lambda _, a, b: (result(a, b), lower),
            3: lambda _, a, b, c: (result(a, b, c), lower),
            4: lambda _, a, b, c, d: (result(a, b, c, d), lower),
            5: lambda _, a, b, c, d, e: (result(a, b, c, d, e), lower),
        }
        return cast(F, intrinsic(typers[stub.__code__.co_argcount]))

    return define


def pointer_at(builder: Any, pointer: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [index]), kind.as_pointer())


def byte_pointer(builder: Any, pointer: Any) -> Any:
    return builder.bitcast(pointer, cgutils.voidptr_t)


def emit_rolled(builder: Any) -> None:
    """No instruction at all, but one that LLVM may not copy into a loop's remainder."""
    nothing = ir.InlineAsm(ir.FunctionType(ir.VoidType(), []), "", "", side_effect=True)
    builder.call(nothing, [], attrs=("convergent", "nounwind"))


def _emit_unaliased(builder: Any) -> None:
    for argument in builder.function.args:
        if isinstance(argument.type, ir.PointerType):
            argument.add_attribute("noalias")


def _emit_seldom(builder: Any, condition: Any) -> Any:
    holds = builder.icmp_signed("!=", condition, I64(0))
    kind = ir.FunctionType(holds.type, [holds.type] * 2)
    expect = cgutils.get_or_insert_function(builder.module, kind, "llvm.expect.i1")
    return builder.call(expect, [holds, cgutils.false_bit])


def _emit_either(builder: Any, condition: Any, a: Any, b: Any) -> Any:
    chosen = builder.select(builder.icmp_signed("!=", condition, I64(0)), a, b)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


def _emit_deposit(builder: Any, bits: Any, places: Any) -> Any:
    kind = ir.FunctionType(I64, [I64, I64])
    pdep = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.bmi.pdep.64")
    return builder.call(pdep, [bits, places])


def _emit_prefetch(builder: Any, array: Any, at: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, I32, I32, I32])
    fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    to_read, to_keep, data = I32(0), I32(3), I32(1)
    builder.call(fetch, [byte_pointer(builder, builder.gep(array, [at])), to_read, to_keep, data])


def _emit_wide_product(builder: Any, a: Any, b: Any) -> Any:
    wide = ir.IntType(128)
    product = builder.mul(builder.zext(a, wide), builder.zext(b, wide))
    return builder.trunc(builder.lshr(product, wide(64)), I64)


def _emit_load(builder: Any, text: Any, at: Any) -> Any:
    return builder.load(pointer_at(builder, text, at, I64), align=1)


def _emit_store(builder: Any, text: Any, at: Any, word: Any) -> None:
    builder.store(word, pointer_at(builder, text, at, I64), align=1)


@operation(types.int64, lambda builder, bits: builder.ctpop(bits))
def count_bits(bits: int) -> int:
    """How many of the 64 bits are set."""


@operation(types.int64, lambda builder, bits: builder.cttz(bits, cgutils.false_bit))
def trailing_zeros(bits: int) -> int:
    """The index of the lowest set bit, or 64."""


@operation(types.int64, lambda builder, a, b: builder.sub(a, b))
def minus(a: int, b: int) -> int:
    """A difference that may wrap around."""


@operation(types.int64, _emit_wide_product)
def high_product(a: int, b: int) -> int:
    """The upper 64 bits of the unsigned product."""


@operation(types.void, lambda builder: builder.function.attributes.add("noinline"))
def out_of_line() -> None:
    """Marks a function as seldom called, so that its callers do not each get a copy."""


@operation(types.boolean, _emit_seldom)
def seldom(condition: int) -> bool:
    """The condition itself, with the hint that it rarely holds."""


@operation(types.int64, _emit_either)
def either(condition: int, a: int, b: int) -> int:
    """`a if condition else b` with no branch, for a condition that is too random to predict."""


@operation(types.int64, _emit_deposit)
def deposit(bits: int, places: int) -> int:
    """The lowest bits, spread over the set bits of `places`. Only where CAN_DEPOSIT."""


@operation(types.void, _emit_prefetch)
def prefetch(array: Any, at: int) -> None:
    """Start to bring an element into the processor's cache, without waiting for it."""


@operation(types.void, _emit_unaliased)
def unaliased() -> None:
    """Promises that a function's arguments do not overlap, so fields can stay in registers."""


@operation(types.void, emit_rolled)
def rolled() -> None:
    """Marks a loop as short. Unrolling and vectorising it would cost time to compile and to run."""


@operation(types.int64, lambda builder, value: value)
def as_int(value: Any) -> int:
    """As an int64. `int()` would keep a field's own type, and unsigned types infect sums."""


@operation(types.uint64, lambda builder, value: value)
def index(value: int) -> int:
    """Promise that a subscript is not negative, which spares numba's test for that."""


@operation(types.int64, _emit_load)
def load_word(text: Any, at: int) -> int:
    """Eight bytes from any offset, the first in the lowest bits."""


@operation(types.void, _emit_store)
def store_word(text: Any, at: int, word: int) -> None:
    """The inverse of `load_word`."""
