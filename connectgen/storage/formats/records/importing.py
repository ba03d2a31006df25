"""From the transcripts of any format to checked games: the rules they share, and their results."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from connectgen.core.batch import NO_RESULT, Array, Batch, offsets_of
from connectgen.core.errors import DataError, UsageError
from connectgen.core.numbers import SKILLS
from connectgen.engine.lines import Lines
from connectgen.games.registry import make_rules
from connectgen.games.spec import Rules
from connectgen.games.transcripts import Claims, Transcripts
from connectgen.storage.formats.interface import Piece, Sifted, Source

PIECE_BYTES = 1 << 20
FAULTS_NAMED = 100  # in one piece, since finding a cause takes a replay in Python
OUTRANKED = "the result that is written is not the one that the moves give, which is kept"

Named = tuple[str, Transcripts]  # with the name of their file
Board = tuple[int, int]

log = logging.getLogger(__name__)


def choose_board(name: str, boards: Counter[Board], wanted: Board | None) -> Board | None:
    """The one board of a dataset of records, if it has any. `wanted` is the user's."""
    found = ", ".join(f"{count:,} on {a}x{b}" for (a, b), count in boards.most_common())
    if not wanted and len(boards) > 1:
        raise UsageError(f"{name} holds games on several boards ({found}): pick one with --board")
    if wanted and boards and wanted not in boards:
        raise DataError(f"{name} has no games on {wanted[0]}x{wanted[1]}, only {found}")
    if wanted and (others := boards.total() - boards[wanted]):
        log.warning("%s: left out %s records on other boards", name, f"{others:,}")
    return wanted or next(iter(boards), None)


def _choose_flag(name: str, flag: str, records: Counter[bool], wanted: bool | None) -> bool:
    spelled = {True: f"--{flag}", False: f"--no-{flag}"}
    found = ", ".join(f"{count:,} with {spelled[on]}" for on, count in records.most_common())
    if wanted is None and len(records) > 1:
        raise UsageError(f"{name} holds games by several rules ({found}): give one of the two")
    if wanted is not None and (others := records[not wanted]):
        log.warning("%s: left out %s records with %s", name, f"{others:,}", spelled[not wanted])
    return next(iter(records)) if wanted is None else wanted


def surveyed(
    name: str, read: Callable[[], Iterable[Named]], game: str, given: Mapping[str, Any]
) -> Source:
    """For records that state their own rules. One that is silent on a flag follows the others."""
    boards, has_openings = Counter[Board](), False
    flags: dict[str, Counter[bool]] = defaultdict(Counter)
    wanted = _board_of(game, given) if "board" in given else None
    for _, some in read():
        with suppress(UsageError):
            boards.update([own := _board_of(game, some.options)] * (not some.fault))
            if wanted in (None, own):
                for flag in some.options.keys() - {"board"}:
                    flags[flag][some.options[flag]] += 1
                has_openings |= bool(some.claims.opening.any())
    board = choose_board(name, boards, wanted)
    chosen = {flag: _choose_flag(name, flag, flags[flag], given.get(flag)) for flag in flags}
    rules = make_rules(game, **dict(given) | chosen | {"board": board})

    def on_that_board() -> Iterator[Named]:
        for file, some in read():
            try:
                agrees = all(some.options.get(flag, on) == on for flag, on in chosen.items())
                if some.fault or (agrees and _board_of(game, some.options) == board):
                    yield file, some
            except UsageError as error:
                yield file, Transcripts.faulty(error, some.unit, some.numbers[0])

    return source_of(name, on_that_board, rules, has_openings=has_openings)


def _board_of(game: str, options: Mapping[str, Any]) -> Board:
    rules = make_rules(game, board=options.get("board"))
    return rules.columns, rules.rows


def source_of(
    name: str,
    read: Callable[[], Iterable[Named]],
    rules: Rules,
    imported: bool = True,
    has_openings: bool = False,
) -> Source:
    """Games that are not `imported` are connectgen's own, so one that stops early is invalid."""
    columns = frozenset(["opening"] * has_openings)

    def pieces() -> Iterator[Piece]:
        waiting, size = list[Named](), 0
        for named in read():
            waiting.append(named)
            if (size := size + len(named[1].text) + 200) >= PIECE_BYTES:
                yield Piece(partial(_decode, waiting, rules, imported, has_openings))
                waiting, size = [], 0
        if waiting:
            yield Piece(partial(_decode, waiting, rules, imported, has_openings))

    return Source(name, None, rules, pieces, columns=columns, imported=imported)


def _decode(parts: list[Named], rules: Rules, imported: bool, has_openings: bool) -> Sifted:
    lines = Lines(rules, b"\n".join(some.text for _, some in parts))
    firsts = offsets_of(np.array([len(some.numbers) for _, some in parts]))

    def place(row: int) -> str:
        nth = int(np.searchsorted(firsts, row, "right")) - 1
        file, some = parts[nth]
        return f"{file}, {some.unit} {some.numbers[row - firsts[nth]]}" if some.unit else file

    claims = _joined([some.claims for _, some in parts])
    batch = _with_claims(lines, claims, imported, has_openings)
    stated = {
        int(at): some.fault for at, (_, some) in zip(firsts, parts, strict=False) if some.fault
    }
    bad = sorted([*stated, *np.flatnonzero(~lines.valid).tolist()])
    faults = [f"{place(row)}: {stated.get(row) or lines.fault(row)}" for row in bad[:FAULTS_NAMED]]
    faults += [f"{place(row)}: it is no legal game" for row in bad[FAULTS_NAMED:]]
    kept = lines.valid & ~lines.is_blank
    remarks = [(s.remark, place(at)) for at, (_, s) in zip(firsts, parts, strict=False) if s.remark]
    outranked = kept & (claims.result != NO_RESULT) & (claims.result != batch.result)
    remarks += [(OUTRANKED, place(row)) for row in np.flatnonzero(outranked).tolist()]
    return Sifted(batch.where(kept), faults, remarks)


def _joined(parts: list[Claims]) -> Claims:
    code_of: dict[str | None, int] = {}
    recoded = []
    for part in parts:
        codes = np.array([code_of.setdefault(name, len(code_of)) for name in part.names], np.int32)
        recoded.append(part._replace(x=codes[part.x], o=codes[part.o])[:-1])
    return Claims._make((*map(np.concatenate, zip(*recoded, strict=True)), [*code_of]))


def _with_claims(lines: Lines, claims: Claims, imported: bool, has_openings: bool) -> Batch:
    played = lines.outcomes
    is_over = played.end > 0
    digits = np.array([int(name or 0) if name in SKILLS else 0 for name in claims.names], np.uint8)

    def settled(own: Array, claimed: Array) -> Array:
        return np.where(is_over, own, claimed).astype(own.dtype)

    return replace(
        lines.games,
        result=settled(played.result, claims.result),
        end=settled(played.end, claims.end),
        margin=settled(played.margin, claims.margin),
        skill_x=digits[claims.x],
        skill_o=digits[claims.o],
        player_x=claims.x,
        player_o=claims.o,
        players=tuple(claims.names),
        # In a game that rests on its record, an opening would stand for set-up stones.
        opening=(claims.opening * is_over).astype(np.int16) if has_openings else None,
        imported=imported,
    )
