"""Clipboard strings, one `connect` game each: `X0303035O;512,257,513,514,258,0`.

That is the human's side, the columns, rows and line length, the computer's skill and the winner.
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

_HEAD = r'[\s"]*([XO]?)(\d\d)(\d\d)(\d\d)([0-5])([XOD])[ "]*[;,\t][ "]*'
_STRING = re.compile(
    _HEAD + r'\s*(\d{1,9}(?:\s*,\s*\d{1,9})*)?([\s",;]*)', re.IGNORECASE | re.ASCII
)
_DATA = re.compile(_HEAD.encode() + rb"|.{0,40};\s*\d+\s*,\s*\d", re.IGNORECASE)
_RESULTS = {"X": 1, "O": -1, "D": 0}


def is_clipboard_string(text: str) -> bool:
    return re.match(_HEAD, text, re.IGNORECASE) is not None


def holds_clipboard_strings(head: bytes) -> bool:
    """Whether a `.txt` file that begins so is of these, and not of games in notation."""
    top = head.removeprefix(codecs.BOM_UTF8)[:4000].decode(errors="replace")
    return any(map(is_clipboard_string, top.splitlines()))


def clipboard_string(rules: Rules, moves: Sequence[int], result: int, x: int, o: int) -> str:
    """The string has room for one skill, so the side with digit 0, or else X, is the human."""
    human, skill = ("O", x) if x and not o else ("X", o)
    size = f"{rules.columns:02}{rules.rows:02}{rules.line_length:02}"
    return f"{human}{size}{skill}{'DXO'[result]};{','.join(map(str, moves))}"


def read(source: Input) -> Source:
    first = next(line for lines in _lines(source) for line in lines)
    return _source(source.name, first, source.rules, partial(_lines, source))


def read_string(text: str, stated: Rules | None) -> Source:
    return _source("the clipboard string", text, stated, lambda: iter([[text]]))


def _source(
    name: str, first: str, stated: Rules | None, lines: Callable[[], Iterator[list[str]]]
) -> Source:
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
            raise DataError(f"{name}, game 0: {error}") from None
    return Source(
        name, None, rules, lambda: (Piece(partial(_decode, some, size)) for some in lines())
    )


def _size(head: re.Match[str]) -> tuple[int, int, int]:
    return int(head[2]), int(head[3]), int(head[4])


def _lines(source: Input) -> Iterator[list[str]]:
    rest = b""
    for offset, block in blocks(source, _DATA):
        *lines, rest = re.split(rb"[\r\n]", rest + block)
        if len(rest) > MAX_RECORD_BYTES:
            raise DataError(
                f"{source.name}: a line near byte {offset} is over the limit of "
                f"{MAX_RECORD_BYTES >> 20} MB"
            )
        yield _filled(lines)
    yield _filled([rest])


def _filled(lines: list[bytes]) -> list[str]:
    return [line.decode(errors="replace") for line in lines if line.strip(b' \t",;')]


def _decode(lines: list[str], size: tuple[int, int, int]) -> Batch:
    games = []
    for game, line in enumerate(lines):
        match = _STRING.fullmatch(line)
        if not match:
            raise Damage(game, f"{line[:30]!r} is not a clipboard string")
        if _size(match) != size:
            raise Damage(game, "its board differs from the first game's: keep one board to a file")
        values = [int(value) for value in re.findall(r"\d+", match[7] or "")]
        if len(values) > MAX_PLIES:
            raise Damage(game, f"the game is over the limit of {MAX_PLIES:,} moves")
        result = _RESULTS[match[6].upper()]
        skill = int(match[5])
        x, o = (skill, 0) if match[1].upper() == "O" else (0, skill)
        games.append(([NO_HASH if value >> 16 else value for value in values], result, x, o))
    return Batch.of(games)
