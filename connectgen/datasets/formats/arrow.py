"""Converting between numpy and Arrow, and between batches of games and Arrow tables.

It works on Arrow's buffers, because `pa.array` and `to_numpy` import pandas, which is slow. An
Arrow array of numbers is a bitmap of which values are not null, and a buffer of the values. An
array of lists is a flat array of all their entries, and the offset at which each list begins.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from connectgen.core.batch import NO_HASH, NO_RESULT, Array, Batch, Targets, offsets_of
from connectgen.core.endings import END_NAMES
from connectgen.core.errors import DataError
from connectgen.datasets.formats.interface import MAX_PLIES, MAX_SKILL, Damage, Piece, Source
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
WORD_COLUMNS = ("end", "player_x", "player_o")  # strings, of which few are distinct
_GAMES_A_PIECE = 10_000
_MAX_GAME_ID = 2**62


def column_types() -> dict[str, Any]:
    """Return the type of every column that a table of games can have, in their order."""
    return _COMMON_TYPES | dict.fromkeys(VARYING, pa.float32()) | _TARGET_TYPES


# From numpy to Arrow.


def from_numpy(values: Array, valid: Array | None = None) -> Any:
    """Wrap an array for Arrow, with a null wherever `valid` is false.

    Further axes become lists of fixed size, which have no nulls.
    """
    if values.ndim > 1:
        inner = from_numpy(values.reshape(-1, *values.shape[2:]))
        return pa.FixedSizeListArray.from_arrays(inner, values.shape[1])
    data = _bits(values) if values.dtype == np.bool_ else pa.py_buffer(np.ascontiguousarray(values))
    buffers = [None if valid is None else _bits(valid), data]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def _bits(flags: Array) -> Any:
    """Pack booleans into an Arrow bitmap."""
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def lists(values: Any, offsets: Array) -> Any:
    """Cut flat values, from numpy or Arrow, into an array of lists at these offsets."""
    inner = from_numpy(values) if isinstance(values, np.ndarray) else values
    return pa.ListArray.from_arrays(from_numpy(offsets), inner)


def words(codes: Array, names: Sequence[str | None]) -> Any:
    """Return the strings `names[code]`, dictionary-encoded. A name that is None is a null."""
    texts = [(name or "").encode(errors="replace") for name in names]
    offsets = offsets_of(np.array([len(text) for text in texts]))
    strings = pa.StringArray.from_buffers(
        len(texts), pa.py_buffer(offsets), pa.py_buffer(b"".join(texts))
    )
    known = np.array([name is not None for name in names])[codes]
    return pa.DictionaryArray.from_arrays(from_numpy(codes.astype(np.int32), known), strings)


def to_arrow(batch: Batch) -> Any:
    """Convert a batch of games to a RecordBatch, with a row for each game."""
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
        columns["value"] = lists(targets.value, batch.offsets)
        columns["policy_moves"] = lists(lists(targets.moves, targets.offsets), batch.offsets)
        columns["policy_weights"] = lists(lists(targets.weights, targets.offsets), batch.offsets)
    types = column_types()
    return pa.record_batch(columns).cast(pa.schema({name: types[name] for name in columns}))


def to_table(batches: Iterable[Batch]) -> Any:
    """Convert one or more batches of games to a Table."""
    return pa.Table.from_batches(map(to_arrow, batches))


# From Arrow to numpy. Nothing is trusted: other tools may have written or edited the table.


def from_arrow(table: Any, imported: bool = False) -> Batch:
    """Convert a table of games to a batch, or raise Damage. Only `moves` and `result` are needed.

    Games that were `imported` from other people's records may lack a result.
    """
    present = set(table.column_names)

    def skills(name: str) -> Array:
        """Return a column of skills, or zeros if the table has none."""
        if name in present:
            return in_range(table[name], name, 0, MAX_SKILL).astype(np.uint8)
        return np.zeros(table.num_rows, np.uint8)

    def floats(name: str) -> Array:
        """Return a column as floats, with NaN for null."""
        return to_numpy(table[name].cast("float32"), np.nan)

    result = in_range(table["result"], "result", -1, 1, missing=NO_RESULT if imported else None)
    moves, offsets = moves_of(table["moves"], "moves")
    batch = Batch.bare(moves, offsets, result.astype(np.int8), skills("skill_x"), skills("skill_o"))

    options = {name: floats(name) for name in VARYING if name in present}
    fields: dict[str, Any] = {}
    if "opening" in present:
        opening = in_range(table["opening"], "opening", 0, MAX_PLIES, missing=0)
        fields["opening"] = opening.astype(np.int16)
    if present.issuperset(TARGET_COLUMNS):
        fields["targets"] = _targets(table, offsets)
    if "plies" in present:
        _require(to_numpy(table["plies"], -1) == batch.plies, "plies is not the number of moves")
    if "game_id" in present:
        fields["game_id"] = in_range(table["game_id"], "game_id", 0, _MAX_GAME_ID).astype(np.int64)
    if "margin" in present:
        fields["margin"] = floats("margin")
    if "end" in present:
        codes, names = _codes(table["end"])
        ends = np.array([END_NAMES.index(name) if name in END_NAMES else -1 for name in names])
        _require(ends[codes] >= 0, f"end is none of {', '.join(filter(None, END_NAMES))}")
        fields["end"] = ends[codes].astype(np.int8)
    if present >= {"player_x", "player_o"}:
        x_codes, x_names = _codes(table["player_x"])
        o_codes, o_names = _codes(table["player_o"])
        fields.update(player_x=x_codes, player_o=o_codes + len(x_names), players=x_names + o_names)
    return replace(batch, options=options, imported=imported, **fields)


def read_table(table: Any, name: str) -> Source:
    """Open a table of games that is in memory, such as one that the API has returned."""

    def pieces() -> Iterator[Piece]:
        """Yield the table, a few games at a time."""
        for part in table.to_batches(_GAMES_A_PIECE):
            yield Piece(partial(from_arrow, part, source.imported), part.num_rows)

    source = source_of(
        name, manifest_in(table.schema, name), table.column_names, len(table), pieces
    )
    return source


def source_of(
    name: str, manifest: Manifest | None, columns: list[str], games: int, pieces: Any
) -> Source:
    """Describe a table of games with these columns, or refuse one that lacks a needed column."""
    for needed in ("moves", "result"):
        if columns.count(needed) != 1:
            raise DataError(f"{name} is not a dataset of games: it has no {needed} column")
    optional = {"opening", *VARYING}.intersection(columns)
    if set(columns).issuperset(TARGET_COLUMNS):
        optional.add("targets")
    # Options that vary by game, such as komi, come from imported records or from mixed datasets.
    imported = not optional.isdisjoint(VARYING)
    if manifest:
        imported = manifest.imported or (imported and not manifest.mixed)
    return Source(
        name,
        manifest,
        rules=manifest.rules if manifest else None,
        pieces=pieces,
        numbered="game_id" in columns,
        columns=frozenset(optional),
        games=games,
        imported=imported,
    )


def _targets(table: Any, offsets: Array) -> Targets:
    """Read the search targets, which have a value and a policy for each move of each game."""
    by_ply = {}
    for name in TARGET_COLUMNS:
        by_ply[name], own_offsets = _flattened(table[name], name)
        _require(own_offsets[1:] == offsets[1:], f"{name} has not one entry for each move")
    try:
        moves, move_offsets = moves_of(by_ply["policy_moves"], "policy_moves")
        weights, weight_offsets = _flattened(by_ply["policy_weights"], "policy_weights")
        _require(move_offsets[1:] == weight_offsets[1:], "a policy's two lists differ in length")
    except Damage as damage:  # it has counted plies, so find the game that the ply is in
        game = int(np.searchsorted(offsets, damage.game, side="right")) - 1
        raise Damage(game, damage.cause) from None
    value = to_numpy(by_ply["value"], np.nan).astype(np.float32)
    return Targets(value, move_offsets, moves, to_numpy(weights, np.nan).astype(np.float32))


def _joined(column: Any) -> Any:
    """Return a column as one array. It is copied only if it is in several chunks."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _numpy_type(kind: Any) -> str:
    """Return numpy's name for a numeric Arrow type, such as `u2`."""
    if pa.types.is_floating(kind):
        return f"f{kind.byte_width}"
    letter = "i" if pa.types.is_signed_integer(kind) else "u"
    return f"{letter}{kind.byte_width}"


