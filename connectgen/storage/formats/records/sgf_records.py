"""From one SGF record to one game: its main line, with any set-up stones as leading plies.

Set-up stones are played in turn, and the side with fewer passes. That takes no special case in the
engine, and `opening` marks those plies as no one's choice.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from connectgen.games.sgf import Node, main_line, opening_plies, player_names, text_of
from connectgen.games.spec import PASS_HASH, Rules
from connectgen.games.transcripts import NoGame
from connectgen.storage.formats.records.sgf_results import NONE_GIVEN, read_komi, read_result
from connectgen.storage.formats.records.sgf_writing import COUNTED_AS_IT_STANDS

MAX_SETUP_POINTS = 10_000
_SETUP = {"AB": 1, "AW": -1, "AE": 0}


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
    remarks: list[str]


def parse_record(content: bytes, rules: Rules, default_komi: float) -> GameRecord:
    nodes = main_line(content)
    root = {**nodes[1], **nodes[0]} if nodes[1:] else nodes[0]  # some put the header second
    if text_of(root, "GM") not in ("", "1"):
        raise NoGame(f"it is a record of another game, GM[{text_of(root, 'GM')[:9]}]")
    moves, setup = _plies(nodes, rules)
    comment = text_of(root, "GC")
    ours = comment.startswith(f"{rules.game} {rules.columns}x{rules.rows}, komi ")
    opening = opening_plies(comment) if ours else None
    header = {
        name: " ".join(text_of({name: [v]}, name) for v in root.get(name, [])[:9])
        for name in ("AP", "RU")
    }
    komi = read_komi(header | {"KM": text_of(root, "KM")}, default_komi, ours)
    written = next(filter(None, (text_of(node, "RE") for node in nodes if "RE" in node)), "")
    result, remarks = read_result(written, komi), []
    if not result:
        remarks.append("RE cannot be understood, so the game has no result")
    if setup == 1 and moves[0] == PASS_HASH and not ours:
        if re.fullmatch(r"0*([2-9]|[1-9]\d)", handicap := text_of(root, "HA")):
            raise NoGame(
                f"it has a handicap, HA[{handicap}], but does not say where the stones are"
            )
        remarks.append("White moves first on an empty board: check that the game is Go, and whole")
    return GameRecord(
        moves,
        setup,
        setup if opening is None else min(opening, len(moves)),
        *(result or NONE_GIVEN),
        komi.points,
        player_names(root),
        ours and COUNTED_AS_IT_STANDS in comment,
        remarks,
    )


@lru_cache(maxsize=16)
def _hashes(rules: Rules) -> dict[bytes, int]:
    points = {
        bytes((97 + a, 97 + b)): a << 8 | b for a in range(rules.columns) for b in range(rules.rows)
    }
    return points | {b"": PASS_HASH, b"tt": PASS_HASH}


def _plies(nodes: list[Node], rules: Rules) -> tuple[list[int], int]:
    """The hashes of all the plies, and how many of them are set-up."""
    hash_of, stones = _hashes(rules), dict[int, int]()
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
    """Stones and passes in turn. The side with fewer passes first, so two passes never end it."""
    black, white = (sorted(at for at in stones if stones[at] == stone) for stone in (1, -1))
    plies = [PASS_HASH] * (2 * max(len(black), len(white) + white_first) - white_first)
    for side, placed in enumerate((black, white)):
        places = range(side, len(plies), 2)
        for ply, point in zip(reversed(places), reversed(placed), strict=False):
            plies[ply] = point
    return plies
