# mypy: disable-error-code="empty-body"
"""Machine operations that numba has no words for, as portable LLVM instructions.

The block operations touch whole blocks, so their arrays must be padded: `records.layout` does
that for fields, and `scores.score_count` for scores.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

BLOCK = 64  # bytes in a copied block, and scores in a compared one

# Older AMD processors have the instruction, but take up to 300 cycles over it.
_, _CPU, _FEATURES = cpu_target.target_context.codegen().magic_tuple()
CAN_DEPOSIT = "+bmi2" in _FEATURES and _CPU not in ("bdver4", "znver1", "znver2")

F = TypeVar("F", bound=Callable[..., Any])
_I16, _I32, _I64 = ir.IntType(16), ir.IntType(32), ir.IntType(64)


def _operation(result: Any, emit: Callable[..., Any]) -> Callable[[F], F]:
    """Give a stub its body. `emit` gets integers as int64, and arrays and records as pointers."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def plain(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Record):
                return value
            return context.cast(builder, value, kind, types.int64)

        return emit(builder, *map(plain, signature.args, values))

    def define(stub: F) -> F:
        typers = {
            0: lambda _: (result(), lower),
            1: lambda _, a: (result(a), lower),
            2: lambda _, a, b: (result(a, b), lower),
            3: lambda _, a, b, c: (result(a, b, c), lower),
            5: lambda _, a, b, c, d, e: (result(a, b, c, d, e), lower),
        }
        return cast(F, intrinsic(typers[stub.__code__.co_argcount]))

    return define


def _at(builder: Any, pointer: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [index]), kind.as_pointer())


def _bytes(builder: Any, pointer: Any) -> Any:
    return builder.bitcast(pointer, cgutils.voidptr_t)


def _block(builder: Any, scores: Any, start: Any) -> Any:
    return builder.load(_at(builder, scores, start, ir.VectorType(_I16, BLOCK)), align=1)


def _emit_copy(builder: Any, target: Any, source: Any, size: Any) -> None:
    block = ir.VectorType(_I64, BLOCK // 8)
    target, source = _bytes(builder, target), _bytes(builder, source)
    before, loop, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
    builder.branch(loop)
    builder.position_at_end(loop)
    offset = builder.phi(_I64)
    data = builder.load(_at(builder, source, offset, block), align=1)
    builder.store(data, _at(builder, target, offset, block), align=1)
    following = builder.add(offset, _I64(BLOCK))
    offset.add_incoming(_I64(0), before)
    offset.add_incoming(following, loop)
    _emit_rolled(builder)
    builder.cbranch(builder.icmp_signed("<", following, size), loop, after)
    builder.position_at_end(after)


def _emit_rolled(builder: Any) -> None:
    """No instruction at all, but one that LLVM may not copy into a loop's remainder."""
    nothing = ir.InlineAsm(ir.FunctionType(ir.VoidType(), []), "", "", side_effect=True)
    builder.call(nothing, [], attrs=("convergent", "nounwind"))


def _emit_unaliased(builder: Any) -> None:
    for argument in builder.function.args:
        if isinstance(argument.type, ir.PointerType):
            argument.add_attribute("noalias")


def _emit_seldom(builder: Any, condition: Any) -> Any:
    holds = builder.icmp_signed("!=", condition, _I64(0))
    kind = ir.FunctionType(holds.type, [holds.type] * 2)
    expect = cgutils.get_or_insert_function(builder.module, kind, "llvm.expect.i1")
    return builder.call(expect, [holds, cgutils.false_bit])


def _emit_either(builder: Any, condition: Any, a: Any, b: Any) -> Any:
    chosen = builder.select(builder.icmp_signed("!=", condition, _I64(0)), a, b)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


def _emit_deposit(builder: Any, bits: Any, places: Any) -> Any:
    kind = ir.FunctionType(_I64, [_I64, _I64])
    pdep = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.bmi.pdep.64")
    return builder.call(pdep, [bits, places])


def _emit_prefetch(builder: Any, array: Any, at: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
    fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    to_read, to_keep, data = _I32(0), _I32(3), _I32(1)
    builder.call(fetch, [_bytes(builder, builder.gep(array, [at])), to_read, to_keep, data])


def _emit_wide_product(builder: Any, a: Any, b: Any) -> Any:
    wide = ir.IntType(128)
    product = builder.mul(builder.zext(a, wide), builder.zext(b, wide))
    return builder.trunc(builder.lshr(product, wide(64)), _I64)


def _emit_reduce(name: str) -> Callable[..., Any]:
    def emit(builder: Any, scores: Any, start: Any) -> Any:
        block = _block(builder, scores, start)
        reduce = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_I16, [block.type]), f"llvm.vector.reduce.{name}.v64i16"
        )
        extend = builder.sext if name == "smax" else builder.zext
        return extend(builder.call(reduce, [block]), _I64)

    return emit


def _splat(builder: Any, value: Any, kind: Any) -> Any:
    first = builder.insert_element(
        ir.VectorType(kind, BLOCK)(None), builder.trunc(value, kind), _I32(0)
    )
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, BLOCK)(None))


def _emit_at_least(builder: Any, scores: Any, start: Any, floor: Any) -> Any:
    reaches = builder.icmp_signed(
        ">=", _block(builder, scores, start), _splat(builder, floor, _I16)
    )
    return builder.bitcast(reaches, _I64)


