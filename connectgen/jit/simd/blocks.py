# mypy: disable-error-code="empty-body"
"""Operations on a block of 64 bytes, scores or cells at once, as portable vector instructions.

A *score* is an int16 that rates a move, a *word* here is an int32, and a board has a byte a cell.
The operations touch whole blocks, so their arrays must be padded: `layout` in `jit/records.py` does
that for a record's fields, and `score_count` in `games/kit/scores.py` for scores.

Each operation is a stub that documents it. `@operation` gives it the LLVM instructions that an
*emitter*, one of the private functions above it, writes.
"""

from typing import Any

from llvmlite import ir
from numba import types

from connectgen.jit.decorators import inlined
from connectgen.jit.internals import call_llvm
from connectgen.jit.scalar import (
    HAS_AVX512,
    I1,
    I8,
    I16,
    I32,
    I64,
    Emit,
    emit_no_unroll,
    is_nonzero,
    load_at,
    operation,
    prefetch,
    splat,
    store_at,
)

BLOCK = 64  # bytes in a copied block, and scores in a compared one
_BYTES, _SCORES, _WORDS = (ir.VectorType(kind, BLOCK) for kind in (I8, I16, I32))
# What fits in a vector register of 256 bits.
_FLOATS_A_REGISTER = 8
_BYTES_A_REGISTER = 32


