"""Clipboard strings, one `connect` game each: `X0303035O;512,257,513,514,258,0`.

The browser game tknight-dev/connect copies a game to the clipboard in this form. The *head* is the
human's side, two digits each for the columns, the rows and the line length, the computer's skill,
and the winner or D for a draw. After the semicolon come the moves' hashes.
"""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from connectgen.core.batch import NO_HASH, Batch
from connectgen.core.errors import DataError, UsageError
from connectgen.datasets.formats.interface import (
    MAX_PLIES,
    MAX_RECORD_BYTES,
    Damage,
    Input,
    Piece,
    Source,
)
from connectgen.datasets.formats.text.common import blocks
from connectgen.games.registry import make_rules
from connectgen.games.spec import Rules

# Spreadsheets add quotes and spaces, and may change the separator, so all of that is allowed.
_HEAD = (
    r'[\s"]*(?P<human>[XO]?)'
    r"(?P<columns>\d\d)(?P<rows>\d\d)(?P<line_length>\d\d)"
    r"(?P<skill>[0-5])(?P<winner>[XOD])"
    r'[ "]*[;,\t][ "]*'
)
_MOVES = r"\s*(?P<moves>\d{1,9}(?:\s*,\s*\d{1,9})*)?"
_STRING = re.compile(_HEAD + _MOVES + r'[\s",;]*', re.IGNORECASE | re.ASCII)
# A first string with a damaged head must not be skipped as a title, so `;` and moves count too.
_DATA = re.compile(_HEAD.encode() + rb"|.{0,40};\s*\d+\s*,\s*\d", re.IGNORECASE)
_SNIFFED_BYTES = 4000
_RESULTS = {"X": 1, "O": -1, "D": 0}


def is_clipboard_string(text: str) -> bool:
    """Return whether a text begins as a clipboard string does."""
    return re.match(_HEAD, text, re.IGNORECASE) is not None


def holds_clipboard_strings(head: bytes) -> bool:
    """Return whether a `.txt` file that begins so holds these, and not games in notation."""
    top = head.removeprefix(codecs.BOM_UTF8)[:_SNIFFED_BYTES].decode(errors="replace")
    return any(map(is_clipboard_string, top.splitlines()))


def can_state(rules: Rules) -> bool:
    """Return whether a string says all of these rules, so that it reads back as the same game."""
    if not rules.line_length:
        return False
    board = (rules.columns, rules.rows)
    return rules == make_rules("connect", board=board, connect=rules.line_length)


def clipboard_string(rules: Rules, moves: Sequence[int], result: int, x: int, o: int) -> str:
    """Write a game as a clipboard string. `x` and `o` are the players' skills.

    It has room for one skill, so the side with skill 0, or else X, is taken for the human.
    """
    human = "O" if x and not o else "X"
    skill = x if human == "O" else o
    size = f"{rules.columns:02}{rules.rows:02}{rules.line_length:02}"
    winner = "DXO"[result]  # a result of -1 picks the last
    return f"{human}{size}{skill}{winner};{','.join(map(str, moves))}"


def read(source: Input) -> Source:
    """Open a file with a clipboard string on each line."""
    first = next(line for lines in _lines(source) for line in lines)
    return _source(source.name, first, source.rules, partial(_lines, source))


def read_string(text: str, stated: Rules | None) -> Source:
    """Open one string as a dataset of one game. `stated` is any rules that the user gave."""
    return _source("the clipboard string", text, stated, lambda: iter([[text]]))


def _source(
    name: str, first: str, stated: Rules | None, lines: Callable[[], Iterator[list[str]]]
) -> Source:
    """Describe the strings that `lines` yields in batches. The `first` one decides the rules."""
    head = re.match(_HEAD, first, re.IGNORECASE)
    if not head:
        raise DataError(f"{name}, game 0: {first[:30]!r} is not a clipboard string")
    size = _size(head)
    # A string says nothing of gravity or exact lines, so the user may add them.
    if stated and (stated.columns, stated.rows, stated.line_length) == size:
        rules = stated
    else:
        try:
            rules = make_rules("connect", board=size[:2], connect=size[2])
        except UsageError as error:
            raise DataError(f"{name}, game 0: ", *error.args) from None
    return Source(
        name, None, rules, lambda: (Piece(partial(_decode, some, size)) for some in lines())
    )


def _size(head: re.Match[str]) -> tuple[int, int, int]:
    """Return the columns, the rows and the line length that a string's head gives."""
    return int(head["columns"]), int(head["rows"]), int(head["line_length"])


def _lines(source: Input) -> Iterator[list[str]]:
    """Yield the lines of a file, a block at a time."""
    rest = b""
    for offset, block in blocks(source, _DATA):
        *lines, rest = re.split(rb"[\r\n]", rest + block)
        if len(rest) > MAX_RECORD_BYTES:
            raise DataError(
                f"{source.name}: a line near byte {offset} is over the limit of "
                f"{MAX_RECORD_BYTES >> 20} MB"
            )
        yield _not_blank(lines)
    yield _not_blank([rest])


def _not_blank(lines: list[bytes]) -> list[str]:
    """Decode the lines that hold more than spaces, quotes and separators."""
    return [line.decode(errors="replace") for line in lines if line.strip(b' \t",;')]


def _decode(lines: list[str], size: tuple[int, int, int]) -> Batch:
    """Parse a string from each line. All must have this `_size`."""
    games = []
    for game, line in enumerate(lines):
        match = _STRING.fullmatch(line)
        if not match:
            raise Damage(game, f"{line[:30]!r} is not a clipboard string")
        if _size(match) != size:
            raise Damage(game, "its board differs from the first game's: keep one board to a file")
        values = [int(value) for value in re.findall(r"\d+", match["moves"] or "")]
        if len(values) > MAX_PLIES:
            raise Damage(game, f"the game is over the limit of {MAX_PLIES:,} moves")
        result = _RESULTS[match["winner"].upper()]
        skill = int(match["skill"])
        x, o = (skill, 0) if match["human"].upper() == "O" else (0, skill)
        moves = [value if value < 2**16 else NO_HASH for value in values]
        games.append((moves, result, x, o))
    return Batch.of(games)