def _present(array: Any) -> Array:
    """Return which of an array's values are not null."""
    if not array.null_count:
        return np.ones(len(array), np.bool_)
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].astype(np.bool_)


def _numeric(column: Any) -> Any:
    """Return a column as one array of numbers, or raise Damage if it holds something else."""
    array = _joined(column)
    if pa.types.is_null(array.type):
        return array.cast("float32")
    if not (pa.types.is_integer(array.type) or pa.types.is_floating(array.type)):
        raise Damage(0, f"a column holds {array.type} where numbers belong")
    return array


def to_numpy(column: Any, missing: float) -> Array:
    """Return a column of numbers, with `missing` in place of each null."""
    array = _numeric(column)
    _, data = array.buffers()
    values = np.frombuffer(data or b"", _numpy_type(array.type))[array.offset :][: len(array)]
    if not array.null_count:
        return values
    return np.where(_present(array), values, np.array(missing, np.min_scalar_type(missing)))


def in_range(column: Any, name: str, low: int, high: int, missing: int | None = None) -> Array:
    """Return a column of whole numbers from `low` to `high`, or raise Damage.

    If `missing` is given, it replaces each null, and the NaN that pandas writes for one.
    """
    array = _numeric(column)
    values = to_numpy(array, missing=low - 1)  # so a null is out of range
    valid = (values >= low) & (values <= high)
    if values.dtype.kind == "f":
        valid &= values == np.floor(values)
    if missing is not None:
        absent = ~_present(array) | np.isnan(values)
        if absent.any():
            values = np.where(absent, missing, values)
            valid |= absent
    _require(valid, f"{name} is missing, or not a whole number from {low} to {high}")
    return values


