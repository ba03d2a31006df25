# mypy: disable-error-code="empty-body"
"""Operations on 64-bit integers that numba lacks, and hints to LLVM.

Each is a stub that documents it, which a decorator joins to the LLVM instructions that it emits.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

# Older AMD processors have the PDEP instruction, but take up to 300 cycles over it.
_, _CPU, _FEATURES = cpu_target.target_context.codegen().magic_tuple()
CAN_DEPOSIT = "+bmi2" in _FEATURES and _CPU not in ("bdver4", "znver1", "znver2")
HAS_AVX2, HAS_AVX512 = (name in _FEATURES.split(",") for name in ("+avx2", "+avx512bw"))

F = TypeVar("F", bound=Callable[..., Any])
Pairwise = Callable[[int, int], int]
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


def lanewise(emit: Callable[..., Any]) -> Callable[[Pairwise], Pairwise]:
    """Like `operation`, for two integers, or lane by lane if either is a SIMD vector."""

    def typer(_: Any, a: Any, b: Any) -> Any:
        result = next((kind for kind in (a, b) if hasattr(kind, "llvm")), types.int64)
        return result(a, b), broadcasting(emit)

    return lambda stub: cast(Pairwise, intrinsic(typer))


def broadcasting(emit: Callable[..., Any]) -> Callable[..., Any]:
    """A lowering in which an integer beside a vector is copied into every lane."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def operand(kind: Any, value: Any) -> Any:
            if hasattr(kind, "llvm"):
                return value
            value = context.cast(builder, value, kind, types.int64)
            vector = getattr(signature.return_type, "llvm", None)
            return value if vector is None else splat(builder, value, vector)

        return emit(builder, *map(operand, signature.args, values))

    return lower


def splat(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), builder.trunc(value, vector.element), I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(I32, vector.count)(None))


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def pointer_at(builder: Any, pointer: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [index]), kind.as_pointer())


def byte_pointer(builder: Any, pointer: Any) -> Any:
    return builder.bitcast(pointer, cgutils.voidptr_t)


def emit_no_unroll(builder: Any) -> None:
    """An empty instruction that LLVM may not duplicate, so its loop cannot be unrolled."""
    nothing = ir.InlineAsm(ir.FunctionType(ir.VoidType(), []), "", "", side_effect=True)
    builder.call(nothing, [], attrs=("convergent", "nounwind"))


def _emit_unaliased(builder: Any) -> None:
    for argument in builder.function.args:
        if isinstance(argument.type, ir.PointerType):
            argument.add_attribute("noalias")


def _emit_unlikely(builder: Any, condition: Any) -> Any:
    holds = builder.icmp_signed("!=", condition, I64(0))
    return call_llvm(builder, "llvm.expect.i1", holds.type, holds, cgutils.false_bit)


def _emit_select(builder: Any, condition: Any, a: Any, b: Any) -> Any:
    chosen = builder.select(builder.icmp_signed("!=", condition, I64(0)), a, b)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


def _emit_prefetch(builder: Any, array: Any, at: Any) -> None:
    address = byte_pointer(builder, builder.gep(array, [at]))
    to_read, to_keep, data = I32(0), I32(3), I32(1)
    call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, to_read, to_keep, data)


def _emit_wide_product(builder: Any, a: Any, b: Any) -> Any:
    wide = ir.IntType(128)
    product = builder.mul(builder.zext(a, wide), builder.zext(b, wide))
    return builder.trunc(builder.lshr(product, wide(64)), I64)


def _emit_load(builder: Any, text: Any, at: Any) -> Any:
    return builder.load(pointer_at(builder, text, at, I64), align=1)


def _emit_peek(builder: Any, address: Any) -> Any:
    byte = builder.load_atomic(builder.inttoptr(address, I8.as_pointer()), "monotonic", 1)
    return builder.icmp_signed("!=", byte, I8(0))


def _emit_store(builder: Any, text: Any, at: Any, word: Any) -> None:
    builder.store(word, pointer_at(builder, text, at, I64), align=1)


@operation(types.int64, lambda builder, bits: builder.ctpop(bits))
def count_bits(bits: int) -> int:
    """How many of the 64 bits are set."""


@operation(types.int64, lambda builder, bits: builder.cttz(bits, cgutils.false_bit))
def trailing_zeros(bits: int) -> int:
    """The index of the lowest set bit, or 64."""


@lanewise(ir.IRBuilder.lshr)
def shift_down(bits: int, by: int) -> int:
    """`bits >> by` with zeros shifted in, so that hashes and bitboards can stay int64."""


@lanewise(ir.IRBuilder.add)
def plus(a: int, b: int) -> int:
    """A sum that may wrap around. With numba's own signed `+`, `-` and `*`, that is undefined."""


@lanewise(ir.IRBuilder.mul)
def times(a: int, b: int) -> int:
    """A product that may wrap around."""


@lanewise(ir.IRBuilder.sub)
def minus(a: int, b: int) -> int:
    """A difference that may wrap around."""


@operation(types.int64, _emit_wide_product)
def high_product(a: int, b: int) -> int:
    """The upper 64 bits of the unsigned product."""


@operation(types.void, lambda builder: builder.function.attributes.add("noinline"))
def out_of_line() -> None:
    """Marks a function as seldom called, so that its callers do not each get a copy."""


@operation(types.boolean, _emit_unlikely)
def unlikely(condition: int) -> bool:
    """The condition itself, with the hint that it rarely holds."""


@operation(types.int64, _emit_select)
def select(condition: int, a: int, b: int) -> int:
    """`a if condition else b` with no branch, for a condition that is too random to predict."""


@operation(types.int64, lambda builder, *two: call_llvm(builder, "llvm.x86.bmi.pdep.64", I64, *two))
def deposit(bits: int, places: int) -> int:
    """The lowest bits, spread over the set bits of `places`. Only where CAN_DEPOSIT."""


@operation(types.void, _emit_prefetch)
def prefetch(array: Any, at: int) -> None:
    """Start to bring an element into the processor's cache, without waiting for it."""


@operation(types.void, _emit_unaliased)
def unaliased() -> None:
    """Promises that a function's arguments do not overlap, so fields can stay in registers."""


@operation(types.void, emit_no_unroll)
def no_unroll() -> None:
    """Marks a loop as short. Unrolling and vectorising it would cost time to compile and to run."""


@operation(types.int64, lambda builder, value: value)
def as_int(value: Any) -> int:
    """As an int64. `int()` would keep a field unsigned, and signed plus unsigned gives a float."""


@operation(types.uint64, lambda builder, value: value)
def unsigned(value: int) -> int:
    """Promise that a subscript is not negative, which spares numba's test for that."""


@operation(types.boolean, _emit_peek)
def peek(address: int) -> bool:
    """Whether the byte at this address is set, which another thread may do at any time."""


@operation(types.int64, _emit_load)
def load_word(text: Any, at: int) -> int:
    """Eight bytes from any offset, the first in the lowest bits."""


@operation(types.void, _emit_store)
def store_word(text: Any, at: int, word: int) -> None:
    """The inverse of `load_word`."""
