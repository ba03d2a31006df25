"""Othello's records: the French federation's WTHOR base, and PGN as WTHOR is converted to it.

Both leave the passes out, and count the empty cells for the winner.
"""

import io
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO

import numpy as np

from connectgen.core.batch import COUNTED, NO_RESULT, UNFINISHED, UNSAID, Array
from connectgen.games.transcripts import MAX_RECORD_BYTES, Claims, NoGame, Transcripts, Unreadable

HEADER = np.dtype(
    [("date", "u1", 4), ("games", "<u4"), ("names", "<u2"), ("year", "<u2"), ("board", "u1"),
     ("solitaires", "u1"), ("depth", "u1"), ("spare", "u1")]
)  # fmt: skip
GAME = np.dtype(
    [("event", "<u2"), ("players", "<u2", 2), ("discs", "u1"), ("ideal", "u1"), ("moves", "u1", 60)]
)
GAMES_AT_ONCE = 20_000

_TAG = re.compile(r'\[(\w+)\s+"(.*?)"\s*\]')
_NOT_MOVES = re.compile(
    r"\{[^{}]*+\}|;.*|\$\d+|\b\d++\s*+\.++|(?:(?<![\w/])[\d/]++[-:][\d/]++|\*)\s*+\Z|[!?]"
)
_WINNERS = {"1-0": 1, "0-1": -1, "1/2-1/2": 0}


def read_wthor(stream: BinaryIO, charset: str | None) -> Iterator[Transcripts]:
    """Players are only numbers here, since their names are in another file."""
    head = stream.read(HEADER.itemsize)
    header = np.frombuffer(head.ljust(HEADER.itemsize, b"\xff"), HEADER)[0]
    if header["board"] not in (0, 8) or header["solitaires"] or header["names"]:
        raise NoGame("its header is not that of a WTHOR file of 8x8 games")
    count = 0
    for block in iter(partial(stream.read, GAMES_AT_ONCE * GAME.itemsize), b""):
        games = np.frombuffer(block, GAME, len(block) // GAME.itemsize)
        if len(games):
            numbers = range(count, count + len(games))
            yield Transcripts(_lines(games["moves"]), _claims(games), "game", numbers)
        count += len(games)
        if len(block) % GAME.itemsize:
            raise Unreadable(f"it is cut short: it ends inside game {count}")
    if count != header["games"]:
        raise Unreadable(f"it holds {count:,} games, but its header says {header['games']:,}")


def _lines(moves: Array) -> bytes:
    """A move is ten times its row plus its column, both from 1. Zeros pad a short game."""
    names = [f"{'?abcdefgh?'[code % 10]}{code // 10 % 10 * (code < 89)}" for code in range(256)]
    words = np.array(["  ", *names[1:]], "S2").view(np.uint16)
    text = np.full((len(moves), 61), np.frombuffer(b" \n", np.uint16))
    text[:, :60] = words.take(moves)
    return text.tobytes()[:-1]


def _claims(games: Array) -> Claims:
    lead = 2.0 * games["discs"] - 64
    numbers, codes = np.unique(games["players"], return_inverse=True)
    x, o = codes.reshape(-1, 2).T
    names = [f"wthor:{number}" for number in numbers.tolist()]
    counted = lead <= 64
    result = np.where(counted, np.sign(lead), NO_RESULT)
    end = np.where(counted, COUNTED, UNFINISHED)
    return Claims(result, end, np.where(counted, lead, np.nan), 0 * x, x, o, names)


def read_pgn(stream: Any, charset: str | None) -> Iterator[Transcripts]:
    """A game is its tags, in square brackets, and then its moves."""
    file = io.TextIOWrapper(stream, charset or "utf-8-sig", errors="backslashreplace")
    tags = dict[str, str]()
    moves = list[str]()
    first = 0
    size = 0
    for number, line in enumerate(iter(partial(file.readline, MAX_RECORD_BYTES), ""), 1):
        found = {name.lower(): text for name, text in _TAG.findall(line[:2000])}
        if found and (moves or next(iter(tags), None) in found):  # Edax repeats its Date
            yield _pgn_game(tags, moves, first)
            tags = {}
            moves = []
            first = 0
            size = 0
        if (size := size + len(line)) >= MAX_RECORD_BYTES:
            raise Unreadable(f"line {number} is in a game of over {MAX_RECORD_BYTES >> 20} MB")
        if found:
            tags = tags | found
            first = first or number
            line = line[line.rindex("]") + 1 :]
        if first and line.strip():
            moves.append(line)
    if not first:
        raise NoGame('it holds no PGN, which begins with tags such as [Event "..."], in UTF-8')
    yield _pgn_game(tags, moves, first)


def _pgn_game(tags: dict[str, str], moves: list[str], line: int) -> Transcripts:
    text = " ".join(_NOT_MOVES.sub(" ", "".join(moves).replace("#", "?")).split())
    if "fen" in tags or not text:
        return Transcripts.faulty(
            "it starts from a board" if text else "it has no moves", "line", line
        )
    names = (tags.get("black"), tags.get("white"))
    result = tags.get("result", "").replace(" ", "")
    claims = Claims.of_one(names)
    if result in _WINNERS:
        claims = Claims.of_one(names, _WINNERS[result], UNSAID)
    elif (discs := re.fullmatch(r"(\d\d?)[-:](\d\d?)", result)) and result != "0-0":
        lead = int(discs[1]) - int(discs[2])
        claims = Claims.of_one(names, np.sign(lead), COUNTED, lead)
    return Transcripts(text.encode(), claims, "line", [line])