def _emit_copy(builder: Any, target: Any, source: Any, size: Any) -> None:
    """Emit a loop that copies a block, and goes on while its offset is below `size`."""
    target = builder.bitcast(target, I8.as_pointer())
    source = builder.bitcast(source, I8.as_pointer())
    before = builder.block
    loop = builder.append_basic_block()
    after = builder.append_basic_block()
    builder.branch(loop)
    builder.position_at_end(loop)
    offset = builder.phi(I64)
    block = load_at(builder, source, offset, ir.VectorType(I64, BLOCK // 8))
    store_at(builder, target, offset, block)
    following = builder.add(offset, I64(BLOCK))
    offset.add_incoming(I64(0), before)
    offset.add_incoming(following, loop)
    emit_no_unroll(builder)
    builder.cbranch(builder.icmp_signed("<", following, size), loop, after)
    builder.position_at_end(after)


def _reducing(name: str, extend: Emit) -> Emit:
    """Return an emitter that reduces a block of scores to one, and extends that to 64 bits."""

    def emit(builder: Any, scores: Any, start: Any) -> Any:
        block = load_at(builder, scores, start, _SCORES)
        reduced = call_llvm(builder, f"llvm.vector.reduce.{name}.v64i16", I16, block)
        return extend(builder, reduced, I64)

    return emit


def _comparing(how: str, kind: Any) -> Emit:
    """Return an emitter that compares a block with one value, and gives a bit for each element."""

    def emit(builder: Any, array: Any, start: Any, value: Any) -> Any:
        block = load_at(builder, array, start, kind)
        return builder.bitcast(builder.icmp_signed(how, block, splat(builder, value, kind)), I64)

    return emit


def _emit_fill(builder: Any, scores: Any, start: Any, value: Any) -> None:
    """Emit a store of one score to a whole block."""
    store_at(builder, scores, start, splat(builder, value, _SCORES))


def _emit_unpack(builder: Any, scores: Any, words: Any, start: Any, half: Any, drop: Any) -> None:
    """Emit a load of a block of words, which are shifted down and cut to scores."""
    # The shift below keeps each word's upper half. For the lower, read from two bytes earlier.
    first = builder.add(builder.add(start, start), builder.sub(half, I64(1)))
    halves = builder.bitcast(words, I16.as_pointer())
    pairs = load_at(builder, halves, first, _WORDS)
    shifted = builder.ashr(pairs, splat(builder, builder.add(drop, I64(16)), _WORDS))
    store_at(builder, scores, start, builder.trunc(shifted, _SCORES))


def _flags(builder: Any, bits: Any, kind: Any) -> Any:
    """Emit a vector of this element type, with a 0 or a 1 for each bit of an integer."""
    widen = builder.uitofp if isinstance(kind, ir.FloatType) else builder.zext
    count = bits.type.width
    if HAS_AVX512:  # whose masks are vectors of bits
        flags = builder.bitcast(bits, ir.VectorType(I1, count))
    else:
        # On Arm that cast takes two instructions for each bit. So copy each byte to eight lanes,
        # and test another of its bits in each.
        packed = builder.bitcast(bits, ir.VectorType(I8, count // 8))
        sources = ir.VectorType(I32, count)([lane // 8 for lane in range(count)])
        own_bits = ir.VectorType(I8, count)([1 << (lane % 8) for lane in range(count)])
        spread = builder.shuffle_vector(packed, packed, sources)
        flags = is_nonzero(builder, builder.and_(spread, own_bits))
    return widen(flags, ir.VectorType(kind, count))


def _emit_store_flags(builder: Any, target: Any, start: Any, bits: Any, count: Any) -> None:
    """Emit a store for each vector register's worth of flags, as far as `count` reaches."""
    kind = target.type.pointee
    step = _FLOATS_A_REGISTER if isinstance(kind, ir.FloatType) else _BYTES_A_REGISTER
    for first in range(0, BLOCK, step):
        with builder.if_then(builder.icmp_signed(">", count, I64(first))):
            some = builder.trunc(builder.lshr(bits, I64(first)), ir.IntType(step))
            flags = _flags(builder, some, kind)
            store_at(builder, target, builder.add(start, I64(first)), flags)


def _emit_store_signs(builder: Any, board: Any, start: Any, plus: Any, minus: Any) -> None:
    """Emit a store of the flags of `plus`, less those of `minus`."""
    signs = builder.sub(_flags(builder, plus, I8), _flags(builder, minus, I8))
    store_at(builder, board, start, signs)


def _emit_copy_record(builder: Any, target: Any, source: Any) -> None:
    """Emit a copy of a record, whose LLVM type is an array of its bytes."""
    _emit_copy(builder, target, source, I64(source.type.pointee.count))


@operation(types.void, _emit_copy)
def copy_blocks(target: Any, source: Any, size: int) -> None:
    """Copy the blocks that hold the first `size` bytes of an array or record, at least one."""


@operation(types.int64, _reducing("smax", ir.IRBuilder.sext))
def block_max(scores: Any, start: int) -> int:
    """Return the largest of a block of int16 scores."""


@operation(types.int64, _reducing("umin", ir.IRBuilder.zext))
def block_min(scores: Any, start: int) -> int:
    """Return the smallest score of a block, where negative ones count as huge."""


@operation(types.int64, _comparing(">=", _SCORES))
def block_at_least(scores: Any, start: int, floor: int) -> int:
    """Return a bit for each score of the block that reaches `floor`."""


@operation(types.void, _emit_fill)
def block_fill(scores: Any, start: int, value: int) -> None:
    """Set a block of scores to one value."""


@operation(types.void, _emit_unpack)
def block_unpack(scores: Any, words: Any, start: int, half: int, drop: int) -> None:
    """Fill a block of scores from one half of each word, shifted down by `drop` bits.

    `half` is 0 for the lower 16 bits, and 1 for the upper.
    It may read half a word before `start`, so the words need a margin in front.
    """


@operation(types.void, _emit_copy_record)
def copy_record(target: Any, source: Any) -> None:
    """Copy all of a record."""


@operation(types.int64, _comparing("==", _BYTES))
def block_equal(board: Any, start: int, value: int) -> int:
    """Return a bit for each byte of the block that has this value."""


@operation(types.void, _emit_store_flags)
def store_flags(target: Any, start: int, bits: int, count: int) -> None:
    """Write a 0 or a 1 for each of the lowest `count` bits, as bytes or float32.

    It writes whole registers, and so may go on past `count`, but never past 64.
    """


@operation(types.void, _emit_store_signs)
def store_signs(board: Any, start: int, plus: int, minus: int) -> None:
    """Set a block of a board to +1 at the bits of `plus`, -1 at those of `minus`, and else 0."""


@inlined
def fetch_blocks(array: Any, count: int) -> None:
    """Start to bring an array's first `count` elements into the processor's cache."""
    for at in range(0, count, BLOCK // array.itemsize):
        prefetch(array, at)
