"""Games as lines of moves: a `.txt` file of them, or a column of a `.csv` file or of a table."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from connectgen.core.batch import Batch
from connectgen.datasets.formats.interface import Block
from connectgen.datasets.formats.text.common import BLOCK_BYTES, MAX_TITLE_LINES, no_ending
from connectgen.games.playing.cells import cell_table, name_table
from connectgen.games.playing.lines import is_board, joined
from connectgen.games.spec import Rules
from connectgen.games.transcripts import MAX_RECORD_BYTES, Claims, NoGame, Transcripts, Unreadable

ROWS_AT_ONCE = 10_000
TITLE_SKIPPED = "a line of words above the games was skipped"

_COMPACT = re.compile(
    rb'^[\s",;]*[0-5]{2}\s*[:!]\s*\d+"?\s*[,;\t]\s*"?\d+"?\s*[,;\t]', re.MULTILINE
)
_RUN_OF_MOVES = re.compile(rb"(?i)\b(?:[a-z]\d\d?+[ ,]?+){3}|\b(?:\d\d?+[ ,]){3}\d|\b\d{7}")
_ONLY_MOVES = re.compile(r"(?i)\s*+(?:(?:[a-z]?\d++|pass|swap|pa|ps|--)[\s,;]*+)++")
_NAMES_MOVES = re.compile("moves|transcript", re.IGNORECASE)
_NAMES_NUMBER = re.compile(r"(?<![a-z])(n|no|nb|id)(?![a-z])|num|count|total|len|^n|#")

ending = no_ending


def encode(batch: Batch, rules: Rules, first: bool) -> Block:
    """A game a line. The games must be valid."""
    words = np.array([f"{name} ".encode() for name in name_table(rules)] + [b"\n"])
    cells = np.insert(cell_table(rules).take(batch.moves), batch.offsets[1:], rules.cells + 1)
    return Block(words.take(cells).tobytes().replace(b"\0", b"").replace(b" \n", b"\n"))


def read_txt(stream: BinaryIO, charset: str | None) -> Iterator[Transcripts]:
    rest = b""
    number = 1
    for block in chain(iter(partial(stream.read, BLOCK_BYTES), b""), [b"\n"]):
        text = (rest + block).replace(codecs.BOM_UTF8, b"")  # `cat` leaves them between files
        if b"\r" in text:  # a last one may be half of a pair, so it waits
            text = text[:-1].replace(b"\r\n", b"\n").replace(b"\r", b"\n") + text[-1:]
        text, has_line, rest = text.rpartition(b"\n")
        if len(rest) > MAX_RECORD_BYTES:
            raise Unreadable(f"a line is over the limit of {MAX_RECORD_BYTES >> 20} MB")
        if has_line:
            if number == 1:
                titles, text = _without_title(text)
                for title in titles:
                    yield of_lines([""], "line", [title])._replace(remark=TITLE_SKIPPED)
            numbers = range(number, number := number + text.count(b"\n") + 1)
            yield Transcripts(text, Claims.none(len(numbers)), "line", numbers)


def _without_title(text: bytes) -> tuple[list[int], bytes]:
    """The numbers of the title's lines, and the text with those left blank.

    A title's first word has no digit, where a move's name has one, and it holds no run of moves.
    """
    if text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in text[:100]:
        raise Unreadable("it is not UTF-8 text: save it as that")
    lines = text.split(b"\n", MAX_TITLE_LINES)
    titles = []
    for place, line in enumerate(lines[:-1]):
        said = line.partition(b"#")[0]
        if not (words := re.findall(rb'[^\s",;]+', said)):
            continue
        is_game = re.search(rb"(?i)\d|^pass$", words[0]) or _RUN_OF_MOVES.search(said)
        if is_game or is_board(line.decode(errors="replace")):
            break
        lines[place] = b""
        titles.append(place + 1)
    return titles, b"\n".join(lines)


def has_moves_column(head: bytes) -> bool:
    """Whether a `.csv` file that begins so has a header for lines, and is not the compact kind."""
    top = b"\n".join(head.splitlines()[: MAX_TITLE_LINES + 2])
    return bool(_NAMES_MOVES.search(top.decode("latin-1"))) and not _COMPACT.search(top)


def moves_column(names: Sequence[str]) -> int | None:
    """The place of the one that holds the lines. One such as `num_moves` does not."""
    plain = [name.strip().lower() for name in names]
    fitting = [n for n in plain if _NAMES_MOVES.search(n) and not _NAMES_NUMBER.search(n)]
    fitting = [name for name in fitting if _NAMES_MOVES.fullmatch(name)] or fitting
    if fitting[1:]:
        raise NoGame(f"its columns {' and '.join(map(repr, fitting[:2]))} may both hold the moves")
    return plain.index(fitting[0]) if fitting else None


def read_csv(stream: Any, charset: str | None) -> Iterator[Transcripts]:
    file = io.TextIOWrapper(stream, charset or "utf-8", errors="replace", newline="")
    lines = (line.lstrip("\ufeff") for line in iter(partial(file.readline, MAX_RECORD_BYTES), ""))
    top = list(islice(lines, MAX_TITLE_LINES + 2))
    place, separator, names, column = _header(top)
    rows = csv.reader(chain(top[place + 1 :], lines), delimiter=separator)
    number = place + 2
    heading = names[column]
    width = len(names)
    try:
        while some := list(islice(rows, ROWS_AT_ONCE)):
            numbers = range(number, number := number + len(some))
            if {*map(len, some)} <= {0, width} and heading not in chain.from_iterable(some):
                yield of_lines([row[column] if row else "" for row in some], "row", numbers)
                continue
            for row, at in zip(some, numbers, strict=True):
                if sorted(row) == sorted(names):  # the header of another file, joined to this one
                    column = row.index(heading)
                else:  # with one column, no separator was meant as one
                    yield _odd_row(column, width, row if width > 1 else [" ".join(row)], at)
    except csv.Error as error:
        raise Unreadable(f"line {rows.line_num + place + 1} is not CSV: {error}") from None


class _Header(NamedTuple):
    place: int
    separator: str
    names: list[str]
    column: int  # of the moves


def _header(top: list[str]) -> _Header:
    """A title may speak of moves too, so the header is the last line above the games that does."""
    header = None
    for place, line in enumerate(top):
        separator = max("\t;,", key=line.count)
        cells = next(csv.reader([line[:10_000].replace("\0", "")], delimiter=separator), [])
        if header and _is_row_under(header, cells):
            break
        if not any(map(_ONLY_MOVES.fullmatch, filter(_has_several_moves, cells))):
            column = moves_column(cells)
            header = header if column is None else _Header(place, separator, cells, column)
    if not header:
        raise NoGame("it has no header with a column whose name holds moves or transcript")
    return header


def _has_several_moves(cell: str) -> bool:
    return bool(_RUN_OF_MOVES.search(cell.encode(errors="replace")))


def _is_row_under(header: _Header, cells: list[str]) -> bool:
    """Whether the games have begun. Under a column that is called just `moves`, any row is one."""
    names = header.names
    column = header.column
    if len(cells) != len(names):
        return any(_has_several_moves(cell) and _ONLY_MOVES.fullmatch(cell) for cell in cells)
    return bool(
        _ONLY_MOVES.fullmatch(cells[column]) or _NAMES_MOVES.fullmatch(names[column].strip())
    )


def _odd_row(column: int, width: int, row: list[str], number: int) -> Transcripts:
    """More cells than headings mean that a separator was not quoted, and the columns have moved."""
    if any(cell.strip() for cell in row[width:]) or (len(row) <= column and "".join(row).strip()):
        return Transcripts.faulty(f"it has {len(row)} cells, and the header {width}", "row", number)
    return of_lines(row[column : column + 1] or [""], "row", [number])


def of_lines(lines: Sequence[str], unit: str, numbers: Sequence[int]) -> Transcripts:
    return Transcripts(joined(lines), Claims.none(len(lines)), unit, numbers)


def read_column(column: Any) -> Iterator[Transcripts]:
    """From an Arrow column of strings."""
    for start in range(0, len(column), ROWS_AT_ONCE):
        lines = [line or "" for line in column[start : start + ROWS_AT_ONCE].to_pylist()]
        yield of_lines(lines, "row", range(start, start + len(lines)))
