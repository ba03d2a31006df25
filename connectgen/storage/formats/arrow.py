"""Between numpy and Arrow, by way of buffers: `pa.array` and `to_numpy` import pandas, slowly."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from connectgen.core.batch import END_NAMES, Array, Batch, offsets_of
from connectgen.storage.formats.interface import MAX_PLIES, NO_HASH, Damage

SCHEMA = pa.schema(
    {
        "game_id": pa.int64(),
        "moves": pa.list_(pa.uint16()),
        "plies": pa.int16(),
        "result": pa.int8(),
        "end": pa.string(),
        "margin": pa.float32(),
        "skill_x": pa.uint8(),
        "skill_o": pa.uint8(),
        "player_x": pa.string(),
        "player_o": pa.string(),
    }
)
WORD_COLUMNS = ("end", "player_x", "player_o")


def from_numpy(values: Array, valid: Array | None = None) -> Any:
    """Further dimensions become lists of fixed size."""
    if values.ndim > 1:
        inner = from_numpy(values.reshape(-1, *values.shape[2:]))
        return pa.FixedSizeListArray.from_arrays(inner, values.shape[1])
    data = _bits(values) if values.dtype == np.bool_ else pa.py_buffer(np.ascontiguousarray(values))
    buffers = [None if valid is None else _bits(valid), data]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def _bits(flags: Array) -> Any:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def lists(values: Array, offsets: Array) -> Any:
    return pa.ListArray.from_arrays(from_numpy(offsets), from_numpy(values))


def words(codes: Array, names: Sequence[str | None]) -> Any:
    """Strings from their codes, still dictionary-encoded."""
    texts = [(name or "").encode(errors="replace") for name in names]
    offsets = offsets_of(np.array([len(text) for text in texts]))
    strings = pa.StringArray.from_buffers(
        len(texts), pa.py_buffer(offsets), pa.py_buffer(b"".join(texts))
    )
    known = np.array([name is not None for name in names])[codes]
    return pa.DictionaryArray.from_arrays(from_numpy(codes.astype(np.int32), known), strings)


def to_arrow(batch: Batch) -> Any:
    """A record batch that casts to SCHEMA."""
    columns = [
        from_numpy(batch.game_id),
        lists(batch.moves, batch.offsets),
        from_numpy(batch.plies.astype(np.int16)),
        from_numpy(batch.result),
        words(batch.end, END_NAMES),
        from_numpy(batch.margin, ~np.isnan(batch.margin)),
        from_numpy(batch.skill_x),
        from_numpy(batch.skill_o),
        words(batch.player_x, batch.players),
        words(batch.player_o, batch.players),
    ]
    return pa.record_batch(columns, names=SCHEMA.names)


# The other way, nothing is trusted: other tools may have written or edited the table.


def from_arrow(table: Any) -> Batch:
    def skills(name: str) -> Array:
        present = name in table.column_names
        return (in_range(table[name], name, 0, 5) if present else zeros).astype(np.uint8)

    zeros = np.zeros(table.num_rows, np.int8)
    result = in_range(table["result"], "result", -1, 1).astype(np.int8)
    moves, offsets = moves_of(table["moves"], "moves")
    batch = Batch.bare(moves, offsets, result, skills("skill_x"), skills("skill_o"))
    has = set(table.column_names).issuperset
    if has(["plies"]):
        _require(to_numpy(table["plies"], -1) == batch.plies, "plies is not the number of moves")
    if has(["game_id"]):
        game_id = in_range(table["game_id"], "game_id", 0, 2**62)
        batch = replace(batch, game_id=game_id.astype(np.int64))
    if has(["margin"]):
        batch = replace(batch, margin=to_numpy(table["margin"].cast("float32"), np.nan))
    if has(["end"]):
        codes, names = _codes(table["end"])
        end = np.array([END_NAMES.index(name) if name in END_NAMES else -1 for name in names])
        _require(end[codes] >= 0, f"end is none of {', '.join(filter(None, END_NAMES))}")
        batch = replace(batch, end=end[codes].astype(np.int8))
    if has(["player_x", "player_o"]):
        (x, x_names), (o, o_names) = _codes(table["player_x"]), _codes(table["player_o"])
        batch = replace(batch, player_x=x, player_o=o + len(x_names), players=x_names + o_names)
    return batch


def _whole(column: Any) -> Any:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _present(array: Any) -> Array:
    if not array.null_count:
        return np.ones(len(array), np.bool_)
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].astype(np.bool_)


def to_numpy(column: Any, missing: float) -> Array:
    array = _whole(column)
    if not (pa.types.is_integer(array.type) or pa.types.is_floating(array.type)):
        raise Damage(0, f"a column holds {array.type} where numbers belong")
    data = array.buffers()[1] or b""
    values = np.frombuffer(data, array.type.to_pandas_dtype())[array.offset :][: len(array)]
    if not array.null_count:
        return values
    return np.where(_present(array), values, np.array(missing, np.min_scalar_type(missing)))


def in_range(column: Any, name: str, low: int, high: int) -> Array:
    values = to_numpy(column, low - 1)
    valid = (values >= low) & (values <= high) & (values == np.floor(values))
    _require(valid, f"{name} is missing, or not a whole number from {low} to {high}")
    return values


def moves_of(column: Any, name: str) -> tuple[Array, Array]:
    """Flat hashes and offsets, from a column of lists."""
    array = _whole(column)
    if not (pa.types.is_list(array.type) or pa.types.is_large_list(array.type)):
        raise Damage(0, f"{name} holds {array.type}, not lists of moves")
    _require(_present(array), f"{name} is missing")
    offsets = to_numpy(array.offsets, 0)
    _require(np.diff(offsets) <= MAX_PLIES, f"the game is over the limit of {MAX_PLIES:,} moves")
    moves = to_numpy(array.values, -1)[offsets[0] : offsets[-1]]
    if moves.dtype != np.uint16:
        fits = (moves >= 0) & (moves <= 0xFFFF) & (moves == np.floor(moves))
        moves = np.where(fits, moves, np.uint16(NO_HASH)).astype(np.uint16)
    return moves, (offsets - offsets[0]).astype(np.int32)


def _codes(column: Any) -> tuple[Array, tuple[str | None, ...]]:
    array = _whole(column)
    if not pa.types.is_dictionary(array.type):
        array = array.cast("string").dictionary_encode()
    names = tuple(None if name is None else str(name) for name in array.dictionary.to_pylist())
    codes = to_numpy(array.indices, -1).astype(np.int32) + 1
    _require((codes >= 0) & (codes <= len(names)), "a column of names is damaged")
    return codes, (None, *names)


def _require(holds: Array, cause: str) -> None:
    if not holds.all():
        raise Damage(int(holds.argmin()), cause)
