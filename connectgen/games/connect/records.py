"""Five in a row's records: Piskvork's `.psq`, in which Gomocup publishes its games.

Piskvorky 15x15, 11:11, 0     the board
8,8,0                         a move: column and row from 1, and its milliseconds
EMBRYO20.zip                  after the moves, the two players
2,Renju                       last, a digit that often names the wrong winner, and the league
"""

import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from connectgen.games.connect.spec import ConnectRules
from connectgen.games.spec import MAX_SIDE
from connectgen.games.transcripts import MAX_RECORD_BYTES, Claims, NoGame, Transcripts

_HEADER = re.compile(
    r"^[^\w\n]*+Piskvorky\s+(\d\d?)\s*x\s*(\d\d?)\b.*", re.IGNORECASE | re.MULTILINE
)
# The *league* is the rule set. Only in `standard` do lines of more than five fail to win.
_LEAGUE = re.compile(r"[-\d\s,;]*+(standard|freestyle|fastgame|renju|caro)", re.IGNORECASE)
_MOVE = re.compile(r"(\d{1,4})\s*[,;\t]\s*(\d{1,4})\s*[,;\t]\s*-?\d+")
_BROKEN_MOVE = re.compile(r"\d+,[\d,]*")
OVERLINE = 6  # so many stones in a row lose for X in renju

Point = tuple[int, int]  # column and row, from 0


def read_psq(stream: BinaryIO, charset: str | None) -> Iterator[Transcripts]:
    """Yield the one game in a `.psq` file. Its result is left for the moves to decide."""
    content = stream.read(MAX_RECORD_BYTES + 1)
    if len(content) > MAX_RECORD_BYTES:
        raise NoGame(f"it is over the limit of {MAX_RECORD_BYTES >> 20} MB")
    text = content.decode(charset or "utf-8", "backslashreplace")
    text = "\n".join(text.replace('"', "").splitlines())  # a spreadsheet may have added quotes
    header = _HEADER.search(text)
    if not header:
        raise NoGame("it does not begin as a .psq file does, with such words as Piskvorky 15x15")
    board = (int(header[1]), int(header[2]))
    points, footer = _moves_and_footer(text[header.end() :])

    options: dict[str, Any] = {"board": board}
    if footer and (found := _LEAGUE.match(footer[-1])):
        league = found[1].lower()
        if league == "caro":
            raise NoGame("it is a game of Caro, whose rule connectgen lacks")
        if league == "renju" and _ends_with_overline_by_x(*board, points):
            raise NoGame("X ends it with six in a row, which loses in renju, but wins by our rules")
        options["exact"] = league == "standard"
    programs = [line for line in footer if not re.match(r"-?\d", line)]
    names = [re.sub(r"(?i)\.(zip|exe)$", "", program) for program in programs]
    yield Transcripts(
        " ".join(f"{column},{row}" for column, row in points).encode(),
        Claims.of_one(names if len(names) == 2 else (None, None)),
        options=options,
    )


def _moves_and_footer(text: str) -> tuple[list[Point], list[str]]:
    """Split what follows the header into the moves, and the lines after them."""
    points = []
    footer: list[str] = []
    for padded in text.split("\n"):
        line = padded.strip(" \t,;")
        if not footer and (move := _MOVE.fullmatch(line)):
            points.append((int(move[1]) - 1, int(move[2]) - 1))
        elif line:
            footer.append(line)
    if footer and (_BROKEN_MOVE.fullmatch(footer[0]) or any(map(_MOVE.fullmatch, footer))):
        raise NoGame(f"move {len(points) + 1}, {footer[0][:20]!r}, is not a column, row and time")
    if not points:
        raise NoGame("it has no moves")
    return points, footer


def _ends_with_overline_by_x(columns: int, rows: int, points: list[Point]) -> bool:
    """Tell whether the last move is X's, and makes a line of more than five but none of five."""
    x_moved_last = len(points) & 1
    on_board = all(0 <= column < columns and 0 <= row < rows for column, row in points)
    is_possible = min(columns, rows) >= OVERLINE and max(columns, rows) <= MAX_SIDE
    if not (x_moved_last and on_board and is_possible):
        return False
    stones = np.zeros(columns * rows, np.int8)
    cells = [row * columns + column for column, row in points[::2]]
    stones[cells] = 1
    five_or_more = ConnectRules(columns, rows, exact=False).winning_cells(stones, cells[-1])
    exactly_five = ConnectRules(columns, rows, exact=True).winning_cells(stones, cells[-1])
    return bool(five_or_more) and not exactly_five
