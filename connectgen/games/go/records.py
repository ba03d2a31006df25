"""Go's records: an SGF record's main line, with any set-up stones as leading plies.

Set-up stones are played in turn, and the side with fewer passes. That takes no special case in the
engine, and `opening` marks those plies as no one's choice.
"""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from connectgen.core.batch import (
    CAP,
    COUNTED,
    FORFEIT,
    NO_RESULT,
    PASSES,
    RESIGNED,
    TIME,
    UNFINISHED,
    UNSAID,
)
from connectgen.core.errors import UsageError
from connectgen.games.kit.sgf import (
    COUNTED_AS_IT_STANDS,
    Node,
    gave_up,
    main_line,
    opening_plies,
    player_names,
    root_of,
    text_of,
)
from connectgen.games.registry import make_rules
from connectgen.games.spec import PASS_HASH, Rules
from connectgen.games.transcripts import Claims, NoGame, Transcripts

MAX_SETUP_POINTS = 10_000
_SETUP = {"AB": 1, "AW": -1, "AE": 0}


_UNREAD = Claims.none(1)


ABSURD_KOMI = 100
# The Fox server writes hundredths. Chinese rules count in stones, each of which is two points.
_HUNDREDTHS: dict[float, float] = {550: 5.5, 650: 6.5, 700: 7.0, 750: 7.5}
_STONES = {275: 5.5, 325: 6.5, 350: 7.0, 375: 7.5, 2.75: 5.5, 3.25: 6.5, 3.75: 7.5}
_RESULT = re.compile(
    r"([BW])(?:lack|hite)?(?: ?\+ *| w[io]ns?(?: by| on)? *|$)(?:(\d{1,4}(?:[.,]\d+)?)|([RTF]))?",
    re.IGNORECASE,
)
_ENDS = {"R": RESIGNED, "T": TIME, "F": FORFEIT}


class Komi(NamedTuple):
    points: float
    unit: int = 1  # the points in each unit of the record's margin


class Result(NamedTuple):
    result: int
    end: int
    margin: float


NONE_GIVEN = Result(NO_RESULT, UNFINISHED, math.nan)


def read_komi(root: Node, own: bool) -> Komi:
    """From a record's first node. One that is connectgen's `own` may have any komi."""
    if not (text := text_of(root, "KM")):
        return Komi(0.0)
    written = math.nan
    with suppress(ValueError):
        written = float(text.replace(",", "."))
    if not math.isfinite(written):
        raise NoGame(f"its komi, {text[:20]!r}, is not a number")
    if own and abs(written) <= 1000:
        return Komi(written)
    if written in _STONES:
        return Komi(_STONES[written], 2)
    if written in _HUNDREDTHS:
        return Komi(_HUNDREDTHS[written])
    from_fox = b"foxwq" in b"".join(root.get("AP", []))
    if abs(written) >= (25 if from_fox else ABSURD_KOMI):
        raise NoGame(f"its komi, {text[:20]}, is absurd in points, and in no server's known units")
    return Komi(written, 2 if from_fox and not written and text_of(root, "RU") == "Chinese" else 1)


def read_result(text: str, komi: Komi) -> Result | None:
    """None if it says something that cannot be understood."""
    if text.lower() in ("0", "draw", "jigo"):
        return Result(0, COUNTED, 0.0)
    if text.lower() in ("", "void", "unknown") or text.startswith("?"):
        return NONE_GIVEN
    if not (found := _RESULT.match(text)):
        return None
    winner = 1 if found[1] in "Bb" else -1
    if found[2]:
        margin = winner * komi.unit * float(found[2].replace(",", "."))
        halves = 2 * margin, 2 * (margin + komi.points)
        if margin and any(abs(each - round(each)) < 1e-3 for each in halves):
            return Result(winner, COUNTED, margin)
    return Result(winner, _ENDS.get((found[3] or "").upper(), UNSAID), math.nan)


def glance(record: bytes) -> Transcripts:
    """Its board, komi and ko rule. Only connectgen's own records are known to keep to superko."""
    root = root_of(record)
    comment = text_of(root, "GC")
    komi = 0.0
    with suppress(NoGame):  # which reading it whole will report
        komi = read_komi(root, comment.startswith("go ")).points
    rules = _rules_of(text_of(root, "GM"), text_of(root, "SZ") if "SZ" in root else "19")
    ko = "superko" if comment.partition(";")[0].endswith(", superko") else "simple"
    options = {"board": (rules.columns, rules.rows), "komi": komi, "ko": ko}
    return Transcripts(b"", _UNREAD, options=options, stands=True)