def _emit_fill(builder: Any, scores: Any, start: Any, value: Any) -> None:
    block = _splat(builder, value, _I16)
    builder.store(block, _at(builder, scores, start, block.type), align=1)


def _emit_unpack(builder: Any, scores: Any, words: Any, start: Any, half: Any, drop: Any) -> None:
    # Reading from half a word earlier puts the lower halves on top.
    first = builder.add(builder.add(start, start), builder.sub(half, _I64(1)))
    halves = builder.bitcast(words, _I16.as_pointer())
    pairs = builder.load(_at(builder, halves, first, ir.VectorType(_I32, BLOCK)), align=1)
    wide = builder.ashr(pairs, _splat(builder, builder.add(drop, _I64(16)), _I32))
    block = builder.trunc(wide, ir.VectorType(_I16, BLOCK))
    builder.store(block, _at(builder, scores, start, block.type), align=1)


def _emit_load(builder: Any, text: Any, at: Any) -> Any:
    return builder.load(_at(builder, text, at, _I64), align=1)


def _emit_store(builder: Any, text: Any, at: Any, word: Any) -> None:
    builder.store(word, _at(builder, text, at, _I64), align=1)


@_operation(types.int64, lambda builder, bits: builder.ctpop(bits))
def count_bits(bits: int) -> int:
    """How many of the 64 bits are set."""


@_operation(types.int64, lambda builder, bits: builder.cttz(bits, cgutils.false_bit))
def trailing_zeros(bits: int) -> int:
    """The index of the lowest set bit, or 64."""


@_operation(types.int64, lambda builder, a, b: builder.add(a, b))
def plus(a: int, b: int) -> int:
    """A sum that may wrap around. With numba's own signed `+`, `-` and `*`, that is undefined."""


@_operation(types.int64, lambda builder, a, b: builder.sub(a, b))
def minus(a: int, b: int) -> int:
    """A difference that may wrap around."""


@_operation(types.int64, lambda builder, a, b: builder.mul(a, b))
def times(a: int, b: int) -> int:
    """A product that may wrap around."""


@_operation(types.int64, _emit_wide_product)
def high_product(a: int, b: int) -> int:
    """The upper 64 bits of the unsigned product."""


@_operation(types.void, lambda builder: builder.function.attributes.add("noinline"))
def out_of_line() -> None:
    """Marks a function as seldom called, so that its callers do not each get a copy."""


@_operation(types.boolean, _emit_seldom)
def seldom(condition: int) -> bool:
    """The condition itself, with the hint that it rarely holds."""


@_operation(types.int64, _emit_either)
def either(condition: int, a: int, b: int) -> int:
    """`a if condition else b` with no branch, for a condition that is too random to predict."""


@_operation(types.int64, _emit_deposit)
def deposit(bits: int, places: int) -> int:
    """The lowest bits, spread over the set bits of `places`. Only where CAN_DEPOSIT."""


@_operation(types.void, _emit_prefetch)
def prefetch(array: Any, at: int) -> None:
    """Start to bring an element into the processor's cache, without waiting for it."""


@_operation(types.void, _emit_unaliased)
def unaliased() -> None:
    """Promises that a function's arguments do not overlap, so fields can stay in registers."""


@_operation(types.void, _emit_rolled)
def rolled() -> None:
    """Marks a loop as short. Unrolling and vectorising it would cost time to compile and to run."""


@_operation(types.int64, lambda builder, bits, by: builder.lshr(bits, by))
def shift_down(bits: int, by: int) -> int:
    """`bits >> by` with zeros shifted in, so that hashes can stay int64 throughout."""


@_operation(types.int64, lambda builder, value: value)
def whole(value: Any) -> int:
    """As an int64. `int()` would keep a field's own type, and unsigned types infect sums."""


@_operation(types.uint64, lambda builder, value: value)
def index(value: int) -> int:
    """Promise that a subscript is not negative, which spares numba's test for that."""


@_operation(types.void, _emit_copy)
def copy_blocks(target: Any, source: Any, size: int) -> None:
    """Copy the blocks that hold the first `size` bytes of an array or record, at least one."""


@_operation(types.int64, _emit_reduce("smax"))
def block_max(scores: Any, start: int) -> int:
    """The largest of a block of int16 scores."""


@_operation(types.int64, _emit_reduce("umin"))
def block_min(scores: Any, start: int) -> int:
    """The smallest score of a block, where negative ones count as huge."""


@_operation(types.int64, _emit_at_least)
def block_at_least(scores: Any, start: int, floor: int) -> int:
    """A bit for each score of the block that reaches `floor`."""


@_operation(types.void, _emit_fill)
def block_fill(scores: Any, start: int, value: int) -> None:
    """Set a block of scores to one value."""


@_operation(types.void, _emit_unpack)
def block_unpack(scores: Any, words: Any, start: int, half: int, drop: int) -> None:
    """Take a block of scores from the lower (0) or upper (1) halves of words, less `drop` bits.

    Reads half a word before `start`, so the words need a margin in front.
    """


@_operation(types.int64, _emit_load)
def load_word(text: Any, at: int) -> int:
    """Eight bytes from any offset, the first in the lowest bits."""


@_operation(types.void, _emit_store)
def store_word(text: Any, at: int, word: int) -> None:
    """The inverse of `load_word`."""
