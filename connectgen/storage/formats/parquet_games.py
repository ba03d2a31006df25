"""A batch of games as one Parquet row group."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import END_NAMES, NO_RESULT, Array, Batch
from connectgen.core.numbers import round_size
from connectgen.games.cells import hash_table
from connectgen.games.spec import Rules
from connectgen.storage.formats import parquet_pages as pages
from connectgen.storage.formats import thrift
from connectgen.storage.formats.interface import Block
from connectgen.storage.formats.parquet_blocks import MAGIC, RowGroups
from connectgen.storage.formats.thrift import BINARY, I32, I64, LIST, STRUCT

GROUP_MOVES = 1_000_000
GROUP_GAMES = 50_000


class Kind(NamedTuple):
    physical: int
    stored: str  # as numpy spells it
    converted: int | None = None


_INT32 = partial(Kind, 1, "<i4")
UINT8, UINT16, INT8, INT16 = map(_INT32, (11, 12, 15, 16))
INT64, FLOAT, STRING = Kind(2, "<i8"), Kind(4, "<f4"), Kind(6, "", 0)
_OPTIONAL, _REPEATED, _LIST = 1, 2, 3


class Column(NamedTuple):
    path: tuple[str, ...]
    kind: Kind
    levels: list[Any]
    values: pages.Values
    entries: int
    statistics: thrift.Struct | None = None


def group_size(rules: Rules | None) -> int:
    """Row groups break at fixed game counts, however the batches arrive."""
    return round_size(min(GROUP_MOVES / (rules.max_plies if rules else 1000), GROUP_GAMES))


def encode_games(batch: Batch, rules: Rules | None, first: bool) -> Block:
    columns = list(_columns(batch, rules))
    parts, chunks = [MAGIC] if first else [], []
    at = start = len(MAGIC) if first else 0
    for column in columns:
        dictionary, data = pages.pages(column.levels, column.values, column.entries)
        before, size = sum(map(len, dictionary)), sum(map(len, dictionary + data))
        encodings = [pages.RUNS, column.values.encoding, *([pages.PLAIN] if dictionary else [])]
        metadata: thrift.Struct = {
            1: (I32, column.kind.physical),
            2: (LIST, (I32, encodings)),
            3: (LIST, (BINARY, [name.encode() for name in column.path])),
            4: (I32, 0),  # uncompressed
            5: (I64, column.entries),
            6: (I64, size),
            7: (I64, size),
            9: (I64, thrift.Offset(at + before)),
        }
        if dictionary:
            metadata[11] = I64, thrift.Offset(at)
        if column.statistics:
            metadata[12] = STRUCT, column.statistics
        chunks.append({2: (I64, 0), 3: (STRUCT, metadata)})
        parts, at = parts + dictionary + data, at + size
    group = {1: (LIST, (STRUCT, chunks)), 2: (I64, at - start), 3: (I64, len(batch))}
    schema = _schema(tuple(column[:2] for column in columns))
    index = RowGroups(schema, len(columns), len(batch), [thrift.template(group)])
    return Block(b"".join(parts), index)


def _columns(batch: Batch, rules: Rules | None) -> Iterator[Column]:
    ids, plies = batch.game_id, batch.plies
    in_order = (np.diff(ids) == 1).all()
    yield _flat("game_id", INT64, ids, ranged=True, consecutive=bool(in_order))
    levels, count = pages.list_levels(batch.offsets)
    yield Column(("moves", "list", "element"), UINT16, levels, _moves(batch.moves, rules), count)
    yield _flat("plies", INT16, plies, ranged=True)
    yield _flat("result", INT8, batch.result, batch.result != NO_RESULT, ranged=True)
    yield _words("end", batch.end, END_NAMES)
    yield _flat("margin", FLOAT, batch.margin, ~np.isnan(batch.margin))
    yield _flat("skill_x", UINT8, batch.skill_x)
    yield _flat("skill_o", UINT8, batch.skill_o)
    yield _words("player_x", batch.player_x, batch.players)
    yield _words("player_o", batch.player_o, batch.players)
    if batch.opening is not None:
        yield _flat("opening", INT16, batch.opening)
    if batch.komi is not None:
        yield _flat("komi", FLOAT, batch.komi, ~np.isnan(batch.komi))


def _flat(
    name: str,
    kind: Kind,
    values: Array,
    valid: Array | None = None,
    ranged: bool = False,
    consecutive: bool = False,
) -> Column:
    count, statistics = len(values), None
    levels = pages.run(1, count) if valid is None else pages.presence(valid)
    values = values if valid is None or valid.all() else values[valid]
    if ranged and len(values):
        low, high = (each.astype(kind.stored).tobytes() for each in (values.min(), values.max()))
        statistics = {3: (I64, count - len(values)), 5: (BINARY, high), 6: (BINARY, low)}
    encoded = (
        pages.consecutive(int(values[0]), count)
        if consecutive
        else pages.numbers(values, kind.stored)
    )
    return Column((name,), kind, [levels], encoded, count, statistics)


def _words(name: str, codes: Array, names: Sequence[str | None]) -> Column:
    count = len(codes)
    if codes.min() == codes.max():  # as the players mostly are
        valid = names[codes[0]] is not None
        values = pages.strings(codes[: int(valid)], names)
        same = [b"\1" + pages.run(0, count)] if valid else []
        return Column(
            (name,), STRING, [pages.run(valid, count)], values._replace(parts=same), count
        )
    known = np.array([each is not None for each in names]).take(codes)
    values = pages.strings(codes if known.all() else codes[known], names)
    return Column((name,), STRING, [pages.presence(known)], values, count)


def _moves(moves: Array, rules: Rules | None) -> pages.Values:
    """The dictionary is the board's hashes or, if there are others, those that occur."""
    if not len(moves):
        return pages.Values(pages.PLAIN, [])
    if rules:
        with suppress(KeyError):
            return pages.coded(moves, *_board_dictionary(rules))
    return pages.coded(moves, *_dictionary(np.flatnonzero(np.bincount(moves))))


@lru_cache(maxsize=16)
def _board_dictionary(rules: Rules) -> tuple[Array, bytes, int]:
    return _dictionary(hash_table(rules)[: rules.cells + rules.has_pass])


def _dictionary(hashes: Array) -> tuple[Array, bytes, int]:
    code_of = np.full(1 << 16, -1, np.int32)
    code_of[hashes] = np.arange(len(hashes))
    return code_of, hashes.astype(UINT16.stored).tobytes(), len(hashes)


@cache
def _schema(columns: tuple[tuple[tuple[str, ...], Kind], ...]) -> tuple[bytes, ...]:
    def element(name: str, numbers: dict[int, int | None]) -> bytes:
        given = {number: (I32, value) for number, value in numbers.items() if value is not None}
        return thrift.encoded({4: (BINARY, name.encode()), **given})

    elements = [element("schema", {5: len(columns)})]
    for path, kind in columns:
        if path[1:]:
            elements.append(element(path[0], {3: _OPTIONAL, 5: 1, 6: _LIST}))
            elements.append(element(path[1], {3: _REPEATED, 5: 1}))
        elements.append(element(path[-1], {1: kind.physical, 3: _OPTIONAL, 6: kind.converted}))
    return tuple(elements)
