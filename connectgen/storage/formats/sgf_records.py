"""From one SGF record to one game: its main line, with any set-up stones as leading plies.

Set-up stones are played in turn, and the side with fewer passes. That takes no special case in the
engine, and `opening` marks those plies as no one's choice.
"""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from sgfmill import sgf_grammar

from connectgen.core.batch import COUNTED, FORFEIT, NO_RESULT, RESIGNED, TIME, UNFINISHED, UNSAID
from connectgen.games.spec import PASS_HASH, Rules
from connectgen.storage.formats.sgf import COUNTED_AS_IT_STANDS

MAX_KOMI = 1000
_SETUP = {"AB": 1, "AW": -1, "AE": 0}
_RESULT = re.compile(r"([BW])(?:lack|hite)? ?\+ *(?:(\d{1,4}(?:[.,]\d+)?)|([RTF]))?", re.IGNORECASE)
_ENDS = {"R": RESIGNED, "T": TIME, "F": FORFEIT}
_CHARSET = re.compile(rb"CA\s*\[([\w -]{1,30})\]")

Node = dict[str, list[bytes]]


class NoGame(Exception):
    """Why a record is no playable game."""


class GameRecord(NamedTuple):
    moves: list[int]
    setup: int  # plies
    opening: int  # plies, which in our own files may be moves
    result: int
    end: int
    margin: float
    komi: float
    names: tuple[str | None, str | None]
    counted_by_us: bool


def parse_record(content: bytes, rules: Rules, default_komi: float) -> GameRecord:
    try:
        nodes = list(sgf_grammar.main_sequence_iter(sgf_grammar.parse_sgf_game(_as_utf8(content))))
    except ValueError as error:
        raise NoGame(f"its syntax is bad: {error}") from None
    root = {**nodes[1], **nodes[0]} if nodes[1:] else nodes[0]  # some put the header second
    if _text(root, "GM") not in ("", "1"):
        raise NoGame(f"it is a record of another game, GM[{_text(root, 'GM')[:9]}]")
    moves, setup = _main_line(nodes, rules)
    comment = _text(root, "GC")
    ours = comment.startswith(f"{rules.game} {rules.columns}x{rules.rows}, komi ")
    opening = re.search(r"; (\d{1,4}) opening plies$", comment) if ours else None
    x, o = (
        name if name not in ("", "?") else None for name in (_text(root, "PB"), _text(root, "PW"))
    )
    return GameRecord(
        moves,
        setup,
        min(int(opening[1]), len(moves)) if opening else setup,
        *_result(_text(root, "RE")),
        _komi(_text(root, "KM"), default_komi),
        (x, o),
        ours and COUNTED_AS_IT_STANDS in comment,
    )


def _as_utf8(content: bytes) -> bytes:
    """Before it is parsed, since in Shift JIS or GBK half of a character may look like a `]`."""
    if content.isascii():
        return content
    charset = _CHARSET.search(content)
    try:
        return content.decode(charset[1].decode() if charset else "latin-1", "replace").encode()
    except (LookupError, ValueError):  # no such character set: the names are lost, but not the game
        return content


def _text(node: Node, name: str) -> str:
    value = sgf_grammar.simpletext_value(node[name][0]) if name in node else b""
    return value.decode(errors="replace").strip()


def _komi(text: str, default: float) -> float:
    with suppress(ValueError):
        if abs(komi := float(text.replace(",", ".")) if text else default) <= MAX_KOMI:
            return komi
    raise NoGame(f"its komi, {text[:20]!r}, is not a number")


def _result(text: str) -> tuple[int, int, float]:
    if text.lower() in ("0", "draw", "jigo"):
        return 0, COUNTED, 0.0
    found = _RESULT.match(text)
    if not found:
        return NO_RESULT, UNFINISHED, math.nan
    winner = 1 if found[1] in "Bb" else -1
    if found[2]:
        return winner, COUNTED, winner * float(found[2].replace(",", "."))
    return winner, _ENDS.get((found[3] or "").upper(), UNSAID), math.nan


