"""Between numpy and Arrow, by way of buffers: `pa.array` and `to_numpy` import pandas, slowly."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from connectgen.core.batch import NO_HASH, NO_RESULT, Array, Batch, Targets, offsets_of
from connectgen.core.endings import END_NAMES
from connectgen.core.errors import DataError
from connectgen.datasets.formats.interface import MAX_PLIES, Damage, Piece, Source
from connectgen.datasets.manifest import Manifest, manifest_in
from connectgen.games.registry import VARYING

_COMMON_TYPES = {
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
    "opening": pa.int16(),
}
_TARGET_TYPES = {
    "value": pa.list_(pa.float32()),
    "policy_moves": pa.list_(pa.list_(pa.uint16())),
    "policy_weights": pa.list_(pa.list_(pa.float32())),
}
TARGET_COLUMNS = tuple(_TARGET_TYPES)
TABLE_PIECE = 10_000
WORD_COLUMNS = ("end", "player_x", "player_o")


def column_types() -> dict[str, Any]:
    """Return the type of every column that a table of games can have, in their order."""
    return _COMMON_TYPES | dict.fromkeys(VARYING, pa.float32()) | _TARGET_TYPES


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


def lists(values: Any, offsets: Array) -> Any:
    inner = from_numpy(values) if isinstance(values, np.ndarray) else values
    return pa.ListArray.from_arrays(from_numpy(offsets), inner)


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
    columns = {
        "game_id": from_numpy(batch.game_id),
        "moves": lists(batch.moves, batch.offsets),
        "plies": from_numpy(batch.plies.astype(np.int16)),
        "result": from_numpy(batch.result, batch.result != NO_RESULT),
        "end": words(batch.end, END_NAMES),
        "margin": from_numpy(batch.margin, ~np.isnan(batch.margin)),
        "skill_x": from_numpy(batch.skill_x),
        "skill_o": from_numpy(batch.skill_o),
        "player_x": words(batch.player_x, batch.players),
        "player_o": words(batch.player_o, batch.players),
    }
    if batch.opening is not None:
        columns["opening"] = from_numpy(batch.opening)
    for name, column in batch.options.items():
        columns[name] = from_numpy(column, ~np.isnan(column))
    if targets := batch.targets:
        policies = (lists(each, targets.offsets) for each in (targets.moves, targets.weights))
        for name, by_ply in zip(TARGET_COLUMNS, (targets.value, *policies), strict=True):
            columns[name] = lists(by_ply, batch.offsets)
    types = column_types()
    return pa.record_batch(columns).cast(pa.schema({name: types[name] for name in columns}))


def to_table(batches: Iterable[Batch]) -> Any:
    return pa.Table.from_batches(list(map(to_arrow, batches)))


# The other way, nothing is trusted: other tools may have written or edited the table.


def from_arrow(table: Any, imported: bool = False) -> Batch:
    def skills(name: str) -> Array:
        present = name in table.column_names
        return (in_range(table[name], name, 0, 5) if present else zeros).astype(np.uint8)

    zeros = np.zeros(table.num_rows, np.int8)
    has = set(table.column_names).issuperset
    unknown = NO_RESULT if imported else None
    result = in_range(table["result"], "result", -1, 1, unknown).astype(np.int8)
    moves, offsets = moves_of(table["moves"], "moves")
    batch = Batch.bare(moves, offsets, result, skills("skill_x"), skills("skill_o"))
    options = {
        name: to_numpy(table[name].cast("float32"), np.nan) for name in VARYING if has([name])
    }
    batch = replace(batch, options=options, imported=imported)
    if has(["opening"]):
        opening = in_range(table["opening"], "opening", 0, MAX_PLIES, missing=0)
        batch = replace(batch, opening=opening.astype(np.int16))
    if has(TARGET_COLUMNS):
        batch = replace(batch, targets=_targets(table, offsets))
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
        (x, x_names) = _codes(table["player_x"])
        (o, o_names) = _codes(table["player_o"])
        batch = replace(batch, player_x=x, player_o=o + len(x_names), players=x_names + o_names)
    return batch


def read_table(table: Any, name: str) -> Source:
    """Games that are in memory, such as those that the API has returned."""
    names = table.column_names
    manifest = manifest_in(table.schema, name)

    def pieces() -> Iterator[Piece]:
        for part in table.to_batches(TABLE_PIECE):
            yield Piece(partial(from_arrow, part, source.imported), part.num_rows)

    source = source_of(name, manifest, names, len(table), pieces)
    return source


def source_of(
    name: str, manifest: Manifest | None, columns: list[str], games: int, pieces: Any
) -> Source:
    for needed in ("moves", "result"):
        if columns.count(needed) != 1:
            raise DataError(f"{name} is not a dataset of games: it has no {needed} column")
    has = set(columns)
    rules = manifest.rules if manifest else None
    optional = has & {"opening", *VARYING} | ({"targets"} if has >= {*TARGET_COLUMNS} else set())
    imported = not has.isdisjoint(VARYING)  # where the manifest is lost, only that shows records
    if manifest:
        imported = manifest.imported or (imported and not manifest.mixed)
    return Source(
        name,
        manifest,
        rules,
        pieces,
        "game_id" in has,
        frozenset(optional),
        games,
        imported=imported,
    )


def _targets(table: Any, offsets: Array) -> Targets:
    by_ply = []
    for name in TARGET_COLUMNS:
        entries, own_offsets = _flattened(table[name], name)
        _require(
            np.diff(own_offsets) == np.diff(offsets), f"{name} has not one entry for each move"
        )
        by_ply.append(entries)
    try:
        moves, entry_offsets = moves_of(by_ply[1], "policy_moves")
        weights, weight_offsets = _flattened(by_ply[2], "policy_weights")
        _require(
            np.diff(entry_offsets) == np.diff(weight_offsets),
            "a policy's two lists differ in length",
        )
    except Damage as damage:
        game = int(np.searchsorted(offsets, damage.game, side="right")) - 1
        raise Damage(game, damage.cause) from None
    value, shares = (to_numpy(each, np.nan).astype(np.float32) for each in (by_ply[0], weights))
    return Targets(value, entry_offsets, moves, shares)


def _joined(column: Any) -> Any:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _numpy_type(kind: Any) -> str:
    letter = "f" if pa.types.is_floating(kind) else "i" if pa.types.is_signed_integer(kind) else "u"
    return f"{letter}{kind.byte_width}"


def _present(array: Any) -> Array:
    if not array.null_count:
        return np.ones(len(array), np.bool_)
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].astype(np.bool_)


def _numeric(column: Any) -> Any:
    array = _joined(column)
    if pa.types.is_null(array.type):
        return array.cast("float32")
    if not (pa.types.is_integer(array.type) or pa.types.is_floating(array.type)):
        raise Damage(0, f"a column holds {array.type} where numbers belong")
    return array


def to_numpy(column: Any, missing: float) -> Array:
    array = _numeric(column)
    data = array.buffers()[1] or b""
    values = np.frombuffer(data, _numpy_type(array.type))[array.offset :][: len(array)]
    if not array.null_count:
        return values
    return np.where(_present(array), values, np.array(missing, np.min_scalar_type(missing)))


def in_range(column: Any, name: str, low: int, high: int, missing: int | None = None) -> Array:
    """Whole numbers. Nulls, and pandas's NaN for them, are allowed if `missing` stands for them."""
    array = _numeric(column)
    values = to_numpy(array, low - 1)
    valid = (values >= low) & (values <= high)
    if values.dtype.kind == "f":
        valid &= values == np.floor(values)
    if missing is not None and (absent := ~_present(array) | (values != values)).any():
        values = np.where(absent, missing, values)
        valid = valid | absent
    _require(valid, f"{name} is missing, or not a whole number from {low} to {high}")
    return values


