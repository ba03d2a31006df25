"""Five in a row's records: Piskvork's `.psq`, in which Gomocup publishes its games.

Piskvorky 15x15, 11:11, 0     the board
8,8,0                         a move: column and row from 1, and its milliseconds
EMBRYO20.zip                  after the moves, the two players
2,Renju                       last, a digit that often names the wrong winner, and the league
"""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import BinaryIO

import numpy as np

from connectgen.games.connect.spec import ConnectRules
from connectgen.games.transcripts import MAX_RECORD_BYTES, Claims, NoGame, Transcripts

_HEADER = re.compile(
    r"^[^\w\n]*+Piskvorky\s+(\d\d?)\s*x\s*(\d\d?)\b.*", re.IGNORECASE | re.MULTILINE
)
_LEAGUE = re.compile(r"[-\d\s,;]*+(standard|freestyle|fastgame|renju|caro)", re.IGNORECASE)
_MOVE = re.compile(r"(\d{1,4})\s*[,;\t]\s*(\d{1,4})\s*[,;\t]\s*-?\d+")


def read_psq(stream: BinaryIO, charset: str | None) -> Iterator[Transcripts]:
    content = stream.read(MAX_RECORD_BYTES + 1)
    if len(content) > MAX_RECORD_BYTES:
        raise NoGame(f"it is over the limit of {MAX_RECORD_BYTES >> 20} MB")
    text = "\n".join(
        content.decode(charset or "utf-8", "backslashreplace").replace('"', "").splitlines()
    )
    if not (header := _HEADER.search(text)):
        raise NoGame("it does not begin as a .psq file does, with such words as Piskvorky 15x15")
    lines = [*filter(None, (line.strip(" \t,;") for line in text[header.end() :].split("\n")))]
    found = [move for move in takewhile(bool, map(_MOVE.fullmatch, lines)) if move]
    points = [(int(move[1]) - 1, int(move[2]) - 1) for move in found]
    footer = lines[len(found) :]
    if any(map(_MOVE.fullmatch, footer)) or re.fullmatch(r"\d+,[\d,]*", "".join(footer[:1])):
        raise NoGame(f"move {len(points) + 1}, {footer[0][:20]!r}, is not a column, row and time")
    if not points:
        raise NoGame("it has no moves")
    names = [
        re.sub(r"(?i)\.(zip|exe)$", "", line) for line in footer if not re.match(r"-?\d", line)
    ]
    board = (int(header[1]), int(header[2]))
    league = _LEAGUE.match("".join(footer[-1:]))
    rule = league[1].lower() if league else ""
    if rule == "caro":
        raise NoGame("it is a game of Caro, whose rule connectgen lacks")
    if rule == "renju" and _is_long_line_by_x(board, points):
        raise NoGame("X ends it with six in a row, which loses in renju, but wins by our rules")
    yield Transcripts(
        " ".join(f"{a},{b}" for a, b in points).encode(),
        Claims.of_one(names if len(names) == 2 else (None, None)),
        options={"board": board} | ({"exact": rule == "standard"} if rule else {}),
    )


def _is_long_line_by_x(board: tuple[int, int], points: list[tuple[int, int]]) -> bool:
    columns, rows = board
    on_board = all(0 <= a < columns and 0 <= b < rows for a, b in points)
    if not (len(points) & 1 and on_board and 6 <= min(board) <= max(board) <= 32):
        return False
    stones = np.zeros(columns * rows, np.int8)
    cells = [b * columns + a for a, b in points[::2]]
    stones[cells] = 1
    free, exact = (ConnectRules(columns, rows, exact=each) for each in (False, True))
    return bool(
        free.winning_cells(stones, cells[-1]) and not exact.winning_cells(stones, cells[-1])
    )