@lru_cache(maxsize=16)
def _hashes(rules: Rules) -> dict[bytes, int]:
    points = {
        bytes((97 + a, 97 + b)): a << 8 | b for a in range(rules.columns) for b in range(rules.rows)
    }
    return points | {b"": PASS_HASH, b"tt": PASS_HASH}


def _main_line(nodes: list[Node], rules: Rules) -> tuple[list[int], int]:
    """The hashes of all the plies, and how many of them are set-up."""
    hash_of, stones = _hashes(rules), dict[int, int]()
    moves: list[int] = []
    first = last = ""  # the colours that moved
    for node in nodes:
        if not _SETUP.keys().isdisjoint(node):
            if moves:
                raise NoGame(f"stones are added or removed midway, after move {len(moves)}")
            for name, stone in _SETUP.items():
                stones |= dict.fromkeys(_points(node.get(name, []), hash_of), stone)
        colour = "B" if "B" in node else "W" if "W" in node else ""
        if not colour:
            continue
        move = hash_of.get(node[colour][0])
        if move is None or (colour == "B" and "W" in node):
            move = _odd_move(node, colour, hash_of, len(moves))
        if colour == last:
            if colour != "B" or moves[1:] or moves[0] == PASS_HASH or stones.get(moves[0]):
                name = "Black" if colour == "B" else "White"
                raise NoGame(f"{name} moves twice in a row, at move {len(moves) + 1}")
            stones[moves.pop()] = 1
            first = "handicap"
        moves.append(move)
        first, last = first or colour, colour
        if move == PASS_HASH and moves[-2:-1] == [PASS_HASH]:
            break
    if first == "handicap" and moves[0] != PASS_HASH and not stones.get(moves[0]):
        stones[moves.pop(0)], first = 1, "W"  # the last of Black's moves in a row is one too
    if not moves:
        raise NoGame("it has no moves")
    setup = _setup_plies(stones, white_first=first == "W")
    if setup[-1:] == moves[:1] == [PASS_HASH]:
        raise NoGame("it opens with a pass right after its set-up, which would end the game")
    return setup + moves, len(setup)


def _odd_move(node: Node, colour: str, hash_of: dict[bytes, int], earlier: int) -> int:
    if "B" in node and "W" in node:
        raise NoGame(f"both sides move in one node, at move {earlier + 1}")
    written = node[colour][0].strip()
    if written not in hash_of:
        raise NoGame(
            f"move {earlier + 1}, {written[:9].decode(errors='replace')!r}, is off the board"
        )
    return hash_of[written]


def _points(values: list[bytes], hash_of: dict[bytes, int]) -> Iterator[int]:
    """A list of points, in which `aa:cc` stands for a rectangle."""
    for value in filter(None, values):
        corners = [hash_of.get(corner.strip(), PASS_HASH) for corner in value.split(b":")]
        if PASS_HASH in corners:
            raise NoGame(
                f"the set-up stone {value[:9].decode(errors='replace')!r} is off the board"
            )
        columns, rows = zip(*(divmod(corner, 256) for corner in corners), strict=True)
        for a, b in product(range(min(columns), max(columns) + 1), range(min(rows), max(rows) + 1)):
            yield a << 8 | b


def _setup_plies(stones: dict[int, int], white_first: bool) -> list[int]:
    """The passes come first, so that no two meet."""
    black, white = (sorted(at for at in stones if stones[at] == stone) for stone in (1, -1))
    plies = [PASS_HASH] * (2 * max(len(black), len(white) + white_first) - white_first)
    for side, placed in enumerate((black, white)):
        places = range(side, len(plies), 2)
        for ply, point in zip(reversed(places), reversed(placed), strict=False):
            plies[ply] = point
    return plies