def _flattened(column: Any, name: str) -> tuple[Any, Array]:
    array = _joined(column)
    if pa.types.is_fixed_size_list(array.type):
        array = array.cast(pa.list_(array.type.value_type))
    if not (pa.types.is_list(array.type) or pa.types.is_large_list(array.type)):
        raise Damage(0, f"{name} holds {array.type}, not lists")
    _require(_present(array), f"{name} is missing")
    offsets = to_numpy(array.offsets, 0)
    return array.values[offsets[0] : offsets[-1]], (offsets - offsets[0]).astype(np.int32)


def moves_of(column: Any, name: str) -> tuple[Array, Array]:
    """Flat hashes and offsets, from a column of lists."""
    entries, offsets = _flattened(column, name)
    _require(np.diff(offsets) <= MAX_PLIES, f"the game is over the limit of {MAX_PLIES:,} moves")
    moves = to_numpy(entries, -1)
    if moves.dtype != np.uint16:
        fits = (moves >= 0) & (moves <= 0xFFFF) & (moves == np.floor(moves))
        moves = np.where(fits, moves, np.uint16(NO_HASH)).astype(np.uint16)
    return moves, offsets


def _codes(column: Any) -> tuple[Array, tuple[str | None, ...]]:
    array = _joined(column)
    if not pa.types.is_dictionary(array.type):
        array = array.cast("string").dictionary_encode()
    names = tuple(None if name is None else str(name) for name in array.dictionary.to_pylist())
    codes = to_numpy(array.indices, -1).astype(np.int32) + 1
    _require((codes >= 0) & (codes <= len(names)), "a column of names is damaged")
    return codes, (None, *names)


def _require(holds: Array, cause: str) -> None:
    if not holds.all():
        raise Damage(int(holds.argmin()), cause)
