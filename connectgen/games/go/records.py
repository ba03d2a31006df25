"""Go's records: an SGF record's main line, with any set-up stones as leading plies.

Set-up stones are played in turn, and the side with fewer passes. That takes no special case in the
engine, and `opening` marks those plies as no one's choice.

A point is kept as its hash, `column << 8 | row`. Servers bend the format in many ways, and each
way that is accepted has a comment where it is read.
"""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import product
from string import ascii_lowercase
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
_SETUP = {"AB": 1, "AW": -1, "AE": 0}  # by property, what it puts on its points
_NO_CLAIMS = Claims.none(1)

ABSURD_KOMI = 100  # in points; so much is taken for a mistake, or an unknown unit
ABSURD_FOX_KOMI = 25
MAX_OWN_KOMI = 1000
# The Fox server writes hundredths. Chinese rules count in stones, each of which is two points.
# These give the komi in points, by what is written.
_HUNDREDTHS: dict[float, float] = {550: 5.5, 650: 6.5, 700: 7.0, 750: 7.5}
_STONES = {275: 5.5, 325: 6.5, 350: 7.0, 375: 7.5, 2.75: 5.5, 3.25: 6.5, 3.75: 7.5}
_RESULT = re.compile(
    r"([BW])(?:lack|hite)?"  # the winner
    r"(?: ?\+ *| w[io]ns?(?: by| on)? *|$)"  # a plus, or such words as "wins by"
    r"(?:(\d{1,4}(?:[.,]\d+)?)|([RTF]))?",  # the margin, or the first letter of another ending
    re.IGNORECASE,
)
_ENDS = {"R": RESIGNED, "T": TIME, "F": FORFEIT}

Hashes = dict[bytes, int]  # by a point as SGF writes it, such as b"cd", its hash


class Komi(NamedTuple):
    """A record's komi, and the unit in which it counts the final margin."""

    points: float
    unit: int = 1  # the points in each unit of the record's margin


class Result(NamedTuple):
    """What a record's RE property claims. The result and the margin are from Black's side."""

    result: int
    end: int
    margin: float


NONE_GIVEN = Result(NO_RESULT, UNFINISHED, math.nan)


def read_komi(root: Node, own: bool) -> Komi:
    """Return the komi in a record's first node. One of connectgen's `own` is always in points."""
    if not (text := text_of(root, "KM")):
        return Komi(0.0)
    written = math.nan
    with suppress(ValueError):
        written = float(text.replace(",", "."))
    if not math.isfinite(written):
        raise NoGame(f"its komi, {text[:20]!r}, is not a number")
    if own and abs(written) <= MAX_OWN_KOMI:
        return Komi(written)
    if written in _STONES:
        return Komi(_STONES[written], 2)
    if written in _HUNDREDTHS:
        return Komi(_HUNDREDTHS[written])
    from_fox = b"foxwq" in b"".join(root.get("AP", []))
    if abs(written) >= (ABSURD_FOX_KOMI if from_fox else ABSURD_KOMI):
        raise NoGame(f"its komi, {text[:20]}, is absurd in points, and in no server's known units")
    counts_stones = from_fox and written == 0 and text_of(root, "RU") == "Chinese"
    return Komi(written, 2 if counts_stones else 1)


def read_result(text: str, komi: Komi) -> Result | None:
    """Parse an RE property, such as B+3.5 or W+Resign. Return None if it cannot be understood."""
    if text.lower() in ("0", "draw", "jigo"):
        return Result(0, COUNTED, 0.0)
    if text.lower() in ("", "void", "unknown") or text.startswith("?"):
        return NONE_GIVEN
    if not (found := _RESULT.match(text)):
        return None
    winner = 1 if found[1] in "Bb" else -1
    if found[2]:
        margin = winner * komi.unit * float(found[2].replace(",", "."))
        # A true margin is in half points, with the komi or without. Any other is no count.
        halves = 2 * margin, 2 * (margin + komi.points)
        if margin and any(abs(each - round(each)) < 1e-3 for each in halves):
            return Result(winner, COUNTED, margin)
    return Result(winner, _ENDS.get((found[3] or "").upper(), UNSAID), math.nan)