def _flattened(column: Any, name: str) -> tuple[Any, Array]:
    """Return all the entries of a column of lists, and the lists' offsets, which begin at 0."""
    array = _joined(column)
    if pa.types.is_fixed_size_list(array.type):
        array = array.cast(pa.list_(array.type.value_type))
    if not (pa.types.is_list(array.type) or pa.types.is_large_list(array.type)):
        raise Damage(0, f"{name} holds {array.type}, not lists")
    _require(_present(array), f"{name} is missing")
    offsets = to_numpy(array.offsets, 0)
    return array.values[offsets[0] : offsets[-1]], (offsets - offsets[0]).astype(np.int32)


def moves_of(column: Any, name: str) -> tuple[Array, Array]:
    """Return the hashes in a column of lists of moves, and the lists' offsets.

    A number that cannot be a hash becomes NO_HASH, which a replay reports as an illegal move.
    """
    entries, offsets = _flattened(column, name)
    _require(np.diff(offsets) <= MAX_PLIES, f"the game is over the limit of {MAX_PLIES:,} moves")
    moves = to_numpy(entries, -1)
    if moves.dtype != np.uint16:
        fits = (moves >= 0) & (moves < 2**16) & (moves == np.floor(moves))
        moves = np.where(fits, moves, np.uint16(NO_HASH)).astype(np.uint16)
    return moves, offsets


def _codes(column: Any) -> tuple[Array, tuple[str | None, ...]]:
    """Return a column of strings as codes and the names that they pick. Code 0 is null."""
    array = _joined(column)
    if not pa.types.is_dictionary(array.type):
        array = array.cast("string").dictionary_encode()
    names = tuple(None if name is None else str(name) for name in array.dictionary.to_pylist())
    codes = to_numpy(array.indices, -1).astype(np.int32) + 1
    _require((codes >= 0) & (codes <= len(names)), "a column of names is damaged")
    return codes, (None, *names)


def _require(holds: Array, cause: str) -> None:
    """Raise Damage for the first game of which something does not hold."""
    if not holds.all():
        raise Damage(int(holds.argmin()), cause)
