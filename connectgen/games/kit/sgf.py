"""What every game's SGF records have in common. sgfmill parses them.

A record is a tree of nodes, and a node has properties with values, as in `;SZ[9]AB[cc][gg]`. The
first node, the root, describes the game. The main line follows the first branch at each fork.
"""

import re
from string import ascii_lowercase

from sgfmill import sgf_grammar

from connectgen.core.batch import FORFEIT, RESIGNED, TIME
from connectgen.games.transcripts import NoGame

Node = dict[str, list[bytes]]  # by property, its values

# connectgen puts this in the comment of a game that it scored, and knows its own records by it.
COUNTED_AS_IT_STANDS = "no stones are removed as dead"
VALUE = rb"\[(?:[^\\\]]++|\\.)*+\]"  # square brackets, in which a backslash escapes a character
# A record's start, up to the end of its first node.
_ROOT = re.compile(rb"\(\s*;(?:[^;()\[]++|" + VALUE + rb")*+", re.DOTALL)
# A property's name and first value, as two groups. A later value matches with both empty.
_PROPERTY = re.compile(rb"([A-Za-z]++)\s*+(" + VALUE + rb")?|" + VALUE, re.DOTALL)


def root_of(record: bytes) -> Node:
    """Return a record's first node, with each property's first value, without parsing the rest."""
    node = _ROOT.match(record)
    found = _PROPERTY.findall(node[0]) if node else []
    ignored = ascii_lowercase.encode()  # old records may write SiZe for SZ
    return {name.translate(None, ignored).decode(): [value[1:-1]] for name, value in found}


def main_line(record: bytes) -> list[Node]:
    """Parse a record, and return the nodes of its main line."""
    try:
        return list(sgf_grammar.main_sequence_iter(sgf_grammar.parse_sgf_game(record)))
    except ValueError as error:
        raise NoGame(f"its syntax is bad: {error}") from None


def text_of(node: Node, name: str) -> str:
    """Return a property's first value as text, which is empty if the node lacks it."""
    value = sgf_grammar.simpletext_value(node[name][0]) if name in node else b""
    return value.decode(errors="backslashreplace").strip()


def player_names(root: Node) -> tuple[str | None, str | None]:
    """Return Black's name and White's, with None for one that is unknown."""
    black = text_of(root, "PB")
    white = text_of(root, "PW")
    return (None if black in ("", "?") else black), (None if white in ("", "?") else white)


def gave_up(side: str, winner: int, end: int) -> bool:
    """Tell whether this side, B or W, lost by resignation, time or forfeit.

    `winner` is +1 for Black and -1 for White. Servers may write such a loss as an empty move by the
    loser, which is how SGF writes a pass, so a reader must tell the two apart.
    """
    has_lost = winner == (-1 if side == "B" else 1)
    return has_lost and end in (RESIGNED, TIME, FORFEIT)


def opening_plies(comment: str) -> int | None:
    """Return the number of plies that nobody chose, if connectgen noted it in a game comment."""
    found = re.search(r"; (\d{1,4}) opening plies$", comment)
    return int(found[1]) if found else None
