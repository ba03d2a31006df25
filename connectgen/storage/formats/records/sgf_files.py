"""Reading SGF files and collections as one dataset, a few hundred kilobytes at a time."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from connectgen.analysis.faults import describe_faults
from connectgen.core.batch import COUNTED, Array, Batch
from connectgen.core.errors import UsageError
from connectgen.core.numbers import SKILLS
from connectgen.engine.replay import boards_after, replay
from connectgen.games.registry import make_rules
from connectgen.games.spec import PASS_HASH, Rules
from connectgen.games.transcripts import NoGame, RecordReader, Transcripts, remark_on
from connectgen.storage.formats.interface import Piece, Sifted, Source
from connectgen.storage.formats.records.archives import RecordFile
from connectgen.storage.formats.records.importing import Named, choose_board
from connectgen.storage.formats.records.sgf_records import GameRecord, parse_record
from connectgen.storage.formats.records.sgf_results import read_komi
from connectgen.storage.formats.records.sgf_splitting import (
    HEAD_BYTES,
    VALUE,
    split_records,
)

PIECE_BYTES = 256 << 10
DEFAULT_SIZE = "19"

_ROOT = re.compile(rb"\(\s*;(?:[^;()\[]++|" + VALUE + rb")*+", re.DOTALL)
_PROPERTY = re.compile(rb"([A-Za-z]++)\s*+(" + VALUE + rb")?|" + VALUE, re.DOTALL)


class Raw(NamedTuple):
    """One record's bytes, or else why there are none."""

    place: str
    content: bytes
    fault: NoGame | None = None


Files = Callable[[], Iterator[RecordFile]]


def games_in(files: Files, games: Sequence[Rules], charset: str | None) -> Iterator[Rules]:
    """The game of each record, where it is one of these."""
    for raw in _records(files, charset):
        if number := _root(raw.content).get(b"GM", b"").strip():
            yield from (game for game in games if number == b"%d" % game.sgf_game)
        elif not raw.fault:
            head = raw.content[:HEAD_BYTES]
            yield next((game for game in games if re.search(game.sgf_signs(), head)), games[0])


def transcripts(files: Files, read: RecordReader, charset: str | None) -> Iterator[Named]:
    """For a game that reads its own records."""
    for raw in _records(files, charset):
        try:
            if raw.fault:
                raise raw.fault
            yield from ((raw.place, some) for some in read(raw.content, charset))
        except NoGame as fault:
            yield raw.place, Transcripts.faulty(fault)


def read_files(name: str, files: Files, given: dict[str, Any], charset: str | None) -> Source:
    """Go's records. A `given` board picks one size, and a komi serves the records without one."""
    sizes: Counter[tuple[int, int] | None] = Counter()
    superko, first_root = True, None
    for raw in _records(files, charset):
        root = _root(raw.content)
        sizes[size := _size(root)] += 1
        if size:
            superko &= root.get(b"GC", b"").split(b";")[0].endswith(b", superko")
            first_root = first_root or root
    boards = Counter({size: count for size, count in sizes.items() if size})
    asked = make_rules("go", board=given.get("board"))
    board = choose_board(name, boards, (asked.columns, asked.rows) if "board" in given else None)
    defaults = {"board": board or DEFAULT_SIZE, "ko": "superko" if superko else "simple"}
    rules = make_rules("go", **defaults | {"komi": 0} | given)
    wanted = rules.columns, rules.rows
    pieces = partial(_pieces, files, charset, rules, boards.total() > sizes[wanted])
    if first_root and "komi" not in given:  # the manifest has room for one komi: the first's
        with suppress(NoGame):
            header = {"KM": first_root.get(b"KM", b"").decode(errors="replace")}
            own = first_root.get(b"GC", b"").startswith(b"go ")
            rules = make_rules(
                "go", **defaults | given | {"komi": read_komi(header, 0, own).points}
            )
    columns, most = frozenset({"opening", "komi"}), sizes[wanted] + sizes[None]
    return Source(
        name, None, rules, pieces, columns=columns, imported=True, holds_gil=True, at_most=most
    )


def _pieces(files: Files, charset: str | None, rules: Rules, other_boards: bool) -> Iterator[Piece]:
    waiting: list[Raw] = []
    size = 0
    for raw in _records(files, charset):
        if not other_boards or _size(_root(raw.content)) in (None, (rules.columns, rules.rows)):
            waiting.append(raw)
            size += len(raw.content) + 100
        if size >= PIECE_BYTES:
            yield Piece(partial(_decode, waiting, rules))
            waiting, size = [], 0
    yield Piece(partial(_decode, waiting, rules))


