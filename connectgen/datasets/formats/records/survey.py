"""Finding one set of rules for records that each state their own, in a first pass over them all.

A dataset has one board, and one value for each switch, such as Hex's swap. Where the records
disagree the user must choose, and the others are left out. An option that varies by game, such as
komi, takes the first record's value in the rules, and gets a column. Any other option, such as the
ko rule, takes a value by which all the records are legal.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from connectgen.core.errors import Argument, DataError, UsageError, log, warn
from connectgen.datasets.formats.interface import Source
from connectgen.datasets.formats.records.importing import Importer, Named, Parse, Read
from connectgen.games.registry import OPTIONS, VARYING, make_rules
from connectgen.games.transcripts import Transcripts

Board = tuple[int, int]  # columns and rows
SLOW_SHARE = 0.02  # if more of the records are parsed one by one, that takes most of the time


def surveyed(
    name: str, read: Read, game: str, given: Mapping[str, Any], parse: Parse = None
) -> Source:
    """Survey the records, and return a source of those that agree with the chosen rules.

    `given` has the user's options. A record that is silent on a switch follows the others.
    """
    wanted = _board_in(game, given) if "board" in given else None
    count = 0
    alone = 0  # the records that are a transcript each, and so take Python for each
    boards: Counter[Board] = Counter()
    stated: dict[str, Counter[Any]] = defaultdict(Counter)  # by option and value, the records
    has_openings = False
    for _, record in read():
        games = len(record.numbers)
        count += games
        if not record.unit:
            alone += 1
        try:
            own_board = _board_in(game, record.options)
        except UsageError:  # the second pass reports it
            continue
        if not record.fault:
            boards[own_board] += games
        if wanted in (None, own_board):
            for option in record.options.keys() - {"board"}:
                stated[option][record.options[option]] += games
            has_openings |= record.claims_stand or bool(record.claims.opening.any())

    board = _choose_board(name, boards, wanted)
    switches = {
        option: _choose_switch(name, option, values, given.get(option))
        for option, values in stated.items()
        if OPTIONS[option].kind is bool
    }
    first = {option: next(iter(values)) for option, values in stated.items()}
    rules = make_rules(game, **{**first, **given, **switches, "board": board})
    for option in stated.keys() - {*switches, *VARYING, *given}:
        for value in stated[option]:
            rules = rules.covering(replace(rules, **{option: value})) or rules

    def read_chosen() -> Iterator[Named]:
        """Yield the records that agree with the choices, and the faulty ones, to be reported."""
        for file, record in read():
            agrees = all(record.options.get(option, on) == on for option, on in switches.items())
            try:
                if record.fault or (agrees and _board_in(game, record.options) == board):
                    yield file, record
            except UsageError as error:
                yield file, Transcripts.faulty(error, record.unit, record.numbers[0])

    defaults = {option: given.get(option, 0.0) for option in rules.varying}
    importer = Importer(rules, has_openings=has_openings, parse=parse, defaults=defaults)
    source = importer.source(name, read_chosen)
    if not parse:
        return source
    on_other_boards = boards.total() - boards[board] if board else 0
    return source._replace(holds_gil=alone > SLOW_SHARE * count, at_most=count - on_other_boards)


def _board_in(game: str, options: Mapping[str, Any]) -> Board:
    """Return the board that the options name, or the default. A bad one raises UsageError."""
    rules = make_rules(game, board=options.get("board"))
    return rules.columns, rules.rows


def _choose_board(name: str, boards: Counter[Board], wanted: Board | None) -> Board | None:
    """Return the board that the user wants, or else the only one that the records have, if any."""
    found = ", ".join(
        f"{count:,} on {columns}x{rows}" for (columns, rows), count in boards.most_common()
    )
    if not wanted:
        if len(boards) > 1:
            raise UsageError(
                f"{name} holds games on several boards ({found}): pick one with ", Argument("board")
            )
        return next(iter(boards), None)
    if boards and wanted not in boards:
        raise DataError(f"{name} has no games on {wanted[0]}x{wanted[1]}, only {found}")
    if others := boards.total() - boards[wanted]:
        log.warning(f"{name}: left out {others:,} records on other boards")
    return wanted


def _choose_switch(name: str, option: str, records: Counter[bool], wanted: bool | None) -> bool:
    """Return the value that the user wants for a switch, or else the only one in the records."""
    if wanted is not None:
        if others := records[not wanted]:
            warn(f"{name}: left out {others:,} records with ", Argument(option, not wanted))
        return wanted
    [(usual, count)] = records.most_common(1)
    if others := records[not usual]:
        raise UsageError(
            f"{name} holds games by several rules ({count:,} with ",
            Argument(option, usual),
            f", {others:,} with ",
            Argument(option, not usual),
            "): give one of the two",
        )
    return usual
