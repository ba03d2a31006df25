"""Hex's records: SGF with GM[11], whose points are written as our notation has them.

A swap is written in two ways. After `swap-pieces` proper, Black moves next, as in our rules. In a
change of seats, the stone stays and White moves again. That is the same game mirrored in the long
diagonal with the colours exchanged, and it is read as such.

The Little Golem server gives no GM, writes a point as two letters, and marks Black's moves with W.
"""

import re
from collections.abc import Iterator
from string import ascii_lowercase

from connectgen.core.batch import FORFEIT, NO_RESULT, RESIGNED, TIME, UNFINISHED, UNSAID
from connectgen.games.kit.sgf import gave_up, main_line, opening_plies, player_names, text_of
from connectgen.games.transcripts import Claims, NoGame, Transcripts

SWAPS = ("swap", "swap-pieces", "swap-sides")
ENDS = {"r": RESIGNED, "f": FORFEIT, "t": TIME}
SEATS_CHANGED = "the players change seats, so the later moves are read as mirrored after a swap"


def read_sgf(content: bytes, charset: str | None) -> Iterator[Transcripts]:
    nodes = main_line(content)
    root = nodes[0]
    comment = text_of(nodes[0], "GC")
    if (game := text_of(root, "GM")) not in ("", "11"):
        raise NoGame(f"it is a record of another game, GM[{game[:9]}]")
    if any(node.keys() & {"AB", "AW", "AE"} for node in nodes):
        raise NoGame("it has set-up stones")
    turns = [(side, text_of(node, side).lower()) for node in nodes for side in "BW" if side in node]
    if text_of(root, "EV").startswith("hex.") and turns and turns[0][0] == "W":
        turns = [("B" if side == "W" else "W", _numbered(name)) for side, name in turns]
    winner, end = _result(text_of(root, "RE"))
    if turns and turns[-1][1] in ("resign", "forfeit"):
        loser, how = turns.pop()
        winner = -1 if loser == "B" else 1
        end = ENDS[how[0]]
    elif turns and not turns[-1][1] and gave_up(turns[-1][0], winner, end):
        turns.pop()
    has_swap = len(turns) > 1 and turns[1][1] in SWAPS
    changed = has_swap and (turns[2][0] == "W" if turns[2:] else turns[1][1] == "swap-sides")
    if changed:
        turns[2:] = [("B" if side == "W" else "W", _mirrored(name)) for side, name in turns[2:]]
        winner = -winner if abs(winner) == 1 else winner
    moves = _in_turn(turns)
    opening = opening_plies(comment) if comment.startswith("hex ") else None
    yield Transcripts(
        " ".join(moves).encode(),
        Claims.of_one(player_names(root), winner, end, opening=min(opening or 0, len(moves))),
        options={"board": text_of(root, "SZ").replace(":", "x") or "11"}
        | ({"swap": True} if has_swap or re.match(r"hex \w+, swap", comment) else {}),
        remark=SEATS_CHANGED * changed,
    )


def _result(written: str) -> tuple[int, int]:
    if not (found := re.match(r"([bw])\w*(?:\+|$) *([rft]?)", written.lower())):
        return NO_RESULT, UNFINISHED
    return (1 if found[1] == "b" else -1), ENDS.get(found[2], UNSAID)


def _numbered(name: str) -> str:
    is_point = re.fullmatch("[a-z]{2}", name)
    return f"{name[0]}{ascii_lowercase.index(name[1]) + 1}" if is_point else name


def _mirrored(name: str) -> str:
    found = re.fullmatch(r"([a-z])([1-9]|1\d)", name)
    return f"{ascii_lowercase[int(found[2]) - 1]}{ord(found[1]) - ord('a') + 1}" if found else name


def _in_turn(turns: list[tuple[str, str]]) -> list[str]:
    if not turns:
        raise NoGame("it has no moves")
    for ply, (side, name) in enumerate(turns):
        if side != "BW"[ply & 1]:
            raise NoGame(
                f"{'Black' if side == 'B' else 'White'} moves out of turn, at move {ply + 1}"
            )
        if name not in SWAPS and not re.fullmatch(r"[a-z]\d\d?", name):
            raise NoGame(f"move {ply + 1}, {name[:20]!r}, is not a point such as a1")
    return ["swap" if name in SWAPS else name for _, name in turns]
