# mypy: disable-error-code="empty-body"
"""Operations on a block of 64 bytes, scores or cells at once, as portable vector instructions.

They touch whole blocks, so their arrays must be padded: `records.layout` does that for fields,
and `scores.score_count` for scores.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from connectgen.jit.decorators import inlined
from connectgen.jit.scalar import (
    I8,
    I16,
    I32,
    I64,
    byte_pointer,
    call_llvm,
    emit_no_unroll,
    operation,
    pointer_at,
    prefetch,
    splat,
)

BLOCK = 64  # bytes in a copied block, and scores in a compared one


def _block(builder: Any, scores: Any, start: Any) -> Any:
    return builder.load(pointer_at(builder, scores, start, ir.VectorType(I16, BLOCK)), align=1)


def _emit_copy(builder: Any, target: Any, source: Any, size: Any) -> None:
    block = ir.VectorType(I64, BLOCK // 8)
    target, source = byte_pointer(builder, target), byte_pointer(builder, source)
    before, loop, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
    builder.branch(loop)
    builder.position_at_end(loop)
    offset = builder.phi(I64)
    data = builder.load(pointer_at(builder, source, offset, block), align=1)
    builder.store(data, pointer_at(builder, target, offset, block), align=1)
    following = builder.add(offset, I64(BLOCK))
    offset.add_incoming(I64(0), before)
    offset.add_incoming(following, loop)
    emit_no_unroll(builder)
    builder.cbranch(builder.icmp_signed("<", following, size), loop, after)
    builder.position_at_end(after)


def _emit_reduce(name: str) -> Callable[..., Any]:
    def emit(builder: Any, scores: Any, start: Any) -> Any:
        block = _block(builder, scores, start)
        extend = builder.sext if name == "smax" else builder.zext
        return extend(call_llvm(builder, f"llvm.vector.reduce.{name}.v64i16", I16, block), I64)

    return emit


def _splat(builder: Any, value: Any, kind: Any) -> Any:
    return splat(builder, value, ir.VectorType(kind, BLOCK))


def _emit_at_least(builder: Any, scores: Any, start: Any, floor: Any) -> Any:
    reaches = builder.icmp_signed(">=", _block(builder, scores, start), _splat(builder, floor, I16))
    return builder.bitcast(reaches, I64)


def _emit_fill(builder: Any, scores: Any, start: Any, value: Any) -> None:
    block = _splat(builder, value, I16)
    builder.store(block, pointer_at(builder, scores, start, block.type), align=1)


def _emit_unpack(builder: Any, scores: Any, words: Any, start: Any, half: Any, drop: Any) -> None:
    # The shift below keeps each word's upper half. For the lower, read from two bytes earlier.
    first = builder.add(builder.add(start, start), builder.sub(half, I64(1)))
    halves = builder.bitcast(words, I16.as_pointer())
    pairs = builder.load(pointer_at(builder, halves, first, ir.VectorType(I32, BLOCK)), align=1)
    wide = builder.ashr(pairs, _splat(builder, builder.add(drop, I64(16)), I32))
    block = builder.trunc(wide, ir.VectorType(I16, BLOCK))
    builder.store(block, pointer_at(builder, scores, start, block.type), align=1)


def _flags(builder: Any, bits: Any, kind: Any) -> Any:
    widen = builder.uitofp if isinstance(kind, ir.FloatType) else builder.zext
    flags = builder.bitcast(bits, ir.VectorType(ir.IntType(1), bits.type.width))
    return widen(flags, ir.VectorType(kind, bits.type.width))


def _emit_store_flags(builder: Any, target: Any, start: Any, bits: Any, count: Any) -> None:
    kind = target.type.pointee
    step = 8 if isinstance(kind, ir.FloatType) else 32  # to a vector register
    for first in range(0, BLOCK, step):
        with builder.if_then(builder.icmp_signed(">", count, I64(first))):
            some = builder.trunc(builder.lshr(bits, I64(first)), ir.IntType(step))
            flags, at = _flags(builder, some, kind), builder.add(start, I64(first))
            builder.store(flags, pointer_at(builder, target, at, flags.type), align=1)


def _emit_store_signs(builder: Any, board: Any, start: Any, plus: Any, minus: Any) -> None:
    block = builder.sub(_flags(builder, plus, I8), _flags(builder, minus, I8))
    builder.store(block, pointer_at(builder, board, start, block.type), align=1)


def _emit_equal(builder: Any, board: Any, start: Any, value: Any) -> Any:
    block = builder.load(pointer_at(builder, board, start, ir.VectorType(I8, BLOCK)), align=1)
    return builder.bitcast(builder.icmp_signed("==", block, _splat(builder, value, I8)), I64)


def _emit_copy_record(builder: Any, target: Any, source: Any) -> None:
    _emit_copy(builder, target, source, I64(source.type.pointee.count))


@operation(types.void, _emit_copy)
def copy_blocks(target: Any, source: Any, size: int) -> None:
    """Copy the blocks that hold the first `size` bytes of an array or record, at least one."""


@operation(types.int64, _emit_reduce("smax"))
def block_max(scores: Any, start: int) -> int:
    """The largest of a block of int16 scores."""


@operation(types.int64, _emit_reduce("umin"))
def block_min(scores: Any, start: int) -> int:
    """The smallest score of a block, where negative ones count as huge."""


@operation(types.int64, _emit_at_least)
def block_at_least(scores: Any, start: int, floor: int) -> int:
    """A bit for each score of the block that reaches `floor`."""


@operation(types.void, _emit_fill)
def block_fill(scores: Any, start: int, value: int) -> None:
    """Set a block of scores to one value."""


@operation(types.void, _emit_unpack)
def block_unpack(scores: Any, words: Any, start: int, half: int, drop: int) -> None:
    """Take a block of scores from the lower (0) or upper (1) halves of words, less `drop` bits.

    Reads half a word before `start`, so the words need a margin in front.
    """


@operation(types.void, _emit_copy_record)
def copy_record(target: Any, source: Any) -> None:
    """Copy all of a record."""


@operation(types.int64, _emit_equal)
def block_equal(board: Any, start: int, value: int) -> int:
    """A bit for each byte of the block that has this value."""


@operation(types.void, _emit_store_flags)
def store_flags(target: Any, start: int, bits: int, count: int) -> None:
    """Spell bits out as zeros and ones, in bytes or float32: all 64, or at least `count`."""


@operation(types.void, _emit_store_signs)
def store_signs(board: Any, start: int, plus: int, minus: int) -> None:
    """Set a block of a board to +1, -1 and 0, from two bitboards."""


@inlined
def fetch_blocks(array: Any, count: int) -> None:
    """Start to bring an array's first `count` elements into the processor's cache."""
    for at in range(0, count, BLOCK // array.itemsize):
        prefetch(array, at)