def _records(files: Files, charset: str | None) -> Iterator[Raw]:
    for file in files():
        count = 0
        try:
            with file.stream() as stream:
                for content in split_records(stream, charset):
                    yield Raw(f"{file.name}, record {count}" if count else file.name, content)
                    count += 1
            if not count and (file.suffix != "sgfs" or file.size > 64):
                raise NoGame("it holds no SGF")  # but KataGo does leave empty .sgfs files
        except NoGame as fault:
            yield Raw(f"{file.name}, record {count}" if count else file.name, b"", fault)


def _root(content: bytes) -> dict[bytes, bytes]:
    """A quick look at the first node, without parsing the rest."""
    node = _ROOT.match(content)
    if not node:
        return {b"SZ": b""}
    lower = bytes(range(ord("a"), ord("z") + 1))  # old files write SiZe for SZ
    return {name.translate(None, lower): value[1:-1] for name, value in _PROPERTY.findall(node[0])}


def _size(root: dict[bytes, bytes]) -> tuple[int, int] | None:
    """None if it is no board of Go's, which makes the record a fault."""
    if root.get(b"GM", b"1").strip() != b"1":
        return None
    return _board(root.get(b"SZ", DEFAULT_SIZE.encode())[:20])


@lru_cache(maxsize=64)
def _board(text: bytes) -> tuple[int, int] | None:
    with suppress(UsageError):
        rules = make_rules("go", board=text.decode(errors="replace").replace(":", "x"))
        return rules.columns, rules.rows
    return None


def _decode(raws: list[Raw], rules: Rules) -> Sifted:
    records, places, faults, remarks = [], [], [], []
    for raw in raws:
        try:
            root = _root(raw.content)
            if raw.fault or (not _size(root) and root.get(b"GM", b"1") == b"1"):
                size = root[b"SZ"][:20].decode(errors="replace")
                raise raw.fault or NoGame(f"its board, SZ[{size}], is not from 2x2 to 19x19")
            records.append(parse_record(raw.content, rules, rules.varying["komi"]))
            places.append(raw.place)
            remarks += [(each, raw.place) for each in records[-1].remarks]
        except NoGame as fault:
            faults.append(f"{raw.place}: {fault}")
            remarks += [(each, raw.place) for each in filter(None, [remark_on(fault)])]
    batch = _batch(records, rules)
    causes = dict(_illegal(rules, batch, np.array([record.setup for record in records], np.int32)))
    faults += [f"{places[row]}: {cause}" for row, cause in causes.items()]
    return Sifted(batch.where(~np.isin(np.arange(len(batch)), list(causes))), faults, remarks)


def _batch(records: list[GameRecord], rules: Rules) -> Batch:
    def column(name: str, kind: type) -> Array:
        return np.array([getattr(record, name) for record in records], kind)

    def digit(record: GameRecord, side: int) -> int:
        name = record.names[side]
        return int(name) if record.counted_by_us and name and name in SKILLS else 0

    code_of: dict[str | None, int] = {}
    codes = [[code_of.setdefault(name, len(code_of)) for name in each.names] for each in records]
    x, o = np.array(codes, np.int32).reshape(-1, 2).T.copy()
    batch = replace(
        Batch.of([(each.moves, each.result, digit(each, 0), digit(each, 1)) for each in records]),
        end=column("end", np.int8),
        margin=column("margin", np.float32),
        player_x=x,
        player_o=o,
        players=tuple(code_of),
        opening=column("opening", np.int16),
        options={"komi": column("komi", np.float32)},
        imported=True,
    )
    if (ours := column("counted_by_us", np.bool_)).any():  # so `verify` can hold them to the count
        end = replay(rules, batch).end
        batch = replace(
            batch, end=np.where(ours & (end > 0) & (batch.end == COUNTED), end, batch.end)
        )
    return batch


def _illegal(rules: Rules, batch: Batch, setups: Array) -> Iterator[tuple[int, str]]:
    rows = np.flatnonzero(replay(rules, batch).plies < batch.plies)
    for row, ply, cause in describe_faults(rules, batch, rows):
        at = "a set-up stone" if ply < setups[row] else f"move {ply - setups[row] + 1}"
        name = rules.move_name(rules.cell_of(int(batch.moves_of(row)[ply])) or 0)
        yield row, f"{at}, {name}, is illegal: {cause.partition(' is illegal: ')[2]}"
    stones = np.count_nonzero(boards_after(rules, batch, setups), axis=1)
    for row in np.setdiff1d(np.flatnonzero(setups), rows).tolist():
        if stones[row] < np.count_nonzero(batch.moves_of(row)[: setups[row]] != PASS_HASH):
            yield row, "some of its set-up stones have no liberty"