@lru_cache(maxsize=64)
def _rules_of(game: str, size: str) -> Rules:
    if game not in ("", "1"):
        raise NoGame(f"it is a record of another game, GM[{game[:9]}]")
    with suppress(UsageError):
        return make_rules("go", board=size.replace(":", "x"))
    raise NoGame(f"its board, SZ[{size[:20]}], is not from 2x2 to 19x19")


def read_sgf(record: bytes, charset: str | None) -> Iterator[Transcripts]:
    nodes = main_line(record)
    root = {**nodes[1], **nodes[0]} if nodes[1:] else nodes[0]  # some put the header second
    rules = _rules_of(text_of(root, "GM"), text_of(nodes[0], "SZ") or "19")
    (moves, setup) = _plies(nodes, rules)
    comment = text_of(root, "GC")
    ours = comment.startswith(f"go {rules.columns}x{rules.rows}, komi ")
    komi = read_komi(root, ours)
    opening = opening_plies(comment) if ours else None
    written = next(filter(None, (text_of(node, "RE") for node in nodes if "RE" in node)), "")
    result, end, margin = (said := read_result(written, komi)) or NONE_GIVEN
    remark = "" if said else "RE cannot be understood, so the game has no result"
    last_side = "B" if len(moves) % 2 else "W"
    if moves[-1] == PASS_HASH and gave_up(last_side, result, end) and not ours:
        moves.pop()
        if len(moves) == setup:
            raise NoGame("it has no moves")
    if ours and COUNTED_AS_IT_STANDS in comment and end == COUNTED:  # so `verify` checks the count
        end = (
            PASSES
            if moves[-2:] == [PASS_HASH] * 2
            else CAP
            if moves[rules.max_plies - 1 :]
            else end
        )
    if setup == 1 and moves[0] == PASS_HASH and not ours:
        if re.fullmatch(r"0*([2-9]|[1-9]\d)", handicap := text_of(root, "HA")):
            raise NoGame(
                f"it has a handicap, HA[{handicap}], but does not say where the stones are"
            )
        remark = "White moves first on an empty board: check that the game is Go, and whole"
    opening = setup if opening is None else min(opening, len(moves))
    yield Transcripts(
        b" ".join(map(_names(rules).__getitem__, moves)),
        Claims.of_one(player_names(root), result, end, margin, opening),
        options={"komi": komi.points} if text_of(root, "KM") else {},
        remark=remark,
        setup=setup,
        stands=True,
    )


@lru_cache(maxsize=16)
def _names(rules: Rules) -> dict[int, bytes]:
    return {rules.hash_of(cell): rules.move_name(cell).encode() for cell in range(rules.cells + 1)}


@lru_cache(maxsize=16)
def _hashes(rules: Rules) -> dict[bytes, int]:
    points = {
        bytes((97 + a, 97 + b)): a << 8 | b for a in range(rules.columns) for b in range(rules.rows)
    }
    return points | {b"": PASS_HASH, b"tt": PASS_HASH}


def _plies(nodes: list[Node], rules: Rules) -> tuple[list[int], int]:
    """The hashes of all the plies, and how many of them are set-up."""
    hash_of = _hashes(rules)
    stones = dict[int, int]()
    moves: list[int] = []
    first = last = ""  # the colours that moved
    room = MAX_SETUP_POINTS
    for node in nodes:
        if not _SETUP.keys().isdisjoint(node):
            if moves:
                raise NoGame(f"stones are added or removed midway, after move {len(moves)}")
            for name, stone in _SETUP.items():
                points = list(islice(_points(node.get(name, []), hash_of), room + 1))
                if (room := room - len(points)) < 0:
                    raise NoGame(f"its set-up is over the limit of {MAX_SETUP_POINTS:,} points")
                stones |= dict.fromkeys(points, stone)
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
        first = first or colour
        last = colour
        if move == PASS_HASH and moves[-2:-1] == [PASS_HASH]:
            break
    if first == "handicap" and moves[0] != PASS_HASH and not stones.get(moves[0]):
        # the last of Black's moves in a row is one too
        stones[moves.pop(0)] = 1
        first = "W"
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
    """Stones and passes in turn. The side with fewer passes first, so two passes never end it."""
    black, white = (sorted(at for at in stones if stones[at] == stone) for stone in (1, -1))
    plies = [PASS_HASH] * (2 * max(len(black), len(white) + white_first) - white_first)
    for side, placed in enumerate((black, white)):
        places = range(side, len(plies), 2)
        for ply, point in zip(reversed(places), reversed(placed), strict=False):
            plies[ply] = point
    return plies
