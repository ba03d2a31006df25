"""Hex's records: SGF with GM[11], whose points are written as our notation has them.

A swap is written in two ways. After `swap-pieces` proper, Black moves next, as in our rules. In a
change of seats, the stone stays and White moves again. That is the same game mirrored in the long
diagonal with the colours exchanged, and it is read as such.

The Little Golem server gives no GM, writes a point as two letters, and marks Black's moves with W.
"""

import re
from collections.abc import Iterator
from string import ascii_lowercase
from typing import Any

from connectgen.core.batch import FORFEIT, NO_RESULT, RESIGNED, TIME, UNFINISHED, UNSAID
from connectgen.games.kit.sgf import gave_up, main_line, opening_plies, player_names, text_of
from connectgen.games.transcripts import Claims, NoGame, Transcripts

SWAPS = ("swap", "swap-pieces", "swap-sides")
ENDS = {"r": RESIGNED, "f": FORFEIT, "t": TIME}
SEATS_CHANGED = "the players change seats, so the later moves are read as mirrored after a swap"
OTHER_SIDE = {"B": "W", "W": "B"}

Turns = list[tuple[str, str]]  # each move's side, B or W, and its name in lower case


def read_sgf(content: bytes, charset: str | None) -> Iterator[Transcripts]:
    """Yield the game on a record's main line. A last move that resigns becomes its result."""
    nodes = main_line(content)
    root = nodes[0]
    comment = text_of(root, "GC")
    if (game := text_of(root, "GM")) not in ("", "11"):
        raise NoGame(f"it is a record of another game, GM[{game[:9]}]")
    if any(node.keys() & {"AB", "AW", "AE"} for node in nodes):
        raise NoGame("it has set-up stones")
    turns = [(side, text_of(node, side).lower()) for node in nodes for side in "BW" if side in node]
    if text_of(root, "EV").startswith("hex.") and turns and turns[0][0] == "W":  # Little Golem
        turns = [(OTHER_SIDE[side], _numbered(name)) for side, name in turns]
    winner, end = _result(text_of(root, "RE"))
    if turns and turns[-1][1] in ("resign", "forfeit"):
        loser, how = turns.pop()
        winner = -1 if loser == "B" else 1
        end = ENDS[how[0]]
    elif turns and not turns[-1][1] and gave_up(turns[-1][0], winner, end):
        turns.pop()

    options: dict[str, Any] = {"board": text_of(root, "SZ").replace(":", "x") or "11"}
    has_swap = len(turns) > 1 and turns[1][1] in SWAPS
    if has_swap or re.match(r"hex \w+, swap", comment):
        options["swap"] = True
    remark = ""
    if has_swap and _seats_changed(turns):
        turns[2:] = [(OTHER_SIDE[side], _mirrored(name)) for side, name in turns[2:]]
        if winner != NO_RESULT:
            winner = -winner
        remark = SEATS_CHANGED
    moves = _checked_moves(turns)
    opening = opening_plies(comment) if comment.startswith("hex ") else None
    yield Transcripts(
        " ".join(moves).encode(),
        Claims.of_one(player_names(root), winner, end, opening=min(opening or 0, len(moves))),
        options=options,
        remark=remark,
    )


def _seats_changed(turns: Turns) -> bool:
    """Tell whether a swap was a change of seats: by who moves next, or else by its name."""
    return turns[2][0] == "W" if len(turns) > 2 else turns[1][1] == "swap-sides"


def _result(written: str) -> tuple[int, int]:
    """Return the winner and the ending that an RE property gives, as in B+Resign."""
    if not (found := re.match(r"([bw])\w*(?:\+|$) *([rft]?)", written.lower())):
        return NO_RESULT, UNFINISHED
    return (1 if found[1] == "b" else -1), ENDS.get(found[2], UNSAID)


def _numbered(name: str) -> str:
    """Rewrite a point of two letters, such as `cb`, as a letter and a number: `c2`."""
    is_point = re.fullmatch("[a-z]{2}", name)
    return f"{name[0]}{ascii_lowercase.index(name[1]) + 1}" if is_point else name


def _mirrored(name: str) -> str:
    """Exchange a point's column and row, so that `c2` becomes `b3`."""
    found = re.fullmatch(r"([a-z])([1-9]|1\d)", name)
    if not found:
        return name
    letter, number = found.groups()
    return f"{ascii_lowercase[int(number) - 1]}{ascii_lowercase.index(letter) + 1}"


def _checked_moves(turns: Turns) -> list[str]:
    """Return the moves' names, once it is known that the sides alternate and each is a move."""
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
