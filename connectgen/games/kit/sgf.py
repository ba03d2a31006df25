"""What every game's SGF records have in common. sgfmill parses them."""

import re

from sgfmill import sgf_grammar

from connectgen.core.batch import FORFEIT, RESIGNED, TIME
from connectgen.games.transcripts import NoGame

Node = dict[str, list[bytes]]

COUNTED_AS_IT_STANDS = "no stones are removed as dead"  # in the comment of a game that we counted
VALUE = rb"\[(?:[^\\\]]++|\\.)*+\]"
_ROOT = re.compile(rb"\(\s*;(?:[^;()\[]++|" + VALUE + rb")*+", re.DOTALL)
_PROPERTY = re.compile(rb"([A-Za-z]++)\s*+(" + VALUE + rb")?|" + VALUE, re.DOTALL)


def root_of(record: bytes) -> Node:
    """A quick look at the first node, without parsing the rest."""
    # as in SiZe, for SZ
    node = _ROOT.match(record)
    lower = bytes(range(ord("a"), ord("z") + 1))
    found = _PROPERTY.findall(node[0]) if node else []
    return {name.translate(None, lower).decode(): [value[1:-1]] for name, value in found}


def main_line(record: bytes) -> list[Node]:
    try:
        return list(sgf_grammar.main_sequence_iter(sgf_grammar.parse_sgf_game(record)))
    except ValueError as error:
        raise NoGame(f"its syntax is bad: {error}") from None


def text_of(node: Node, name: str) -> str:
    """A property's first value, or nothing if the node lacks it."""
    value = sgf_grammar.simpletext_value(node[name][0]) if name in node else b""
    return value.decode(errors="backslashreplace").strip()


def player_names(root: Node) -> tuple[str | None, str | None]:
    """Black's and White's, with None for one that is unknown."""
    black = text_of(root, "PB")
    white = text_of(root, "PW")
    return (None if black in ("", "?") else black), (None if white in ("", "?") else white)


def gave_up(side: str, winner: int, end: int) -> bool:
    """Tell whether this side, B or W, lost by resignation, time or forfeit.

    Servers may write such a loss as the loser's empty move, which is then no pass.
    """
    has_lost = winner == (-1 if side == "B" else 1)
    return has_lost and end in (RESIGNED, TIME, FORFEIT)


def opening_plies(comment: str) -> int | None:
    """The plies that nobody chose, as connectgen notes them in a record's game comment."""
    found = re.search(r"; (\d{1,4}) opening plies$", comment)
    return int(found[1]) if found else None
