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

CELLS = 64
MOST_MOVES = 60
# A WTHOR file is one header and then its games.
HEADER = np.dtype(
    [
        ("date", "u1", 4),
        ("games", "<u4"),
        ("names", "<u2"),  # set only in the files that list players or tournaments
        ("year", "<u2"),
        ("board", "u1"),  # the side, where 0 means 8
        ("solitaires", "u1"),  # set in a file of puzzles
        ("depth", "u1"),
        ("spare", "u1"),
    ]
)
GAME = np.dtype(
    [
        ("event", "<u2"),
        ("players", "<u2", 2),
        ("discs", "u1"),  # Black's, at the end
        ("ideal", "u1"),
        ("moves", "u1", MOST_MOVES),
    ]
)
LAST_MOVE_CODE = 88  # h8
GAMES_AT_ONCE = 20_000
MAX_TAG_CHARACTERS = 2000  # only so much of a PGN line is searched for tags

_TAG = re.compile(r'\[(\w+)\s+"(.*?)"\s*\]')
_NOT_MOVES = re.compile(
    r"\{[^{}]*+\}|;.*"  # a comment
    r"|\$\d+"  # a numbered annotation
    r"|\b\d++\s*+\.++"  # a move's number
    r"|(?:(?<![\w/])[\d/]++[-:][\d/]++|\*)\s*+\Z"  # the result, at the end
    r"|[!?]"  # praise or blame
)
_WINNERS = {"1-0": 1, "0-1": -1, "1/2-1/2": 0}


def read_wthor(stream: BinaryIO, charset: str | None) -> Iterator[Transcripts]:
    """Yield the games of a WTHOR file, many at a time.

    Players are only numbers here, since their names are in another file.
    """
    head = stream.read(HEADER.itemsize)
    header = np.frombuffer(head.ljust(HEADER.itemsize, b"\xff"), HEADER)[0]
    if header["board"] not in (0, 8) or header["solitaires"] or header["names"]:
        raise NoGame("its header is not that of a WTHOR file of 8x8 games")
    count = 0
    for block in iter(partial(stream.read, GAMES_AT_ONCE * GAME.itemsize), b""):
        games = np.frombuffer(block, GAME, len(block) // GAME.itemsize)
        numbers = range(count, count + len(games))
        if numbers:
            yield Transcripts(_lines(games["moves"]), _claims(games), "game", numbers)
        count = numbers.stop
        if len(block) % GAME.itemsize:
            raise Unreadable(f"it is cut short: it ends inside game {count}")
    if count != header["games"]:
        raise Unreadable(f"it holds {count:,} games, but its header says {header['games']:,}")


def _lines(moves: Array) -> bytes:
    """Write WTHOR's move codes as text, with a line for each game.

    A code is ten times the row plus the column, both from 1. Zeros pad a short game.
    """
    names = np.full(256, "  ", "S2")  # by code; a bad one gets a name that no move has
    for code in range(1, 256):
        row, column = divmod(code, 10)
        names[code] = f"{'?abcdefgh?'[column]}{row if code <= LAST_MOVE_CODE else 0}"
    # Each name is two bytes, which numpy copies fastest as one uint16.
    text = np.full((len(moves), MOST_MOVES + 1), np.frombuffer(b" \n", np.uint16))
    text[:, :MOST_MOVES] = names.view(np.uint16).take(moves)
    return text.tobytes()[:-1]


def _claims(games: Array) -> Claims:
    """Return the results and the players of WTHOR's games. An impossible score is no result."""
    lead = 2.0 * games["discs"] - CELLS
    numbers, codes = np.unique(games["players"], return_inverse=True)
    x, o = codes.reshape(-1, 2).T
    names = [f"wthor:{number}" for number in numbers.tolist()]
    counted = lead <= CELLS
    return Claims(
        result=np.where(counted, np.sign(lead), NO_RESULT),
        end=np.where(counted, COUNTED, UNFINISHED),
        margin=np.where(counted, lead, np.nan),
        opening=np.zeros_like(x),
        x=x,
        o=o,
        names=names,
    )


def read_pgn(stream: Any, charset: str | None) -> Iterator[Transcripts]:
    """Yield each game of a PGN file: its tags, in square brackets, and then its moves."""
    file = io.TextIOWrapper(stream, charset or "utf-8-sig", errors="backslashreplace")
    tags: dict[str, str] = {}
    moves: list[str] = []
    first = 0  # the line on which this game began, or 0 before its first tag
    size = 0
    for number, line in enumerate(iter(partial(file.readline, MAX_RECORD_BYTES), ""), 1):
        found = {name.lower(): text for name, text in _TAG.findall(line[:MAX_TAG_CHARACTERS])}
        # A tag after moves begins the next game, and so does a repeat of this game's first tag.
        # Other tags may be repeated within a game, as Edax does with Date.
        if found and (moves or next(iter(tags), None) in found):
            yield _pgn_game(tags, moves, first)
            tags = {}
            moves = []
            first = 0
            size = 0
        size += len(line)
        if size >= MAX_RECORD_BYTES:
            raise Unreadable(f"line {number} is in a game of over {MAX_RECORD_BYTES >> 20} MB")
        if found:
            tags |= found
            first = first or number
            line = line[line.rindex("]") + 1 :]
        if first and line.strip():
            moves.append(line)
    if not first:
        raise NoGame('it holds no PGN, which begins with tags such as [Event "..."], in UTF-8')
    yield _pgn_game(tags, moves, first)


def _pgn_game(tags: dict[str, str], moves: list[str], line: int) -> Transcripts:
    """Make the transcript of the game that begins on `line`. Its result is a winner or a score."""
    movetext = "".join(moves).replace("#", "?")  # in a line of moves, # would begin a comment
    text = " ".join(_NOT_MOVES.sub(" ", movetext).split())
    if not text:
        return Transcripts.faulty("it has no moves", "line", line)
    if "fen" in tags:
        return Transcripts.faulty("it starts from a board", "line", line)
    names = (tags.get("black"), tags.get("white"))
    result = tags.get("result", "").replace(" ", "")
    claims = Claims.of_one(names)
    if result in _WINNERS:
        claims = Claims.of_one(names, _WINNERS[result], UNSAID)
    elif (discs := re.fullmatch(r"(\d\d?)[-:](\d\d?)", result)) and result != "0-0":
        lead = int(discs[1]) - int(discs[2])
        claims = Claims.of_one(names, np.sign(lead), COUNTED, lead)
    return Transcripts(text.encode(), claims, "line", [line])
