"""A batch of games as Parquet row groups."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from math import ceil

import numpy as np

from connectgen.core.batch import NO_RESULT, Array, Batch
from connectgen.core.endings import END_NAMES
from connectgen.core.numbers import round_size
from connectgen.engine.cells import hash_table
from connectgen.games.spec import Rules
from connectgen.storage.formats.interface import Block
from connectgen.storage.formats.parquet import pages
from connectgen.storage.formats.parquet.columns import (
    FLOAT,
    IN_LIST,
    INT8,
    INT16,
    INT64,
    STRING,
    UINT8,
    UINT16,
    Column,
    flat,
    row_groups,
)

GROUP_MOVES = 1_000_000  # if every game had the greatest length
GROUP_GAMES = 50_000
LEEWAY = 2.5  # a batch of up to so many groups' size is written as one


def group_size(rules: Rules | None) -> int:
    """Row groups break at fixed game counts, however the batches arrive."""
    return round_size(min(GROUP_MOVES / (rules.max_plies if rules else 1000), GROUP_GAMES))


def encode_games(batch: Batch, rules: Rules | None, first: bool) -> Block:
    """A large batch makes several equal groups, since a reader holds a whole one in memory."""
    sections = batch.sections(ceil(len(batch) / ceil(len(batch) / (LEEWAY * group_size(rules)))))
    return row_groups([(list(_columns(some, rules)), len(some)) for some in sections], first)


def _columns(batch: Batch, rules: Rules | None) -> Iterator[Column]:
    ids, plies = batch.game_id, batch.plies
    in_order = (np.diff(ids) == 1).all()
    yield flat("game_id", INT64, ids, ranged=True, consecutive=bool(in_order))
    levels, count = pages.list_levels(batch.offsets)
    yield Column(("moves", *IN_LIST), UINT16, levels, _moves(batch.moves, rules), count)
    yield flat("plies", INT16, plies, ranged=True)
    yield flat("result", INT8, batch.result, batch.result != NO_RESULT, ranged=True)
    yield _words("end", batch.end, END_NAMES)
    yield flat("margin", FLOAT, batch.margin, ~np.isnan(batch.margin))
    yield flat("skill_x", UINT8, batch.skill_x)
    yield flat("skill_o", UINT8, batch.skill_o)
    yield _words("player_x", batch.player_x, batch.players)
    yield _words("player_o", batch.player_o, batch.players)
    if batch.opening is not None:
        yield flat("opening", INT16, batch.opening)
    for name, column in batch.options.items():
        yield flat(name, FLOAT, column, ~np.isnan(column))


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
