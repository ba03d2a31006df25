"""From the transcripts of any format to checked games: the rules they share, and their results."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np

from connectgen.core.batch import NO_RESULT, Array, Batch, offsets_of
from connectgen.core.errors import DataError, UsageError, log
from connectgen.core.numbers import SKILLS
from connectgen.datasets.formats.interface import Piece, Sifted, Source
from connectgen.games.playing.counting import require_right_counting
from connectgen.games.playing.lines import Lines
from connectgen.games.playing.replay import boards_after
from connectgen.games.registry import OPTIONS, VARYING, make_rules
from connectgen.games.spec import PASS_HASH, Rules
from connectgen.games.transcripts import Claims, Transcripts

PIECE_BYTES = 1 << 20  # or a quarter of this, for records that are still to be parsed
FAULTS_NAMED = 100  # in one piece, since finding a cause takes a replay in Python
OUTRANKED = "the result that is written is not the one that the moves give, which is kept"

Named = tuple[str, Transcripts]  # with the name of their file
Board = tuple[int, int]
Parse = Callable[[Transcripts], Transcripts] | None  # for records that only a worker reads whole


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
    name: str,
    read: Callable[[], Iterable[Named]],
    game: str,
    given: Mapping[str, Any],
    parse: Parse = None,
) -> Source:
    """For records that state their own rules. One that is silent on a flag follows the others.

    An option that varies by game has the first record's value in the dataset's rules. For any
    other, the dataset gets rules by which all the records are legal.
    """
    boards = Counter[Board]()
    has_openings = False
    count = 0
    stated: dict[str, Counter[Any]] = defaultdict(Counter)
    wanted = _board_of(game, given["board"]) if "board" in given else None
    for _, some in read():
        count += 1
        with suppress(UsageError):
            boards.update([own := _board_of(game, some.options.get("board"))] * (not some.fault))
            if wanted in (None, own):
                for option in some.options.keys() - {"board"}:
                    stated[option][some.options[option]] += 1
                has_openings |= some.stands or bool(some.claims.opening.any())
    board = choose_board(name, boards, wanted)
    flags = [option for option in stated if OPTIONS[option].kind is bool]
    chosen = {flag: _choose_flag(name, flag, stated[flag], given.get(flag)) for flag in flags}
    first = {option: next(iter(values)) for option, values in stated.items()}
    rules = make_rules(game, **first | dict(given) | chosen | {"board": board})
    for option in stated.keys() - {*flags, *VARYING, *given}:
        for value in stated[option]:
            rules = rules.covering(replace(rules, **{option: value})) or rules

    def on_that_board() -> Iterator[Named]:
        for file, some in read():
            try:
                agrees = all(some.options.get(flag, on) == on for flag, on in chosen.items())
                if some.fault or (agrees and _board_of(game, some.options.get("board")) == board):
                    yield file, some
            except UsageError as error:
                yield file, Transcripts.faulty(error, some.unit, some.numbers[0])

    unstated = {option: given.get(option, 0.0) for option in rules.varying}
    source = source_of(name, on_that_board, rules, True, has_openings, parse, unstated)
    others = boards.total() - boards[board] if board else 0
    return source._replace(holds_gil=True, at_most=count - others) if parse else source


def _board_of(game: str, board: Any) -> Board:
    rules = make_rules(game, board=board)
    return rules.columns, rules.rows


def source_of(
    name: str,
    read: Callable[[], Iterable[Named]],
    rules: Rules,
    imported: bool = True,
    has_openings: bool = False,
    parse: Parse = None,
    unstated: Mapping[str, float] = {},
) -> Source:
    """Games that are not `imported` are connectgen's own, so one that stops early is invalid.

    The options in `unstated` get a column each, with that value where a record gives none.
    """
    decode = partial(_decode, rules, imported, has_openings, parse, unstated)

    def pieces() -> Iterator[Piece]:
        waiting = list[Named]()
        size = 0
        for named in read():
            waiting.append(named)
            if (size := size + len(named[1].text) + 200) >= PIECE_BYTES // (4 if parse else 1):
                yield Piece(partial(decode, waiting))
                waiting = []
                size = 0
        if waiting:
            yield Piece(partial(decode, waiting))

    columns = frozenset([*["opening"] * has_openings, *unstated])
    return Source(name, None, rules, pieces, columns=columns, imported=imported)


def _decode(
    rules: Rules, imported: bool, has_openings: bool, parse: Parse, unstated: Mapping[str, float],
    parts: list[Named],
) -> Sifted:  # fmt: skip
    parts = [(file, parse(some)) for file, some in parts] if parse else parts
    lines = Lines(rules, b"\n".join(some.text for _, some in parts))
    firsts = offsets_of(np.array([len(some.numbers) for _, some in parts]))
    if imported and not lines.valid.all():
        _check_counting(lines, parts)

    def place(row: int) -> str:
        nth = int(np.searchsorted(firsts, row, "right")) - 1
        file, some = parts[nth]
        return f"{file}, {some.unit} {some.numbers[row - firsts[nth]]}" if some.unit else file

    def by_game(of: Callable[[Transcripts], Any]) -> Array:
        return np.repeat([of(some) for _, some in parts], np.diff(firsts))

    claims = _joined([some.claims for _, some in parts])
    setups = by_game(attrgetter("setup"))
    batch = _with_claims(lines, claims, by_game(attrgetter("stands")), imported, has_openings)
    for name, default in unstated.items():
        own = by_game(lambda some: some.options.get(name, default))  # noqa: B023
        batch = replace(batch, options={**batch.options, name: own.astype(np.float32)})
    stated = {
        int(at): some.fault for at, (_, some) in zip(firsts, parts, strict=False) if some.fault
    }
    stated |= _setup_faults(rules, batch, setups * lines.valid)
    bad = sorted([*stated, *np.flatnonzero(~lines.valid).tolist()])
    faults = [
        f"{place(row)}: {stated.get(row) or lines.fault(row, setups[row])}"
        for row in bad[:FAULTS_NAMED]
    ]
    faults += [f"{place(row)}: it is no legal game" for row in bad[FAULTS_NAMED:]]
    kept = ~lines.is_blank
    kept[bad] = False
    remarks = [(s.remark, place(at)) for at, (_, s) in zip(firsts, parts, strict=False) if s.remark]
    outranked = kept & (claims.result != NO_RESULT) & (claims.result != batch.result)
    remarks += [(OUTRANKED, place(row)) for row in np.flatnonzero(outranked).tolist()]
    return Sifted(batch.where(kept), faults, remarks)


def _check_counting(lines: Lines, parts: list[Named]) -> None:
    """Refuse any file of lines or rows whose moves are numbered from the wrong start."""
    start = 0
    for file, own_parts in groupby(parts, key=itemgetter(0)):
        transcripts = [some for _, some in own_parts]
        stop = start + sum(len(some.numbers) for some in transcripts)
        if transcripts[0].unit in ("line", "row"):  # other formats fix their own numbering
            require_right_counting(file, lines, range(start, stop))
        start = stop


def _setup_faults(rules: Rules, batch: Batch, setups: Array) -> Iterator[tuple[int, str]]:
    """Set-up stones are played as moves, so one may have captured another."""
    boards = boards_after(rules, batch, setups) if setups.any() else setups
    for row in np.flatnonzero(setups).tolist():
        if np.count_nonzero(boards[row]) < (batch.moves_of(row)[: setups[row]] != PASS_HASH).sum():
            yield row, "some of its set-up stones have no liberty"


def _joined(parts: list[Claims]) -> Claims:
    code_of: dict[str | None, int] = {}
    recoded = []
    for part in parts:
        codes = np.array([code_of.setdefault(name, len(code_of)) for name in part.names], np.int32)
        recoded.append(part._replace(x=codes[part.x], o=codes[part.o])[:-1])
    return Claims._make((*map(np.concatenate, zip(*recoded, strict=True)), [*code_of]))


def _with_claims(
    lines: Lines, claims: Claims, stands: Array, imported: bool, has_openings: bool
) -> Batch:
    played = lines.outcomes
    is_over = (played.end > 0) & ~stands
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
        opening=(claims.opening * (is_over | stands)).astype(np.int16) if has_openings else None,
        imported=imported,
    )
