"""Games as lines of moves: a `.txt` file of them, or a column of a `.csv` file or of a table.

People save these by hand, so a title may stand above the games, and files may have been joined.
This module only finds the lines. What they say is read by `games/playing/lines.py`.
"""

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
from connectgen.core.rows import rows_of_plies
from connectgen.datasets.formats.interface import Block
from connectgen.datasets.formats.records.importing import Named
from connectgen.datasets.formats.text.common import BLOCK_BYTES, MAX_TITLE_LINES, no_ending
from connectgen.games.playing.cells import cell_table, name_table
from connectgen.games.playing.lines import is_board, joined
from connectgen.games.spec import Rules
from connectgen.games.transcripts import (
    MAX_RECORD_BYTES,
    Claims,
    NoGame,
    RecordReader,
    Transcripts,
    Unreadable,
)

ROWS_AT_ONCE = 10_000
TOP_LINES = MAX_TITLE_LINES + 2  # a CSV file's title, its header and its first row
MAX_HEADER_CHARACTERS = 10_000
TITLE_SKIPPED = "a line of words above the games was skipped"

_COMPACT_GAME = re.compile(
    rb'^[\s",;]*[0-5]{2}\s*[:!]'  # the two skills that begin a game in the compact CSV
    rb'\s*\d+"?\s*[,;\t]\s*"?\d+"?\s*[,;\t]',  # its first two moves
    re.MULTILINE,
)
_RUN_OF_MOVES = re.compile(
    rb"(?i)\b(?:[a-z]\d\d?+[ ,]?+){3}"  # f5d6c3
    rb"|\b(?:\d\d?+[ ,]){3}\d"  # 4 4 3 5
    rb"|\b\d{7}"  # 4435261
)
_ONLY_MOVES = re.compile(r"(?i)\s*+(?:(?:[a-z]?\d++|pass|swap|pa|ps|--)[\s,;]*+)++")
# Headings: one that speaks of moves, and one such as `num_moves`, which only counts them.
_NAMES_MOVES = re.compile("moves|transcript", re.IGNORECASE)
_NAMES_NUMBER = re.compile(r"(?<![a-z])(n|no|nb|id)(?![a-z])|num|count|total|len|^n|#")

ending = no_ending


def encode(batch: Batch, rules: Rules, first: bool) -> Block:
    """Write each game as a line of its moves' names. The games must be valid."""
    names = name_table(rules)
    words = [f"{name} " for name in names]
    codes = cell_table(rules).take(batch.moves)
    if rules.moves_pieces:  # a piece is joined to its target, which follows unless the game stops
        words += [name + rules.joiner for name in names]
        games, plies = rows_of_plies(np.zeros(len(batch), np.int64), batch.plies.astype(np.int64))
        codes[(plies % 2 == 0) & (plies + 1 < batch.plies[games])] += len(names)
    codes = np.insert(codes, batch.offsets[1:], len(words))  # the newline
    spelled = np.array([word.encode() for word in [*words, "\n"]])
    text = spelled.take(codes).tobytes().replace(b"\0", b"")  # numpy pads the shorter words
    return Block(text.replace(b" \n", b"\n"))


def read_txt(stream: BinaryIO, charset: str | None) -> Iterator[Transcripts]:
    """Yield the lines of a UTF-8 file, a block at a time. A title becomes a remark."""
    rest = b""  # the unfinished line at the end of the last block
    number = 1
    blocks = iter(partial(stream.read, BLOCK_BYTES), b"")
    for block in chain(blocks, [b"\n"]):
        text = (rest + block).replace(codecs.BOM_UTF8, b"")  # `cat` leaves them between files
        if b"\r" in text:  # one at the very end may be half of a \r\n, so it waits
            text = text[:-1].replace(b"\r\n", b"\n").replace(b"\r", b"\n") + text[-1:]
        text, has_line, rest = text.rpartition(b"\n")
        if len(rest) > MAX_RECORD_BYTES:
            raise Unreadable(f"a line is over the limit of {MAX_RECORD_BYTES >> 20} MB")
        if has_line:
            if number == 1:
                titles, text = _without_title(text)
                for title in titles:
                    yield of_lines([""], "line", [title])._replace(remark=TITLE_SKIPPED)
            count = text.count(b"\n") + 1
            yield Transcripts(text, Claims.none(count), "line", range(number, number + count))
            number += count


def _without_title(text: bytes) -> tuple[list[int], bytes]:
    """Return the numbers of the title's lines, and the text with those left blank.

    A title's first word has no digit, where a move's name has one, and it holds no run of moves.
    """
    if text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in text[:100]:
        raise Unreadable("it is not UTF-8 text: save it as that")
    lines = text.split(b"\n", MAX_TITLE_LINES)
    titles = []
    for place, line in enumerate(lines[:-1]):
        uncommented = line.partition(b"#")[0]
        words = re.findall(rb'[^\s",;]+', uncommented)
        if not words:
            continue
        is_game = re.search(rb"(?i)\d|^pass$", words[0]) or _RUN_OF_MOVES.search(uncommented)
        if is_game or is_board(line.decode(errors="replace")):
            break
        lines[place] = b""
        titles.append(place + 1)
    return titles, b"\n".join(lines)


