# mypy: disable-error-code="empty-body"
"""Operations on 64-bit integers that numba lacks, and hints to LLVM.

Each is a stub that documents it. A decorator joins the stub to a function that emits its LLVM
instructions, which is named after it: `_emit_select` for `select`.

A *lane* is one element of a SIMD vector. A vector's numba type is told from an integer's by its
attribute `llvm`: see `simd/vectors.py`. In llvmlite, `some_type(None)` is that type's zero.
"""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from connectgen.jit.internals import MACHINE, call_llvm

_TRIPLE, _CPU, _FEATURE_LIST = MACHINE
_FEATURES = _FEATURE_LIST.split(",")
HAS_NEON = _TRIPLE.startswith(("aarch64", "arm64"))  # all do, and on macOS LLVM lists no features
HAS_SSSE3 = "+ssse3" in _FEATURES
HAS_AVX2 = "+avx2" in _FEATURES
HAS_AVX512 = "+avx512bw" in _FEATURES
# Older AMD processors have the PDEP instruction, but take up to 300 cycles over it.
CAN_DEPOSIT = "+bmi2" in _FEATURES and _CPU not in ("bdver4", "znver1", "znver2")

F = TypeVar("F", bound=Callable[..., Any])
Pairwise = Callable[[int, int], int]
Emit = Callable[..., Any]  # takes LLVM's builder and the operands, and returns any result
I1, I8, I16, I32, I64 = map(ir.IntType, (1, 8, 16, 32, 64))


def operation(result: Any, emit: Emit) -> Callable[[F], F]:
    """Give a stub its body, which `emit` writes. `result` is the numba type that it returns.

    `emit` gets integers as int64, and arrays and records as pointers.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def plain(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value).data
            if not isinstance(kind, types.Number | types.Boolean):
                return value
            return context.cast(builder, value, kind, types.int64)

        return emit(builder, *map(plain, signature.args, values))

    def define(stub: F) -> F:
        def typer(_context: Any, *kinds: Any) -> Any:
            return result(*kinds), lower

        # numba would pack `*kinds` into a tuple, so it is shown the stub's own parameters.
        context, _ = inspect.signature(typer).parameters.values()
        parameters = [context, *inspect.signature(stub).parameters.values()]
        typer.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return cast(F, intrinsic(typer))

    return define


def lanewise(emit: Emit) -> Callable[[Pairwise], Pairwise]:
    """Give a stub its body, for two integers, or lane by lane if either is a SIMD vector."""

    def typer(_: Any, a: Any, b: Any) -> Any:
        result = next((kind for kind in (a, b) if hasattr(kind, "llvm")), types.int64)
        return result(a, b), broadcasting(emit)

    return lambda stub: cast(Pairwise, intrinsic(typer))


def broadcasting(emit: Emit) -> Callable[..., Any]:
    """Return a lowering for numba in which an integer beside a vector is copied into every lane."""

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
    """Emit a vector of this type with the value in every lane."""
    first = builder.insert_element(vector(None), builder.trunc(value, vector.element), I32(0))
    # A shuffle whose indices are all zero copies lane 0 to every lane.
    return builder.shuffle_vector(first, first, ir.VectorType(I32, vector.count)(None))


def load_at(builder: Any, array: Any, index: Any, kind: Any) -> Any:
    """Emit an unaligned load of a value of any type, starting at an array's element."""
    return builder.load(_pointer_at(builder, array, index, kind), align=1)


def store_at(builder: Any, array: Any, index: Any, value: Any) -> None:
    """Emit an unaligned store of a value of any type, starting at an array's element."""
    builder.store(value, _pointer_at(builder, array, index, value.type), align=1)


def _pointer_at(builder: Any, array: Any, index: Any, kind: Any) -> Any:
    """Emit the address of an array's element, as a pointer to another type."""
    return builder.bitcast(builder.gep(array, [index]), kind.as_pointer())


def is_nonzero(builder: Any, value: Any) -> Any:
    """Emit a comparison with zero, of an integer or of each lane of a vector."""
    return builder.icmp_signed("!=", value, value.type(None))


def emit_no_unroll(builder: Any) -> None:
    """Emit an empty instruction that LLVM may not duplicate, so its loop cannot be unrolled."""
    nothing = ir.InlineAsm(ir.FunctionType(ir.VoidType(), []), "", "", side_effect=True)
    builder.call(nothing, [], attrs=("convergent", "nounwind"))


def _emit_unaliased(builder: Any) -> None:
    """Mark every pointer that the present function takes as `noalias`."""
    for argument in builder.function.args:
        if isinstance(argument.type, ir.PointerType):
            argument.add_attribute("noalias")