def glance(record: bytes) -> Transcripts:
    """Return a record's board, komi and ko rule, from a quick look at its first node.

    Only connectgen's own records are known to keep to superko.
    """
    root = root_of(record)
    comment = text_of(root, "GC")
    komi = 0.0
    with suppress(NoGame):  # which reading it whole will report
        komi = read_komi(root, comment.startswith("go ")).points
    rules = _rules_of(text_of(root, "GM"), text_of(root, "SZ") if "SZ" in root else "19")
    ko = "superko" if comment.partition(";")[0].endswith(", superko") else "simple"
    options = {"board": (rules.columns, rules.rows), "komi": komi, "ko": ko}
    return Transcripts(b"", _NO_CLAIMS, options=options, claims_stand=True)


@lru_cache(maxsize=64)
def _rules_of(game: str, size: str) -> Rules:
    """Return the rules for a record's GM and SZ properties, which must be those of Go."""
    if game not in ("", "1"):
        raise NoGame(f"it is a record of another game, GM[{game[:9]}]")
    with suppress(UsageError):
        return make_rules("go", board=size.replace(":", "x"))
    raise NoGame(f"its board, SZ[{size[:20]}], is not from 2x2 to 19x19")


def read_sgf(record: bytes, charset: str | None) -> Iterator[Transcripts]:
    """Yield the game on a record's main line. Its written result outranks the final board."""
    nodes = main_line(record)
    root = nodes[1] | nodes[0] if len(nodes) > 1 else nodes[0]  # some put the header second
    rules = _rules_of(text_of(root, "GM"), text_of(nodes[0], "SZ") or "19")
    moves, setup = _plies(nodes, rules)
    comment = text_of(root, "GC")
    is_ours = comment.startswith(f"go {rules.columns}x{rules.rows}, komi ")
    komi = read_komi(root, is_ours)
    results = (text_of(node, "RE") for node in nodes if "RE" in node)  # it may be in any node
    claimed = read_result(next(filter(None, results), ""), komi)
    remark = "" if claimed else "RE cannot be understood, so the game has no result"
    result, end, margin = claimed or NONE_GIVEN
    opening = setup
    if is_ours:
        if (noted := opening_plies(comment)) is not None:
            opening = min(noted, len(moves))
        if COUNTED_AS_IT_STANDS in comment and end == COUNTED:
            # With the engine's own name for the ending, `verify` checks the count.
            if moves[-2:] == [PASS_HASH, PASS_HASH]:
                end = PASSES
            elif len(moves) >= rules.max_plies:
                end = CAP
    else:
        last_side = "B" if len(moves) % 2 else "W"
        if moves[-1] == PASS_HASH and gave_up(last_side, result, end):
            moves.pop()
            if len(moves) == setup:
                raise NoGame("it has no moves")
        if setup == 1 and moves[0] == PASS_HASH:
            handicap = text_of(root, "HA")
            if re.fullmatch(r"0*([2-9]|[1-9]\d)", handicap):  # from 2 to 99
                raise NoGame(
                    f"it has a handicap, HA[{handicap}], but does not say where the stones are"
                )
            remark = "White moves first on an empty board: check that the game is Go, and whole"
    yield Transcripts(
        b" ".join(map(_names(rules).__getitem__, moves)),
        Claims.of_one(player_names(root), result, end, margin, opening),
        options={"komi": komi.points} if text_of(root, "KM") else {},
        remark=remark,
        setup=setup,
        claims_stand=True,
    )


@lru_cache(maxsize=16)
def _names(rules: Rules) -> dict[int, bytes]:
    """Return each move's name in our notation, by its hash."""
    return {rules.hash_of(cell): rules.move_name(cell).encode() for cell in range(rules.cells + 1)}


@lru_cache(maxsize=16)
def _hashes(rules: Rules) -> Hashes:
    """Return the hash of each point as SGF writes it. A pass is empty or, in old records, `tt`."""
    points = {
        (ascii_lowercase[column] + ascii_lowercase[row]).encode(): column << 8 | row
        for column, row in product(range(rules.columns), range(rules.rows))
    }
    return points | {b"": PASS_HASH, b"tt": PASS_HASH}


