"""Positions and tables are numpy records: to jitted code, one pointer with named fields."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from connectgen.core.batch import Array
from connectgen.jit.scalar import I8, operation
from connectgen.jit.simd.blocks import BLOCK

Record = Any


def padded(count: int) -> int:
    """Round a count up to whole blocks."""
    return -(-count // BLOCK) * BLOCK


def layout(**fields: Any) -> np.dtype[Any]:
    """Return a record type whose scalars share the first block, and whose arrays fill blocks.

    A field is a dtype, or a dtype and a shape. Avoid numpy's own names, such as `size`. An array of
    flags becomes one of bytes, 0 or 1, because numba cannot put the first in a record.
    """
    kinds = {name: _field_type(kind) for name, kind in fields.items()}
    # Scalars come first, and the widest of them first, so that none needs padding.
    names = sorted(kinds, key=lambda name: (bool(kinds[name].shape), -kinds[name].alignment))
    offsets = []
    used = 0
    for name in names:
        offsets.append(padded(used) if kinds[name].shape else used)
        used = offsets[-1] + kinds[name].itemsize
    formats = [kinds[name] for name in names]
    return np.dtype(
        {"names": names, "formats": formats, "offsets": offsets, "itemsize": padded(used)}
    )


def _field_type(field: Any) -> np.dtype[Any]:
    """Return a field's dtype, with bytes in place of an array of flags."""
    kind: np.dtype[Any] = np.dtype(field)
    if kind.shape and kind.base == np.bool_:
        return np.dtype((np.uint8, kind.shape))
    return kind


def allocate(kind: Any, count: int) -> Array:
    """Return zeroed records that start on a block boundary."""
    size = np.dtype(kind).itemsize * count
    memory = np.zeros(size + BLOCK, np.uint8)
    start = -memory.ctypes.data % BLOCK  # the distance to the next boundary
    records: Array = memory[start : start + size].view(kind)
    return records


def on_stack(kind: np.dtype[Any]) -> Callable[[], Record]:
    """Return a function that gives jitted code a scratch record.

    The record is not cleared, and lasts until the function's caller returns.
    """

    def emit(builder: Any) -> Any:
        return _emit_scratch(builder, kind.itemsize)

    return operation(numba.from_dtype(kind), emit)(lambda: None)


@intrinsic  # type: ignore[untyped-decorator]
def on_stack_like(_: Any, record: Any) -> Any:
    """Give jitted code a scratch record as `on_stack` does, of the same type as this one."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _emit_scratch(builder, record.size)

    return record(record), lower


def _emit_scratch(builder: Any, size: int) -> Any:
    """Emit room on the stack for a record of so many bytes."""
    with builder.goto_entry_block():  # numba's `alloca_once` would clear it, byte by byte
        memory = builder.alloca(ir.ArrayType(I8, size))
    memory.align = BLOCK
    return memory


def new_record(kind: Any, **values: Any) -> Record:
    """Return one record. An array smaller than its field fills the field's first corner."""
    record = allocate(kind, 1)[0]
    for name, value in values.items():
        if shape := np.shape(value):
            record[name][tuple(map(slice, shape))] = value
        else:
            record[name] = value
    return record
