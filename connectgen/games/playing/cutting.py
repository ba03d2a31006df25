"""Cutting lines of text into the cells that they name, without asking whether those are legal.

Names need no space between them, as in `f5d6` or `4453`. So a kernel walks a trie of the game's
move names, and takes the longest name again and again. The byte after a name then says whether the
line can be read on.
"""

import string
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.aspects.notation import JOINERS
from connectgen.games.spec import Rules
from connectgen.jit.decorators import kernel
from connectgen.jit.scalar import unsigned

# The role of a byte that follows a name. It spoils that name, begins another, begins another in a
# run of digits, separates two words, or ends the line's moves. The last two end a word.
SPOILS, BEGINS_NAME, BEGINS_DIGITS, SEPARATES, ENDS_MOVES = range(5)
NEWLINE, COMMA, ZERO, NINE = b"\n,09"

# What `Cut.stops` holds in place of an offset.
READ_WHOLE = -1  # every word that was read names a move
MIXED_RUNS = -2  # digits are run together, and more words follow, as in `4453 -2` with a score


class Cut(NamedTuple):
    """The cells that lines of text name. Where cells share a name, it gives the first of them."""

    cells: Array  # line after line
    offsets: Array  # line i names `cells[offsets[i]:offsets[i + 1]]`
    starts: Array  # where each line begins in the text, and where the last ends
    stops: Array  # by line, where its first word that names no move begins in the text


class _Names(NamedTuple):
    """A game's move names, as tables."""

    trie: Array  # this and the next are from `trie_of`
    cell_at: Array
    role: Array  # by byte, its role after a name, from SPOILS to ENDS_MOVES
    are_pairs: bool  # a name is two numbers with a comma between, such as 3,4


def cut_lines(rules: Rules, text: bytes, most: int) -> Cut:
    """Find the first `most` moves of each line of a text, which must end in a newline."""
    count = text.count(b"\n")
    cut = Cut(
        cells=np.empty(len(text), np.int16),
        offsets=np.zeros(count + 1, np.int32),
        starts=np.zeros(count + 1, np.int64),
        stops=np.empty(count, np.int64),
    )
    _cut(np.frombuffer(text, np.uint8), _names_of(rules), most, cut)
    return cut


def trie_of(cells: Mapping[bytes, int]) -> tuple[Array, Array]:
    """Return a trie of names as two tables, given each name's cell. Node 0 is the root.

    The first has the next node, by node and byte, or 0 for none. The second has the cell whose name
    ends at each node, or -1.
    """
    prefixes = sorted({name[:size] for name in cells for size in range(len(name) + 1)})
    node_of = {prefix: node for node, prefix in enumerate(prefixes)}
    trie = np.zeros((len(prefixes), 256), np.int16)
    for prefix in prefixes[1:]:
        trie[node_of[prefix[:-1]], prefix[-1]] = node_of[prefix]
    return trie, np.array([cells.get(prefix, -1) for prefix in prefixes], np.int16)


@lru_cache(maxsize=16)
def _names_of(rules: Rules) -> _Names:
    """Build the tables for a game's move names, in upper and lower case."""
    names = {name.encode(): cells[0] for name, cells in rules.cells_by_name.items()}
    if rules.moves_pieces:  # the mark in `a2-a3` or `a2xb3` is read as the end of the piece's name
        names |= {name + mark.encode(): cell for name, cell in names.items() for mark in JOINERS}
    trie, cell_at = trie_of(names)
    trie[:, list(string.ascii_uppercase.encode())] = trie[:, list(string.ascii_lowercase.encode())]

    role = np.full(256, SPOILS, np.uint8)
    role[list(string.ascii_letters.encode())] = BEGINS_NAME
    role[[name[0] for name in names if not name[:1].isdigit()]] = BEGINS_NAME
    # A run of digits can be cut only if all the names that begin with one are equally long.
    lengths = {len(name) for name in names if name[:1].isdigit()}
    if len(lengths) == 1 and not rules.names_are_pairs:
        role[list(string.digits.encode())] = BEGINS_DIGITS
    if rules.moves_pieces and rules.joiner:  # a target follows its piece at once, as in `1,2-1,3`
        role[list(string.digits.encode())] = BEGINS_NAME
    role[list(b' \t\r,;"')] = SEPARATES
    role[list(b"#\n")] = ENDS_MOVES
    return _Names(trie, cell_at, role, rules.names_are_pairs)


@kernel
def _cut(text: Array, names: _Names, most: int, cut: Cut) -> None:
    """Fill `cut` from the bytes of a text, as `cut_lines` says."""
    trie, cell_at, role, are_pairs = names
    cells, offsets, starts, stops = cut
    at = 0  # in the text
    count = 0  # of cells
    for row in range(len(stops)):
        stop = READ_WHOLE
        words = 0  # that have ended so far
        has_run = False  # some names are digits with nothing between them
        while role[text[unsigned(at)]] != ENDS_MOVES and count - offsets[row] < most:
            if role[text[unsigned(at)]] == SEPARATES:
                at += 1
                continue

            # Find the longest name that begins here: its cell, and where it ends.
            node = trie[0, text[unsigned(at)]]
            cell = -1
            end = at
            ahead = at
            while node:
                ahead += 1
                if cell_at[unsigned(node)] >= 0:
                    cell = cell_at[unsigned(node)]
                    end = ahead
                node = trie[unsigned(node), text[unsigned(ahead)]]

            after = text[unsigned(end)]
            # 1,2,3,4 is a list of numbers, and not two pairs. But a name in letters may come before
            # a comma and a pair, as in `pass,3,4`.
            is_list = are_pairs and after == COMMA and ZERO <= text[end + 1] <= NINE
            if cell < 0 or role[after] == SPOILS or (is_list and text[at] <= NINE):
                stop = at
                break
            cells[unsigned(count)] = cell
            count += 1
            at = end
            words += role[after] >= SEPARATES  # with no branch, as this loop is hot
            has_run |= role[after] == BEGINS_DIGITS

        if has_run and (words > 1 or (words == 1 and stop != READ_WHOLE)):
            stop = MIXED_RUNS
            count = offsets[row]
        while text[unsigned(at)] != NEWLINE:
            at += 1
        at += 1
        offsets[row + 1] = count
        starts[row + 1] = at
        stops[row] = stop