def has_moves_column(head: bytes) -> bool:
    """Tell from its start whether a `.csv` file has a column of lines, and is not compact CSV."""
    top = b"\n".join(head.splitlines()[:TOP_LINES])
    return bool(_NAMES_MOVES.search(top.decode("latin-1"))) and not _COMPACT_GAME.search(top)


def moves_column(names: Sequence[str]) -> int | None:
    """Return the index of the heading that stands over lines of moves, or None if none does.

    A heading that is just `moves` or `transcript` is preferred to one that only holds the word.
    """
    plain = [name.strip().lower() for name in names]
    fitting = [name for name in plain if _NAMES_MOVES.fullmatch(name)]
    if not fitting:
        fitting = [
            name for name in plain if _NAMES_MOVES.search(name) and not _NAMES_NUMBER.search(name)
        ]
    if len(fitting) > 1:
        raise NoGame(f"its columns {' and '.join(map(repr, fitting[:2]))} may both hold the moves")
    return plain.index(fitting[0]) if fitting else None


def read_csv(stream: Any, charset: str | None) -> Iterator[Transcripts]:
    """Yield the lines in a CSV file's column of moves. Regular rows come many at a time."""
    file = io.TextIOWrapper(stream, charset or "utf-8", errors="replace", newline="")
    lines = (line.lstrip("\ufeff") for line in iter(partial(file.readline, MAX_RECORD_BYTES), ""))
    top = list(islice(lines, TOP_LINES))
    place, separator, names, column = _header(top)
    rows = csv.reader(chain(top[place + 1 :], lines), delimiter=separator)
    number = place + 2
    heading = names[column]
    width = len(names)
    try:
        while block := list(islice(rows, ROWS_AT_ONCE)):
            numbers = range(number, number + len(block))
            number = numbers.stop
            is_regular = set(map(len, block)) <= {0, width}
            if is_regular and heading not in chain.from_iterable(block):
                yield of_lines([row[column] if row else "" for row in block], "row", numbers)
                continue
            for row, row_number in zip(block, numbers, strict=True):
                if sorted(row) == sorted(names):  # the header of another file, joined to this one
                    column = row.index(heading)
                else:
                    yield _irregular_row(column, width, row, row_number)
    except csv.Error as error:
        raise Unreadable(f"line {rows.line_num + place + 1} is not CSV: {error}") from None


READERS: dict[str, RecordReader] = {"txt": read_txt, "csv": read_csv}


class _Header(NamedTuple):
    """The line of a CSV file that names its columns."""

    place: int  # among the lines, from 0
    separator: str
    names: list[str]
    column: int  # of the moves


def _header(top: list[str]) -> _Header:
    """Find the header among a file's first lines.

    A title may speak of moves too, so the header is the last line above the games that does.
    """
    header = None
    for place, line in enumerate(top):
        separator = max("\t;,", key=line.count)
        start = line[:MAX_HEADER_CHARACTERS].replace("\0", "")
        cells = next(csv.reader([start], delimiter=separator), [])
        if header and _is_row_under(header, cells):
            break
        if not any(map(_is_game, cells)) and (column := moves_column(cells)) is not None:
            header = _Header(place, separator, cells, column)
    if not header:
        raise NoGame("it has no header with a column whose name holds moves or transcript")
    return header


def _is_game(cell: str) -> bool:
    """Tell whether a cell holds several moves, and nothing else."""
    return bool(_RUN_OF_MOVES.search(cell.encode(errors="replace")) and _ONLY_MOVES.fullmatch(cell))


def _is_row_under(header: _Header, cells: list[str]) -> bool:
    """Tell whether the cells are a row of games. Under a column called just `moves`, any row is."""
    if len(cells) != len(header.names):
        return any(map(_is_game, cells))
    heading = header.names[header.column].strip()
    return bool(_ONLY_MOVES.fullmatch(cells[header.column]) or _NAMES_MOVES.fullmatch(heading))


def _irregular_row(column: int, width: int, row: list[str], number: int) -> Transcripts:
    """Read one row that may not have `width` cells, as a line or as a fault.

    More cells than headings mean that a separator was not quoted, and the columns have moved.
    """
    if width == 1:  # no separator was meant as one
        row = [" ".join(row)]
    has_extra_cells = "".join(row[width:]).strip()
    lacks_moves = len(row) <= column and "".join(row).strip()
    if has_extra_cells or lacks_moves:
        return Transcripts.faulty(f"it has {len(row)} cells, and the header {width}", "row", number)
    return of_lines(row[column : column + 1] or [""], "row", [number])


def of_lines(lines: Sequence[str], unit: str, numbers: Sequence[int]) -> Transcripts:
    """Make transcripts of bare lines, which come with no result and no players."""
    return Transcripts(joined(lines), Claims.none(len(lines)), unit, numbers)


def read_column(name: str, column: Any) -> Iterator[Named]:
    """Yield the lines in an Arrow column of strings, of the table called `name`."""
    for start in range(0, len(column), ROWS_AT_ONCE):
        lines = [line or "" for line in column[start : start + ROWS_AT_ONCE].to_pylist()]
        yield name, of_lines(lines, "row", range(start, start + len(lines)))