def _emit_unlikely(builder: Any, condition: Any) -> Any:
    """Emit the condition, with false as its expected value."""
    return call_llvm(builder, "llvm.expect.i1", I1, is_nonzero(builder, condition), I1(0))


def _emit_select(builder: Any, condition: Any, a: Any, b: Any) -> Any:
    """Emit a `select` that is marked unpredictable, so that LLVM makes no branch of it."""
    chosen = builder.select(is_nonzero(builder, condition), a, b)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


def _emit_prefetch(builder: Any, array: Any, at: Any) -> None:
    """Emit a prefetch of an array's element."""
    address = _pointer_at(builder, array, at, I8)
    to_read = I32(0)
    keep_close = I32(3)  # in every level of the cache
    as_data = I32(1)
    call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, to_read, keep_close, as_data)


def _emit_high_product(builder: Any, a: Any, b: Any) -> Any:
    """Emit a 128-bit product, and take its upper half."""
    wide = ir.IntType(128)
    product = builder.mul(builder.zext(a, wide), builder.zext(b, wide))
    return builder.trunc(builder.lshr(product, wide(64)), I64)


def _emit_peek(builder: Any, address: Any) -> Any:
    """Emit an atomic load, which LLVM may not move out of a loop."""
    byte = builder.load_atomic(builder.inttoptr(address, I8.as_pointer()), "monotonic", 1)
    return is_nonzero(builder, byte)


@operation(types.int64, ir.IRBuilder.ctpop)
def count_bits(bits: int) -> int:
    """Count the set bits."""


@operation(types.int64, lambda builder, bits: builder.cttz(bits, I1(0)))
def trailing_zeros(bits: int) -> int:
    """Return the index of the lowest set bit, or 64."""


@lanewise(ir.IRBuilder.lshr)
def shift_down(bits: int, by: int) -> int:
    """Return `bits >> by` with zeros shifted in, so that hashes and bitboards can stay int64."""


@lanewise(ir.IRBuilder.add)
def plus(a: int, b: int) -> int:
    """Add, wrapping around. With numba's own signed `+`, `-` and `*`, overflow is undefined."""


@lanewise(ir.IRBuilder.mul)
def times(a: int, b: int) -> int:
    """Multiply, wrapping around."""


@lanewise(ir.IRBuilder.sub)
def minus(a: int, b: int) -> int:
    """Subtract, wrapping around."""


@operation(types.int64, _emit_high_product)
def high_product(a: int, b: int) -> int:
    """Return the upper 64 bits of the unsigned product."""


@operation(types.void, lambda builder: builder.function.attributes.add("noinline"))
def out_of_line() -> None:
    """Keep the function that calls this from being inlined, as suits one that seldom runs."""


@operation(types.boolean, _emit_unlikely)
def unlikely(condition: int) -> bool:
    """Return the condition, with the hint that it rarely holds."""


@operation(types.int64, _emit_select)
def select(condition: int, a: int, b: int) -> int:
    """Return `a if condition else b` with no branch, for a condition too random to predict."""


@operation(types.int64, lambda builder, *two: call_llvm(builder, "llvm.x86.bmi.pdep.64", I64, *two))
def deposit(bits: int, places: int) -> int:
    """Spread the lowest bits over the set bits of `places` (PDEP). Needs CAN_DEPOSIT."""


@operation(types.void, _emit_prefetch)
def prefetch(array: Any, at: int) -> None:
    """Start to bring an element into the processor's cache, without waiting for it."""


@operation(types.void, _emit_unaliased)
def unaliased() -> None:
    """Promise that the caller's arguments do not overlap, so fields can stay in registers."""


@operation(types.void, emit_no_unroll)
def no_unroll() -> None:
    """Call this in a short loop, which unrolling would make slower to compile and to run."""


@operation(types.int64, lambda builder, value: value)
def as_int(value: Any) -> int:
    """Convert to int64. `int()` keeps a field unsigned, and signed plus unsigned gives a float."""


@operation(types.uint64, lambda builder, value: value)
def unsigned(value: int) -> int:
    """Promise that a subscript is not negative, which spares numba's test for that."""


@operation(types.boolean, _emit_peek)
def peek(address: int) -> bool:
    """Return whether the byte at this address is set, which another thread may do at any time."""


@operation(types.int64, partial(load_at, kind=I64))
def load_word(text: Any, at: int) -> int:
    """Read eight bytes from any offset, the first into the lowest bits."""


@operation(types.void, store_at)
def store_word(text: Any, at: int, word: int) -> None:
    """Write eight bytes at any offset, the lowest bits first."""