def _plies(nodes: list[Node], rules: Rules) -> tuple[list[int], int]:
    """Return the hashes of all the plies, and how many of the first stand for set-up stones.

    Some servers write a handicap as several moves in a row by Black. Those become set-up stones.
    """
    hash_of = _hashes(rules)
    stones: dict[int, int] = {}  # of the set-up, by hash
    moves: list[int] = []
    white_first = False
    last_colour = ""
    has_handicap_moves = False
    room = MAX_SETUP_POINTS
    for node in nodes:
        if not _SETUP.keys().isdisjoint(node):
            if moves:
                raise NoGame(f"stones are added or removed midway, after move {len(moves)}")
            room -= _add_setup(node, hash_of, stones, room)
        if "B" in node:
            if "W" in node:
                raise NoGame(f"both sides move in one node, at move {len(moves) + 1}")
            colour = "B"
        elif "W" in node:
            colour = "W"
        else:
            continue
        written = node[colour][0].strip()
        move = hash_of.get(written)
        if move is None:
            raise NoGame(f"move {len(moves) + 1}, {_excerpt(written)}, is off the board")
        if colour == last_colour:
            if colour == "W" or len(moves) > 1 or not _is_free(moves[0], stones):
                name = "Black" if colour == "B" else "White"
                raise NoGame(f"{name} moves twice in a row, at move {len(moves) + 1}")
            stones[moves.pop()] = 1
            has_handicap_moves = True
        if not last_colour:
            white_first = colour == "W"
        moves.append(move)
        last_colour = colour
        if move == PASS_HASH and moves[-2:-1] == [PASS_HASH]:  # two passes end the game
            break
    if has_handicap_moves and _is_free(moves[0], stones):
        stones[moves.pop(0)] = 1  # the last of Black's moves in a row is a handicap stone too
        white_first = True
    if not moves:
        raise NoGame("it has no moves")
    setup = _setup_plies(stones, white_first)
    if setup[-1:] == moves[:1] == [PASS_HASH]:
        raise NoGame("it opens with a pass right after its set-up, which would end the game")
    return setup + moves, len(setup)


def _is_free(move: int, stones: dict[int, int]) -> bool:
    """Tell whether a move is a point with no set-up stone on it."""
    return move != PASS_HASH and not stones.get(move)


def _add_setup(node: Node, hash_of: Hashes, stones: dict[int, int], room: int) -> int:
    """Apply a node's set-up to `stones`, and return how many points it named: at most `room`."""
    count = 0
    for name, stone in _SETUP.items():
        for point in _points(node.get(name, []), hash_of):
            count += 1
            if count > room:
                raise NoGame(f"its set-up is over the limit of {MAX_SETUP_POINTS:,} points")
            stones[point] = stone
    return count


def _excerpt(value: bytes) -> str:
    """Quote the start of a value, for an error."""
    return repr(value[:9].decode(errors="replace"))


def _points(values: list[bytes], hash_of: Hashes) -> Iterator[int]:
    """Yield the hashes in a list of points, in which `aa:cc` stands for a rectangle."""
    for value in filter(None, values):
        corners = [hash_of.get(corner.strip(), PASS_HASH) for corner in value.split(b":")]
        if PASS_HASH in corners:
            raise NoGame(f"the set-up stone {_excerpt(value)} is off the board")
        columns, rows = zip(*(divmod(corner, 256) for corner in corners), strict=True)
        for column in range(min(columns), max(columns) + 1):
            for row in range(min(rows), max(rows) + 1):
                yield column << 8 | row


def _setup_plies(stones: dict[int, int], white_first: bool) -> list[int]:
    """Return plies that put the set-up stones on the board, with the sides taking turns.

    The side with fewer stones does its passing first, so that two passes never come in a row.
    """
    black = sorted(point for point in stones if stones[point] == 1)
    white = sorted(point for point in stones if stones[point] == -1)
    count = 2 * max(len(black), len(white))
    if white_first:  # the set-up must end with a ply of Black's
        count = max(2 * len(black) - 1, 2 * len(white) + 1)
    plies = [PASS_HASH] * count
    for side, points in enumerate((black, white)):
        own_plies = range(side, count, 2)
        for ply, point in zip(reversed(own_plies), reversed(points), strict=False):
            plies[ply] = point
    return plies
